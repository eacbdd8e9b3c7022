"""Rows as the matrix that ordinary models and resamplers take, with everything learnt from the training rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.text_features import TextLSA
from dataset_audit.scan.batch import Batch
from dataset_audit.utils.arrays import Floats

LEVELS_KEPT = 30


class Features:
    """`numbers` are the number columns, which come first in the matrix, in standard units."""

    def __init__(self, data: Dataset, columns: Sequence[str]) -> None:
        self._types = {column: data.type_of(column) for column in columns}
        self._seed = data.settings.seed
        self.numbers = self._having(ColumnType.NUMBER)
        self._measured = [*self.numbers, *self._having(ColumnType.DATETIME)]
        self._gappy = [column for column in self._measured if data.train.profiles[column].nulls]
        if not set(self._types.values()) - {ColumnType.EMPTY} and data.settings.edges is None:
            raise AuditError("there are no features to learn from")

    def frame(self, sample: Batch) -> pd.DataFrame:
        """What `encoder` takes. Names become places, since scikit-learn is particular about names."""
        columns: list[Any] = [_finite(sample.numbers(column)) for column in self._measured]
        for column in self._having(ColumnType.CATEGORY):
            columns.append(sample.hashes(column).view(np.int64))
        for column in self._having(ColumnType.TEXT):
            columns.append(sample.strings(column).fill_null("").to_numpy(zero_copy_only=False))
        for column in self._having(ColumnType.VECTOR):
            columns += list(np.nan_to_num(_finite(sample.vectors(column))).T)
        # A graph's rows may have no features, but a model needs a column.
        return pd.DataFrame(dict(enumerate(columns or [np.zeros(len(sample))])))

    def encoder(self) -> Any:
        measured, levels = len(self._measured), len(self._having(ColumnType.CATEGORY))
        scaled = make_pipeline(StandardScaler(), SimpleImputer(strategy="constant", keep_empty_features=True))
        one_hot = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=LEVELS_KEPT, sparse_output=False)
        steps: list[tuple[str, Any, Any]] = [
            ("measured", scaled, list(range(measured))),
            ("gaps", MissingIndicator(features="all"), [self._measured.index(column) for column in self._gappy]),
            ("levels", one_hot, list(range(measured, measured + levels))),
        ]
        for place in range(measured + levels, measured + levels + len(self._having(ColumnType.TEXT))):
            steps.append((f"text {place}", TextLSA(self._seed), place))
        return ColumnTransformer(steps, remainder="passthrough", sparse_threshold=0)

    def in_own_units(self, encoder: Any, matrix: Floats) -> Floats:
        """The `numbers` of some points. NaN where a point is, or lies towards, a row in which that number is null."""
        if not self.numbers:
            return matrix[:, :0]
        scaler = encoder.named_transformers_["measured"][0]
        values: Floats = scaler.inverse_transform(matrix[:, : len(self._measured)])
        for column, gaps in zip(self._gappy, matrix[:, encoder.output_indices_["gaps"]].T, strict=True):
            values[gaps > 0, self._measured.index(column)] = np.nan
        return values[:, : len(self.numbers)]

    def _having(self, kind: ColumnType) -> list[str]:
        return [column for column, own in self._types.items() if own is kind]


def _finite(values: Floats) -> Floats:
    """Null in place of what is too large to square."""
    return np.where(np.abs(values) < 1e30, values, np.nan)
