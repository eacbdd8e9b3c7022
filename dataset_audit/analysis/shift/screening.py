"""A cheap look for columns that differ between two sets of rows only when taken together."""

from __future__ import annotations

import numpy as np

from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Floats, Ints, Mask

# A screen may pass more by chance than a rule may report.
SCREEN_ALPHA = 0.02
LEAST_CORRELATION_GAP = 0.2
# The squared distance between the two means, in standard deviations, at which a classifier reaches an AUC of 0.62.
LEAST_DISTANCE = 0.2


def changed_pairs(matrix: Floats, after: Mask) -> Ints:
    """The pairs of columns whose correlation differs, one a row, the clearest first."""
    correlations, variances = [], []
    for side in (matrix[~after], matrix[after]):
        scaled = (side - side.mean(axis=0)) / np.maximum(side.std(axis=0), 1e-6)
        squares = np.square(scaled)
        correlations.append(scaled.T @ scaled / len(side))
        variances.append(np.maximum(squares.T @ squares / len(side) - correlations[-1] ** 2, 0.5) / len(side))
    first, second = np.triu_indices(matrix.shape[1], 1)
    gaps = np.abs(correlations[0] - correlations[1])[first, second]
    z = gaps / np.sqrt((variances[0] + variances[1])[first, second])
    found = np.flatnonzero((z > critical_z(len(z), SCREEN_ALPHA)) & (gaps >= LEAST_CORRELATION_GAP))
    found = found[np.argsort(-z[found], kind="stable")]
    return np.stack([first[found], second[found]], axis=1)


def nudged_columns(matrix: Floats, after: Mask) -> Ints:
    """Where many means move a little, and far in all, the columns that move beyond their noise; the furthest first."""
    from scipy.special import chdtrc

    steps = (matrix[after].mean(axis=0) - matrix[~after].mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-6)
    noise = 1 / after.sum() + 1 / (~after).sum()
    distance = float(np.square(steps).sum())
    if distance - noise * len(steps) < LEAST_DISTANCE or chdtrc(len(steps), distance / noise) > SCREEN_ALPHA:
        return np.empty(0, np.intp)
    order = np.argsort(-np.abs(steps), kind="stable")
    return order[: np.count_nonzero(np.square(steps) > 2 * noise)]
