"""Rows that an oversampler such as SMOTE interpolated between two others of their class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.duplicates.near import local_sample
from dataset_audit.data.dataset import Dataset
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.neighbours import leaves, nearest_among
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import first_of_each
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

FEWEST_ROWS, ROWS_TRIED, CLASSES_TRIED = 30, 150, 12
FEWEST_COLUMNS, MOST_COLUMNS = 3, 12
FEWEST_VALUES = 50
NEIGHBOURS = 40
# A row lies between two others if the line bends by less than this angle, in radians.
STRAIGHT = 0.01
LEAST_SHARE = 0.2
MOST_CODES, MOST_DECIMALS = 12, 3
LEAF_ROWS, SEARCHES = 2_000, 4


@dataclass(frozen=True, eq=False)
class Oversampling:
    """`shares` holds, for each class, the share of its rows that were made. `ids` are some of those rows.

    They lie on lines in `columns` or, where `decimals` gives those of the real rows, hold longer fractions in them.
    """

    columns: tuple[str, ...]
    decimals: tuple[int, ...]
    shares: Floats
    ids: Ints


@memoised
def oversampling(data: Dataset) -> Oversampling | None:
    return _by_precision(data) or _by_lines(data)


@memoised
def synthetic_ids(data: Dataset) -> Ints:
    """All training rows that were made, sought within the leaves of a few random-projection trees."""
    label, found = data.label, oversampling(data)
    if found is None:
        return np.empty(0, np.int64)
    columns, classes = found.columns, np.flatnonzero(found.shares)

    def of_classes(batch: Batch) -> list[tuple[Ints, Ints, Floats]]:
        strata = label.strata(batch)
        rows = np.isin(strata, classes)
        return [(batch.ids[rows], strata[rows], _matrix(batch, columns)[rows])]

    ids, strata, matrix = map(np.concatenate, zip(*data.train.fold(of_classes), strict=True))
    if found.decimals:
        return np.asarray(ids[_is_unrounded(matrix, np.array(found.decimals)).any(axis=1)])
    made, rng = np.zeros(len(ids), bool), data.random("synthetic rows")
    for klass in classes:
        rows = np.flatnonzero((strata == klass) & np.isfinite(matrix).all(axis=1))
        points = _fine(matrix[rows])
        # With the made rows gone, each search finds parents that they had crowded out.
        for _ in range(SEARCHES):
            for leaf in leaves(points, np.flatnonzero(~made[rows]), rng, LEAF_ROWS):
                made[rows[leaf]] = _bends(points[leaf], np.arange(len(leaf))).min(axis=1, initial=np.inf) < STRAIGHT
    return np.asarray(ids[made])


def _by_lines(data: Dataset) -> Oversampling | None:
    profiles, label = data.train.profiles, data.label
    numbers = [name for name in data.features(ColumnType.NUMBER) if profiles[name].distinct >= FEWEST_VALUES]
    numbers = [name for name in numbers if profiles[name].nulls < data.train.rows / 10]
    # Whole numbers were rounded off the line, unless they are large.
    numbers = [name for name in numbers if not profiles[name].whole or data.sorted_values(name).std() > 10 / STRAIGHT]
    columns = tuple(sorted(numbers, key=lambda name: -profiles[name].distinct)[:MOST_COLUMNS])
    if len(columns) < FEWEST_COLUMNS:
        return None
    sample = label.labelled(local_sample(data, data.train))
    sample = sample.take(first_of_each(sample.key(columns)))
    matrix, strata = _matrix(sample, columns), label.strata(sample)
    shares, ids, is_real = np.zeros(len(label.counts)), [], False
    for klass in range(min(len(label.counts), CLASSES_TRIED)):
        rows = np.flatnonzero((strata == klass) & np.isfinite(matrix).all(axis=1))
        if len(rows) < FEWEST_ROWS:
            continue
        if _fine(matrix[rows]).shape[1] < FEWEST_COLUMNS:
            is_real = True
            continue
        bends = _bends(_fine(matrix[rows]), np.arange(min(len(rows), ROWS_TRIED)))
        between = bends.min(axis=1) < STRAIGHT
        # Rows in a plane line up by chance, but then even more of them almost do.
        straight, almost = np.histogram(bends, [0, STRAIGHT, 3 * STRAIGHT])[0]
        is_real |= float(between.mean()) < LEAST_SHARE / 4
        if between.mean() >= LEAST_SHARE and straight > 2 * almost:
            shares[klass] = between.mean()
            ids.append(sample.ids[rows[:ROWS_TRIED][between]])
    # Lines through every class come from columns that are computed from each other.
    return Oversampling(columns, (), shares, np.sort(np.concatenate(ids))) if ids and is_real else None


def _by_precision(data: Dataset) -> Oversampling | None:
    """Columns in which some rows are round, and the others have long fractions that hardly ever repeat."""
    sample, classes = data.label.labelled(data.train.sample), len(data.label.counts)
    numbers = [name for name in data.features(ColumnType.NUMBER) if not data.train.profiles[name].whole]
    decimals = {name: found for name in numbers if (found := _decimals(sample.numbers(name))) is not None}
    if len(decimals) < 2:
        return None
    matrix, strata = _matrix(sample, list(decimals)), data.label.strata(sample)
    made = _is_unrounded(matrix, np.array(list(decimals.values()))).any(axis=1)
    shares = np.bincount(strata, made, classes) / np.maximum(np.bincount(strata, minlength=classes), 1)
    # Imputed values and ratios have long fractions too, but in every class, and not between a few codes.
    is_spared = any(len(np.unique(matrix[strata == klass], axis=0)) > 2 for klass in np.flatnonzero(shares == 0))
    is_coded = any(2 < len(np.unique(values)) <= MOST_CODES for values in matrix[~made].T)
    if shares.max() < LEAST_SHARE or not (is_spared or is_coded):
        return None
    # Made rows have real parents in their class. Classes without any were merely measured in another way.
    if np.median(shares[shares > 0]) == 1:
        return None
    return Oversampling(tuple(decimals), tuple(decimals.values()), shares, np.sort(sample.ids[made]))


def _decimals(values: Floats) -> int | None:
    """The decimals of a column's round values, if its other values are much longer."""
    values = values[np.abs(values) < 1e9]
    shares = np.array(
        [np.sum(~_is_unrounded(values, count)) / max(len(values), 1) for count in range(MOST_DECIMALS + 3)]
    )
    for count in range(MOST_DECIMALS + 1):
        # Two more decimals would take in a hundred times the rows, were the values of one kind.
        if 0 < shares[count] < 1 and shares[count + 2] - shares[count] <= 0.02 + 0.1 * shares[count]:
            rows = _is_unrounded(values, count)
            is_varied = (np.unique(values[~rows], return_counts=True)[1] >= FEWEST_ROWS / 10).sum() > 1
            is_unique = len(np.unique(values[rows])) >= max(0.7 * rows.sum(), FEWEST_ROWS)
            return count if is_varied and is_unique and shares[count] >= LEAST_SHARE / 4 else None
    return None


