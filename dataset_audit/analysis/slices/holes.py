"""Empty regions whose surroundings are full, as distinct from the empty parts of dependent or clustered columns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from dataset_audit.analysis.slices.search import Axis, Slice, find_slices, inside, is_about_nulls, is_enclosed
from dataset_audit.stats.significance import absence_gains, fisher_neg_log_p
from dataset_audit.utils.arrays import Floats, Ints, Mask

SYNTHETIC_ROWS = 5_000
# How far two distributions may differ, as the share of rows that would have to move.
DEPENDENT = 0.3
ALIKE_AROUND_A_HOLE = 0.25
ALIKE_BESIDE_AN_EDGE = 0.06
# A flank must hold this share of its expected rows, and a hole at most that.
FULL = 0.55
EMPTY = 0.08
WIDEST = 0.55
FLANK_ROWS = 12
FLANK_VALUES = 5


@dataclass(frozen=True, eq=False)
class Hole:
    """The surroundings predict the `expected` share of all rows. If `enclosed`, they lie all round."""

    slice: Slice
    expected: float
    enclosed: bool


def find_holes(axes: Sequence[Axis], rng: np.random.Generator) -> Iterator[Hole]:
    """Slices on two or three columns where synthetic rows drawn from independent columns fall, and real ones do not."""
    count = len(axes[0].codes)
    real = np.arange(count + SYNTHETIC_ROWS) < count
    mixed = [
        Axis(np.append(axis.codes, rng.permutation(np.resize(axis.codes, SYNTHETIC_ROWS))), axis.size, axis.ordered)
        for axis in axes
    ]

    def neg_log_p(slice_: Slice, rows: Mask) -> float:
        rows = rows[:count]
        return min(fisher_neg_log_p(inside(axes, slice_, at)[rows], slice_[at][axes[at].codes[rows]]) for at in slice_)

    for slice_ in find_slices(mixed, absence_gains(real), neg_log_p, pairs=_independent_pairs(axes)):
        if hole := _surrounded(axes, slice_):
            yield hole


def _independent_pairs(axes: Sequence[Axis]) -> list[tuple[int, int]]:
    """The pairs that are not plainly dependent, whose empty parts would crowd out any hole."""
    fifths = [axis.cell_of[axis.codes[:2_000]] * 5 // (axis.cell_of[-1] + 1) for axis in axes]

    def dependence(first: int, second: int) -> float:
        joint = np.bincount(fifths[first] * 5 + fifths[second], minlength=25).reshape(5, 5) / len(fifths[first])
        return float(np.abs(joint - np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum() / 2)

    return [pair for pair in combinations(range(len(axes)), 2) if dependence(*pair) < DEPENDENT]


def _surrounded(axes: Sequence[Axis], slice_: Slice) -> Hole | None:
    """Along each column, rows in line with the slice must lie as the other rows do, right up to its edges."""
    if is_about_nulls(axes, slice_):
        return None
    enclosed = is_enclosed(axes, slice_)
    expectations, informative = [], False
    for at, chosen in slice_.items():
        axis, in_line = axes[at], inside(axes, slice_, without=at)
        seen, rest = (np.bincount(axis.codes[rows], minlength=axis.size) for rows in (in_line, ~in_line))
        around = ~chosen & (np.arange(axis.size) < axis.size - 1)
        if min(seen[around].sum(), rest[around].sum()) < 2 * FLANK_ROWS:
            return None
        expected = rest * (seen[around].sum() / rest[around].sum())
        if axis.ordered and not enclosed and _is_lopsided(rest[:-1], chosen[:-1]):
            return None
        noise = math.sqrt(1 / seen[around].sum() + 1 / rest[around].sum())
        gaps = (seen - expected)[around] / seen[around].sum()
        difference = np.abs(np.cumsum(gaps)).max() if axis.ordered else np.abs(gaps).sum() / 2
        if difference > (ALIKE_AROUND_A_HOLE if enclosed else ALIKE_BESIDE_AN_EDGE) + noise:
            return None
        if axis.ordered and not _has_full_flanks(seen[:-1], expected[:-1], chosen[:-1]):
            return None
        expectations.append(float(expected[chosen].sum()))
        # Two levels by two cannot distinguish a hole from a rule such as "no man is pregnant".
        informative |= axis.ordered and int(np.count_nonzero(seen[around] + rest[around])) >= FLANK_VALUES
    if not informative or inside(axes, slice_).sum() > EMPTY * min(expectations):
        return None
    return Hole(slice_, min(min(expectations) / len(axes[0].codes), 1.0), enclosed)


def _is_lopsided(counts: Ints, chosen: Mask) -> bool:
    """The range is most of its column, or a point mass, as when "none" in two columns goes together."""
    is_point_mass = np.count_nonzero(counts[chosen]) == 1 and len(counts) > FLANK_VALUES
    return bool(is_point_mass or counts[chosen].sum() > WIDEST * counts.sum())


def _has_full_flanks(seen: Ints, expected: Floats, chosen: Mask) -> bool:
    first, last = np.flatnonzero(chosen)[[0, -1]]
    wanted = max(FLANK_ROWS, float(expected[chosen].sum()) / 5)
    for outward in (np.arange(first)[::-1], np.arange(last + 1, len(chosen))):
        flank = outward[: np.searchsorted(np.cumsum(expected[outward]), wanted) + 1]
        if seen[flank].sum() < FULL * expected[flank].sum():
            return False
    return True


def in_valley(ordered: Floats, bound: float) -> bool:
    """The sorted values thin out at this bound, as they do between two clusters."""
    at, window = int(np.searchsorted(ordered, bound, "right")), max(len(ordered) // 25, 10)
    if at < 3 * window or at + 3 * window >= len(ordered):
        return False
    before, across, after = np.diff(ordered[at + window * np.array([-3, -1, 1, 3])] / 2)
    return bool(across > 2 * max(before, after) > 0)


def find_gap(ordered: Floats) -> tuple[float, float, float] | None:
    """A band cut out of one column's sorted values: the values at its two ends, and the share of rows expected in it.

    Values stay dense up to both ends, where clusters would thin out, and it is far wider than any step near it.
    """
    halved = ordered / 2  # so that no difference overflows
    steps = np.diff(halved)
    # Enough rows to estimate how dense the values are, also where many rows share each.
    window = max(len(ordered) // 25, 20, 4 * len(ordered) // (int(np.count_nonzero(steps)) + 1))
    if len(ordered) < 8 * window:
        return None
    indices = np.arange(2 * window, len(steps) - 2 * window)
    spacing = np.maximum(halved[indices] - halved[indices - window], halved[indices + 1 + window] - halved[indices + 1])
    widths = np.divide(steps[indices], spacing, out=np.zeros(len(indices)), where=spacing > steps[indices] / 1e6)
    at = int(indices[widths.argmax()])
    flanks = np.array([halved[at - window * np.arange(3)], halved[at + 1 + window * np.arange(3)]])
    spans = np.abs(np.diff(flanks))
    nearby = np.delete(steps[at - 2 * window : at + 2 * window + 1], 2 * window)
    dense = widths.max() >= 1 and spans.max() <= 3 * spans.min() and (spans[:, 0] <= 1.6 * spans[:, 1]).all()
    distinct = np.count_nonzero(nearby) >= FLANK_VALUES and steps[at] >= 3 * nearby.max()
    # Codes such as 0959, 1000 skip as far again and again.
    alone = np.count_nonzero(steps[indices] > steps[at] / 2) <= 2
    if not (dense and distinct and alone):
        return None
    step = np.median(nearby[nearby > 0])
    return float(ordered[at]), float(ordered[at + 1]), float((steps[at] - step) / spans.mean() * window / len(ordered))
