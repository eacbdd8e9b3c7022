"""When a column changes, and in what shape."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np
lazy from scipy.special import chdtrc

from dataset_audit.utils.arrays import Floats, Ints, Mask

MOST_PERIODS, FEWEST_PERIOD_ROWS = 60, 25
FEWEST_CYCLES = 1.7
LONGEST_BURST = 0.3


class Shape(Enum):
    TREND = auto()
    STEP = auto()
    BURST = auto()
    SEASON = auto()
    SWING = auto()


# A shape is penalised for how freely it can follow noise, in units of the noise's variance.
PENALTIES = {Shape.STEP: 2.0, Shape.BURST: 12.0, Shape.SEASON: 8.0}
# What a late start adds to a trend's penalty, and a length that is not the calendar's to a season's.
LATE_PENALTY, ODD_LENGTH_PENALTY = 5.0, 8.0


@dataclass(frozen=True, eq=False)
class Pattern:
    """A shape over the periods from `first` up to `end`, and the `curves` that draw it. A season has a `cycle`."""

    shape: Shape
    first: int
    end: int
    curves: Floats
    penalty: float = 0.0
    cycle: float = 0.0


def scan_window(periods: Ints, codes: Ints, size: int, alpha: float) -> Mask | None:
    """A scan statistic: the rows of the run of periods with the largest chi-squared against the rest.

    None if its p-value is over `alpha`. A code of -1 is not counted.
    """

    count = int(periods.max()) + 1
    table = np.bincount(periods * (size + 1) + codes + 1, minlength=count * (size + 1)).reshape(count, -1)[:, 1:]
    totals = np.vstack([np.zeros(size), table.cumsum(axis=0)])
    rows = totals.sum(axis=1)
    shares = totals[-1] / max(rows[-1], 1)
    # Pearson's statistic for a run is the squared distance between the surpluses at its two ends.
    surplus = (totals - rows[:, None] * shares) / np.sqrt(np.maximum(shares, 0.001))
    lengths = np.square(surplus).sum(axis=1)
    inside = np.maximum(rows - rows[:, None], 0)
    spread = inside * (1 - inside / max(rows[-1], 1))
    statistics = (lengths + lengths[:, None] - 2 * surplus @ surplus.T) / np.where(spread > 0, spread, np.inf)
    if not chdtrc(np.count_nonzero(shares) - 1, statistics.max()) <= alpha:
        return None
    first, end = np.unravel_index(statistics.argmax(), statistics.shape)
    return (periods >= int(first)) & (periods < int(end))


class Timeline:
    """Rows with finite `times`, divided into periods of about equal size. `cycles` names lengths of the calendar."""

    def __init__(self, times: Floats, cycles: Mapping[str, float]) -> None:
        self.times, self.cycles = times, cycles
        ordered = np.sort(times)
        count = int(np.clip(len(times) // FEWEST_PERIOD_ROWS, 2, MOST_PERIODS))
        self.starts = np.unique(ordered[np.arange(count) * len(times) // count])
        self.periods = np.searchsorted(self.starts, times, "right") - 1
        self.sizes = np.bincount(self.periods)
        # A few stray dates must not stretch the span.
        self.low, self.high = (float(ordered[index]) for index in (len(times) // 500, -1 - len(times) // 500))

    def best_pattern(self, signal: Floats) -> tuple[Pattern, Floats]:
        """The shape that best explains a number for each row (NaN if none), and its fitted value in each period."""
        known = ~np.isnan(signal)
        sums = np.bincount(self.periods[known], signal[known] - signal[known].mean(), len(self.sizes))
        seen = sums / np.sqrt(self.sizes)
        patterns, bases = self._candidates
        explained = np.square(bases @ seen).sum(axis=1)
        total, freedom = float(np.square(seen).sum()), max(len(seen) - 3, 1)
        noise = float(signal[known].var()) * known.mean()
        # Neighbouring rows often move together, so what no shape explains counts as noise too.
        scale = max(noise * (1 - total / max(noise * len(signal), total)), (total - explained.max()) / freedom)
        best = int(np.argmax(explained - scale * np.array([pattern.penalty for pattern in patterns])))
        pattern, fitted = patterns[best], (bases[best] @ seen) @ bases[best] / np.sqrt(self.sizes)
        rows = self.sizes[pattern.first : pattern.end].sum()
        is_long_burst = pattern.shape is Shape.BURST and rows > LONGEST_BURST * len(signal)
        if is_long_burst or explained[best] < 0.45 * (total - noise * freedom):
            pattern = replace(pattern, shape=Shape.SWING, cycle=0.0)
        return pattern, fitted

    def refined_window(self, signal: Floats, first: int, end: int) -> Mask:
        """The rows of a run of periods, with each of its ends moved to the very moment at which the signal turns."""
        inside = (self.periods >= first) & (self.periods < end)
        known = ~np.isnan(signal)
        if not (inside & known).any() or not (~inside & known).any():
            return inside
        within, without = signal[inside & known].mean(), signal[~inside & known].mean()
        moments, indices = self._moments
        pulls = np.nan_to_num(signal - (within + without) / 2) * np.sign(within - without)
        gained = np.r_[0, np.bincount(indices, pulls).cumsum()]
        bounds = np.r_[np.searchsorted(moments, self.starts), len(moments)]

        def near(bound: int) -> Ints:
            if bound in (0, len(self.starts)):
                return np.array([bounds[bound]])
            return np.arange(max(bounds[bound - 1], 1), min(bounds[bound + 1] + 1, len(moments)))

        start, stop = near(first)[gained[near(first)].argmin()], near(end)[gained[near(end)].argmax()]
        return (indices >= start) & (indices < stop) if start < stop else inside

    @cached_property
    def _moments(self) -> tuple[Floats, Ints]:
        return np.unique(self.times, return_inverse=True)

    @cached_property
    def _candidates(self) -> tuple[list[Pattern], Floats]:
        """Every pattern, and for each two orthonormal rows that span its curves."""
        patterns = [*self._runs(), *self._trends(), *self._seasons()]
        roots = np.sqrt(self.sizes)
        bases = np.zeros((len(patterns), 2, len(roots)))
        for basis, pattern in zip(bases, patterns, strict=True):
            basis[: len(pattern.curves)] = pattern.curves
        bases = (bases - (bases @ self.sizes / self.sizes.sum())[..., None]) * roots
        for row in (0, 1):
            bases[:, row] /= np.maximum(np.linalg.norm(bases[:, row], axis=1, keepdims=True), 1e-6)
            if row == 0:
                bases[:, 1] -= bases[:, 0] * (bases[:, 0] * bases[:, 1]).sum(axis=1, keepdims=True)
        return patterns, bases

    def _runs(self) -> Iterator[Pattern]:
        count = len(self.sizes)
        indices = np.arange(count)[None]
        for first in range(1, count):
            for end in range(first + 1, count + 1):
                shape = Shape.STEP if end == count else Shape.BURST
                yield Pattern(shape, first, end, ((indices >= first) & (indices < end)).astype(float), PENALTIES[shape])

    def _trends(self) -> Iterator[Pattern]:
        count = len(self.sizes)
        if count < 3:
            return
        scaled = (self.times.clip(self.low, self.high) - self.low) / (self.high - self.low or 1)
        middles = np.bincount(self.periods, scaled) / self.sizes
        yield Pattern(Shape.TREND, 0, count, np.arange(count, dtype=float)[None])
        yield Pattern(Shape.TREND, 0, count, middles[None])
        for first in range(count // 5 + 1, count - max(count // 6, 2)):
            yield Pattern(Shape.TREND, first, count, np.maximum(middles - middles[first - 1], 0)[None], LATE_PENALTY)

    def _seasons(self) -> Iterator[Pattern]:
        span, count = self.high - self.low, len(self.sizes)
        lengths = {length: 0.0 for length in self.cycles.values() if FEWEST_CYCLES <= span / length <= count / 2.5}
        lengths |= {span / cycles: ODD_LENGTH_PENALTY for cycles in np.arange(2.5, count / 4, 0.25) if span}
        times = self.times[:: len(self.times) // 3_000 + 1]
        periods = self.periods[:: len(self.times) // 3_000 + 1]
        sizes = np.maximum(np.bincount(periods, minlength=count), 1)
        for length, penalty in lengths.items():
            angles = 2 * np.pi * ((times - self.low) % length) / length
            waves = np.stack([np.bincount(periods, wave(angles), count) / sizes for wave in (np.sin, np.cos)])
            yield Pattern(Shape.SEASON, 0, count, waves, PENALTIES[Shape.SEASON] + penalty, length)
