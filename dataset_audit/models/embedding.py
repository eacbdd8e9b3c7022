"""Texts and vectors as numbers. Each is worked out once for a sample, and means the same in every table."""

from __future__ import annotations

import operator
from functools import reduce

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.models.linear import LSA, principal_axes
from dataset_audit.models.tokens import Sparse, hashed_ngrams, idf, tf_idf
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import salt
from dataset_audit.stats.metrics import auc
from dataset_audit.utils.arrays import Floats, Ints
from dataset_audit.utils.caching import memoised

FITTED_ROWS = 2_000
ROWS_MATCHED = 500
TEXT_AXES = 64
VECTOR_AXES = 256
# Squares of values past this would overflow.
LARGEST = 1e15


@memoised
def ngrams(sample: Batch, columns: tuple[str, ...]) -> Sparse:
    return reduce(operator.add, (hashed_ngrams(sample.strings(column), salt(column)) for column in columns))


@memoised
def text_points(sample: Batch, data: Dataset, column: str) -> Floats:
    """Each text as a point of length one along the main themes of the training texts."""
    return _lsa(data, column).points(ngrams(sample, (column,)))


@memoised
def vector_points(sample: Batch, data: Dataset, column: str) -> Floats:
    return along_axes(sample, column, *vector_axes(data, column))


@memoised
def vector_axes(data: Dataset, column: str) -> tuple[Floats, Floats]:
    """The centre of the training vectors and their widest directions, scaled so that a usual vector has length one."""
    sample = data.train.sample
    vectors = sample.take(np.flatnonzero(~sample.nulls(column))[:FITTED_ROWS]).vectors(column)
    known = np.abs(vectors) < LARGEST
    centre = (np.where(known, vectors, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)).astype(np.float32)
    centred = np.where(known, vectors - centre, np.float32(0))
    if not centred.any():
        return centre, np.zeros((len(centre), 1), np.float32)
    size = np.float32(np.sqrt(np.square(centred, dtype=float).sum(axis=1).mean()))
    return centre, principal_axes(centred / size, VECTOR_AXES, data.random("axes")) / size


def along_axes(batch: Batch, column: str, centre: Floats, axes: Floats) -> Floats:
    """A null vector, or a missing part of one, lies at the centre."""
    vectors = batch.vectors(column)
    return np.where(np.abs(vectors) < LARGEST, vectors - centre, np.float32(0)) @ axes


def nearest_by_tf_idf(sample: Batch, columns: tuple[str, ...]) -> Ints:
    """For the first rows of a sample, the other row whose wording is most like theirs, or -1 for an empty text."""
    wording = _tf_idf(sample, columns)
    cosines = (wording[:ROWS_MATCHED] @ wording.T).toarray()
    np.fill_diagonal(cosines, 0)
    return np.where(cosines.any(axis=1), cosines.argmax(axis=1), -1)


def resemblance(data: Dataset, sample: Batch, column: str, first: Ints, second: Ints) -> float:
    """How often paired texts or vectors are more alike than the same ones paired anew: 0 by chance, 1 always."""
    first, second = first[:ROWS_MATCHED], second[:ROWS_MATCHED]
    pairs = sample.take(np.concatenate([first, second]))
    strangers = data.random("strangers").permutation(len(first))
    if sample.holds_strings(column):
        wording = _tf_idf(pairs, (column,))
        these, those = wording[: len(first)], wording[len(first) :]
        alike = [these.multiply(others).sum(axis=1) for others in (those, those[strangers])]
    else:
        these, those = np.split(vector_points(pairs, data, column), 2)
        alike = [-np.square(these - others).sum(axis=1) for others in (those, those[strangers])]
    return 2 * auc(np.arange(2 * len(first)) < len(first), np.concatenate(alike)) - 1


def _tf_idf(sample: Batch, columns: tuple[str, ...]) -> Sparse:
    found = ngrams(sample, columns)
    return tf_idf(found, idf(found))


@memoised
def _lsa(data: Dataset, column: str) -> LSA:
    return LSA.fit(ngrams(data.train.sample.head(FITTED_ROWS), (column,)), TEXT_AXES, data.random("themes"))
