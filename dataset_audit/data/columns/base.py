"""What every type of column provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.probe import Inputs
from dataset_audit.scan.batch import Batch
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Hashes, Ints
lazy from dataset_audit.data.dataset import Dataset
lazy from dataset_audit.data.table import Table

HISTOGRAM_BARS = 12


@dataclass(frozen=True, eq=False)
class Column(ABC):
    """One column of a dataset. Its encodings are learnt from the training sample, and mean the same in every table."""

    type: ClassVar[ColumnType]
    # Near duplicates are found by the distance between `points`.
    is_spatial: ClassVar[bool] = True
    # A cell is one number or string, and so can be a label, an id or the copy of another column.
    is_scalar: ClassVar[bool] = True
    # Cells that differ only in form are equal.
    is_normalised: ClassVar[bool] = False

    data: Dataset
    name: str

    @property
    def hasher(self) -> Callable[[Batch], Hashes]:
        """Gives cells that count as equal the same hash. It can be sent to a worker."""
        return partial(Batch.hashes, column=self.name)

    @abstractmethod
    def encode(self, sample: Batch) -> Inputs:
        """The column as the probe takes it."""

    @abstractmethod
    def design(self, sample: Batch) -> Floats:
        """The column as a dense block of about unit variance, for scikit-learn's estimators and the resamplers."""

    @abstractmethod
    def points(self, sample: Batch) -> Floats:
        """Coordinates whose Euclidean distance says how unlike two cells are."""

    def similarity(self, sample: Batch, first: Ints, second: Ints) -> Floats:
        """For pairs of a sample's rows: higher where the two cells are more alike."""
        points = self.points(sample)
        return np.asarray(-np.square(points[first] - points[second]).sum(axis=1))

    def lengths(self, sample: Batch) -> Floats | None:
        """The size of each cell, where cells have sizes."""
        return None

    def cells(self, batch: Batch) -> list[str]:
        """The cells as an example row shows them."""
        return [text or "" for text in batch.strings(self.name).to_pylist()]

    def histogram(self, table: Table) -> Floats:
        """The shares of the rows that a report draws beside the column's name."""
        return np.empty(0)

    def format(self, value: float) -> str:
        """A number of this column in its own units."""
        return words.number(value)
