"""Rows as matrices, put together from what each column's class makes of its cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_audit.data.columns.image import NO_MODEL
from dataset_audit.data.columns.tabular import ONE_HOT_LEVELS, Category, Tabular
from dataset_audit.data.dataset import Dataset
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.probe import Inputs
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.association import target_means
from dataset_audit.stats.ranks import dense_codes, one_hot
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask

MOST_DIMENSIONS = 96
LEVELS_SCREENED = 3
COLUMNS_COMPARED = 48
CLASSES_ENCODED = 20


def quantile_encoded(data: Dataset, sample: Batch, column: str) -> Floats:
    """A tabular column on a scale from 0 to 1, with null below it: numbers by rank, levels by how common they are."""
    tabular = data.column(column)
    assert isinstance(tabular, Tabular)
    return tabular.scaled(sample)


def model_inputs(data: Dataset, sample: Batch, columns: Sequence[str]) -> Inputs:
    if not columns:
        raise (
            Skip(NO_MODEL, "Add a column of embeddings, or give --predictions")
            if data.lacks_embeddings
            else Skip("no features to fit a model on")
        )
    return Inputs.side_by_side([data.column(column).encode(sample) for column in columns])


def points(data: Dataset, sample: Batch, columns: Sequence[str]) -> Floats:
    """Rows as points whose distance says how unlike they are. Wide rows get a Gaussian random projection."""
    if not columns:
        raise Skip("no features to compare rows by")
    matrix = np.hstack([data.column(column).points(sample) for column in columns])
    if matrix.shape[1] <= MOST_DIMENSIONS:
        return matrix
    projection = data.random("projection").normal(size=(matrix.shape[1], MOST_DIMENSIONS)) / MOST_DIMENSIONS**0.5
    projected: Floats = matrix @ projection.astype(np.float32)
    return projected


def standardised(data: Dataset, sample: Batch, columns: Sequence[str]) -> tuple[list[str], Floats]:
    """Some of the tabular columns, evenly chosen, and their quantile encodings with mean 0 and variance 1."""
    tabular = [name for name in columns if isinstance(data.column(name), Tabular)]
    names = tabular[:: len(tabular) // COLUMNS_COMPARED + 1]
    matrix = np.zeros((len(sample), len(names)), np.float32)
    for index, values in enumerate(quantile_encoded(data, sample, name) for name in names):
        matrix[:, index] = (values - values.mean()) / (values.std() or 1)
    return names, matrix


def screening_matrix(data: Dataset, sample: Batch, columns: Sequence[str]) -> tuple[list[str], Floats]:
    """For screens by correlation: the numbers and flags for common levels, with the name of the column of each."""
    names: list[str] = []
    blocks: list[Floats] = [np.empty((len(sample), 0), np.float32)]
    for column in map(data.column, columns):
        if isinstance(column, Category):
            blocks.append(column.one_hot(sample, min(data.train.profiles[column.name].distinct - 1, LEVELS_SCREENED)))
        elif column.type is ColumnType.NUMBER:
            blocks.append(column.points(sample))
        else:
            continue
        names += [column.name] * blocks[-1].shape[1]
    return names, np.hstack(blocks)


@dataclass(frozen=True, eq=False)
class Design:
    """Rows for scikit-learn's estimators. `levels` hashes the categories with too many levels for one-hot flags.

    Each of `flags` holds the places in the matrix of one category's flags.
    """

    matrix: Floats
    levels: Hashes
    flags: tuple[Ints, ...]

    @classmethod
    def of(cls, data: Dataset, sample: Batch, columns: Sequence[str]) -> Design:
        many = [
            name for name in data.features(ColumnType.CATEGORY) if data.train.profiles[name].distinct > ONE_HOT_LEVELS
        ]
        levels = np.array([sample.hashes(name) for name in many if name in columns], np.uint64).reshape(-1, len(sample))
        # A graph's rows may have no features, but an estimator needs a column.
        blocks = [data.column(name).design(sample) for name in columns] or [np.zeros((len(sample), 1))]
        matrix = np.hstack(blocks)
        places = np.split(np.arange(matrix.shape[1]), np.cumsum([block.shape[1] for block in blocks]))
        flags = (each for name, each in zip(columns, places, strict=False) if isinstance(data.column(name), Category))
        return cls(matrix, levels.T, tuple(flags))

    def take(self, rows: Mask) -> Design:
        return Design(self.matrix[rows], self.levels[rows], self.flags)

    def fitted(self, labels: Floats, classes: int, unseen: Design) -> tuple[Floats, Floats]:
        """The matrices of these labelled rows and of others, with out-of-fold target encoding of `levels`."""
        pooled = np.vstack([self.levels, unseen.levels])
        means = [target_means(dense_codes(hashes), encoded_labels(labels, classes)) for hashes in pooled.T]
        matrix = np.hstack([np.vstack([self.matrix, unseen.matrix]), *means])
        return matrix[: len(labels)], matrix[len(labels) :]


def encoded_labels(labels: Floats, classes: int) -> Floats:
    """What a target encoding takes the mean of: the value, one flag for two classes, or a flag for each class."""
    return one_hot(labels, min(classes, CLASSES_ENCODED))[:, int(classes == 2) :] if classes else labels[:, None]
