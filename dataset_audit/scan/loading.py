"""The one pass over the input: type each batch, keep it, and summarise it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError, unknown
from dataset_audit.io.arrow import as_text
from dataset_audit.io.read.inputs import TableInput
from dataset_audit.io.read.names import spelled_like
from dataset_audit.io.read.parts import HEAD_ROWS, Cells
from dataset_audit.io.types.convert import ColumnFormat, ColumnType
from dataset_audit.io.types.dates import check_date_format
from dataset_audit.io.types.distinct import Notation
from dataset_audit.io.types.schema import Schema, Survey
from dataset_audit.io.types.strings import TARGET_NAMES
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.profile import Profile, profile
from dataset_audit.scan.runner import Runner
from dataset_audit.utils.arrays import Ints

FORCEABLE = (ColumnType.NUMBER, ColumnType.CATEGORY, ColumnType.DATETIME, ColumnType.TEXT)
HEAD_CELLS = 500_000
MOST_READINGS = 4
MALFORMED_KEPT = 1_000
SPLIT_NAMES = {
    "train": ("train", "training"),
    "test": ("test", "testing", "holdout"),
    "valid": ("valid", "validation", "val", "dev", "eval"),
}


@dataclass(frozen=True)
class Scan:
    """What the pass learnt about one table. `malformed` holds the row ids of the first malformed rows.

    `doubts` gives the first place of each thing that the reader assumed.
    """

    rows: int
    profiles: Mapping[str, Profile]
    survey: Survey
    malformed_count: int
    malformed: tuple[int, ...]
    doubts: Mapping[str, str]

    def merge(self, other: Scan) -> Scan:
        return Scan(
            rows=self.rows + other.rows,
            profiles={name: mine.merge(other.profiles[name]) for name, mine in self.profiles.items()},
            survey=self.survey.merge(other.survey),
            malformed_count=self.malformed_count + other.malformed_count,
            malformed=(self.malformed + other.malformed)[:MALFORMED_KEPT],
            doubts={**other.doubts, **self.doubts},
        )


def load(
    inputs: Mapping[str, TableInput],
    schema: Schema,
    split_column: str | None,
    runner: Runner,
    tick: Callable[[int], None],
) -> tuple[Schema, dict[str, Scan]]:
    """Read with the guessed types, and again if the whole of a column overturns the guess."""
    parts = [part for table in inputs.values() for part in table.parts]
    origins = tuple((name, part.label) for name, table in inputs.items() for part in table.parts)
    for _ in range(MOST_READINGS):
        scans: dict[str, Scan] = {}
        for name, scan in runner.load(parts, _Preparation(schema, origins, split_column)):
            scans[name] = scans[name].merge(scan) if name in scans else scan
            tick(sum(scan.rows for scan in scans.values()))
        scans = {name: scans[name] for name in row_ids.TABLES if name in scans and scans[name].rows}
        for name, table in inputs.items():
            if name not in scans or (split_column and len(scans) == 1):
                wanted = "test or valid" if name in scans else name
                marked = f" marked {wanted} in {split_column!r}" if split_column else ""
                raise AuditError(f"{table.path or name} has no rows{marked}")
        revised = schema.revised(*(scan.survey for scan in scans.values()))
        if revised.converts_like(schema):
            notes = sorted(f"{place}: {doubt}" for scan in scans.values() for doubt, place in scan.doubts.items())
            return replace(revised, notes=(*notes, *revised.notes)), scans
        schema = revised
    raise AuditError("the columns' types cannot be settled; give them under `types` in the config")


@dataclass(frozen=True)
class _Preparation:
    """`origins` gives each part's table and label."""

    schema: Schema
    origins: tuple[tuple[str, str], ...]
    split_column: str | None

    def __call__(self, part: int, cells: Cells) -> Iterator[tuple[str, Batch, Scan]]:
        if self.split_column is None:
            yield self._typed(self.origins[part][0], part, cells)
            return
        for name, rows in _split_rows(cells, self.split_column, self.origins[part][1]).items():
            whole = cells if name == "train" else replace(cells, malformed=(), doubts={})
            yield self._typed(name, part, replace(whole, table=cells.table.take(rows), rows=cells.rows[rows]))

    def _typed(self, table: str, part: int, cells: Cells) -> tuple[str, Batch, Scan]:
        first = row_ids.first_id(table, part)
        ids = cells.rows + first
        typed, survey = self.schema.convert(cells.table, ids, typed=cells.typed)
        content = np.zeros(len(ids), np.uint64)
        batch = Batch(self._aligned(typed), ids, content)
        profiles = {}
        for name in batch.cells.schema.names:
            hashes = batch.hashes(name)
            content += hashes
            profiles[name] = profile(batch, name, hashes)
        kept = tuple(first + row.number for row in cells.malformed[:MALFORMED_KEPT])
        doubts = {doubt: f"{self.origins[part][1]}, row {row:,}" for doubt, row in cells.doubts.items()}
        return table, batch, Scan(len(batch), profiles, survey, len(cells.malformed), kept, doubts)

    def _aligned(self, typed: pa.RecordBatch) -> pa.RecordBatch:
        """Every table gets every column, empty where it has none, so that rules need not ask."""
        present = dict(zip(typed.schema.names, typed.columns, strict=True))
        columns = [present[name] if name in present else self._blank(name, len(typed)) for name in self.schema.types]
        return pa.record_batch(columns, names=list(self.schema.types))

    def _blank(self, name: str, rows: int) -> pa.Array:
        return self.schema.convert(pa.record_batch([pa.nulls(rows, pa.string())], names=[name]))[0].column(0)


