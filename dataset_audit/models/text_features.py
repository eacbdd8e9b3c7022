"""Texts for scikit-learn's models, from the n-grams that the probe uses."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, TransformerMixin

from dataset_audit.models.linear import LSA
from dataset_audit.models.tokens import Sparse, hashed_ngrams
from dataset_audit.utils.arrays import Floats

DIMENSIONS = 150
# Gives a text the weight of a few columns in standard units, and keeps the main themes the widest.
LENGTH = 6


class TextLSA(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Each text along the main themes of the texts that it was fitted on."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, texts: Iterable[str], labels: object = None) -> TextLSA:
        self.fit_transform(texts)
        return self

    def fit_transform(self, texts: Iterable[str], labels: object = None) -> Floats:
        ngrams = _ngrams(texts)
        self.themes_ = LSA.fit(ngrams, DIMENSIONS, np.random.default_rng(self.seed % 2**32))
        return LENGTH * self.themes_.points(ngrams)

    def transform(self, texts: Iterable[str]) -> Floats:
        return LENGTH * self.themes_.points(_ngrams(texts))


def _ngrams(texts: Iterable[str]) -> Sparse:
    return hashed_ngrams(pa.array(list(texts), pa.string()), np.uint64(0))
