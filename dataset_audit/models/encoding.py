"""Rows as the matrices that probes and neighbour searches take."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dataset_audit.data.dataset import TABULAR, Dataset
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.embedding import ngrams, text_points, vector_points
from dataset_audit.models.probe import Inputs
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.utils.arrays import Floats
from dataset_audit.utils.caching import memoised

LEVELS_KEPT = 2_000
KNOTS = 64
NULL_CODE = -0.25
MOST_DIMENSIONS = 96
# Trees get a vector's widest directions; the linear model gets them all.
TREE_AXES = 8
# A level is a corner of an eight-dimensional cube, sized so that two levels lie as far apart as two distant numbers.
_CORNER_BITS = np.arange(8, dtype=np.uint64)
_CORNER_SIZE = np.float32(0.35)


def quantile_encoded(data: Dataset, sample: Batch, column: str) -> Floats:
    """A column on a scale from 0 to 1, with null below it: numbers by rank, levels by how common they are."""
    return _quantile_encoded(sample, data, column)


def model_inputs(data: Dataset, sample: Batch, columns: Sequence[str]) -> Inputs:
    tabular = [quantile_encoded(data, sample, column) for column in columns if data.type_of(column) in TABULAR]
    texts = [column for column in columns if data.type_of(column) is ColumnType.TEXT]
    vectors = [vector_points(sample, data, name) for name in columns if data.type_of(name) is ColumnType.VECTOR]
    if not (tabular or texts or vectors):
        raise Skip("no features to fit a model on")
    tabular += [axis for vector in vectors for axis in vector.T[:TREE_AXES]]
    return Inputs(
        np.stack(tabular, axis=1) if tabular else np.empty((len(sample), 0), np.float32),
        ngrams(sample, tuple(texts)) if texts else None,
        np.hstack(vectors) if vectors else None,
    )


def points(data: Dataset, sample: Batch, columns: Sequence[str]) -> Floats:
    """Rows as points whose distance says how unlike they are."""
    blocks = []
    for column in columns:
        if data.type_of(column) is ColumnType.CATEGORY and data.train.profiles[column].distinct > 2:
            corners = (sample.hashes(column)[:, None] >> _CORNER_BITS) & np.uint64(1)
            blocks.append(corners.astype(np.float32) * _CORNER_SIZE)
        elif data.type_of(column) in TABULAR:
            blocks.append(quantile_encoded(data, sample, column)[:, None])
        elif data.type_of(column) is ColumnType.TEXT:
            blocks.append(text_points(sample, data, column))
        elif data.type_of(column) is ColumnType.VECTOR:
            blocks.append(vector_points(sample, data, column)[:, :MOST_DIMENSIONS])
    if not blocks:
        raise Skip("no features to compare rows by")
    matrix = np.concatenate(blocks, axis=1)
    if matrix.shape[1] <= MOST_DIMENSIONS:
        return matrix
    projection = data.random("projection").normal(size=(matrix.shape[1], MOST_DIMENSIONS)) / MOST_DIMENSIONS**0.5
    projected: Floats = matrix @ projection.astype(np.float32)
    return projected


@memoised
def _quantile_encoded(sample: Batch, data: Dataset, column: str) -> Floats:
    if sample.holds_strings(column):
        levels = data.binning(column, LEVELS_KEPT)
        scaled = levels.codes(sample) / max(levels.size - 3, 1)
    else:
        scaled = np.interp(sample.numbers(column), *_knots(data, column))
    return np.where(sample.nulls(column), NULL_CODE, scaled).astype(np.float32)


@memoised
def _knots(data: Dataset, column: str) -> tuple[Floats, Floats]:
    """Quantiles and their places. Interpolating between them keeps close values close, and distinct ones distinct."""
    ordered = data.sorted_values(column)
    if not len(ordered):
        return np.zeros(1), np.zeros(1)
    values = np.unique(ordered[np.linspace(0, len(ordered) - 1, KNOTS).astype(np.intp)])
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    # Half by rank and half by order, so that a pile at one value does not squeeze the rest together.
    return values, ((ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1) + np.linspace(0, 1, len(values))) / 2
