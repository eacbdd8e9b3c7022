"""Where a link to the label changes along a sequence of rows, and by how much."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from dataset_audit.stats.association import group_means
from dataset_audit.utils.arrays import Floats, Ints


@dataclass(frozen=True)
class Agreement:
    """How well guesses follow the answers: a `correlation` with its standard `error`, and the two slopes.

    New inputs leave the slope of the answers on the guesses as it was, and a new mix of labels the `reverse` slope.
    Only a new link lowers both.
    """

    correlation: float
    error: float
    slope: float
    reverse: float

    @classmethod
    def of(cls, guesses: Floats, answers: Floats, blocks: Ints) -> Agreement:
        """Both have a row for each row and a column for each class. Levels that differ by block are removed."""
        guesses, answers = (each - group_means(blocks, each)[blocks] for each in (guesses, answers))
        products, own, theirs = (
            (guesses * answers).sum(axis=1),
            np.square(guesses).sum(axis=1),
            np.square(answers).sum(axis=1),
        )
        if min(own.mean(), theirs.mean()) < 1e-9:
            return cls(0.0, math.inf, 0.0, 0.0)
        scale = math.sqrt(own.mean() * theirs.mean())
        correlation = float(products.mean()) / scale
        influences = products / scale - correlation / 2 * (own / own.mean() + theirs / theirs.mean())
        error = max(float(influences.std()), 1e-3) / math.sqrt(len(products))
        return cls(correlation, error, float(products.mean() / own.mean()), float(products.mean() / theirs.mean()))

    def keeps(self, usual: Agreement) -> float:
        """The share of the usual link that is left."""
        return max(self.slope / usual.slope, self.reverse / usual.reverse) if usual.correlation > 0 else 1.0

    def z_below(self, usual: Agreement) -> float:
        return (usual.correlation - self.correlation) / math.hypot(usual.error, self.error)


def correlation_gaps(matrix: Floats, answers: Floats, cuts: Ints) -> tuple[Floats, Floats]:
    """By `[cut, column]`: each column's correlation with the answers before the cut, and from it on.

    The answers are one column, or one for each column of the matrix.
    """
    bounds = np.r_[0, cuts]

    def sums(values: Floats) -> tuple[Floats, Floats]:
        running = np.add.reduceat(values, bounds, axis=0, dtype=float).cumsum(axis=0)
        return running[:-1], running[-1] - running[:-1]

    counts = cuts[:, None], len(matrix) - cuts[:, None]
    totals = [sums(each) for each in (matrix, answers, matrix * answers, np.square(matrix), np.square(answers))]
    found = []
    for side, count in enumerate(counts):
        x, y, xy, xx, yy = (total[side] / count for total in totals)
        found.append((xy - x * y) / np.sqrt(np.maximum(xx - x * x, 1e-6) * np.maximum(yy - y * y, 1e-6)))
    return found[0], found[1]
