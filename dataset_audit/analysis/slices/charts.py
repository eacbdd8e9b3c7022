"""Evidence of a region: a heat map of its first two columns, or bars where it has one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from dataset_audit.analysis.slices.regions import Condition, Region
from dataset_audit.evidence import Bars, Grid
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Levels, Ranges
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints

STEPS = 10


@dataclass(frozen=True, eq=False)
class _Scale:
    """A column in a few steps that break at the region's bounds. A code that is not drawn has the step after all."""

    condition: Condition
    step_of: Ints
    labels: tuple[str, ...]

    @classmethod
    def of(cls, condition: Condition) -> _Scale:
        binning, chosen = condition.binning, condition.chosen
        if isinstance(binning, Levels):
            shown = np.union1d(np.arange(min(len(binning.values), STEPS)), np.flatnonzero(chosen))
            step_of = np.full(binning.size, len(shown))
            step_of[shown] = np.arange(len(shown))
            return cls(condition, step_of, tuple(condition.names[code] for code in shown))
        count, bounds = len(binning.edges), np.flatnonzero(np.diff(chosen[:-1]))
        stride = count // (STEPS + 2) + 1
        even = [cut for cut in range(stride - 1, count, stride) if (np.abs(bounds - cut) > stride / 2).all()]
        cuts = np.union1d(even, bounds).astype(np.intp)
        coarse = Ranges(binning.column, binning.edges[cuts], binning.top, binning.discrete and stride == 1, words.level)
        step_of = np.append(np.searchsorted(cuts, np.arange(count + 1)), len(cuts) + 1)
        return cls(condition, step_of, coarse.labels if chosen[-1] else coarse.labels[:-1])

    @property
    def marked(self) -> tuple[int, ...]:
        return tuple(np.unique(self.step_of[self.condition.chosen]).tolist())


def region_charts(
    region: Region, samples: Mapping[str, Batch], values: Floats | None = None
) -> tuple[Bars | Grid, ...]:
    """Each named sample's rows in and around a region or, given `values` for the rows of one, their mean."""
    scales = [_Scale.of(condition) for condition in region.conditions[:2]]
    third = Region(region.conditions[2:])
    cells = {name: _cells(scales, sample, third, values) for name, sample in samples.items()}
    if len(scales) == 1:
        (scale,) = scales
        totals = {name: len(sample) if values is None else 1 for name, sample in samples.items()}
        series = {name: tuple((cells[name] / totals[name]).tolist()) for name in samples}
        title = f"The {words.listed(samples)}, by {region.columns[0]}"
        ordered = isinstance(scale.condition.binning, Ranges)
        return (Bars(title, scale.labels, series, "share" if values is None else "value", scale.marked, (), ordered),)
    down, across = scales
    return tuple(
        Grid(
            f"The {name}" + (f", where {third}" if third.conditions else ""),
            region.columns[1],
            across.labels,
            region.columns[0],
            down.labels,
            tuple(map(tuple, table.tolist())),
            "count" if values is None else "value",
            tuple(product(down.marked, across.marked)),
        )
        for name, table in cells.items()
    )


def _cells(scales: list[_Scale], sample: Batch, within: Region, values: Floats | None) -> Floats:
    rows = within.holds(sample)
    steps = tuple(scale.step_of[scale.condition.binning.codes(sample)][rows] for scale in scales)
    counts, sums = np.zeros((2, *(len(scale.labels) + 1 for scale in scales)))
    np.add.at(counts, steps, 1)
    drawn = (slice(-1),) * len(scales)
    if values is None:
        return np.array(counts[drawn])
    np.add.at(sums, steps, values[rows])
    return np.array(np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)[drawn])
