"""How unlikely it is that a set of rows holds so few of one kind."""

from __future__ import annotations

import numpy as np

from dataset_audit.utils.arrays import Floats, Mask


def fisher_neg_log_p(inside: Mask, kind: Mask) -> float:
    """Minus the logarithm of the chance that so few rows inside are of this kind, by Fisher's exact test."""
    from scipy.stats import hypergeom

    if not len(kind):
        return 0.0
    return -float(hypergeom.logcdf(np.count_nonzero(inside & kind), len(kind), kind.sum(), inside.sum()))


def absence_gains(kind: Mask, left: float = 0.02) -> Floats:
    """What each row adds to the log-likelihood that a region holds only `left` of its due rows of this kind."""
    share = kind.mean()
    of_other = -np.log(1 - share + left * share)
    gains: Floats = np.where(kind, of_other + np.log(left), of_other)
    return gains
