"""What makes two rows the same row."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from threading import Lock

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.characters import folded_keys
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.scan.hashing import salt
from dataset_audit.stats.hashing import mix_bits
from dataset_audit.stats.ranks import first_of_each
from dataset_audit.utils.arrays import Hashes
from dataset_audit.utils.caching import memoised

MOST_KEYS_KEPT = 20_000_000


class FoldedTexts:
    """Keys of texts without their case, spacing and punctuation. Folding is dear, so each batch's keys are kept."""

    def __init__(self) -> None:
        self._keys: dict[Hashable, Hashes] = {}
        self._locks: dict[Hashable, Lock] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return FoldedTexts, ()

    def keys(self, batch: Batch, column: str) -> Hashes:
        # A batch that was spilled is a new object in each pass, so it is known by its rows.
        name = (column, hashlib.blake2b(batch.content.tobytes()).digest())
        with self._locks.setdefault(name, Lock()):
            keys = self._keys.get(name)
            if keys is None:
                keys = mix_bits(batch.by_level(column, folded_keys, 0) ^ salt(column))
                if sum(map(len, list(self._keys.values()))) < MOST_KEYS_KEPT:
                    self._keys[name] = keys
        return keys


@dataclass(frozen=True)
class Identity:
    """A row's features, time and sources. Its id, weight and label do not make it another row.

    `texts` are those of `columns` in which case, spacing and punctuation make no difference either.
    """

    columns: tuple[str, ...]
    groupings: tuple[Grouping, ...]
    texts: tuple[str, ...] = ()
    folded: FoldedTexts = field(default_factory=FoldedTexts, compare=False)

    @property
    def proviso(self) -> str:
        """What a finding adds to say how rows were compared."""
        return " (ignoring case, spacing and punctuation)" if self.texts else ""

    def keys(self, batch: Batch) -> Hashes:
        exact = batch.key([column for column in self.columns if column not in self.texts])
        folded = (self.folded.keys(batch, column) for column in self.texts)
        return sum((*folded, *(grouping.keys(batch) for grouping in self.groupings)), exact)

    def parts(self, batch: Batch) -> list[Hashes]:
        """The hashes that `keys` adds up."""
        cells = (self.folded.keys(batch, name) if name in self.texts else batch.hashes(name) for name in self.columns)
        return [*cells, *(grouping.keys(batch) for grouping in self.groupings)]

    def distinct(self, sample: Batch) -> Batch:
        """A sample without its repeats, which would pass for evidence of many other things."""
        firsts = first_of_each(self.keys(sample))
        return sample if len(firsts) == len(sample) else sample.take(firsts)


def identity(data: Dataset, held_out: Table | None = None) -> Identity:
    """The identity of training rows or, given a held-out table, over the columns that both have."""
    present = set((held_out or data.train).columns)
    columns = tuple(column for column in data.roles.having("feature", "subgroup", "time") if column in present)
    if not np.isin(data.features(), columns).any():
        raise Skip("no features" if held_out is None else f"train and {held_out.name} share no features")
    groupings = tuple(grouping for grouping in data.groupings if grouping.column in present)
    texts = tuple(column for column in columns if data.type_of(column) is ColumnType.TEXT)
    return Identity(columns, groupings, texts, _folded_texts(data))


@memoised
def _folded_texts(data: Dataset) -> FoldedTexts:
    return FoldedTexts()
