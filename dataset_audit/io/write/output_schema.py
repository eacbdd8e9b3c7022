"""The form of an output: its format and dialect, its columns, their names and their types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import CONVERSION_ERRORS, plain
from dataset_audit.io.read.dialect import Dialect
from dataset_audit.io.read.inputs import TableInput
from dataset_audit.io.read.names import column_names
from dataset_audit.io.read.reader import Format, Storage
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.io.types.survey import Kind
from dataset_audit.io.write.raw_batch import RawBatch, as_text, holds_text

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd", ".lz4": "lz4", ".zip": "zip"}
_DELIMITERS = {".csv": ",;", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_FORMATS: Mapping[str, Format] = {
    **dict.fromkeys(_DELIMITERS, "delimited"),
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    ".xlsx": "excel",
}
_READ_ONLY = (".xls", ".xlsm", ".xlsb", ".ods")
_SELF_TYPED = ("parquet", "arrow", "frame")


def suffixes(name: str) -> tuple[str, str]:
    """The suffix that names a file's format, and the one that names its compression."""
    path = PurePath(name.lower())
    return (path.with_suffix("").suffix, path.suffix) if path.suffix in COMPRESSIONS else (path.suffix, "")


def suffix_like(source: TableInput) -> str:
    """How the name of a file ends that is stored as this source is."""
    storage = source.storage
    own = suffixes(source.files[0].name)[0] if source.files else ""
    if _FORMATS.get(own) != storage.format and not (storage.format == "delimited" and own in (".txt", ".data", ".dat")):
        usual = (suffix for suffix, format in _FORMATS.items() if format == storage.format)
        own = ".tsv" if storage.dialect and storage.dialect.delimiter == "\t" else next(usual, ".parquet")
    return own + next((suffix for suffix, name in COMPRESSIONS.items() if name == storage.compression), "")


def storage_for(name: str, source: TableInput) -> Storage:
    """Stored as the source is, unless the name says otherwise."""
    suffix, packed = suffixes(name)
    if suffix in _READ_ONLY:
        raise AuditError(f"cannot write {name}: workbooks are written as .xlsx")
    storage = source.storage
    format = _FORMATS.get(suffix) or ("delimited" if storage.format == "frame" else storage.format)
    if packed and format not in ("delimited", "jsonl"):
        raise AuditError(f"cannot write {name}: only text formats are compressed; leave off {packed}")
    if format != storage.format:
        storage = Storage(format, storage.header)
    if format == "delimited":
        dialect = storage.dialect or Dialect()
        is_named_alike = bool(storage.dialect and source.files) and suffixes(source.files[0].name)[0] == suffix
        if not is_named_alike and dialect.delimiter not in _DELIMITERS.get(suffix, dialect.delimiter):
            dialect = Dialect(_DELIMITERS[suffix][0], line_end=dialect.line_end)
        storage = replace(storage, dialect=dialect)
    return replace(storage, compression=COMPRESSIONS.get(packed))


