"""The slice search: conjunctions of conditions on one to three coded columns whose rows have the greatest sum of gains.

A gain is a row's evidence for what is sought, on the scale of a log-likelihood, and is below zero on average.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils.arrays import Floats, Ints, Mask

MOST_COLUMNS = 3
COARSE_CELLS = 12
COARSE_ROWS = 8_000
SMALL_TABLE = 1_000
MOST_LEVELS = 4
SEEDS = 7
FAINT_SEEDS = 3
SMOOTHING_ROWS = 10
LEAST_GAIN = 3.0
# Each further column must add this share to a slice's gain, and each bound this much gain.
COLUMN_PENALTY = 0.25
BOUND_PENALTY = 1.5
CONFIRMING_ALPHA = 0.1
# The significance level for all slices of one shape together. They overlap, so false alarms are rarer than this.
ALPHA = 0.004

Slice = Mapping[int, Mask]
"""For each column of a slice, by its index among the axes, the codes that lie inside."""
Scored = tuple[float, Slice]
Pairs = Sequence[tuple[int, int]]
Test = Callable[[Slice, Mask], float]
"""The -log p of what a slice holds, tested on some of the rows."""


@dataclass(frozen=True, eq=False)
class Axis:
    """A column as codes below `size`. The last is null and, unless they are `ordered`, the one before is any other."""

    codes: Ints
    size: int
    ordered: bool

    @cached_property
    def cell_of(self) -> Ints:
        """For each code, its cell in a coarse grid. Null has the last cell to itself."""
        if self.ordered:
            sizes = np.bincount(self.codes, minlength=self.size)[:-1]
            middles = (np.cumsum(sizes) - sizes / 2) / (sizes.sum() + 1)
            cells = dense_codes((middles * COARSE_CELLS).astype(np.intp))
        else:
            cells = np.minimum(np.arange(self.size - 1), COARSE_CELLS)
        return np.append(cells, cells[-1] + 1)

    @cached_property
    def spans(self) -> Floats:
        return _spans(int(self.cell_of[-1]) + 1, self.ordered)

    def codes_of(self, span: int) -> Mask:
        return np.asarray(self.spans[span][self.cell_of] > 0)

    def best(self, codes: Ints, gains: Floats) -> tuple[float, Mask]:
        """The range, the few levels or the null in which these rows gain most."""
        sums = np.bincount(codes, gains, self.size)
        chosen = np.zeros(self.size, bool)
        if self.ordered:
            totals = np.append(0, np.cumsum(sums[:-1]))
            starts, ends = totals[:-1] + BOUND_PENALTY, totals[1:] - BOUND_PENALTY
            starts[0], ends[-1] = 0, totals[-1]
            last = int((ends - np.minimum.accumulate(starts)).argmax())
            chosen[starts[: last + 1].argmin() : last + 1] = True
        elif self.size > 2:
            levels = np.argsort(-sums[:-2], kind="stable")[:MOST_LEVELS]
            chosen[levels[sums[levels] > BOUND_PENALTY]] = chosen[levels[0]] = True
        if sums[-1] > max(sums[chosen].sum(), 0):
            chosen = np.arange(self.size) == self.size - 1
        return float(sums[chosen].sum()), chosen

    def choices(self, chosen: Mask) -> float:
        """About how many distinct conditions of this shape the column allows."""
        cells = int(self.cell_of[-1])
        if chosen[-1]:
            return cells
        if not self.ordered:
            return math.comb(self.size - 2, int(chosen.sum())) * int(chosen.sum())
        # Slices with nearly the same open end hold nearly the same rows, but a narrow range can go anywhere.
        return 2 * cells if chosen[0] or chosen[-2] else min(self.size, 4 * cells) ** 2


def inside(axes: Sequence[Axis], slice_: Slice, without: int | None = None) -> Mask:
    """The rows in a slice, or that meet all its conditions but one."""
    rows = np.ones(len(axes[0].codes), bool)
    for index, chosen in slice_.items():
        if index != without:
            rows &= chosen[axes[index].codes]
    return rows


def is_enclosed(axes: Sequence[Axis], slice_: Slice) -> bool:
    """Each condition is a range with values on both sides of it."""
    return all(axes[at].ordered and not (chosen[0] or chosen[-2] or chosen[-1]) for at, chosen in slice_.items())


def is_about_nulls(axes: Sequence[Axis], slice_: Slice) -> bool:
    """A condition requires only that a cell is empty, or that it is not."""
    return any(chosen[-1] or (axes[at].ordered and chosen[:-1].all()) for at, chosen in slice_.items())


def find_slices(axes: Sequence[Axis], gains: Floats, neg_log_p: Test, *, pairs: Pairs | None = None) -> list[Slice]:
    """Slices that are beyond chance, best first.

    They are sought on two rows in three, and must show on the third too. Their bounds are then set on all rows, and
    they must be significant there, Bonferroni-corrected for the number of slices of their shape.
    """
    found: dict[tuple[tuple[int, ...], bool], Scored] = {}
    for slice_ in _confirmed(axes, gains, neg_log_p, pairs):
        slice_ = _grown(axes, gains, slice_)
        score = _penalised_gain(axes, gains, slice_)
        beyond_chance = neg_log_p(slice_, np.ones(len(gains), bool)) >= _log_tests(axes, slice_) - math.log(ALPHA)
        shape = tuple(slice_), is_enclosed(axes, slice_)
        if beyond_chance and (shape not in found or score > found[shape][0]):
            found[shape] = score, slice_
    return [slice_ for _, slice_ in _highest(found.values())]


def _confirmed(axes: Sequence[Axis], gains: Floats, neg_log_p: Test, pairs: Pairs | None) -> Iterator[Slice]:
    # In a small table, luck may leave either part too few of a slice's rows, so it is split twice.
    for third in range(2 if np.count_nonzero(gains < 0) < SMALL_TABLE else 1):
        held = np.arange(len(gains)) % 3 == third
        searched = [Axis(axis.codes[~held], axis.size, axis.ordered) for axis in axes]
        slices = (_grown(searched, gains[~held], seed) for seed in _seeds(searched, gains[~held], pairs))
        yield from (slice_ for slice_ in slices if neg_log_p(slice_, held) >= -math.log(CONFIRMING_ALPHA))


def _seeds(axes: list[Axis], gains: Floats, pairs: Pairs | None) -> list[Slice]:
    """The best single columns, and the best pairs on a coarse grid."""
    singles = [axis.best(axis.codes, gains) for axis in axes]
    alone: list[Scored] = [(gain, {index: chosen}) for index, (gain, chosen) in enumerate(singles)]
    # Slices with rows all round are ranked apart, since the corners of correlated columns would crowd them out.
    enclosed: list[Scored] = []
    edged: list[Scored] = []
    faint: list[Scored] = []
    grid = _Grid(axes, gains)
    for first, second in combinations(range(len(axes)), 2) if pairs is None else pairs:
        sums, lifts = grid.totals(first, second)
        gain, slice_ = grid.best(first, second, sums)
        if gain >= max(singles[first][0], singles[second][0], LEAST_GAIN):
            if not is_enclosed(axes, slice_):
                edged.append((gain, slice_))
            if axes[first].ordered and axes[second].ordered:
                enclosed.append(grid.best(first, second, grid.peaks(first, second, sums)))
        # A slice on three columns shows on two of them only as a lift above the mean.
        faint.append(grid.best(first, second, lifts))
    best = (scored for kind in (alone, enclosed, edged) for scored in _highest(kind, SEEDS) if scored[0] >= LEAST_GAIN)
    return [slice_ for _, slice_ in (*best, *_highest(faint, FAINT_SEEDS))]


def _highest(scored: Iterable[Scored], count: int | None = None) -> list[Scored]:
    return sorted(scored, key=lambda item: -item[0])[:count]


class _Grid:
    """Every slice on two columns at once, at a coarse step."""

    def __init__(self, axes: Sequence[Axis], gains: Floats) -> None:
        # Rows may come table by table, so every few are taken rather than the first.
        step = math.ceil(len(gains) / COARSE_ROWS)
        self.axes = axes
        self.cells = [axis.cell_of[axis.codes[::step]] for axis in axes]
        self.gains = gains[::step] * step
        self.mean = np.float32(self.gains.mean())

    def totals(self, first: int, second: int) -> tuple[Floats, Floats]:
        """Each slice's gain, and its lift above the mean gain, scaled for the noise of that many rows."""
        down, across = self.axes[first].spans, self.axes[second].spans
        shape = down.shape[1], across.shape[1]
        joint = self.cells[first] * shape[1] + self.cells[second]
        sums, rows = (
            down @ np.bincount(joint, weights, math.prod(shape)).reshape(shape).astype(np.float32) @ across.T
            for weights in (self.gains, None)
        )
        return sums, (sums - self.mean * rows) / np.sqrt(rows + SMOOTHING_ROWS)

    def peaks(self, first: int, second: int, sums: Floats) -> Floats:
        """The gains of the slices that would lose by running on to any edge of the grid, and 0 for the others."""
        (top, bottom), (left, right) = (_extended_spans(self.axes[at].spans.shape[1]) for at in (first, second))
        rivals = np.maximum(np.maximum(sums[top], sums[bottom]), np.maximum(sums[:, left], sums[:, right]))
        return np.where(sums > rivals, sums, 0)

    def best(self, first: int, second: int, scores: Floats) -> Scored:
        down, across = divmod(int(scores.argmax()), scores.shape[1])
        slice_ = {first: self.axes[first].codes_of(down), second: self.axes[second].codes_of(across)}
        return float(scores[down, across]), slice_


