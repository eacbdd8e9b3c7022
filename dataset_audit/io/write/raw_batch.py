"""Raw cells on their way from an input to an output."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.data.dataset import Dataset
from dataset_audit.io import arrow
from dataset_audit.io.arrow import CONVERSION_ERRORS, is_text, plain
from dataset_audit.io.read.inputs import TableInput
from dataset_audit.io.read.json import JsonLinesPart, numbered_lines
from dataset_audit.io.read.parts import AlignedPart, Malformed
from dataset_audit.scan import row_ids
from dataset_audit.utils.arrays import Ints, Mask


@dataclass(frozen=True, eq=False)
class RawBatch:
    """Some rows of one part. `changed` marks the cells that were repaired or added, by column.

    `lines` are the rows of a JSON Lines file as typed, since cells do not keep all that JSON can say.
    """

    input: TableInput
    cells: pa.RecordBatch
    ids: Ints
    lines: pa.Array | None = None
    changed: Mapping[str, Mask] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints | Mask) -> RawBatch:
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows
        return RawBatch(
            self.input,
            self.cells.take(positions),
            self.ids[positions],
            None if self.lines is None else self.lines.take(positions),
            {column: mask[positions] for column, mask in self.changed.items()},
        )

    def has(self, column: str) -> bool:
        return bool(self.cells.schema.get_field_index(column) >= 0)

    def with_cells(self, column: str, rows: Mask, values: pa.Array) -> RawBatch:
        """Put `values`, one for each marked row, into a column, which keeps its type."""
        if not rows.any():
            return self
        old, dialect = plain(self.cells.column(column)), self.input.storage.dialect
        if dialect and dialect.padded and dialect.delimiter != " " and column != self.input.columns[0]:
            # To most loaders, a label without its neighbours' space is another label.
            values = pc.binary_join_element_wise(" ", values.cast(pa.string()), "")
        try:
            values = values.cast(old.type)
        except CONVERSION_ERRORS:
            old = old.cast(values.type)  # These rows happen to hold only nulls, or only whole numbers.
        order = np.where(rows, len(old) + np.cumsum(rows) - 1, np.arange(len(old)))
        new = pa.concat_arrays([old, values]).take(order)
        return self.with_column(column, new, rows | self.changed.get(column, False))

    def with_column(self, column: str, values: pa.Array, changed: Mask | None = None) -> RawBatch:
        if self.has(column):
            cells = self.cells.set_column(self.cells.schema.get_field_index(column), column, values)
        else:
            cells = self.cells.append_column(column, values)
        changed = np.ones(len(self), bool) if changed is None else changed
        return replace(self, cells=cells, changed={**self.changed, column: changed})


def read_raw_batches(data: Dataset, source: TableInput) -> Iterator[tuple[RawBatch, tuple[Malformed, ...]]]:
    """All the rows of a source, as typed, and beside them the lines that are no rows."""
    first = 0 if source is data.train.input else len(data.train.input.parts)
    for number, part in enumerate(source.parts, first):
        own = part.part if isinstance(part, AlignedPart) else part
        lines = numbered_lines(own.file, own.encoding) if isinstance(own, JsonLinesPart) else None
        for cells in part.read():
            typed = None if lines is None else pa.array(_lines_at(lines, cells.rows), pa.string())
            yield RawBatch(source, cells.table, cells.rows + row_ids.first_id("train", number), typed), cells.malformed


def as_text(cells: pa.Array) -> pa.Array:
    """Cells as text, with null as nothing."""
    texts = arrow.as_text(cells)
    return texts.fill_null("") if texts.null_count else texts


def holds_text(cells: pa.Array) -> bool:
    return is_text(cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type)


def _lines_at(lines: Iterator[tuple[int, str]], numbers: Ints) -> list[str]:
    return [next(line for number, line in lines if number == wanted) for wanted in numbers.tolist()]
