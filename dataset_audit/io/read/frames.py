"""pandas frames, and other tables in memory. The caller's frame is never changed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import CONVERSION_ERRORS, array_of
from dataset_audit.io.read.columnar import ColumnarPart, TablePart, gathered, opened_as
from dataset_audit.io.read.files import reading
from dataset_audit.io.read.names import column_names
from dataset_audit.io.read.parts import HEAD_ROWS, Cells, cells_of, rows_per_batch
from dataset_audit.io.read.reader import Opened, Storage
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Ints
from dataset_audit.utils.splits import is_data_set, split_named


@dataclass(frozen=True, eq=False)
class FramePart:
    frame: pd.DataFrame
    label: str = "the frame"

    @property
    def columns(self) -> tuple[str, ...]:
        """The index levels that hold data, then the frame's columns."""
        levels = [self.frame.index.names[level] or "index" for level in self.index_levels()]
        names = column_names([*map(_flat_name, self.frame.columns), *levels])
        width = self.frame.shape[1]
        return names[width:] + names[:width]

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        levels, step = self.index_levels(), rows_per_batch(8 * len(self.columns), batch_rows)
        for start in range(0, len(self.frame), step):
            rows = self.frame.iloc[start : start + step]
            columns = [rows.index.get_level_values(level).to_series() for level in levels]
            columns += [column for _, column in rows.items()]
            yield cells_of(list(map(as_arrow, columns)), np.arange(len(rows), dtype=np.int64) + start)

    def objects(self, position: int, rows: Ints) -> list[Any] | None:
        """Some cells of one of `columns`, if it holds Python objects or periods, which Arrow's cells may not keep."""
        position -= len(self.index_levels())
        column = self.frame.iloc[:, position]
        if position < 0 or not str(column.dtype).startswith(("object", "period")):
            return None
        values = _values(column.iloc[rows])
        return [value.item() if isinstance(value, np.number | np.bool_) else value for value in values]

    def index_levels(self) -> list[int]:
        """An index holds data if it has a name of its own, or times."""
        index = self.frame.index
        return [
            level
            for level, name in enumerate(index.names)
            if (index.get_level_values(level).dtype.kind == "M" if name is None else name not in self.frame.columns)
        ]


def _flat_name(name: object) -> str:
    return "_".join(str(level) for level in name if level != "") if isinstance(name, tuple) else str(name)


def as_arrow(column: pd.Series[Any]) -> pa.Array:
    if str(column.dtype).startswith("period"):
        column = column.dt.to_timestamp()
    if column.dtype != object:
        with suppress(*CONVERSION_ERRORS):  # sparse, complex, or categories of several types
            array = pa.array(column, from_pandas=True)
            if not isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
                return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    values = _values(column)
    if any(hasattr(value, "getbands") for value in values[:10]):
        raise AuditError(f"column {column.name!r} holds Pillow images; give their paths or their files' bytes instead")
    return array_of(values)


def _values(column: pd.Series[Any]) -> list[Any]:
    values = column.to_numpy(dtype=object, copy=True)
    values[np.asarray(column.isna())] = None
    return list(values)


@dataclass(frozen=True, eq=False)
class HubPart(ColumnarPart):
    """A Hugging Face `Dataset`, which may be a view of some rows of files on disk."""

    dataset: Any

    def stored_schema(self) -> pa.Schema:
        return self.dataset[:0].schema

    def stored_batches(self, batch_rows: int | None = None) -> Iterator[pa.RecordBatch]:
        tables = self.dataset.iter(min(batch_rows or HEAD_ROWS, HEAD_ROWS))
        return gathered((batch for table in tables for batch in table.to_batches()), batch_rows)


def named_frames(given: Any) -> Mapping[str, Any]:
    """The frames of a `DatasetDict` or a dict of frames. Any other dict holds the columns of one."""
    if (
        isinstance(given, Mapping)
        and given
        and all(hasattr(each, "columns") or _is_hub(each) for each in given.values())
    ):
        if len(given) > 1 and not is_data_set(map(split_named, map(str, given))):
            raise AuditError(
                f"of {words.listed(map(str, given))}, none is named as train or as a held-out part; pass one"
            )
        return {str(name): frame for name, frame in given.items()}
    return {"": given}


def _is_hub(table: object) -> bool:
    return hasattr(type(table), "with_format") and hasattr(type(table), "num_rows")


def open_frame(table: Any) -> Opened:

    if _is_hub(table):
        return opened_as(HubPart(table.with_format("arrow")), "frame")
    is_array = isinstance(table, np.ndarray) and table.ndim in (1, 2)
    is_records = isinstance(table, list) and all(isinstance(row, dict) for row in table)
    with reading("the frame", *CONVERSION_ERRORS):
        if is_array or is_records or isinstance(table, dict | pd.Series):
            table = pd.DataFrame(table)
        if isinstance(table, pd.DataFrame):
            part = FramePart(table)
            return Opened(part, part.columns, Storage("frame", part.columns))
        if hasattr(table, "__arrow_c_stream__"):
            return opened_as(TablePart(pa.RecordBatchReader.from_stream(table).read_all()), "frame")
    hint = "call .collect() on it first" if hasattr(table, "collect") else "pass a path or a data frame"
    raise AuditError(f"cannot read a value of type {type(table).__name__} as a table; {hint}")
