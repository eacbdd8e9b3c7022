"""The few shapes of data that back a finding. Each holds aggregates, never raw rows, and is drawn by one macro."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

__all__ = ["Bars", "Evidence", "Grid", "Listing", "Series"]

Unit = Literal["count", "share", "value"]
Interval = tuple[float, float]


@dataclass(frozen=True)
class Bars:
    """One bar for each label and series: class sizes, train against test, a histogram.

    `ordered` says that the labels are adjacent ranges of a number. `marked` holds the positions of the labels
    at fault, and `intervals` goes with the first series.
    """

    title: str
    labels: tuple[str, ...]
    series: Mapping[str, tuple[float, ...]]
    unit: Unit = "count"
    marked: tuple[int, ...] = ()
    intervals: tuple[Interval, ...] = ()
    ordered: bool = False


@dataclass(frozen=True)
class Series:
    """Lines over evenly spaced steps of time or row order. NaN is a gap; `marked` is a first and last step."""

    title: str
    steps: tuple[str, ...]
    lines: Mapping[str, tuple[float, ...]]
    unit: Unit = "value"
    marked: tuple[int, int] | None = None


@dataclass(frozen=True)
class Grid:
    """A heat map of `cells[y][x]`. NaN is an empty cell; `marked` holds the (y, x) cells to outline."""

    title: str
    x_title: str
    x_labels: tuple[str, ...]
    y_title: str
    y_labels: tuple[str, ...]
    cells: tuple[tuple[float, ...], ...]
    unit: Unit = "count"
    marked: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Listing:
    """A small table of text."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


Evidence = Bars | Series | Grid | Listing
