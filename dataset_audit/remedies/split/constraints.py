"""Assign each row to train or test, so that nothing leaks from test to train. Arrays in, arrays out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from dataset_audit.errors import AuditError
from dataset_audit.models.neighbours import joined
from dataset_audit.stats.folds import assign_folds
from dataset_audit.utils.arrays import Floats, Ints, Mask

TRAIN, TEST, VALID, LEFT_OUT = range(4)
SUBSETS = ("train", "test", "valid", "left_out")
# Repeated forward splits end at evenly spaced moments, from this share of the rows to all of them.
EARLIEST_END = 0.6
CUTS_TRIED = 9


@dataclass(frozen=True, eq=False)
class Constraints:
    """What a split must respect. Each array has one value a row.

    Rows with equal `copies`, or equal codes in one of `sources`, must not be in both train and test. With `times`,
    every test row is later than every training row by more than `gap`. Rows that are not `usable` are left out.
    """

    copies: Ints
    strata: Ints
    usable: Mask
    sources: tuple[Ints, ...] = ()
    times: Floats | None = None
    gap: float = 0.0

    def __post_init__(self) -> None:
        if not self.usable.any():
            raise AuditError("no row can go to train or test")

    def take(self, rows: Ints | Mask) -> Constraints:
        return replace(
            self,
            copies=self.copies[rows],
            strata=self.strata[rows],
            usable=self.usable[rows],
            sources=tuple(codes[rows] for codes in self.sources),
            times=None if self.times is None else self.times[rows],
        )

    def split(self, test_size: float, rng: np.random.Generator) -> Ints:
        """Each row's subset. `test_size` is a share of the rows that are not left out."""
        if self.times is not None:
            return self._until(self._moment(1), test_size, rng)
        odds = (test_size / (1 - test_size)) ** (1 / len(self._units))
        return self._agreed(self._assigned([1 / (1 + odds), odds / (1 + odds)], rng) == TEST)

    def with_valid(self, subsets: Ints, size: float, rng: np.random.Generator) -> Ints:
        """The subsets, with a validation set of this share of the kept rows split off from train."""
        trained = subsets == TRAIN
        if (share := size * np.count_nonzero(subsets != LEFT_OUT) / trained.sum()) >= 1:
            raise AuditError("the test and validation sets leave no training rows")
        inner, subsets = self.take(trained).split(share, rng), subsets.copy()
        subsets[trained] = np.where(inner == TEST, VALID, inner)
        return subsets

    def folds(self, count: int, rng: np.random.Generator, *, fixed_window: bool = False) -> Iterator[Ints]:
        """Folds whose test sets share no row. In time, each is tested on the period after its training rows."""
        if self.times is None:
            assigned = self._assigned([1 / count] * count, rng)
            yield from (self._agreed(assigned == fold) for fold in range(count))
            return
        ends, times = self._period_ends(count + 1), self.times[self.usable]
        for start, end in pairwise(ends):
            subsets = self._until(end, float(np.mean(times[times <= end] > start)), rng, start)
            if fixed_window:
                subsets[(subsets == TRAIN) & (start - self.times > ends[0] - times.min())] = LEFT_OUT
            yield subsets

    def _period_ends(self, count: int) -> list[float]:
        """The last moments of periods with shares of the rows as even as whole moments allow."""
        assert self.times is not None
        moments, sizes = np.unique(self.times[self.usable], return_counts=True)
        if len(moments) < count:
            raise AuditError(f"the rows have too few distinct times: {count - 1} folds need {count}")
        shares, ends = np.cumsum(sizes) / sizes.sum(), [-1]
        for left in range(count, 0, -1):
            done = shares[ends[-1]] if ends[-1] >= 0 else 0
            nearest = int(np.abs(shares - done - (1 - done) / left).argmin())
            ends.append(min(max(nearest, ends[-1] + 1), len(moments) - left))
        return [float(moments[end]) for end in ends[1:]]

    def repeated(self, count: int, test_size: float, rng: np.random.Generator) -> Iterator[Ints]:
        """Many different splits. Time allows only one for each moment at which the data ends, so that is varied."""
        for end in np.linspace(1, EARLIEST_END, count):
            yield self.split(test_size, rng) if self.times is None else self._until(self._moment(end), test_size, rng)

    @cached_property
    def _units(self) -> list[Ints]:
        """One code for each set of usable rows that must stay together.

        Where sources cross (every patient on every device), that would join most rows into one set. Each kind of
        source is then assigned by itself, and rows on which the assignments disagree are left out.
        """
        copies, *sources = (codes[self.usable] for codes in (self.copies, *self.sources))
        if not sources:
            return [copies]
        together = joined([copies, *sources])
        largest_source = max(int(np.bincount(codes).max()) for codes in sources)
        return [together] if np.bincount(together).max() <= max(len(together) / 2, largest_source) else sources

    def _assigned(self, shares: Sequence[float], rng: np.random.Generator) -> Ints:
        """For each kind of unit, the fold of each usable row."""
        return np.array([assign_folds(units, self.strata[self.usable], shares, rng) for units in self._units])

    def _agreed(self, tested: Mask) -> Ints:
        return self._subsets(self.usable, ~np.any(tested, axis=0), np.all(tested, axis=0))

    def _moment(self, share: float) -> float:
        assert self.times is not None
        return float(np.quantile(self.times[self.usable], share, method="lower"))

    def _until(self, end: float, test_size: float, rng: np.random.Generator, start: float = -np.inf) -> Ints:
        """Split the rows up to `end`, with every test row after `start`."""
        assert self.times is not None
        rows = self.usable & (self.times <= end)
        times = self.times[rows]
        moments, counts = np.unique(times, return_counts=True)
        before = np.r_[0, np.cumsum(counts)]
        early_rows = before[np.searchsorted(moments, moments - self.gap)]
        late_rows = len(times) - before[:-1]
        late_shares = np.where((early_rows > 0) & (moments > start), late_rows / (late_rows + early_rows), np.inf)
        if np.isinf(late_shares).all():
            is_gap = len(moments) > 1 and not early_rows.any()
            raise AuditError("the gap leaves no training rows" if is_gap else "the rows have too few distinct times")

        def periods(late_share: float) -> tuple[Mask, Mask]:
            cut = moments[np.abs(late_shares - late_share).argmin()]
            return times < cut - self.gap, times >= cut

        if not self.sources:
            return self._subsets(rows, *periods(test_size))
        # Sources that span the cut lose their rows on one side of it, and an earlier or later cut may lose fewer.
        ranks = [rng.permutation(codes[rows].max() + 1)[codes[rows]] for codes in self.sources]
        late_tried = np.linspace(test_size, 0.5, CUTS_TRIED)
        tried = (_separated(*periods(late_share), ranks, test_size) for late_share in late_tried)
        return self._subsets(rows, *max(tried, key=lambda pair: _usable_size(pair[0], pair[1], test_size)))

    def _subsets(self, rows: Mask, train: Mask, test: Mask) -> Ints:
        """`train` and `test` choose among `rows`. Training rows give way to the test rows that they copy."""
        copies = self.copies[rows]
        train = train & ~np.isin(copies, copies[test])
        if not train.any() or not test.any():
            raise AuditError(f"no {'test' if train.any() else 'training'} rows remain in a leak-free split")
        subsets = np.full(len(rows), LEFT_OUT, np.int8)
        subsets[rows] = np.select([test, train], [TEST, TRAIN], LEFT_OUT)
        return subsets


def _separated(early: Mask, late: Mask, sources: Sequence[Ints], test_size: float) -> tuple[Mask, Mask]:
    """Test on the late rows of the sources that lie latest, and train on the early rows of all others."""
    for codes in sources:
        if not early.any() or not late.any():
            break
        before, after = np.bincount(codes, early), np.bincount(codes, late)
        order = np.argsort(before / np.maximum(before + after, 1), kind="stable")
        tested, trained = np.cumsum(after[order]), before.sum() - np.cumsum(before[order])
        last = np.minimum(tested / test_size, trained / (1 - test_size)).argmax()
        chosen = np.zeros(len(order), bool)
        chosen[order[: last + 1]] = True
        early, late = early & ~chosen[codes], late & chosen[codes]
    return early, late


def _usable_size(train: Mask, test: Mask, test_size: float) -> float:
    """The size of the largest split in the wanted proportions that these rows hold."""
    return float(min(test.sum() / test_size, train.sum() / (1 - test_size)))
