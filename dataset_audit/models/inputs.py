"""What the probe sees of some rows."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from dataset_audit.models.tokens import Sparse
from dataset_audit.utils.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Inputs:
    """What a probe sees of some rows: `matrix` is for trees, `ngrams` and `vectors` for a linear model."""

    matrix: Floats
    ngrams: Sparse | None = None
    vectors: Floats | None = None

    @classmethod
    def side_by_side(cls, parts: Sequence[Inputs]) -> Inputs:
        ngrams = [part.ngrams for part in parts if part.ngrams is not None]
        vectors = [part.vectors for part in parts if part.vectors is not None]
        return cls(
            np.hstack([part.matrix for part in sorted(parts, key=lambda part: part.vectors is not None)]),
            reduce(operator.add, ngrams) if ngrams else None,
            np.hstack(vectors) if vectors else None,
        )

    def __len__(self) -> int:
        return len(self.matrix)

    def take(self, rows: Ints | Mask) -> Inputs:
        ngrams, vectors = (None if part is None else part[rows] for part in (self.ngrams, self.vectors))
        return Inputs(self.matrix[rows], ngrams, vectors)
