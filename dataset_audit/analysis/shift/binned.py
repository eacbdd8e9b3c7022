"""A column in bins (empty or not; its numbers, levels or lengths), and the statistic that shows a change in it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.shift.serial import serial_effect
from dataset_audit.analysis.sources.detection import known_sources
from dataset_audit.analysis.values.sentinels import sentinel_values
from dataset_audit.analysis.values.spelling import usual_spellings
from dataset_audit.data.columns import TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Unit
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Levels, Ranges
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.stats.significance import share_gap_z
from dataset_audit.stats.two_sample import Change, compare_histograms, design_effect
from dataset_audit.stats.weights import effective_rows
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

RANGES = 10
MOST_LEVELS, MOST_CLASSES = 20, 100
# Rarer levels are pooled.
FEWEST_LEVEL_ROWS = 10
LEVELS_FOLDED = 500
# Sizes of change, as Cohen's h. The target's share matters sooner than a feature's.
NOTABLE, LARGE = 0.2, 0.3
TARGET_WEIGHT = 1.5


class Aspect(Enum):
    EMPTINESS = auto()
    NUMBER = auto()
    LENGTH = auto()
    LEVEL = auto()


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    """Each sampled row's bin, or -1 if it is not counted. Numbers and lengths keep their `ranges` and `values`."""

    column: str
    kind: Aspect
    codes: Ints
    labels: tuple[str, ...]
    ranges: Ranges | None = None
    values: Floats | None = None

    @property
    def ordered(self) -> bool:
        return self.values is not None

    @property
    def size(self) -> int:
        return len(self.labels)

    def histogram(self, rows: Mask, weights: Floats | None = None) -> Floats:
        totals = np.bincount(self.codes + 1, rows if weights is None else rows * weights, self.size + 1)
        return totals[1:].astype(float)

    def change(self, before: Mask, after: Mask, weights: Floats | None = None, units: Sequence[Ints] = ()) -> Change:
        """From some rows to others. Rows that share a code in any of `units` are not counted as independent."""
        first, second = self.histogram(before, weights), self.histogram(after, weights)
        counted = self.codes >= 0
        rows = float(first.sum()), float(second.sum())
        if weights is not None:
            rows = effective_rows(weights[before & counted]), effective_rows(weights[after & counted])
        if units:
            kept = (before | after) & counted
            codes = self.codes[kept, None]
            values = (codes if self.ordered else codes == np.arange(self.size)).astype(float)
            effect = max(design_effect(unit[kept], values, after[kept]) for unit in units)
            rows = rows[0] / effect, rows[1] / effect
        return compare_histograms(first, second, rows, ordered=self.ordered)


@dataclass(frozen=True, eq=False)
class Statistic:
    """One number that shows a change: the median of a column's values, or the share of rows in the `bins`."""

    binned: BinnedColumn
    name: str
    bins: Mask | None = None

    @property
    def unit(self) -> Unit:
        return "value" if self.bins is None else "share"

    @property
    def signal(self) -> Floats:
        """A bounded number for each row, whose mean moves with the statistic; NaN if the row is not counted."""
        codes = self.binned.codes
        return np.where(codes >= 0, codes if self.bins is None else self.bins[codes], np.nan)

    def compute(self, rows: Mask | Ints) -> float:
        codes = self.binned.codes[rows]
        if not (counted := codes >= 0).any():
            return np.nan
        if self.bins is not None:
            return float(self.bins[codes[counted]].mean())
        assert self.binned.values is not None
        return float(np.quantile(self.binned.values[rows][counted], 0.5, method="nearest"))

    def format(self, rows: Mask) -> str:
        return self.said(self.compute(rows))

    def said(self, value: float) -> str:
        ranges = self.binned.ranges
        return (ranges.format if ranges and self.bins is None else words.percent)(value)


def binned_columns(data: Dataset, sample: Batch, column: str) -> Iterator[BinnedColumn]:
    """Of a date there is only its emptiness, since dates always move on. The target's emptiness is left out."""
    kind, empty = data.type_of(column), sample.nulls(column)
    is_target = column == data.roles.target
    classes = data.target.levels if is_target and data.target else None
    if kind is ColumnType.NUMBER and not classes:
        # A sentinel such as -999 is no measurement, and has its own finding.
        empty = empty | np.isin(sample.numbers(column), sentinel_values(data, data.train, column))
    if empty.any() and not is_target:
        yield BinnedColumn(column, Aspect.EMPTINESS, empty.astype(np.intp), ("filled", "empty"))
    if classes and not sample.holds_strings(column):
        codes, kept = classes.codes(sample), min(len(classes.values), MOST_CLASSES)
        codes = np.where(codes < len(classes.values), np.minimum(codes, kept), -1)
        yield BinnedColumn(column, Aspect.LEVEL, codes, (*privacy.class_names(data)[:kept], "(other)"))
    elif kind is ColumnType.CATEGORY or classes:
        yield _levels(data, sample, column, is_target)
    elif (lengths := data.column(column).lengths(sample)) is not None:
        yield binned_numbers(column, lengths, Aspect.LENGTH)
    elif kind is ColumnType.NUMBER:
        values = np.where(empty, np.nan, sample.numbers(column))
        yield binned_numbers(column, values, format_value=privacy.formatter(data, column))


