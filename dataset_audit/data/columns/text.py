"""Columns of free text."""

import hashlib
from collections.abc import Callable
from threading import Lock

import numpy as np
import pyarrow.compute as pc

from dataset_audit.data.columns.base import Column
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.io.types.turns import TURN
from dataset_audit.models.characters import folded_keys
from dataset_audit.models.linear import LSA
from dataset_audit.models.probe import Inputs
from dataset_audit.models.tokens import Sparse, hashed_ngrams, idf, tf_idf
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import mix_bits, salt
from dataset_audit.utils.arrays import Floats, Hashes, Ints
from dataset_audit.utils.caching import memoised

# The dimensions of latent semantic analysis (LSA), and the texts that it is fitted on.
DISTANCE_LSA, DESIGN_LSA = (64, 2_000), (150, 20_000)
# Gives a text the weight of a few columns in standard units.
DESIGN_LENGTH = 6
MOST_KEYS_KEPT = 20_000_000


class Text(Column):
    type = ColumnType.TEXT
    is_spatial = False
    is_normalised = True

    @property
    @memoised
    def hasher(self) -> Callable[[Batch], Hashes]:
        return _NormalisedHasher(self.name)

    def encode(self, sample: Batch) -> Inputs:
        return Inputs(np.empty((len(sample), 0), np.float32), ngrams=_ngrams(sample, self.name))

    def design(self, sample: Batch) -> Floats:
        return DESIGN_LENGTH * self._lsa(*DESIGN_LSA).points(_ngrams(sample, self.name))

    def points(self, sample: Batch) -> Floats:
        return self._lsa(*DISTANCE_LSA).points(_ngrams(sample, self.name))

    def similarity(self, sample: Batch, first: Ints, second: Ints) -> Floats:
        """The cosine of their TF-IDF vectors, which keep the rare words that LSA drops."""
        weighted = self._tf_idf(sample)
        return np.asarray(weighted[first].multiply(weighted[second]).sum(axis=1))

    def cells(self, batch: Batch) -> list[str]:
        return [cell.removeprefix(TURN).replace(TURN, " / ") for cell in super().cells(batch)]

    def lengths(self, sample: Batch) -> Floats:
        return sample.by_level(self.name, lambda texts: np.asarray(pc.utf8_length(texts), float), np.nan)

    def nearest(self, sample: Batch, rows: int) -> Ints:
        """For the first rows of a sample, the most similar other row, or -1 for an empty text."""
        weighted = self._tf_idf(sample)
        cosines = (weighted[:rows] @ weighted.T).toarray()
        np.fill_diagonal(cosines, 0)
        return np.asarray(np.where(cosines.any(axis=1), cosines.argmax(axis=1), -1))

    def _tf_idf(self, sample: Batch) -> Sparse:
        ngrams = _ngrams(sample, self.name)
        return tf_idf(ngrams, idf(ngrams))

    @memoised
    def _lsa(self, dimensions: int, rows: int) -> LSA:
        return LSA.fit(_ngrams(self.data.train.sample.head(rows), self.name), dimensions, self.data.random("LSA"))


@memoised
def _ngrams(sample: Batch, column: str) -> Sparse:
    return hashed_ngrams(sample.strings(column), salt(column))


class _NormalisedHasher:
    """Hashes texts without their case, spacing, punctuation and URLs. That is slow, so each batch's hashes are kept."""

    def __init__(self, column: str) -> None:
        self._column = column
        self._hashes: dict[bytes, Hashes] = {}
        self._locks: dict[bytes, Lock] = {}

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return _NormalisedHasher, (self._column,)

    def __call__(self, batch: Batch) -> Hashes:
        # A batch that was spilled is a new object in each pass, so it is known by its rows.
        name = hashlib.blake2b(batch.content.tobytes()).digest()
        with self._locks.setdefault(name, Lock()):
            hashes = self._hashes.get(name)
            if hashes is None:
                hashes = mix_bits(batch.by_level(self._column, folded_keys, 0) ^ salt(self._column))
                if sum(map(len, list(self._hashes.values()))) < MOST_KEYS_KEPT:
                    self._hashes[name] = hashes
        return hashes
