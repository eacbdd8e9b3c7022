"""Slices in the data's own terms: which columns are searched, and how a region is described and counted."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.slices.search import Axis, Slice, inside
from dataset_audit.data.dataset import Dataset
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Binning, Levels, Ranges
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Mask

FINE_RANGES = 150
MOST_LEVELS = 60
MOST_AXES = 40
MOST_REGIONS = 3
MOST_OVERLAP = 0.3
FEWEST_DISTINCT = 150
ROWS_PER_LEVEL = 20


@dataclass(frozen=True, eq=False)
class Condition:
    """The `chosen` codes of one column. `names` are the binning's labels, and `whole` marks whole numbers."""

    binning: Binning
    chosen: Mask
    names: tuple[str, ...]
    whole: bool

    def holds(self, batch: Batch) -> Mask:
        return self.chosen[self.binning.codes(batch)]

    def __str__(self) -> str:
        column, codes = self.binning.column, np.flatnonzero(self.chosen)
        if self.chosen[-1]:
            return f"{column} is empty"
        if isinstance(self.binning, Levels) or (self.binning.discrete and len(codes) == 1):
            return f"{column} is {words.listed((self.names[code] for code in codes), joiner='or')}"
        edges = self.binning.edges
        low = None if codes[0] == 0 else edges[codes[0] - 1]
        high = None if codes[-1] == len(edges) else edges[codes[-1]]
        if high is None:
            return f"{column} is filled in" if low is None else f"{column} > {words.level(low)}"
        if low is None:
            return f"{column} ≤ {words.level(high)}"
        if not self.whole:
            return f"{words.level(low)} < {column} ≤ {words.level(high)}"
        ends = dict.fromkeys(map(words.level, (math.floor(low) + 1, math.floor(high))))
        return f"{column} is {' to '.join(ends)}"


@dataclass(frozen=True, eq=False)
class Region:
    """Rows that meet one to three conditions. `holds` may be given to an exact pass."""

    conditions: tuple[Condition, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(condition.binning.column for condition in self.conditions)

    def holds(self, batch: Batch) -> Mask:
        rows = np.ones(len(batch), bool)
        for condition in self.conditions:
            rows &= condition.holds(batch)
        return rows

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))


@dataclass(frozen=True, eq=False)
class Space:
    """A sample coded for the region search, with a binning for each axis."""

    data: Dataset
    binnings: Sequence[Binning]
    axes: Sequence[Axis]

    @classmethod
    def of(cls, data: Dataset, sample: Batch, columns: Sequence[str]) -> Space:
        binnings = [_fine_binning(data, sample, column) for column in columns]
        axes = [Axis(binning.codes(sample), binning.size, isinstance(binning, Ranges)) for binning in binnings]
        return cls(data, binnings, axes)

    def region(self, slice_: Slice) -> Region:
        return Region(tuple(condition(self.data, self.binnings[index], chosen) for index, chosen in slice_.items()))

    def non_overlapping(self, slices: Iterable[Slice], rows: Mask) -> Iterator[Slice]:
        """The first few slices, less those that repeat an earlier one: by its columns, or by many of these rows."""
        kept: list[set[int]] = []
        covered = np.zeros(len(rows), bool)
        for slice_ in slices:
            within, columns = inside(self.axes, slice_) & rows, set(slice_)
            nested = any(columns <= earlier or earlier <= columns for earlier in kept)
            if not nested and (within & covered).sum() <= MOST_OVERLAP * min(within.sum(), covered.sum()):
                kept.append(columns)
                covered |= within
                yield slice_
                if len(kept) == MOST_REGIONS:
                    return


def condition(data: Dataset, binning: Binning, chosen: Mask) -> Condition:
    whole = all(table.profiles[binning.column].whole for table in data.tables)
    return Condition(binning, chosen, privacy.names(data, binning), whole)


def searchable(data: Dataset, columns: Iterable[str]) -> list[str]:
    """Numbers, and categories whose levels are shared. Never dates, or a column that names people."""

    def describes_rows(column: str) -> bool:
        profile = data.train.profiles[column]
        if data.type_of(column) is ColumnType.CATEGORY:
            return profile.distinct * ROWS_PER_LEVEL <= profile.filled
        return data.type_of(column) is ColumnType.NUMBER

    return [column for column in columns if describes_rows(column) and not privacy.is_identifying(data, column)]


def most_promising(columns: Sequence[str], priority: Callable[[str], float]) -> list[str]:
    """As many columns as can be searched in pairs, in their own order."""
    if len(columns) <= MOST_AXES:
        return list(columns)
    kept = set(sorted(columns, key=priority, reverse=True)[:MOST_AXES])
    return [column for column in columns if column in kept]


def without_repeats(data: Dataset, *samples: Batch) -> list[Batch]:
    """Copies of a row are no further evidence, unless the table has so few kinds of row that they must repeat."""
    distinct = [identity(data).distinct(sample) for sample in samples]
    return distinct if sum(map(len, distinct)) >= FEWEST_DISTINCT else list(samples)


def _fine_binning(data: Dataset, sample: Batch, column: str) -> Binning:
    if sample.holds_strings(column):
        # A level that train lacks is `unseen-category`'s to report.
        known = data.train.profiles[column].counts
        levels = Levels.commonest(sample, column, MOST_LEVELS).values
        return Levels(column, tuple(level for level in levels if known is None or level in known))
    values = sample.numbers(column)
    ranges = Ranges.quantiles(column, np.sort(values[np.isfinite(values)]), FINE_RANGES, words.level)
    return ranges if ranges.discrete else replace(ranges, edges=_rounded(ranges.edges, ranges.top))


def _rounded(edges: Floats, top: float) -> Floats:
    """Move each edge up to a short number, so that the condition as printed is the one that is counted."""
    with np.errstate(all="ignore"):
        digits = -np.floor(np.log10(np.diff(edges, append=top) / 2))
    short = []
    for edge, places in zip(edges.tolist(), digits.clip(-300, 300).astype(int).tolist(), strict=True):
        near = round(edge, places)
        short.append(near if near >= edge else round(near + 10.0**-places, places))
    return np.unique(short)
