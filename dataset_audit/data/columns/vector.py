"""Columns of vectors, such as embeddings."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dataset_audit.data.columns.base import Column
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.linear import principal_axes
from dataset_audit.models.probe import Inputs
from dataset_audit.scan.batch import Batch
from dataset_audit.utils.arrays import Floats
from dataset_audit.utils.caching import memoised

FITTED_ROWS = 2_000
# Principal components: all for linear models, fewer for distances, and the first few for trees.
COMPONENTS, DISTANCE_COMPONENTS, TREE_COMPONENTS = 256, 96, 8
# Squares of values past this would overflow.
LARGEST = 1e15


class Vector(Column):
    type = ColumnType.VECTOR
    is_scalar = False

    def encode(self, sample: Batch) -> Inputs:
        components = _components(sample, self)
        return Inputs(components[:, :TREE_COMPONENTS], vectors=components)

    def design(self, sample: Batch) -> Floats:
        components = _components(sample, self)
        return np.asarray(components * np.float32(components.shape[1] ** 0.5))

    def points(self, sample: Batch) -> Floats:
        return _components(sample, self)[:, :DISTANCE_COMPONENTS]

    def cells(self, batch: Batch) -> list[str]:
        return ["[...]"] * len(batch)

    def projector(self, count: int = COMPONENTS) -> Callable[[Batch], Floats]:
        """Gives a batch's first principal components. It can be sent to a worker."""
        centre, axes = self._pca()
        return partial(_projected, column=self.name, centre=centre, axes=axes[:, :count])

    @memoised
    def _pca(self) -> tuple[Floats, Floats]:
        """The centre of the training vectors and their principal axes, scaled so that a usual vector has length one."""
        sample = self.data.train.sample
        vectors = sample.take(np.flatnonzero(~sample.nulls(self.name))[:FITTED_ROWS]).vectors(self.name)
        known = np.abs(vectors) < LARGEST
        centre = (np.where(known, vectors, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)).astype(np.float32)
        centred = np.where(known, vectors - centre, np.float32(0))
        if not centred.any():
            return centre, np.zeros((len(centre), 1), np.float32)
        size = np.float32(np.sqrt(np.square(centred, dtype=float).sum(axis=1).mean()))
        return centre, principal_axes(centred / size, COMPONENTS, self.data.random("axes")) / size


@memoised
def _components(sample: Batch, column: Vector) -> Floats:
    return column.projector()(sample)


def _projected(batch: Batch, column: str, centre: Floats, axes: Floats) -> Floats:
    """A null vector, or a missing part of one, lies at the centre."""
    vectors = batch.vectors(column)
    return np.asarray(np.where(np.abs(vectors) < LARGEST, vectors - centre, np.float32(0)) @ axes)