def _is_unrounded(values: Floats, decimals: int | Ints) -> Mask:
    scaled = values * 10.0**decimals
    return np.asarray(np.abs(scaled - scaled.round()) > 1e-9 * np.maximum(np.abs(scaled), 1))


def _matrix(batch: Batch, columns: Sequence[str]) -> Floats:
    matrix = np.stack([batch.numbers(name) for name in columns], axis=1)
    return np.where(np.abs(matrix) < 1e100, matrix, np.nan)


def _fine(matrix: Floats) -> Floats:
    """The columns in which most of these rows differ, standardised. On a coarse grid, rows line up by chance."""
    matrix = matrix[:, [len(np.unique(column[:LEAF_ROWS])) > len(column[:LEAF_ROWS]) / 2 for column in matrix.T]]
    return np.asarray((matrix - matrix.mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-100))


def _bends(points: Floats, rows: Ints) -> Floats:
    """For these rows and each pair of their neighbours, the angle by which the path through the row bends."""
    arms = points[nearest_among(points, rows, NEIGHBOURS)] - points[rows, None]
    # Rows that differ in few columns line up on any grid.
    arms *= (np.count_nonzero(arms, axis=2) >= FEWEST_COLUMNS)[..., None]
    arms /= np.maximum(np.linalg.norm(arms, axis=2, keepdims=True), 1e-100)
    first, second = np.triu_indices(arms.shape[1], 1)
    return np.asarray(np.sqrt(2 * np.maximum(1 + (arms @ arms.swapaxes(1, 2))[:, first, second], 0)))
