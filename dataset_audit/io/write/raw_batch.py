"""Raw cells on their way from an input to an output."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from zoneinfo import ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.io import arrow
from dataset_audit.io.arrow import CONVERSION_ERRORS, is_text, plain
from dataset_audit.io.read.columnar import ColumnarPart, stored_columns
from dataset_audit.io.read.excel import SheetPart
from dataset_audit.io.read.files import FileBacked, reading
from dataset_audit.io.read.frames import FramePart
from dataset_audit.io.read.inputs import TableInput
from dataset_audit.io.read.json import JsonPart
from dataset_audit.io.read.parts import AlignedPart, Part
from dataset_audit.scan import row_ids
from dataset_audit.utils.arrays import Ints, Mask
from dataset_audit.utils.threads import read_ahead


@dataclass(frozen=True, eq=False)
class RawBatch:
    """Some rows of one part. `changed` marks the cells that were repaired or added, by column.

    `part` is the reader's own, and `positions` give each column's position in it. `lines` are JSON rows as typed.
    `periods` gives the frequency of each column that stores pandas periods, as their ordinals.
    """

    input: TableInput
    cells: pa.RecordBatch
    ids: Ints
    part: Part | None = None
    positions: Mapping[str, int] = field(default_factory=dict)
    lines: pa.Array | None = None
    periods: Mapping[str, str] = field(default_factory=dict)
    changed: Mapping[str, Mask] = field(default_factory=dict)
    folder: Path | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints | Mask) -> RawBatch:
        chosen = np.flatnonzero(rows) if rows.dtype == bool else rows
        return replace(
            self,
            cells=self.cells.take(chosen),
            ids=self.ids[chosen],
            lines=None if self.lines is None else self.lines.take(chosen),
            changed={column: mask[chosen] for column, mask in self.changed.items()},
        )

    def has(self, column: str) -> bool:
        return bool(self.cells.schema.get_field_index(column) >= 0)

    def column(self, column: str) -> pa.Array:
        return self.cells.column(column) if self.has(column) else pa.nulls(len(self))

    def objects(self, column: str) -> list[Any] | None:
        """The cells as Python values, where Arrow's fall short: in JSON, a sheet, and for objects or periods."""
        if frequency := self.periods.get(column):
            ordinals = plain(self.column(column)).cast(pa.int64()).to_pylist()
            with reading(f"column {column!r}", ValueError):
                return [None if each is None else pd.Period(ordinal=each, freq=frequency) for each in ordinals]
        values = self._stored_objects(column) if column in self.positions else None
        if values is not None and column in self.changed:
            usual = next((value for value in values if value is not None), "")
            rows = np.flatnonzero(self.changed[column])
            for row, new in zip(rows, self.cells.column(column).take(rows).to_pylist(), strict=True):
                values[row] = _typed_like(new, usual if values[row] is None else values[row])
        return values

    def with_cells(self, column: str, rows: Mask, values: pa.Array) -> RawBatch:
        """Put `values`, one for each marked row, into a column, which keeps its type."""
        if not rows.any():
            return self
        old, dialect = self.cells.column(column), self.input.storage.dialect
        if dialect and dialect.padded and dialect.delimiter != " " and column != self.input.columns[0]:
            # To most loaders, a label without its neighbours' space is another label.
            values = pc.binary_join_element_wise(" ", values.cast(pa.string()), "")
        try:
            both = pa.concat_arrays([old, cast(values, old.type)])
        except CONVERSION_ERRORS:  # These rows happen to hold only nulls, or only whole numbers.
            both = pa.concat_arrays([plain(old).cast(values.type), values])
        order = np.where(rows, len(old) + np.cumsum(rows) - 1, np.arange(len(old)))
        return self.with_column(column, both.take(order), rows | self.changed.get(column, False))

    def with_column(self, column: str, values: pa.Array, changed: Mask | None = None) -> RawBatch:
        if self.has(column):
            cells = self.cells.set_column(self.cells.schema.get_field_index(column), column, values)
        else:
            cells = self.cells.append_column(column, values)
        changed = np.ones(len(self), bool) if changed is None else changed
        return replace(self, cells=cells, changed={**self.changed, column: changed})

    def _stored_objects(self, column: str) -> list[Any] | None:
        position, numbers = self.positions[column], row_ids.number_of(self.ids)
        if isinstance(self.part, JsonPart):
            return [record.get(self.part.keys[position]) for record in self._records]
        if isinstance(self.part, SheetPart):
            return [self.part.values[position][number - 1] for number in numbers.tolist()]
        return self.part.objects(position, numbers) if isinstance(self.part, FramePart) else None

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        return [] if self.lines is None else list(map(json.loads, self.lines.to_pylist()))


