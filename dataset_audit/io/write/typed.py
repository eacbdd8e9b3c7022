"""Write rows to Parquet, Arrow and Excel files, or gather them into a data frame."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import CONVERSION_ERRORS, plain
from dataset_audit.io.read.frames import FramePart
from dataset_audit.io.read.names import column_names
from dataset_audit.io.read.parts import AlignedPart
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.io.write.output_schema import OutputSchema
from dataset_audit.io.write.raw_batch import RawBatch, as_text
from dataset_audit.scan import row_ids

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d{1,2})?")


class ColumnarWriter:
    def __init__(self, path: Path, form: OutputSchema, *, parquet: bool) -> None:
        self._form = form
        self._schema = form.schema
        if parquet:
            from pyarrow.parquet import ParquetWriter

            self._file = ParquetWriter(path, self._schema)
        else:
            # An Arrow file has room for only one dictionary a column, and each batch brings its own.
            self._schema = pa.schema((each.name, plain(pa.nulls(0, each.type)).type) for each in form.schema)
            self._file = pa.ipc.new_file(str(path), self._schema)

    def write(self, piece: RawBatch) -> None:
        if len(piece):
            self._file.write_batch(self._form.typed(piece).cast(self._schema))

    def close(self) -> None:
        self._file.close()


class ExcelWriter:
    """Text stays text, and never becomes a formula or a link. Plain numbers in number columns stay numbers."""

    def __init__(self, path: Path, form: OutputSchema, sheet: str | None) -> None:
        from xlsxwriter import Workbook

        self._form = form
        self._book = Workbook(path, {"constant_memory": True, "tmpdir": form.data.scratch})
        self._sheet = self._book.add_worksheet(re.sub(r"[\[\]:*?/\\']", " ", sheet or "data")[:31])
        types = form.data.schema.types
        self._numeric = [column in form.added or types[column] is ColumnType.NUMBER for column in form.columns]
        self._next_row = 0
        if form.needs_header:
            self._write_row(tuple(form.header.values()), [False] * len(form.columns))

    def write(self, piece: RawBatch) -> None:
        for row in zip(*(as_text(cells).to_pylist() for cells in self._form.raw(piece)), strict=True):
            self._write_row(row, self._numeric)

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error

    def _write_row(self, cells: tuple[str, ...], numeric: list[bool]) -> None:
        for column, (cell, is_numeric) in enumerate(zip(cells, numeric, strict=True)):
            if is_numeric and _PLAIN_NUMBER.fullmatch(cell):
                failure = self._sheet.write_number(self._next_row, column, float(cell))
            elif cell.startswith("<r>"):
                # The library would pass such a text on as XML.
                failure = self._sheet.write_rich_string(self._next_row, column, cell[0], cell[1], cell[2:])
            else:
                failure = cell and self._sheet.write_string(self._next_row, column, cell)
            if failure:
                raise AuditError("a sheet holds at most 1,048,576 rows, 16,384 columns and 32,767 letters a cell")
        self._next_row += 1


class FrameWriter:
    """Rows of a pandas frame keep their index and dtypes. Other rows are typed as they would be in Parquet."""

    def __init__(self, form: OutputSchema) -> None:
        self._form = form
        self._frames: list[pd.DataFrame] = []
        self._labels: dict[str, Any] = {}

    def write(self, piece: RawBatch) -> None:
        part = piece.input.parts[0]
        if isinstance(part, AlignedPart) and isinstance(part.part, FramePart):
            self._frames.append(self._patched(piece, part.part.frame))
        else:
            self._frames.append(self._form.typed(piece).to_pandas())

    @property
    def frame(self) -> pd.DataFrame:
        has_own_index = all(source.storage.format == "frame" for source in self._form.sources)
        return pd.concat(
            [frame for frame in self._frames if len(frame)] or self._frames, ignore_index=not has_own_index
        )

    def _patched(self, piece: RawBatch, original: pd.DataFrame) -> pd.DataFrame:
        frame = original.iloc[row_ids.number_of(piece.ids)].copy()
        levels, own = piece.input.columns[: -frame.shape[1]], piece.input.columns[-frame.shape[1] :]
        for column, changed in piece.changed.items():
            values = piece.cells.column(column).to_pandas().set_axis(frame.index)
            if column in own:
                place = own.index(column)
                frame.isetitem(place, _in_like_dtype(values, frame.iloc[:, place], changed))
            elif column not in levels:
                frame[column] = values.to_numpy()
            else:
                index, level = frame.index.to_frame(index=False), _level_of(frame, column)
                index.isetitem(level, _in_like_dtype(values.reset_index(drop=True), index.iloc[:, level], changed))
                frame.index = index.set_index(list(index)).index.set_names(frame.index.names)
        for column in set(levels).intersection(self._form.dropped):
            frame = frame.reset_index(_level_of(frame, column), drop=True)
        # Pooled tables may spell a column's name differently.
        labels = [self._labels.setdefault(column, label) for column, label in zip(own, frame.columns, strict=False)]
        if labels != list(original.columns):
            frame = frame.set_axis(labels, axis="columns")
        kept = [place >= len(own) or own[place] not in self._form.dropped for place in range(frame.shape[1])]
        return frame.loc[:, kept]


def _level_of(frame: pd.DataFrame, column: str) -> int:
    return column_names([name or "index" for name in frame.index.names]).index(column)


def _in_like_dtype(new: pd.Series[Any], old: pd.Series[Any], changed: Any) -> Any:
    if old.dtype == object:
        return pd.Series(np.where(changed, new.astype(object), old), old.index, object)
    if isinstance(old.dtype, pd.CategoricalDtype):
        return new.astype(old.dtype if new.dropna().isin(old.cat.categories).all() else "category")
    # numpy's integers and booleans cannot hold a null, nor its integers a fraction.
    if not isinstance(old.dtype, np.dtype) or new.dtype.kind == old.dtype.kind:
        with suppress(*CONVERSION_ERRORS):
            return new.astype(old.dtype)
    return new
