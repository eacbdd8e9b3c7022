"""A few bytes for each row of some tables, in file order."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.utils.arrays import Floats, Ints, Mask

# A row id less its table: raw cells know their part and number, but not what a split column makes of them.
_PLACE = row_ids.first_id(row_ids.TABLES[1], 0) - 1


class Rows:
    """A row's position here is its index in every array that a remedy keeps."""

    def __init__(self, data: Dataset, tables: Sequence[Table]) -> None:
        self.data = data
        self.tables = tuple(tables)
        ids = self._unordered(lambda batch: batch.ids)
        self._order = np.argsort(ids & _PLACE, kind="stable")
        self.ids = ids[self._order]
        self._places = self.ids & _PLACE

    def __len__(self) -> int:
        return len(self.ids)

    def gather[Scalar: np.generic](self, compute: Callable[[Batch], NDArray[Scalar]]) -> NDArray[Scalar]:
        """One value for each row. `compute` must not capture a Table or Dataset."""
        return np.asarray(self._unordered(compute)[self._order])

    def labels(self) -> Floats:
        """Each row's class number or value. Without a target, the array is empty."""
        return self.gather(self.data.target.values) if self.data.target else np.empty(0)

    def positions(self, ids: Ints) -> Ints:
        """The position of each of these rows, or -1 for a row of another table."""
        places = ids & _PLACE
        found = np.searchsorted(self._places, places).clip(max=len(self) - 1)
        return np.where(self._places[found] == places, found, -1)

    def mask(self, ids: Ints) -> Mask:
        chosen = np.zeros(len(self) + 1, bool)
        chosen[self.positions(ids)] = True
        return chosen[:-1]

    def _unordered[Scalar: np.generic](self, compute: Callable[[Batch], NDArray[Scalar]]) -> NDArray[Scalar]:
        return np.concatenate(list(self.data.runner.map(compute, [table.name for table in self.tables])))
