"""Gather rows into a pandas frame."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dataset_audit.io.arrow import CONVERSION_ERRORS, try_cast
from dataset_audit.io.read.frames import FramePart
from dataset_audit.io.read.names import column_names
from dataset_audit.io.write.output_schema import OutputSchema
from dataset_audit.io.write.raw_batch import RawBatch, refusing_unwritable
from dataset_audit.scan import row_ids


class FrameWriter:
    """Rows of a pandas frame keep their index and dtypes. Other rows are typed as they would be in Parquet."""

    def __init__(self, output: OutputSchema) -> None:
        self._output = output
        self._batches: list[RawBatch] = []
        self._labels: dict[str, Any] = {}

    def write(self, batch: RawBatch) -> None:
        self._batches.append(batch)

    @property
    def frame(self) -> pd.DataFrame:
        frames = []
        for part, batches in groupby(self._batches, lambda batch: isinstance(batch.part, FramePart) and batch.part):
            if isinstance(part, FramePart):
                frames += [self._patched(batch, part.frame) for batch in batches]
            else:
                frames.append(self._converted(list(batches)))
        has_own_index = all(table.storage.format in ("frame", "parquet", "arrow") for table in self._output.inputs)
        return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=not has_own_index)

    @refusing_unwritable()
    def _converted(self, batches: Sequence[RawBatch]) -> pd.DataFrame:
        table = pa.Table.from_batches(map(self._output.typed, batches))
        frame: pd.DataFrame = table.to_pandas(integer_object_nulls=True)
        levels = (table.schema.pandas_metadata or {}).get("index_columns", ())
        columns = [column for column, name in self._output.names.items() if name not in levels]
        for position, column in enumerate(columns):
            cells = table[self._output.names[column]]
            if pa.types.is_integer(cells.type) and frame.iloc[:, position].dtype == object:
                # As in pandas, integers among nulls become floats; but not if that would round them.
                is_exact = try_cast(cells, pa.float64()) is not None
                dtype: Any = float if is_exact else "Int64" if pa.types.is_signed_integer(cells.type) else "UInt64"
                frame.isetitem(position, frame.iloc[:, position].astype(dtype).array)
            elif cells.type == pa.string() or pa.types.is_nested(cells.type):
                objects = [value for batch in batches for value in batch.objects(column) or ()]
                if len(objects) == len(frame) and not all(isinstance(value, str | None) for value in objects):
                    frame.isetitem(position, pd.Series(objects, dtype=object).array)
        return frame

    def _patched(self, batch: RawBatch, original: pd.DataFrame) -> pd.DataFrame:
        frame = original.iloc[row_ids.number_of(batch.ids)].copy()
        levels, own = batch.input.columns[: -frame.shape[1]], batch.input.columns[-frame.shape[1] :]
        for column, changed in batch.changed.items():
            values = batch.cells.column(column).to_pandas().set_axis(frame.index)
            if column in own:
                position = own.index(column)
                frame.isetitem(position, _in_old_dtype(values, frame.iloc[:, position], changed))
            elif column not in levels:
                frame[column] = values.to_numpy()
            else:
                index, level = frame.index.to_frame(index=False), _level_of(frame, column)
                index.isetitem(level, _in_old_dtype(values.reset_index(drop=True), index.iloc[:, level], changed))
                frame.index = index.set_index(list(index)).index.set_names(frame.index.names)
        for column in set(levels).intersection(self._output.dropped):
            frame = frame.reset_index(_level_of(frame, column), drop=True)
        # Pooled tables may spell a column's name differently.
        labels = [self._labels.setdefault(column, label) for column, label in zip(own, frame.columns, strict=False)]
        if labels != list(original.columns):
            frame = frame.set_axis(labels, axis="columns")
        kept = [position >= len(own) or own[position] not in self._output.dropped for position in range(frame.shape[1])]
        return frame.loc[:, kept]


def _level_of(frame: pd.DataFrame, column: str) -> int:
    return column_names([name or "index" for name in frame.index.names]).index(column)


def _in_old_dtype(new: pd.Series[Any], old: pd.Series[Any], changed: Any) -> Any:
    if old.dtype == object:
        return pd.Series(np.where(changed, new.astype(object), old), old.index, object)
    if isinstance(old.dtype, pd.CategoricalDtype):
        return new.astype(old.dtype if new.dropna().isin(old.cat.categories).all() else "category")
    # numpy's integers and booleans cannot hold a null, nor its integers a fraction.
    if not isinstance(old.dtype, np.dtype) or new.dtype.kind == old.dtype.kind:
        with suppress(*CONVERSION_ERRORS):
            return new.astype(old.dtype)
    return new