def _split_rows(cells: Cells, column: str, label: str) -> dict[str, Ints]:
    """The positions of the rows that a split column gives to each table."""
    marks = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(cells.table.column(column))))
    masks = {name: np.asarray(pc.is_in(marks, pa.array(spellings))) for name, spellings in SPLIT_NAMES.items()}
    strays = np.flatnonzero(~np.any(list(masks.values()), axis=0))
    if len(strays):
        # The cell is not quoted: the wrong column may hold names.
        row = cells.rows[strays[0]]
        raise AuditError(f"the split column {column!r} must hold train, test or valid; row {row:,} of {label} does not")
    return {name: np.flatnonzero(mask) for name, mask in masks.items()}


def guess_schema(inputs: Sequence[TableInput], settings: Settings) -> Schema:
    """A schema for the columns of all inputs, from the first rows of each. Train comes first."""
    columns = tuple(dict.fromkeys(name for table in inputs for name in table.columns))
    forced = _forced_types(settings, columns)
    time = spelled_like([settings.time], columns)[0] if settings.time else None
    if settings.date_format:
        check_date_format(settings.date_format)
    shared = Notation(tuple(str(text).strip() for text in settings.na_values), date_format=settings.date_format)
    formats = {
        name: ColumnFormat(
            ColumnType.DATETIME if settings.date_format and name == time else ColumnType.EMPTY,
            replace(
                shared, digits_are_dates=name == time or forced.get(name) == "datetime", opaque=name in settings.group
            ),
        )
        for name in columns
    }
    named = {name.casefold(): name for name in reversed(columns)}
    target = settings.target or next((named[name] for name in TARGET_NAMES if name in named), None)
    delimiters = frozenset(table.storage.dialect.delimiter for table in inputs if table.storage.dialect)
    schema = Schema(formats, forced, time, target, settings.id, delimiters)

    head_rows = min(HEAD_ROWS, max(HEAD_CELLS // len(columns), 20))
    heads = [
        head
        for table in inputs
        for head in islice((cells for part in table.parts for cells in part.read(head_rows) if len(cells.rows)), 1)
    ]
    schema = replace(schema, has_text=not all(head.typed for head in heads))
    return schema.decided(*(schema.convert(head.table, typed=head.typed)[1] for head in heads))


def _forced_types(settings: Settings, columns: Sequence[str]) -> dict[str, ColumnType]:
    wanted = {**dict.fromkeys(settings.text, "text"), **settings.types}
    forced = {}
    for name, kind in zip(spelled_like(list(wanted), columns), wanted.values(), strict=True):
        if name not in columns:
            raise unknown("column", name, columns)
        if kind not in FORCEABLE:
            raise unknown("column type", str(kind), map(str, FORCEABLE))
        forced[name] = ColumnType(kind)
    return forced
