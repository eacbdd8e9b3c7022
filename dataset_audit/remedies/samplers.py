"""Batch samplers for neural training: iterables of index lists, which fit PyTorch's `batch_sampler`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dataset_audit.config.options import whole
from dataset_audit.errors import AuditError
from dataset_audit.stats.folds import assign_folds
from dataset_audit.utils.arrays import Ints


class _Sampler(ABC):
    """Each pass is the next epoch, unless `set_epoch` names one. The seed and the epoch determine the batches."""

    def __init__(self, batch_size: int, seed: int) -> None:
        self.batch_size: int = whole(1)("batch_size", batch_size)
        self.seed: int = whole(0)("seed", seed)
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = whole(0)("epoch", epoch)

    def __iter__(self) -> Iterator[list[int]]:
        # A generator, so that an iterator that a loader makes and never uses does not cost an epoch.
        epoch, self.epoch = self.epoch, self.epoch + 1
        for batch in self._batches(epoch, np.random.default_rng([self.seed, epoch])):
            yield batch.tolist()

    @abstractmethod
    def _batches(self, epoch: int, rng: np.random.Generator) -> Iterator[Ints]: ...

    def _cut(self, rows: Ints) -> Iterator[Ints]:
        return (rows[start : start + self.batch_size] for start in range(0, len(rows), self.batch_size))


class CrossDatasetSampler(_Sampler):
    """The Cross-Dataset Machine (Parasich et al., 2021): batches alternate between two disjoint sets of sources.

    `sources` names each row's source. With `labels`, the two sets get similar shares of each class. `mixed` gives the
    three-stage form, in which a batch from all sources follows each pair. An epoch shows every row at least once.

    >>> from dataset_audit import CrossDatasetSampler
    >>> sources = ["a", "a", "b", "b"]
    >>> sorted({sources[row] for row in batch}.pop() for batch in CrossDatasetSampler(sources, batch_size=2))
    ['a', 'b']
    """

    def __init__(
        self,
        sources: ArrayLike,
        batch_size: int,
        *,
        labels: ArrayLike | None = None,
        mixed: bool = False,
        seed: int = 0,
    ) -> None:
        super().__init__(batch_size, seed)
        units = _codes(sources, "sources")
        strata = np.zeros_like(units) if labels is None else _codes(labels, "labels")
        if len(strata) != len(units):
            raise AuditError(f"there are {len(units):,} sources but {len(strata):,} labels")
        folds = assign_folds(units, strata, [0.5, 0.5], np.random.default_rng(seed))
        self.sets = (np.flatnonzero(folds == 0), np.flatnonzero(folds == 1))
        self._stages = (*self.sets, np.arange(len(units))) if mixed else self.sets
        self._rows_per_stage = max(map(len, self.sets))

    def __len__(self) -> int:
        return len(self._stages) * math.ceil(self._rows_per_stage / self.batch_size)

    def _batches(self, epoch: int, rng: np.random.Generator) -> Iterator[Ints]:
        stages = [self._cut(_drawn(rows, self._rows_per_stage, rng)) for rows in self._stages]
        return chain.from_iterable(zip(*stages, strict=True))


class AnnealedBalanceSampler(_Sampler):
    """Classes start equally common, and return in even steps to their natural shares by the last of `epochs`.

    Every epoch has as many rows as `labels`; the last, and any after it, shows each row once.

    >>> from dataset_audit import AnnealedBalanceSampler
    >>> labels = [0] * 90 + [1] * 10
    >>> sampler = AnnealedBalanceSampler(labels, batch_size=100, epochs=3)
    >>> [sum(labels[row] for row in next(iter(sampler))) for epoch in range(3)]
    [50, 30, 10]
    """

    def __init__(self, labels: ArrayLike, batch_size: int, epochs: int, *, seed: int = 0) -> None:
        super().__init__(batch_size, seed)
        self.epochs: int = whole(1)("epochs", epochs)
        codes = _codes(labels, "labels")
        self._counts = np.bincount(codes)
        self._classes = np.split(np.argsort(codes, kind="stable"), np.cumsum(self._counts)[:-1])

    def __len__(self) -> int:
        return math.ceil(int(self._counts.sum()) / self.batch_size)

    def _batches(self, epoch: int, rng: np.random.Generator) -> Iterator[Ints]:
        natural = min(epoch / (self.epochs - 1), 1) if self.epochs > 1 else 1
        wanted = natural * self._counts + (1 - natural) * self._counts.mean()
        quotas = np.diff(np.rint(np.cumsum(wanted)).astype(np.intp), prepend=0)
        drawn = [_drawn(rows, int(quota), rng) for rows, quota in zip(self._classes, quotas, strict=True)]
        return self._cut(rng.permutation(np.concatenate(drawn)))


def _codes(values: ArrayLike, name: str) -> Ints:
    array = np.asarray(values)
    if array.ndim != 1 or not len(array):
        raise AuditError(f"{name} must hold one value for each row")
    return pd.factorize(array, use_na_sentinel=False)[0]


def _drawn(rows: Ints, count: int, rng: np.random.Generator) -> Ints:
    """`count` rows in random order, none of them again before all have had their turn."""
    return np.concatenate([rng.permutation(rows) for _ in range(count // len(rows) + 1)])[:count]