def _grown(axes: Sequence[Axis], gains: Floats, seed: Slice) -> Slice:
    """Move a slice's bounds, and add or drop a column where that is worth it and leaves it about the same rows."""
    slice_ = _fitted(axes, gains, seed)
    rows = inside(axes, seed) | inside(axes, slice_)

    def score(option: Slice) -> float:
        within = inside(axes, option)
        stays = 2 * (within & rows).sum() >= min(within.sum(), rows.sum())
        return _penalised_gain(axes, gains, option) if stays else -math.inf

    if len(slice_) < MOST_COLUMNS:
        slice_ = max(slice_, _fitted(axes, gains, _extended(axes, gains, seed)), key=score)
    fewer = [{index: slice_[index] for index in slice_ if index != dropped} for dropped in slice_ if len(slice_) > 1]
    return max([slice_, *(_fitted(axes, gains, option) for option in fewer)], key=score)


def _extended(axes: Sequence[Axis], gains: Floats, slice_: Slice) -> Slice:
    rows = np.flatnonzero(inside(axes, slice_))
    added = {index: axis.best(axis.codes[rows], gains[rows]) for index, axis in enumerate(axes) if index not in slice_}
    if not added:
        return slice_
    index = max(added, key=lambda index: added[index][0])
    return {**slice_, index: added[index][1]}


