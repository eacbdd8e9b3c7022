"""Rows as matrices, put together from what each column's class makes of its cells."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dataset_audit.data.columns.tabular import Category, Tabular
from dataset_audit.data.dataset import Dataset
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.inputs import Inputs
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.utils.arrays import Floats

MOST_DIMENSIONS = 96
LEVELS_SCREENED = 3


def quantile_encoded(data: Dataset, sample: Batch, column: str) -> Floats:
    """A tabular column on a scale from 0 to 1, with null below it: numbers by rank, levels by how common they are."""
    tabular = data.column(column)
    assert isinstance(tabular, Tabular)
    return tabular.scaled(sample)


def model_inputs(data: Dataset, sample: Batch, columns: Sequence[str]) -> Inputs:
    if not columns:
        raise Skip("no features to fit a model on")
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


def screening_matrix(data: Dataset, sample: Batch, columns: Sequence[str]) -> tuple[list[str], Floats]:
    """For screens by correlation: the numbers and flags for common levels, with the name of the column of each."""
    names: list[str] = []
    blocks = [np.empty((len(sample), 0), np.float32)]
    for column in map(data.column, columns):
        if isinstance(column, Category):
            blocks.append(column.one_hot(sample, min(data.train.profiles[column.name].distinct - 1, LEVELS_SCREENED)))
        elif column.type is ColumnType.NUMBER:
            blocks.append(column.points(sample))
        else:
            continue
        names += [column.name] * blocks[-1].shape[1]
    return names, np.hstack(blocks)
