"""How unlikely it is that a set of rows holds so few of one kind."""

from __future__ import annotations

import numpy as np

from dataset_audit.utils.arrays import Floats, Mask


def fisher_neg_log_p(inside: Mask, kind: Mask) -> float:
    """Minus the logarithm of the chance that so few rows inside are of this kind, by Fisher's exact test."""
    from scipy.special import gammaln

    def log_ways(total: int, chosen: Floats | int) -> Floats:
        ways: Floats = gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
        return ways

    drawn, marked = int(inside.sum()), int(kind.sum())
    others = len(kind) - marked
    counts = np.arange(max(drawn - others, 0), np.count_nonzero(inside & kind) + 1, dtype=float)
    chances = log_ways(marked, counts) + log_ways(others, drawn - counts) - log_ways(len(kind), drawn)
    return -float(np.logaddexp.reduce(chances))


def absence_gains(kind: Mask, left: float = 0.02) -> Floats:
    """What each row adds to the log-likelihood that a region holds only `left` of its due rows of this kind."""
    share = kind.mean()
    of_other = -np.log(1 - share + left * share)
    gains: Floats = np.where(kind, of_other + np.log(left), of_other)
    return gains
