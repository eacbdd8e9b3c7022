"""Which source each row comes from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import string_keys
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Hashes

JOINER = "+"


@dataclass(frozen=True)
class Grouping:
    """A column, or the part of it that `pattern` finds: its first group if it has one, else the whole match.

    With `others`, a source is named by the values of several columns together, as by a site and a number within it.
    """

    column: str
    pattern: str | None = None
    others: tuple[str, ...] = ()

    @classmethod
    def of(cls, columns: Sequence[str]) -> Grouping:
        return cls(columns[0], None, tuple(columns[1:]))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.others

    @property
    def name(self) -> str:
        """As `--group` takes it."""
        return JOINER.join(self.columns)

    def keys(self, batch: Batch) -> Hashes:
        """One hash for each source, and 0 for a row that names none."""
        if self.others:
            unnamed = np.all([batch.nulls(column) for column in self.columns], axis=0)
            return np.where(unnamed, np.uint64(0), batch.key(self.columns))
        if self.pattern is None:
            keys = batch.hashes(self.column)
        elif batch.holds_strings(self.column):
            keys = batch.by_level(self.column, lambda names: self._stem_keys(names.to_pylist()), 0)
        else:
            values, codes = np.unique(batch.numbers(self.column), return_inverse=True)
            keys = self._stem_keys([words.level(value) for value in values.tolist()])[codes]
        return np.where(batch.nulls(self.column), np.uint64(0), keys)

    def units(self, batch: Batch) -> Hashes:
        """Like `keys`, but a row that names no source is a unit by itself."""
        keys = self.keys(batch)
        return np.where(keys == 0, batch.content, keys)

    def _stem_keys(self, names: list[str]) -> Hashes:
        pattern = re.compile(self.pattern or "")
        part = min(pattern.groups, 1)
        stems = [(found[part] or name) if (found := pattern.search(name)) else name for name in names]
        return string_keys(pa.array(stems, pa.string()))