def read_raw_batches(data: Dataset, table: TableInput, malformed: IO[str] | None) -> Iterator[RawBatch]:
    """The rows that the scan saw, as typed. The lines that are no rows go to `malformed`."""
    first, rows = data.first_part(table), 0
    for number, part in enumerate(table.parts, first):
        own, names = stored_part(part), part.names if isinstance(part, AlignedPart) else ()
        positions = {name: position for position, name in enumerate(names)}
        lines = own.lines() if isinstance(own, JsonPart) else None
        periods = _periods(own.schema(), names) if isinstance(own, ColumnarPart) else {}
        for cells in read_ahead(part.read()):
            typed = None if lines is None else _lines_at(lines, cells.rows)
            _check_unchanged(part)
            rows += len(cells.rows)
            ids = cells.rows + row_ids.first_id("train", number)
            yield RawBatch(table, cells.table, ids, own, positions, typed, periods, folder=cells.folder)
            if malformed:
                malformed.writelines(f"{line.text}\n" for line in cells.malformed)
    for part in (part for each in data.tables for part in each.input.parts):
        _check_unchanged(part)
    if rows != sum(each.rows for each in data.tables if each.input is table):
        raise AuditError(f"{table.path or 'the frame'} changed while it was being read; run the command again")


@contextmanager
def refusing_unwritable() -> Iterator[None]:
    """Turn what the libraries raise for a type or value that an output cannot hold into one line."""
    try:
        yield
    except (pa.ArrowException, OverflowError, ValueError, ZoneInfoNotFoundError) as error:
        reason = str(error).partition("\n")[0]
        raise AuditError(f"a column cannot be written in this form ({reason}); try an Arrow or CSV file") from error


def stored_part(part: Part) -> Part:
    """The part as its reader made it."""
    return part.part if isinstance(part, AlignedPart) else part


def cast(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    """Arrow's cast, but also of nulls to any type, and of any values to a dictionary."""
    if cells.type != kind and cells.null_count == len(cells):
        return pa.nulls(len(cells), kind)
    if pa.types.is_dictionary(kind) and not pa.types.is_dictionary(cells.type):
        cells = cells.cast(kind.value_type).dictionary_encode()
    return cells.cast(kind)


def as_written(cells: pa.Array) -> pa.Array:
    """Cells as a text file holds them, with null as nothing."""
    texts = arrow.as_text(cells)
    return texts.fill_null("") if texts.null_count else texts


def holds_text(cells: pa.Array) -> bool:
    return is_text(cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type)


def _check_unchanged(part: Part) -> None:
    if isinstance(part, AlignedPart) and isinstance(part.part, FileBacked):
        part.part.file.check_unchanged()


def _periods(schema: pa.Schema, names: Sequence[str]) -> dict[str, str]:
    """Until pandas has registered its types with Arrow, only a field's metadata shows them."""
    found = {}
    for name, stored in zip(names, map(schema.field, stored_columns(schema)), strict=True):
        if (stored.metadata or {}).get(b"ARROW:extension:name") == b"pandas.period":
            found[name] = json.loads(stored.metadata[b"ARROW:extension:metadata"])["freq"]
        elif hasattr(stored.type, "freq"):
            found[name] = stored.type.freq
    return found


def _lines_at(lines: Iterator[tuple[int, str]], numbers: Ints) -> pa.Array:
    found = [next((line for number, line in lines if number == wanted), None) for wanted in numbers.tolist()]
    return pa.array(found, pa.large_string())


def _typed_like(new: Any, old: Any) -> Any:
    """A repair comes as text where its column is read as text. In place of a number or a boolean, it is one again."""
    if isinstance(new, str) and isinstance(old, int | float):
        with suppress(ValueError):
            value = json.loads(new.lower())
            return value if isinstance(value, int | float) else new
    return new
