"""Row weights that even out groups, and what weights cost."""

import numpy as np

from dataset_audit.utils.arrays import Floats, Ints


def balancing_weights(counts: Floats | Ints) -> Floats:
    """The weight of a row of each group that gives all groups one total, with a mean of 1 over the rows.

    A group without rows gets 0.
    """
    present = counts > 0
    even = counts.sum() / max(np.count_nonzero(present), 1)
    weights: Floats = np.divide(even, counts, out=np.zeros(counts.shape), where=present)
    return weights


def effective_rows(weights: Floats) -> float:
    """How many unweighted rows would give a mean as steady as these weighted ones do (Kish's formula)."""
    squares = np.square(weights).sum()
    return float(weights.sum() ** 2 / squares) if squares else 0.0
