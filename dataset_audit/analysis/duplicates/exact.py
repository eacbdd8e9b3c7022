"""Exact repeats within train and between train and a held-out table, over all rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from dataset_audit.analysis.duplicates.identity import Identity, identity
from dataset_audit.data.columns import UNSTRUCTURED
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import class_counts
from dataset_audit.data.table import Matches, Table
from dataset_audit.rule import Skip
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import number_keys
from dataset_audit.scan.runner import in_key_order
from dataset_audit.stats.collisions import beyond_chance, expected_matches, expected_repeats, row_chances
from dataset_audit.stats.ranks import run_starts
from dataset_audit.utils.arrays import Floats, Hashes, Ints
from dataset_audit.utils.caching import memoised

COPY_COUNTS = (1, 2, 3, 5, 10, 100)
FEWEST_CLASS_COPIES, LEAST_CLASS_SHARE = 10, 0.2


class Repeats(NamedTuple):
    """Rows with equal inputs.

    `inputs` counts the distinct inputs, and `singletons` those that appear once.
    `copies` repeat an earlier row, label and all. `conflicts` share their inputs with a row of another label, and
    `loss` is the least error that they force: wrong rows, or a sum of squares. `by_copies` counts the rows that appear
    at least as often as each of `COPY_COUNTS`, but less often than the next, and `by_class` the copies.
    """

    inputs: int
    singletons: int
    copies: Matches
    conflicts: Matches
    loss: float
    by_copies: Ints
    by_class: Ints


@memoised
def repeats(data: Dataset, held_out: Table | None = None) -> Repeats:
    """Within train, or within a held-out table."""
    same, label, listed = identity(data), data.target, data.train.rows_listed

    def emit(batch: Batch) -> Hashes:
        labels = label.values(batch) if label else np.zeros(len(batch))
        return np.column_stack([same.keys(batch), number_keys(labels), batch.ids.view(np.uint64)])

    digest = partial(
        _repeats,
        regression=label is not None and label.task == "regression",
        classes=len(label.counts) if label else 0,
        listed=listed,
    )
    inputs, singletons, copies, conflicts, loss, by_copies, by_class = zip(
        *data.shuffle(emit, digest, held_out or data.train), strict=True
    )
    matches = _joined(copies, listed), _joined(conflicts, listed)
    return Repeats(
        sum(inputs), sum(singletons), *matches, sum(loss), np.sum(by_copies, axis=0), np.sum(by_class, axis=0)
    )


class Overlap(NamedTuple):
    """The held-out rows whose inputs appear in train, the training rows that they equal, and the first by class."""

    copies: Matches
    originals: Matches
    by_class: Ints


@memoised
def overlap(data: Dataset, held_out: Table, seen: Table | None = None) -> Overlap:
    """With train, or with another table that has been `seen` before this one is scored."""
    seen = seen or data.train
    number = row_ids.TABLES.index(seen.name)
    same, listed, label = identity(data, held_out), data.train.rows_listed, data.target
    classes = len(label.counts) if label else 0

    def emit(batch: Batch) -> Hashes:
        strata = label.strata(batch) if label and classes else np.zeros(len(batch), np.int64)
        return np.column_stack([same.keys(batch), batch.ids.view(np.uint64), strata.astype(np.uint64)])

    def digest(records: Hashes) -> Overlap:
        keys, ids, strata = in_key_order(records).T
        trained = row_ids.table_of(ids.astype(np.int64)) == number
        runs = np.cumsum(run_starts(keys)) - 1
        shared = (np.bincount(runs, trained) * np.bincount(runs, ~trained))[runs] > 0
        by_class = np.bincount(strata[shared & ~trained].astype(np.intp), minlength=classes)[:classes]
        return Overlap(_first(ids[shared & ~trained], listed), _first(ids[shared & trained], listed), by_class)

    copies, originals, by_class = zip(*data.shuffle(emit, digest, seen, held_out), strict=True)
    return Overlap(_joined(copies, listed), _joined(originals, listed), np.sum(by_class, axis=0))


@dataclass(frozen=True)
class CopiedClass:
    """A class of which `copies` of `rows` rows are copies, where chance would give the `expected`."""

    number: int
    copies: int
    rows: int
    expected: float

    @property
    def excess(self) -> float:
        return (self.copies - self.expected) / self.rows


def most_copied_class(copies: Ints, rows: Ints, chance: float) -> CopiedClass | None:
    """The class that is copied far more than the other rows are. In a rare class, the table's share would hide that."""
    others = np.maximum((copies.sum() - copies) / np.maximum(rows.sum() - rows, 1), chance)
    each = map(CopiedClass, range(len(rows)), copies.tolist(), rows.tolist(), (others * rows).tolist(), strict=True)

    def stands_out(one: CopiedClass) -> bool:
        # Where most rows repeat anyway, their copies cannot double. Then it shows in how few rows are distinct.
        is_thin = one.rows <= rows.sum() / 2 and beyond_chance(
            round(one.rows - one.expected), 2 * (one.rows - one.copies)
        )
        return one.copies >= FEWEST_CLASS_COPIES and bool(beyond_chance(one.copies, 2 * one.expected) or is_thin)

    found = filter(stands_out, each)
    return max((one for one in found if one.excess >= LEAST_CLASS_SHARE), key=lambda one: one.excess, default=None)


