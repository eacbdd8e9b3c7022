"""SQLite, DuckDB and PostgreSQL, opened so that no statement can change them."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa
lazy import duckdb
lazy from adbc_driver_postgresql import dbapi

from dataset_audit.errors import AuditError, unknown
from dataset_audit.io.arrow import array_of
from dataset_audit.io.read.columnar import gathered
from dataset_audit.io.read.files import File
from dataset_audit.io.read.locate import spooled
from dataset_audit.io.read.parts import rows_per_batch
from dataset_audit.io.read.reader import Opened
from dataset_audit.io.remote.failures import reaching
from dataset_audit.io.remote.snapshot import snapshot
from dataset_audit.utils import urls, words

Rows = tuple[Sequence[str], Iterator[pa.RecordBatch]]
_TABLES = (
    "select table_schema, table_name from information_schema.tables "
    "where table_schema not in ('pg_catalog', 'information_schema') order by 1, 2"
)
_SQLITE_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
# Python's values take many times the memory of Arrow's.
_SQLITE_CELL_BYTES = 200


class Database(ABC):
    """`place` is what errors name: a file's label, or a URL."""

    def __init__(self, place: str, path: Path | None = None) -> None:
        self.place, self._path = place, path

    def tables(self) -> dict[str, str]:
        """For each table and view, by its shortest plain name, that name as SQL quotes it."""
        with reaching(self.place), self._selected(self._catalogue) as (_, batches):
            listed = [tuple(row.values()) for batch in batches for row in batch.to_pylist()]
        names = [name for _, name in listed]
        return {
            name if names.count(name) == 1 else f"{schema}.{name}": f"{_quoted(schema)}.{_quoted(name)}"
            for schema, name in listed
        }

    def open(self, table: str | None, query: str | None, scratch: Path) -> Opened:
        sql = query.strip().rstrip(";") if query else f"select * from {self._named(table)}"
        with reaching(self.place), self._selected(sql) as (header, batches):
            return snapshot(urls.redacted(self.place), header, batches, scratch)

    def _named(self, wanted: str | None) -> str:
        tables = self.tables()
        if wanted is None and len(tables) != 1:
            held = (
                f"the tables {words.listed(tables, 8)}; pick one with --table, or give --query"
                if tables
                else "no table"
            )
            raise AuditError(f"{self.place} holds {held}")
        if wanted is None or wanted in tables:
            return tables[wanted or next(iter(tables))]
        alike = [
            sql
            for name, sql in tables.items()
            if wanted.casefold() in (name.casefold(), sql.replace('"', "").casefold())
        ]
        if len(alike) != 1:
            if several := [name for name in tables if name.endswith(f".{wanted}")]:
                raise AuditError(f"several schemas have that table: {words.listed(several)}; name one")
            raise unknown("table", wanted, tables)
        return alike[0]

    _catalogue = _TABLES

    @abstractmethod
    def _selected(self, sql: str) -> Any:
        """A context that gives the `Rows` of one statement."""


class _SQLite(Database):
    _catalogue = (
        "select 'main' as schema, name from sqlite_master where type in ('table', 'view') "
        "and name not glob 'sqlite_*' order by name"
    )

    @contextmanager
    def _selected(self, sql: str) -> Iterator[Rows]:
        assert self._path is not None
        with closing(sqlite3.connect(f"{self._path.as_uri()}?mode=ro", uri=True)) as connection:
            # A read-only connection could still write another file, by ATTACH or VACUUM INTO.
            connection.set_authorizer(
                lambda action, *_: sqlite3.SQLITE_OK if action in _SQLITE_READS else sqlite3.SQLITE_DENY
            )
            cursor = connection.execute(sql)
            header = [column[0] for column in cursor.description or ()]
            fetched = iter(lambda: cursor.fetchmany(rows_per_batch(_SQLITE_CELL_BYTES * len(header), None)), [])
            yield (
                header,
                (pa.record_batch(list(map(array_of, zip(*rows, strict=True))), names=header) for rows in fetched),
            )


class _DuckDB(Database):
    @contextmanager
    def _selected(self, sql: str) -> Iterator[Rows]:

        with duckdb.connect(
            str(self._path), read_only=True, config={"autoinstall_known_extensions": False}
        ) as connection:
            # A read-only connection could still write another file, by COPY or EXPORT.
            if [statement.type for statement in connection.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
                raise AuditError("--query must be one SELECT statement")
            rows = pa.RecordBatchReader.from_stream(connection.sql(sql))
            yield rows.schema.names, gathered(rows, None)


class _PostgreSQL(Database):
    @contextmanager
    def _selected(self, sql: str) -> Iterator[Rows]:

        with dbapi.connect(urls.for_libpq(self.place)) as connection, connection.cursor() as cursor:
            cursor.execute("set transaction read only")
            # As a subquery it can be nothing but one query.
            cursor.execute(f"select * from (\n{sql}\n) as selected")
            rows = cursor.fetch_record_batch()
            yield rows.schema.names, gathered(map(_with_plain_types, rows), None)


def _with_plain_types(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The driver hands over decimals as text, and UUIDs as bytes."""
    columns = []
    for field, cells in zip(batch.schema, batch.columns, strict=True):
        name = (
            getattr(field.type, "type_name", None)
            or (field.metadata or {}).get(b"ADBC:postgresql:typname", b"").decode()
        )
        cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
        if name == "numeric":
            cells = cells.cast(pa.float64())
        elif name == "uuid" or getattr(field.type, "extension_name", None) == "arrow.uuid":
            cells = pa.array([value and str(UUID(bytes=value)) for value in cells.to_pylist()], pa.string())
        columns.append(cells)
    return pa.record_batch(columns, names=batch.schema.names)


def postgres(url: str) -> Database:
    return _PostgreSQL(url)


def database_in(file: File, scratch: Path) -> Database | None:
    """By its first bytes. One that is packed or remote is copied first."""
    start = b"" if file.compression == "zip" else file.start(16)
    kind = (
        _SQLite
        if start == b"SQLite format 3\0"
        else _DuckDB
        if start[8:12] == b"DUCK" and start[14:] == bytes(2)
        else None
    )
    if kind and (file.compression or type(file) is not File):
        with file.open() as stream:
            file = spooled(stream, file.label, scratch)
    return kind(file.label, file.path) if kind else None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
