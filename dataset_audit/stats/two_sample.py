"""How far two histograms differ, and whether by more than chance."""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import chdtrc, xlogy

from dataset_audit.utils.arrays import Floats, Ints, Mask

# Shares that move by less than this count for less, however far from zero they rise.
FULL_GAP = 0.05


@dataclass(frozen=True, eq=False)
class Change:
    """The `bins` whose joint share moves most, that share `before` and `after`, and the chance `p` of such a change.

    `size` is Cohen's h for the two shares, less what chance adds: 0.3 is a move from 50% to 65%, or 5% to 13%.
    """

    bins: Mask
    before: float
    after: float
    size: float
    p: float


def compare_histograms(before: Floats, after: Floats, rows: tuple[float, float], *, ordered: bool) -> Change:
    """Pearson's chi-squared and the G-test of two histograms that are worth this many independent `rows` each."""

    used = before + after > 0
    if used.sum() < 2 or not before.sum() or not after.sum():
        return Change(np.zeros(len(before), bool), 0.0, 0.0, 0.0, 1.0)
    shares = np.stack([before / before.sum(), after / after.sum()])
    counts = shares[:, used] * np.array(rows)[:, None]
    expected = np.outer(rows, counts.sum(axis=0)) / sum(rows)
    # Each of the two statistics overstates the evidence of thin bins, but in different cases.
    statistic = min(((counts - expected) ** 2 / expected).sum(), 2 * xlogy(counts, counts / expected).sum())
    freedom = int(used.sum()) - 1

    # Ranges are cut at one point. Levels are first put in order, from the one that gains most.
    order = np.arange(len(before)) if ordered else np.argsort((shares[0] + 1e-9) / (shares[1] + 1e-9), kind="stable")
    first, second = shares[:, order].cumsum(axis=1).clip(0, 1)
    angles = 2 * np.abs(np.arcsin(np.sqrt(second)) - np.arcsin(np.sqrt(first)))
    sizes = angles * np.minimum(np.abs(second - first) / FULL_GAP, 1)
    cut = int(sizes[:-1].argmax())
    bins = np.argsort(order) <= cut
    size = float(sizes[cut]) * math.sqrt(max(1 - freedom / statistic, 0)) if statistic > 0 else 0.0
    # The share that is reported must itself be beyond chance, and not only the ragged whole.
    share_statistic = angles[cut] ** 2 * rows[0] * rows[1] / sum(rows)
    p = max(chdtrc(freedom, max(statistic, 0)), chdtrc(1, share_statistic))
    return Change(bins, float(first[cut]), float(second[cut]), size, float(p))


def intraclass_correlation(units: Ints, values: Floats) -> float:
    """The correlation between two rows of one unit. `values` has a centred column for each thing measured."""
    sizes = np.bincount(units)
    pairs, total = float((sizes * (sizes - 1.0)).sum()), float(np.square(values).sum())
    if not pairs:
        return 0.0
    if total < 1e-9:
        return 1.0
    # From the spread within units, which centring on a few large units does not distort.
    between = sum((np.bincount(units, column) ** 2 / np.maximum(sizes, 1)).sum() for column in values.T)
    within = (total - between) / (len(units) - np.count_nonzero(sizes))
    return float(np.clip(1 - within / (total / len(units)), 0, 1))


def design_effect(units: Ints, values: Floats, after: Mask) -> float:
    """How many rows are worth one independent row, when two sides are compared and the rows of a unit are alike.

    It is 1 if every unit is spread over both sides, and up to a unit's size if each lies on one side.
    """
    sides = (~after, after)
    if not all(side.any() for side in sides):
        return 1.0
    centred = values - np.stack([values[side].mean(axis=0) for side in sides])[after.astype(np.intp)]
    contrasts = np.where(after, 1 / after.sum(), -1 / (~after).sum())
    clumping = np.square(np.bincount(units, contrasts)).sum() / np.square(contrasts).sum()
    return 1 + intraclass_correlation(2 * units + after, centred) * max(float(clumping) - 1, 0)
