"""Evidence of a region: a heat map of its first two columns, or bars where it has one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product

import numpy as np

from dataset_audit.analysis.slices.regions import Condition, Region
from dataset_audit.data.table import Table
from dataset_audit.evidence import Bars, Grid, Unit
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
            others = ("(other)",) if len(binning.values) > len(shown[shown < len(binning.values)]) else ()
            return cls(condition, step_of, (*(condition.names[code] for code in shown), *others))
        count, bounds = len(binning.edges), np.flatnonzero(np.diff(chosen[:-1]))
        stride = count // (STEPS + 2) + 1
        even = [cut for cut in range(stride - 1, count, stride) if (np.abs(bounds - cut) > stride / 2).all()]
        cuts = np.union1d(even, bounds).astype(np.intp)
        coarse = Ranges(binning.column, binning.edges[cuts], binning.top, binning.discrete and stride == 1, words.level)
        step_of = np.append(np.searchsorted(cuts, np.arange(count + 1)), len(cuts) + 1)
        labels = list(coarse.labels if chosen[-1] else coarse.labels[:-1])
        if condition.whole and not coarse.discrete:
            # As the condition says them, so that no number seems to lie in two steps.
            for step, (low, high) in enumerate(pairwise(coarse.edges), 1):
                if math.floor(low) < math.floor(high):
                    labels[step] = " to ".join(dict.fromkeys(map(words.level, (math.floor(low) + 1, math.floor(high)))))
        return cls(condition, step_of, tuple(labels))

    @property
    def marked(self) -> tuple[int, ...]:
        return tuple(np.unique(self.step_of[self.condition.chosen]).tolist())


def count_charts(region: Region, counts: Mapping[Table, Floats]) -> tuple[Bars | Grid, ...]:
    """Each table's rows in and around a region, as `region_counts` gave them."""
    scales = _scales(region)
    if len(scales) > 1:
        return tuple(_grid(region, f"Rows of {table.name}", cells, "count") for table, cells in counts.items())
    shares = {table.name: tuple((cells / table.rows).tolist()) for table, cells in counts.items()}
    rows = {table.name: tuple(cells.tolist()) for table, cells in counts.items()}
    return (replace(_bars(region, f"Rows of {words.listed(shares)}", shares, "share"), rows=rows),)


def region_counts(region: Region, table: Table) -> tuple[Floats, int]:
    """The exact rows in each cell of the region's chart, and in the region."""
    scales = _scales(region)
    count = partial(_totals, scales=scales, within=Region(region.conditions[2:]))
    cells = count(table.sample) if len(table.sample) == table.rows else table.fold(count)
    return cells, int(cells[np.ix_(*(scale.marked for scale in scales))].sum())


def mean_chart(region: Region, name: str, sample: Batch, values: Floats) -> Bars | Grid:
    """The mean of `values`, one for each row of a sample, in and around a region."""
    scales, third = _scales(region), Region(region.conditions[2:])
    counts, sums = _totals(sample, scales, third), _totals(sample, scales, third, values)
    means = np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)
    if len(scales) > 1:
        return _grid(region, f"The {name}", means, "value")
    return _bars(region, f"The {name}", {name: tuple(means.tolist())}, "value")


def _scales(region: Region) -> list[_Scale]:
    return [_Scale.of(condition) for condition in region.conditions[:2]]


def _bars(region: Region, title: str, series: Mapping[str, tuple[float, ...]], unit: Unit) -> Bars:
    (scale,) = _scales(region)
    ordered = isinstance(scale.condition.binning, Ranges)
    return Bars(f"{title}, by {region.columns[0]}", scale.labels, series, unit, scale.marked, ordered=ordered)


def _grid(region: Region, title: str, cells: Floats, unit: Unit) -> Grid:
    (down, across), third = _scales(region), Region(region.conditions[2:])
    return Grid(
        title + (f", where {third}" if third.conditions else ""),
        region.columns[1],
        across.labels,
        region.columns[0],
        down.labels,
        tuple(map(tuple, cells.tolist())),
        unit,
        tuple(product(down.marked, across.marked)),
    )


def _totals(batch: Batch, scales: list[_Scale], within: Region, values: Floats | None = None) -> Floats:
    rows, shape = within.holds(batch), [len(scale.labels) + 1 for scale in scales]
    steps = [scale.step_of[scale.condition.binning.codes(batch)][rows] for scale in scales]
    totals = np.bincount(np.ravel_multi_index(steps, shape), None if values is None else values[rows], math.prod(shape))
    return totals.reshape(shape)[(slice(-1),) * len(scales)].astype(float)