def _fitted(axes: Sequence[Axis], gains: Floats, slice_: Slice) -> Slice:
    slice_ = dict(slice_)
    for index in [*slice_, *slice_][: 2 * len(slice_) - 1]:
        rows = np.flatnonzero(inside(axes, slice_, without=index))
        slice_[index] = axes[index].best(axes[index].codes[rows], gains[rows])[1]
    return dict(sorted(slice_.items()))


def _penalised_gain(axes: Sequence[Axis], gains: Floats, slice_: Slice) -> float:
    gain = float(gains @ inside(axes, slice_))
    return gain / (1 + COLUMN_PENALTY) ** (len(slice_) - 1) - _log_tests(axes, slice_) / 4


def _log_tests(axes: Sequence[Axis], slice_: Slice) -> float:
    """The logarithm of the number of slices like this one."""
    shapes = math.prod(axes[index].choices(chosen) for index, chosen in slice_.items())
    return math.log(max(math.comb(len(axes), len(slice_)) * shapes, 1))


@cache
def _spans(cells: int, ordered: bool) -> Floats:
    """A row of ones and zeros for each condition on a coarse grid: a cell alone or, if ordered, a run of them."""
    firsts, lasts = np.triu_indices(cells - 1) if ordered else (np.arange(cells - 2),) * 2
    firsts, lasts = np.append(firsts, cells - 1), np.append(lasts, cells - 1)
    indices = np.arange(cells)
    return ((indices >= firsts[:, None]) & (indices <= lasts[:, None])).astype(np.float32)


@cache
def _extended_spans(cells: int) -> tuple[Ints, Ints]:
    """For each span of an ordered column, the span that it becomes when run on to the first cell, and to the last."""
    firsts, lasts = np.triu_indices(cells - 1)
    numbers = np.zeros((cells - 1, cells - 1), np.intp)
    numbers[firsts, lasts] = np.arange(len(firsts))
    return np.append(numbers[0, lasts], len(firsts)), np.append(numbers[firsts, -1], len(firsts))