def overlapping_class(data: Dataset, held_out: Table) -> CopiedClass | None:
    if data.target is None or data.target.levels is None:
        return None
    rows = class_counts(data, held_out)
    return most_copied_class(overlap(data, held_out).by_class, rows, overlap_by_chance(data, held_out) / held_out.rows)


def repeating_class(data: Dataset) -> CopiedClass | None:
    if data.target is None or not data.target.classes:
        return None
    return most_copied_class(repeats(data).by_class, data.target.counts, repeats_by_chance(data)[0] / data.train.rows)


@memoised
def chances(data: Dataset, same: Identity, *, labelled: bool = False) -> Floats:
    """For rows simulated from the training columns, the chance that another row equals each."""
    sample = data.train.sample
    label = [sample.hashes(data.target.column)] if labelled and data.target else []
    # A text, a vector or an image does not repeat by chance, though the lack of one does.
    free = [column for column in (*data.features(*UNSTRUCTURED), *data.roles.having("image")) if column in same.columns]
    own = [np.where(sample.nulls(column), -1, sample.ids).astype(np.uint64) for column in free]
    others = replace(same, columns=tuple(column for column in same.columns if column not in free))
    return row_chances([*label, *own, *others.parts(sample)], data.random("chance"))


@memoised
def repeats_by_chance(data: Dataset) -> tuple[float, float]:
    """How many rows chance would give that repeat an earlier row's inputs: with its label, and with another.

    Rows that merely happen to match have labels that agree only now and then, so where inputs are coarse, each kind of
    repeat also shows how many of the other to expect.
    """
    same, rows, found = identity(data), data.train.rows, repeats(data)
    copies = expected_repeats(chances(data, same, labelled=True), rows)
    conflicts = max(expected_repeats(chances(data, same), rows) - copies, 0.0)
    if data.target is None or copies + conflicts < 1:
        return copies, conflicts
    sizes = np.unique(data.train.sample.hashes(data.target.column), return_counts=True)[1]
    agreement = min(float(np.square(sizes / sizes.sum()).sum()), 0.99)
    odds, differing = agreement / (1 - agreement), rows - found.inputs - found.copies.count
    # Where an input appears many times, the share of minority labels is the evidence. Features about halve it.
    minority = found.loss / max(rows - found.inputs, 1) if data.target.classes else 0.0
    natural = min(2 * minority / max(1 - sizes.max() / sizes.sum(), 1e-9), 1.0)
    copies = max(copies, min(differing * odds, rows), natural * found.copies.count)
    return copies, max(conflicts, found.copies.count / odds)


def has_copies(data: Dataset) -> bool:
    """More rows repeat an earlier one, label and all, than chance explains, in all or in one class."""
    copies = repeats(data).copies.count
    return bool(copies) and (beyond_chance(copies, repeats_by_chance(data)[0]) or repeating_class(data) is not None)


def conflicts_by_chance(data: Dataset) -> float:
    """The share of the repeats with another label that chance explains: 1 unless they are beyond it."""
    found, rows = repeats(data), data.train.rows
    seen = rows - found.inputs - found.copies.count
    # Similar cases have different amounts all the time. Only rows that agree in a fine measurement are one case.
    may_be_one_case = (
        data.label.classes
        or data.roles.image
        or any(2 * data.train.profiles[name].distinct >= rows for name in data.features())
    )
    expected = repeats_by_chance(data)[1]
    return expected / seen if may_be_one_case and beyond_chance(seen, expected) else 1.0