def binned_numbers(
    column: str, values: Floats, kind: Aspect = Aspect.NUMBER, format_value: Callable[[float], str] = words.number
) -> BinnedColumn:
    finite = np.abs(values) < 1e100
    ranges = Ranges.quantiles(column, np.sort(values[finite]), RANGES, format_value)
    return BinnedColumn(column, kind, np.where(finite, ranges.of(values), -1), ranges.labels[:-1], ranges, values)


def effect_size(data: Dataset, binned: BinnedColumn, change: Change) -> float:
    """The size of a change, to compare with `NOTABLE` and `LARGE`."""
    if data.target is None or binned.column != data.target.column:
        return change.size
    shares = np.array([change.before, change.after])
    lesser, greater = np.sort(shares if shares.sum() <= 1 else 1 - shares)
    # However rare one of two classes is, twice as many of it is a large change.
    doubles = len(data.target.classes) == 2 and greater > 2 * lesser
    return max(change.size * (TARGET_WEIGHT if data.target.classes else 1), LARGE if doubles else 0.0)


def best_statistic(binned: BinnedColumn, change: Change, before: Mask, after: Mask) -> Statistic:
    """The statistic that best shows this change."""
    if binned.kind is Aspect.EMPTINESS:
        return Statistic(binned, "share of empty cells", np.array([False, True]))
    first, second = (counts / max(float(counts.sum()), 1) for counts in map(binned.histogram, (before, after)))
    if binned.ranges is None:
        moves = np.abs(np.arcsin(np.sqrt(second)) - np.arcsin(np.sqrt(first))) * np.sqrt(np.abs(second - first))
        # Of two levels that move as far, the rarer is more informative; the pooled rest is least so.
        moves[-1] /= 2
        level = int(np.argmax(moves * (1 - 0.01 * first)))
        name = "rarer levels" if level == binned.size - 1 else f'"{binned.labels[level]}"'
        return Statistic(binned, f"share of {name}", np.arange(binned.size) == level)

    median = Statistic(binned, "median length" if binned.kind is Aspect.LENGTH else "median")
    # A change of spread, or in one tail, leaves the middle where it was.
    location_shift = abs(float((first.cumsum() - second.cumsum()).mean()))
    has_moved = binned.size > 2 and location_shift >= 0.3 * abs(change.after - change.before)
    if has_moved and median.format(before) != median.format(after):
        return median
    what = "lengths" if binned.kind is Aspect.LENGTH else "values"
    edge = binned.ranges.edges[change.bins.sum() - 1]
    if change.before + change.after <= 1:
        assert binned.values is not None
        relation = "equal to" if np.nanmin(binned.values) == edge else "up to"
        return Statistic(binned, f"share of {what} {relation} {binned.ranges.format(edge)}", change.bins)
    return Statistic(binned, f"share of {what} over {binned.ranges.format(edge)}", ~change.bins)


def serial_z(data: Dataset, sample: Batch, binned: BinnedColumn, change: Change, before: Mask, after: Mask) -> float:
    """The z-score of a change once serial correlation is allowed for; infinite where there is none."""
    counted = binned.codes >= 0
    before, after, inside = before & counted, after & counted, change.bins[binned.codes]
    if (effect := serial_effect(data, sample, inside, before, after)) == 1:
        return math.inf
    rows = int(before.sum()), int(after.sum())
    return abs(share_gap_z(change.before * rows[0], rows[0], change.after * rows[1], rows[1])) / math.sqrt(effect)


def source_columns(data: Dataset) -> set[str]:
    return {
        column for grouping in known_sources(data) for column in grouping.columns if data.type_of(column) in TABULAR
    }


@memoised
def source_units(sample: Batch, data: Dataset) -> tuple[Ints, ...]:
    """For each kind of source, a code a row."""
    return tuple(dense_codes(grouping.units(sample)) for grouping in known_sources(data))


def _levels(data: Dataset, sample: Batch, column: str, is_target: bool) -> BinnedColumn:
    """Spellings of a level count as one. A level that train lacks is another rule's finding, and is not counted."""
    spellings = Levels.commonest(sample, column, LEVELS_FOLDED)
    codes = spellings.codes(sample)
    names = list(map(str, spellings.values))
    rows = dict(zip(names, np.bincount(codes, minlength=len(names)).tolist(), strict=False))
    trained = data.train.profiles[column].counts
    usual = usual_spellings(rows if trained is None else {name: trained[name] for name in names})
    sizes: Counter[str] = Counter()
    for name in names:
        sizes[usual.get(name, name)] += rows[name]
    common = [name for name, size in sizes.most_common() if size >= FEWEST_LEVEL_ROWS or is_target]
    unseen = {name for name in common if trained is not None and not trained[name]}
    kept = [name for name in common if name not in unseen][: MOST_CLASSES if is_target else MOST_LEVELS]
    code_of = dict.fromkeys(unseen, -1) | {name: code for code, name in enumerate(kept)}
    recoded = np.array([*(code_of.get(usual.get(name, name), len(kept)) for name in names), len(kept), -1])
    return BinnedColumn(column, Aspect.LEVEL, recoded[codes], privacy.names(data, Levels(column, tuple(kept)))[:-1])
