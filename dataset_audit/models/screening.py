"""Columns as plain numbers, for screens that look at correlations."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.encoding import quantile_encoded
from dataset_audit.scan.batch import Batch
from dataset_audit.utils.arrays import Floats

LEVELS_SCREENED = 3


def screening_matrix(data: Dataset, sample: Batch, columns: Sequence[str]) -> tuple[list[str], Floats]:
    """The places of each number and a flag for each of a category's commonest levels, with the column of each."""
    names: list[str] = []
    parts: list[Floats] = []
    for column in columns:
        if data.type_of(column) is ColumnType.NUMBER:
            parts.append(quantile_encoded(data, sample, column))
        elif data.type_of(column) is ColumnType.CATEGORY:
            codes, levels = data.codes(sample, column), min(data.train.profiles[column].distinct - 1, LEVELS_SCREENED)
            parts += [(codes == level).astype(np.float32) for level in range(levels)]
        names += [column] * (len(parts) - len(names))
    return names, np.array(parts, np.float32).reshape(len(parts), len(sample)).T
