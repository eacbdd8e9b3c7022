"""pandas frames. The caller's frame is never changed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import CONVERSION_ERRORS, array_of
from dataset_audit.io.read.columnar import TablePart, opened_as
from dataset_audit.io.read.files import reading
from dataset_audit.io.read.names import column_names
from dataset_audit.io.read.parts import Cells, filled_cells, rows_per_batch
from dataset_audit.io.read.reader import Opened, Storage

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class FramePart:
    """`first_position` is the position of the frame's first row, where it is one partition of many."""

    frame: pd.DataFrame
    label: str = "the frame"
    first_position: int = 0

    @property
    def columns(self) -> tuple[str, ...]:
        """The index levels that hold data, then the frame's columns."""
        levels = [self.frame.index.names[level] or "index" for level in self._index_levels()]
        names = column_names([*map(_flat_name, self.frame.columns), *levels])
        width = self.frame.shape[1]
        return names[width:] + names[:width]

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        names, levels = self.columns, self._index_levels()
        step = rows_per_batch(8 * len(names), batch_rows)
        for start in range(0, len(self.frame), step):
            piece = self.frame.iloc[start : start + step]
            columns = [piece.index.get_level_values(level).to_series() for level in levels]
            columns += [column for _, column in piece.items()]
            table = pa.RecordBatch.from_arrays([_as_arrow(column) for column in columns], names=names)
            yield filled_cells(table, np.arange(len(piece), dtype=np.int64) + self.first_position + start)

    def _index_levels(self) -> list[int]:
        """An index holds data if it has a name of its own, or times."""
        index = self.frame.index
        return [
            level
            for level, name in enumerate(index.names)
            if (index.get_level_values(level).dtype.kind == "M" if name is None else name not in self.frame.columns)
        ]


def _flat_name(name: object) -> str:
    return "_".join(str(level) for level in name if level != "") if isinstance(name, tuple) else str(name)


def _as_arrow(column: pd.Series[Any]) -> pa.Array:
    if str(column.dtype).startswith("period"):
        column = column.dt.to_timestamp()
    if column.dtype != object:
        try:
            array = pa.array(column, from_pandas=True)
        except CONVERSION_ERRORS:
            array = None  # sparse, complex, or categories of several types
        if array is not None and not isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
            return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    values = column.to_numpy(dtype=object, copy=True)
    values[np.asarray(column.isna())] = None
    return array_of(values.tolist())


def open_frame(source: Any) -> Opened:
    import pandas as pd

    is_array = isinstance(source, np.ndarray) and source.ndim in (1, 2)
    is_records = isinstance(source, list) and all(isinstance(row, dict) for row in source)
    if is_array or is_records or isinstance(source, dict | pd.Series):
        with reading("the frame", *CONVERSION_ERRORS):
            source = pd.DataFrame(source)
    if isinstance(source, pd.DataFrame):
        part = FramePart(source)
        return Opened(part, part.columns, Storage("frame", part.columns))
    if hasattr(source, "__arrow_c_stream__"):
        with reading("the frame", *CONVERSION_ERRORS):
            return opened_as(TablePart(pa.RecordBatchReader.from_stream(source).read_all()), "frame")
    hint = "call .collect() on it first" if hasattr(source, "collect") else "pass a path or a data frame"
    raise AuditError(f"cannot read a value of type {type(source).__name__} as a table; {hint}")
