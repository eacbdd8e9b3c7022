"""Dask DataFrames: each partition is a part, computed where it is read."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from dataset_audit.errors import AuditError
from dataset_audit.io.read.frames import FramePart
from dataset_audit.io.read.parts import AlignedPart, Cells, Part

if TYPE_CHECKING:
    import pandas as pd

    from dataset_audit.io.read.inputs import TableInput


@dataclass(frozen=True, eq=False)
class Partition:
    """`as_part` turns the computed `frame`, a Dask delayed, into an ordinary part."""

    label: str
    frame: Any
    as_part: Callable[[pd.DataFrame], Part]

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        return self.as_part(self.frame.compute()).read(batch_rows)


def is_dask_frame(given: object) -> bool:
    return hasattr(type(given), "to_delayed") and hasattr(type(given), "npartitions")


def open_partitions(given: Any, open_frame: Callable[[pd.DataFrame], TableInput]) -> TableInput:
    """The table of the first partition that has rows, with a part for each partition."""
    frames = given.to_delayed()
    head = next((frame for delayed in frames if len(frame := delayed.compute())), None)
    if head is None:
        raise AuditError("the frame has no rows")
    table = open_frame(head)
    as_part = partial(_aligned, columns=table.columns)
    return replace(table, parts=tuple(Partition(f"partition {n}", frame, as_part) for n, frame in enumerate(frames)))


def _aligned(frame: pd.DataFrame, columns: tuple[str, ...]) -> Part:
    return AlignedPart(FramePart(frame), columns, columns)
