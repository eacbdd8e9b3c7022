"""What every reader yields: batches of cells, with the numbers by which the user finds their rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.io.arrow import Integers, Mask, is_text, mask_of

BATCH_ROWS = 100_000  # tests patch this to get tiny batches
BATCH_BYTES = 64 * 2**20
HEAD_ROWS = 2_000
MAX_COLUMNS = 50_000
MAX_ROW_BYTES = 32 * 2**20

RowUnit = Literal["row", "line", "position"]


@dataclass(frozen=True)
class Malformed:
    """A row that does not fit the header, as the file has it."""

    number: int
    text: str


@dataclass(frozen=True)
class Cells:
    """Rows before typing: text as it was typed, or the file's own Arrow types. `table` may have no rows.

    `typed` says that the format has nulls of its own. `doubts` gives the first row of each thing that was assumed.
    """

    table: pa.RecordBatch
    rows: Integers
    malformed: tuple[Malformed, ...] = ()
    typed: bool = False
    doubts: Mapping[str, int] = field(default_factory=dict)


class Part(Protocol):
    """One file or frame. It can be pickled, and read any number of times."""

    @property
    def label(self) -> str: ...

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        """All rows, in batches of about `batch_rows` (by default `BATCH_ROWS`)."""


@dataclass(frozen=True)
class AlignedPart:
    """A part under its table's columns. `names` renames its own; the others are `constants`, or null."""

    part: Part
    names: tuple[str, ...]
    columns: tuple[str, ...]
    typed: bool = True
    constants: Mapping[str, str | None] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.part.label

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        for cells in self.part.read(batch_rows):
            own = dict(zip(self.names, cells.table.columns, strict=True))
            for name in set(self.columns) - set(own):
                own[name] = pa.repeat(pa.scalar(self.constants.get(name), pa.string()), len(cells.rows))
            table = pa.RecordBatch.from_arrays([own[name] for name in self.columns], names=self.columns)
            yield replace(cells, table=table, typed=self.typed)


def rows_per_batch(row_bytes: float, batch_rows: int | None) -> int:
    return max(1, min(batch_rows or BATCH_ROWS, int(BATCH_BYTES / max(row_bytes, 1))))


def empty_rows(columns: Sequence[pa.Array]) -> Mask:
    """Which rows hold nothing but nulls and spaces."""
    empty = np.ones(len(columns[0]), dtype=bool)
    # Text is the dearest to test, and one full column settles every row.
    for column in sorted(columns, key=lambda column: is_text(column.type)):
        if column.type in (pa.string(), pa.large_string()):
            blank = pc.or_(pc.equal(pc.binary_length(column), 0), pc.utf8_is_space(column))
            empty &= mask_of(blank.fill_null(True))
        else:
            empty &= mask_of(column.is_null(nan_is_null=True))
        if not empty.any():
            break
    return empty


def filled_cells(table: pa.RecordBatch, rows: Integers, malformed: Sequence[Malformed] = ()) -> Cells:
    """The batch without its wholly empty rows."""
    empty = empty_rows(table.columns)
    if empty.any():
        table, rows = table.filter(pa.array(~empty)), rows[~empty]
    return Cells(table, rows, tuple(malformed))
