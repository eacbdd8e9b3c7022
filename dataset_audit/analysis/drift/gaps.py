"""Stretches of time without rows, other than those that come round regularly."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.utils.arrays import Floats

GAPS_TRIED = 200
# Of all rows, the least share that a gap must have cost, and that must lie on each side of it.
LEAST_SHARE = 0.01
# How many moments must be missing where they come at regular intervals, and where they come at random.
FEWEST_MISSING, FEWEST_MISSING_AT_RANDOM = 2, 25
# A gap is this many times as long as the pauses in which half of the time passes.
OVER_USUAL = 2.5
CYCLE_OFFSETS = np.array([-3, -2, -1, 1, 2, 3])
SATURDAY = 2  # 1970 began on a Thursday.


@dataclass(frozen=True)
class Gap:
    """No row lies between `start` and `end`, though similar periods hold this `share` of the rows."""

    start: float
    end: float
    share: float


def find_gaps(ordered: Floats, day: float | None) -> list[Gap]:
    """The gaps in some sorted times, the costliest first. `day` is a day's length, if they follow the calendar."""
    moments = np.unique(ordered)
    pauses = np.diff(moments)
    if len(pauses) < 8:
        return []
    by_length = np.argsort(-pauses, kind="stable")
    rest = pauses[by_length[3:]]
    usual = rest[np.searchsorted(rest.cumsum(), rest.sum() / 2)]
    step = np.median(pauses)
    is_regular = np.mean(np.abs(pauses - step) <= 0.11 * step) >= 0.7
    fewest = FEWEST_MISSING if is_regular else FEWEST_MISSING_AT_RANDOM

    gaps = []
    for index in by_length[:GAPS_TRIED]:
        start, end = moments[index : index + 2].tolist()
        if end - start < OVER_USUAL * usual:
            break
        before = np.searchsorted(ordered, end) / len(ordered)
        if min(before, 1 - before) < LEAST_SHARE or _expected(moments, start, end, day) < fewest:
            continue
        gaps.append(Gap(start, end, _expected(ordered, start, end, day) / len(ordered)))
    return sorted((gap for gap in gaps if gap.share >= LEAST_SHARE), key=lambda gap: -gap.share)


def _expected(ordered: Floats, start: float, end: float, day: float | None) -> float:
    """How many of the times lie in such a stretch in other days, weeks or years."""
    length = end - start

    def similar_periods(cycle: float, margin: float = 0.0) -> Floats:
        shifts = CYCLE_OFFSETS * cycle * np.ceil(length / cycle)
        shifts = shifts[(start + shifts >= ordered[0]) & (end + shifts <= ordered[-1])]
        first = np.searchsorted(ordered, start + shifts + margin, "right")
        return np.asarray(np.searchsorted(ordered, end + shifts - margin) - first, float)

    counts = similar_periods(length if day is None else 7 * day)
    if day is not None:
        years = similar_periods(365.25 * day, margin=0.2 * length) if 5 * day < length < 365 * day else np.empty(0)
        if len(years) and not years.any():
            return 0.0
        if not len(counts) and length <= 4 * day:
            is_weekend = (SATURDAY + 0.5 - start / day) % 7 < length / day
            if is_weekend:
                return 0.0
            counts = similar_periods(day)
    if len(counts):
        return float(np.quantile(counts, 0.5, method="lower"))
    # The gap is longer than what lies on either side of it, so it is filled at the slower of the two rates.
    halves = np.split(ordered, [np.searchsorted(ordered, end)])
    rates = [(len(half) - 1) / (half[-1] - half[0]) for half in halves if half[-1] > half[0]]
    return float(min(rates, default=0.0) * length)
