"""Say how a trait differs between two sets of rows, in the column's own units."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.shift.binned import Aspect, BinnedColumn
from dataset_audit.evidence import Unit
from dataset_audit.scan.binning import Ranges
from dataset_audit.stats.two_sample import Change
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Statistic:
    """One figure that shows a change: the median of a trait's values, or the share of rows in the `bins`."""

    trait: BinnedColumn
    name: str
    bins: Mask | None = None

    @property
    def unit(self) -> Unit:
        return "value" if self.bins is None else "share"

    @property
    def signal(self) -> Floats:
        """A bounded number for each row, whose mean rises and falls with the figure; NaN where a row has no say."""
        codes = self.trait.codes
        return np.where(codes >= 0, codes if self.bins is None else self.bins[codes], np.nan)

    def read(self, rows: Mask | Ints) -> float:
        codes = self.trait.codes[rows]
        if not (counted := codes >= 0).any():
            return np.nan
        if self.bins is not None:
            return float(self.bins[codes[counted]].mean())
        assert self.trait.values is not None
        return float(np.quantile(self.trait.values[rows][counted], 0.5, method="nearest"))

    def say(self, rows: Mask) -> str:
        ranges = self.trait.bins
        return (ranges.spell if self.bins is None and isinstance(ranges, Ranges) else words.percent)(self.read(rows))


def best_statistic(trait: BinnedColumn, change: Change, before: Mask, after: Mask) -> Statistic:
    """The figure that best shows this change."""
    if trait.kind is Aspect.EMPTINESS:
        return Statistic(trait, "share of empty cells", np.array([False, True]))
    first, second = (counts / max(counts.sum(), 1) for counts in map(trait.histogram, (before, after)))
    if not isinstance(trait.bins, Ranges):
        moves = np.abs(np.arcsin(np.sqrt(second)) - np.arcsin(np.sqrt(first))) * np.sqrt(np.abs(second - first))
        # Of two levels that move as far, the rarer tells more; the unnamed rest tells least.
        moves[-1] /= 2
        level = int(np.argmax(moves * (1 - 0.01 * first)))
        name = "rarer levels" if level == trait.size - 1 else f'"{trait.labels[level]}"'
        return Statistic(trait, f"share of {name}", np.arange(trait.size) == level)

    median = Statistic(trait, "median length" if trait.kind is Aspect.LENGTH else "median")
    # A change of spread, or in one tail, leaves the middle where it was.
    slide = abs(float((first.cumsum() - second.cumsum()).mean()))
    if trait.size > 2 and slide >= 0.3 * abs(change.after - change.before) and median.say(before) != median.say(after):
        return median
    what = "lengths" if trait.kind is Aspect.LENGTH else "values"
    edge = trait.bins.spell(trait.bins.edges[change.bins.sum() - 1])
    if change.before + change.after <= 1:
        assert trait.values is not None
        relation = "equal to" if np.nanmin(trait.values) == trait.bins.edges[change.bins.sum() - 1] else "up to"
        return Statistic(trait, f"share of {what} {relation} {edge}", change.bins)
    return Statistic(trait, f"share of {what} over {edge}", ~change.bins)
