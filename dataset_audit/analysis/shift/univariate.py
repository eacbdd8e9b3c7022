"""How single columns differ between train and a held-out table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.shift.binned import (
    NOTABLE,
    BinnedColumn,
    best_statistic,
    binned_columns,
    effect_size,
    source_units,
)
from dataset_audit.analysis.values.calendar import restates_time
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.roles import PERIOD_WORDS, name_words
from dataset_audit.data.table import Table
from dataset_audit.evidence import Bars
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.significance import ALPHA
from dataset_audit.stats.two_sample import Change
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Mask
from dataset_audit.utils.caching import memoised

FEWEST_ROWS = 20
MOST_BARS = 14


@dataclass(frozen=True, eq=False)
class PooledSamples:
    """The samples of train and of the table called `name`, one after the other. `held` marks the second."""

    name: str
    sample: Batch
    held: Mask
    weights: Floats | None


@dataclass(frozen=True, eq=False)
class Shift:
    """`size` is what the weights, if there are any, leave of the `unweighted` size."""

    sides: PooledSamples
    trait: BinnedColumn
    change: Change
    size: float
    unweighted: float

    @property
    def eased(self) -> bool:
        return self.size < 0.9 * self.unweighted

    @property
    def message(self) -> str:
        held, name = self.sides.held, self.sides.name
        figure = best_statistic(self.trait, self.change, ~held, held)
        left = f" The weights leave {words.percent(round(self.size / self.unweighted, 2))} of the gap."
        return (
            f"{self.trait.column} differs between train and {name}: its {figure.name} is {figure.say(~held)} in train "
            f"and {figure.say(held)} in {name}.{left if self.eased else ''}"
        )

    @property
    def shares(self) -> tuple[Floats, Floats]:
        first, second = self.trait.histogram(~self.sides.held), self.trait.histogram(self.sides.held)
        return first / first.sum(), second / second.sum()

    @property
    def chart(self) -> Bars:
        first, second = self.shares
        gaps = np.abs(second - first)
        used = np.flatnonzero(first + second)
        shown = np.sort(used[np.argsort(-gaps[used], kind="stable")[:MOST_BARS]])
        return Bars(
            f"Share of rows, by {self.trait.column}",
            tuple(self.trait.labels[place] for place in shown),
            {"train": tuple(first[shown].tolist()), self.sides.name: tuple(second[shown].tolist())},
            "share",
            marked=tuple(np.flatnonzero(gaps[shown] >= gaps.max() / 2).tolist()),
            ordered=self.trait.ordered,
        )


def large_enough(data: Dataset, held_out: Sequence[Table]) -> list[Table]:
    tables = [table for table in held_out if min(table.rows, data.train.rows) >= FEWEST_ROWS]
    if not tables:
        raise Skip(f"fewer than {FEWEST_ROWS} rows in train or test")
    return tables


@memoised
def pooled_samples(data: Dataset, table: Table) -> PooledSamples:
    sample = Batch.join([data.train.sample, table.sample])
    held = np.arange(len(sample)) >= len(data.train.sample)
    weights = None
    if column := data.roles.weight:
        # A held-out table often has no weights of its own.
        given = sample.numbers(column)
        weights = np.where(held & (not table.profiles[column].filled), 1.0, np.nan_to_num(given))
        weights /= weights.max() or 1
    return PooledSamples(table.name, sample, held, weights)


def tells_time(data: Dataset, both: PooledSamples, column: str) -> bool:
    """The column is a counter or a part of the calendar, which a split by time cannot but shift."""
    if data.roles.time and not both.sample.nulls(data.roles.time)[both.held].all():
        return restates_time(data, both.sample, column)
    return bool(name_words(column)) and name_words(column) <= PERIOD_WORDS


def column_shift(data: Dataset, both: PooledSamples, column: str, tests: int) -> Shift | None:
    """The largest shift of any of a column's traits, if it is notable and beyond chance among this many tests."""
    found = (binned_shift(data, both, trait, tests) for trait in binned_columns(data, both.sample, column))
    return max(filter(None, found), key=lambda shift: shift.size, default=None)


def binned_shift(data: Dataset, both: PooledSamples, trait: BinnedColumn, tests: int) -> Shift | None:
    def size(change: Change) -> float:
        return effect_size(data, trait, change) if change.p <= ALPHA / tests else 0.0

    change = trait.change(~both.held, both.held)
    if size(change) < NOTABLE:
        return None
    units = source_units(both.sample, data)
    left = unweighted = size(trait.change(~both.held, both.held, units=units) if units else change)
    if both.weights is not None:
        # Weights can only ease a shift: those that balance the classes part train from test on purpose.
        left = min(left, size(trait.change(~both.held, both.held, both.weights, units)))
    return Shift(both, trait, change, left, unweighted) if left >= NOTABLE else None