def has_overlap(data: Dataset, held_out: Table) -> bool:
    """More held-out rows appear in train than chance explains, in all or in one class."""
    copied = overlap(data, held_out).copies.count
    return bool(copied) and (
        beyond_chance(copied, overlap_by_chance(data, held_out)) or overlapping_class(data, held_out) is not None
    )


def equal_rows_are_copies(data: Dataset, held_out: Sequence[Table] = ()) -> bool:
    """Rows of train and these tables repeat beyond chance, with one label or with two."""
    with suppress(Skip):
        if conflicts_by_chance(data) < 1:
            return True
    # Where rows cannot repeat by chance, any that repeat among the held-out rows are copies too.
    return has_copies(data) or any(has_overlap(data, table) or not is_coarse(data) for table in held_out)


def log_probability(data: Dataset, same: Identity) -> Callable[[Batch], Floats]:
    """Gives each row's log-probability if columns were independent. Rows that match by chance are the common ones."""
    tallies = [np.unique(hashes, return_counts=True) for hashes in same.parts(data.train.sample)]

    def of_rows(batch: Batch) -> Floats:
        total = np.zeros(len(batch))
        for hashes, (values, counts) in zip(same.parts(batch), tallies, strict=True):
            places = np.searchsorted(values, hashes).clip(max=len(values) - 1)
            total += np.log(np.where(values[places] == hashes, counts[places], 0.5) / counts.sum())
        return total

    return of_rows


def is_coarse(data: Dataset) -> bool:
    """The columns have so few values that rows repeat, and so lie close, by chance."""
    return sum(repeats_by_chance(data)) > 0.02 * data.train.rows


def overlap_by_chance(data: Dataset, held_out: Table) -> float:
    """How many held-out rows chance would give whose inputs appear in train."""
    rows, found = data.train.rows, repeats(data)
    modelled = expected_matches(chances(data, identity(data, held_out)), rows, held_out.rows)
    if has_copies(data) or data.roles.image:
        return modelled
    # The training rows hold no copies, so a fresh row matches one of them as often as they match each other.
    return max(modelled, held_out.rows * (1 - found.singletons / rows))


def _repeats(records: Hashes, *, regression: bool, classes: int, listed: int | None) -> Repeats:
    keys, label_keys, ids = in_key_order(records).T
    new_input = run_starts(keys)
    new_row = new_input | run_starts(label_keys)
    firsts = np.flatnonzero(new_row)
    sizes = np.diff(firsts, append=len(keys))
    by_copies = np.bincount(np.searchsorted(COPY_COUNTS, sizes, "right") - 1, sizes, len(COPY_COUNTS))

    labels = label_keys[firsts].view(np.float64)
    inputs = np.cumsum(new_input[firsts]) - 1
    known = ~np.isnan(labels)
    differing = known & (np.bincount(inputs, known)[inputs] > 1)
    groups, weights, values = np.cumsum(run_starts(inputs[differing])) - 1, sizes[differing], labels[differing]
    if regression:
        means = np.bincount(groups, weights * values) / np.bincount(groups, weights)
        loss = (weights * (values - means[groups]) ** 2).sum()
    else:
        loss = weights.sum() - np.maximum.reduceat(weights, np.flatnonzero(run_starts(groups))).sum()
    copies, conflicts = _first(ids[~new_row], listed), _first(ids[np.repeat(differing, sizes)], listed)
    classed = known & (classes > 0)
    by_class = np.bincount(labels[classed].astype(np.intp), sizes[classed] - 1, classes).astype(np.int64)
    singletons = int(np.count_nonzero(new_input & np.roll(new_input, -1)))
    return Repeats(
        int(new_input.sum()), singletons, copies, conflicts, float(loss), by_copies.astype(np.int64), by_class
    )


def _first(ids: Hashes, listed: int | None) -> Matches:
    return Matches(len(ids), np.sort(ids)[:listed].astype(np.int64))


def _joined(parts: Sequence[Matches], listed: int | None) -> Matches:
    return Matches(sum(part.count for part in parts), np.sort(np.concatenate([part.ids for part in parts]))[:listed])
