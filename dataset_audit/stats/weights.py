"""Row weights that even out groups, and what weights cost."""

import numpy as np

from dataset_audit.utils.arrays import Floats, Ints

# A handful of people must not stand for a whole group.
HEAVIEST_SUBGROUP_WEIGHT = 10


def balancing_weights(counts: Floats | Ints) -> Floats:
    """The weight of a row of each group that gives all groups one total, with a mean of 1 over the rows.

    A group without rows gets 0.
    """
    present = counts > 0
    even = counts.sum() / max(int(np.count_nonzero(present)), 1)
    weights: Floats = np.divide(even, counts, out=np.zeros(counts.shape), where=present)
    return weights


def effective_rows(weights: Floats) -> float:
    """How many unweighted rows would give a mean as steady as these weighted ones do (Kish's formula)."""
    squares = np.square(weights).sum()
    return float(weights.sum() ** 2 / squares) if squares else 0.0


def capped(factors: Floats, given: Floats) -> Floats:
    """Factors of the `given` weights, cut so that none is over `HEAVIEST_SUBGROUP_WEIGHT` times their mean."""
    for _ in range(30 if given.any() else 0):
        if factors.max() <= (most := HEAVIEST_SUBGROUP_WEIGHT * np.average(factors, weights=given)) * 1.001:
            break
        factors = np.minimum(factors, most)
    return factors