@dataclass(frozen=True, eq=False)
class OutputSchema:
    """The columns of `sources`, less those `dropped`, and then those `added`."""

    data: Dataset
    sources: Sequence[TableInput]
    dropped: Sequence[str] = ()
    added: Mapping[str, pa.DataType] = field(default_factory=dict)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        own = [column for source in self.sources for column in source.columns if column not in self.dropped]
        return tuple(dict.fromkeys([*own, *self.added]))

    @cached_property
    def header(self) -> dict[str, str]:
        """Each column's name as it was typed."""
        header = self.sources[0].storage.header or ()
        typed = dict(zip(column_names(header), header, strict=True))
        return {column: typed.get(column, column) for column in self.columns}

    @property
    def needs_header(self) -> bool:
        """A table without a header gains one when its columns change, so that they keep their names."""
        return self.sources[0].storage.header is not None or self.columns != self.sources[0].columns

    @cached_property
    def schema(self) -> pa.Schema:
        """For formats with types: the input's own or, where it is text, what the audit read it as."""
        names = self.header.values() if len(set(self.header.values())) == len(self.columns) else self.columns
        own = self._own_types() if all(source.storage.format in _SELF_TYPED for source in self.sources) else {}
        types = [self.added.get(column) or own.get(column) or self._read_type(column) for column in self.columns]
        return pa.schema(zip(names, types, strict=True))

    def spell_numbers(self, numbers: pa.Array) -> pa.Array:
        """New numbers as text, with the decimal mark that the input's numbers have."""
        return pc.replace_substring(as_text(numbers), ".", ",") if self._has_decimal_commas else as_text(numbers)

    def raw(self, piece: RawBatch) -> list[pa.Array]:
        absent = pa.nulls(len(piece), pa.string())
        return [piece.cells.column(column) if piece.has(column) else absent for column in self.columns]

    def typed(self, piece: RawBatch) -> pa.RecordBatch:
        columns = zip(self.columns, self.raw(piece), self.schema.types, strict=True)
        return pa.RecordBatch.from_arrays([self._cast(*column, piece) for column in columns], schema=self.schema)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        numbers = [name for name, kind in self.data.schema.types.items() if kind is ColumnType.NUMBER]
        surveys = [self.data.train.survey[name] for name in numbers]
        return sum(survey.count(Kind.COMMA) - survey.count(Kind.POINT) for survey in surveys) > 0

    def _own_types(self) -> dict[str, pa.DataType]:
        seen: dict[str, list[pa.Schema]] = {}
        for part in (part for source in self.sources for part in source.parts):
            if (head := next(part.read(), None)) is None:
                continue
            for column, cells in zip(head.table.schema.names, head.table.columns, strict=True):
                # A column that a part lacks comes as empty text, which says nothing of its type.
                if cells.null_count < len(cells) or cells.type not in (pa.string(), pa.null()):
                    seen.setdefault(column, []).append(pa.schema([(column, cells.type)]))
        types = {}
        for column, schemas in seen.items():
            try:
                types[column] = pa.unify_schemas(schemas, promote_options="permissive").types[0]
            except CONVERSION_ERRORS:
                types[column] = self._read_type(column)
        return types

    def _read_type(self, column: str) -> pa.DataType:
        kind, tables = self.data.type_of(column), self.data.tables
        if kind is ColumnType.VECTOR:
            return pa.list_(pa.float64())
        if kind not in (ColumnType.NUMBER, ColumnType.DATETIME) or column in self.data.schema.ambiguous_dates:
            return pa.string()
        if any(table.survey[column].unread or table.survey[column].count(Kind.LONG_INTEGER) for table in tables):
            return pa.string()
        if kind is ColumnType.DATETIME:
            return pa.timestamp("us")
        profiles = [table.profiles[column] for table in tables]
        is_whole = all(each.whole and not each.infinite and max(each.high, -each.low) < 2**53 for each in profiles)
        return pa.int64() if is_whole else pa.float64()

    def _cast(self, column: str, cells: pa.Array, wanted: pa.DataType, piece: RawBatch) -> pa.Array:
        if cells.null_count == len(cells):
            return pa.nulls(len(cells), wanted)
        if wanted == pa.string() and (cells.type != wanted or piece.input.storage.format in ("delimited", "excel")):
            texts = as_text(cells)
            return pc.if_else(pc.equal(texts, ""), None, texts)
        if holds_text(cells) and pa.types.is_primitive(wanted):
            numbers = self.data.schema.convert(pa.record_batch([cells], names=[column]))[0].column(0)
            cells = pc.if_else(pc.is_nan(numbers), None, numbers)
            if pa.types.is_timestamp(wanted):
                cells = pc.round(pc.multiply(cells, 1e6)).cast(pa.int64(), safe=False).cast(pa.timestamp("us"))
        try:
            if pa.types.is_dictionary(wanted) and cells.type != wanted:
                cells = plain(cells).cast(wanted.value_type).dictionary_encode()
            return cells.cast(wanted)
        except CONVERSION_ERRORS as error:
            raise AuditError(f"column {column!r} holds values of several types; write it to a CSV file") from error
