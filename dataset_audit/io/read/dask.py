"""Dask DataFrames: each partition is a part, computed where it is read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

lazy import pandas as pd

from dataset_audit.errors import AuditError
from dataset_audit.io.read.frames import FramePart
from dataset_audit.io.read.parts import AlignedPart, Cells, Part
lazy from dataset_audit.io.read.inputs import TableInput


@dataclass(frozen=True, eq=False)
class Partition:
    """`frame` is a Dask delayed."""

    label: str
    frame: Any
    columns: tuple[str, ...]

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        return as_part(self.frame.compute(), self.columns).read(batch_rows)


def is_dask_frame(given: object) -> bool:
    return hasattr(type(given), "to_delayed") and hasattr(type(given), "npartitions")


def open_partitions(given: Any, open_frame: Callable[[pd.DataFrame], TableInput]) -> TableInput:
    """The table of the first partition that has rows, with a part for each partition."""
    frames = given.to_delayed()
    head = next((frame for delayed in frames if len(frame := delayed.compute())), None)
    if head is None:
        raise AuditError("the frame has no rows")
    table = open_frame(head)
    parts = tuple(Partition(f"partition {number}", frame, table.columns) for number, frame in enumerate(frames))
    return replace(table, parts=parts)


def as_part(frame: pd.DataFrame, columns: tuple[str, ...]) -> Part:
    """A computed partition, under its table's column names."""
    return AlignedPart(FramePart(frame), columns, columns)
