"""Is it beyond chance, after allowing for how much was searched?"""

import math
from statistics import NormalDist

import numpy as np
lazy from scipy.special import gammaln

from dataset_audit.evidence import Interval
from dataset_audit.utils.arrays import Floats, Ints, Mask

# The chance that one rule raises a false alarm on one dataset. Some forty rules run, so it is small.
ALPHA = 0.001
Z_95 = 1.96


def critical_z(tests: int = 1, alpha: float = ALPHA) -> float:
    """The two-sided normal threshold, Bonferroni-corrected for `tests` tries."""
    return -NormalDist().inv_cdf(alpha / (2 * max(tests, 1)))


def share_interval(count: float, total: float, z: float = Z_95) -> Interval:
    """Wilson's score interval for a share. Unlike scipy's, it takes weighted counts."""
    if total <= 0:
        return 0.0, 1.0
    centre = (count + z * z / 2) / (total + z * z)
    half_width = z * math.sqrt(max(count * (total - count), 0) / total + z * z / 4) / (total + z * z)
    return max(centre - half_width, 0.0), min(centre + half_width, 1.0)


def share_gap_z(count: float, total: float, other_count: float, other_total: float) -> float:
    """How many standard errors the first share lies above the second (two-proportion z-test)."""
    if not total or not other_total:
        return 0.0
    pooled = (count + other_count) / (total + other_total)
    error = math.sqrt(pooled * (1 - pooled) * (1 / total + 1 / other_total))
    return (count / total - other_count / other_total) / error if error else 0.0


def fisher_neg_log_p(inside: Mask, kind: Mask) -> float:
    """Minus the logarithm of the chance that so few rows inside are of this kind, by Fisher's exact test."""

    rows, of_kind, drawn = len(kind), int(kind.sum()), int(inside.sum())
    counts = np.arange(max(drawn + of_kind - rows, 0), np.count_nonzero(inside & kind) + 1)

    def log_ways(total: int, chosen: Ints | int) -> Floats:
        return np.asarray(gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1))

    # scipy's hypergeom gives the same, but scipy.stats takes a tenth of a small audit's time to import.
    ways = np.logaddexp.reduce(log_ways(of_kind, counts) + log_ways(rows - of_kind, drawn - counts))
    return max(float(log_ways(rows, drawn) - ways), 0.0)


def absence_gains(kind: Mask, left: float = 0.02) -> Floats:
    """What each row adds to the log-likelihood that a region holds only `left` of its due rows of this kind."""
    share = kind.mean()
    of_other = -np.log(1 - share + left * share)
    gains: Floats = np.where(kind, of_other + np.log(left), of_other)
    return gains
