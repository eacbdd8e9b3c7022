"""What makes two rows the same row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dataset_audit.arrays import Hashes
from dataset_audit.dataset import Dataset
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.ranks import first_of_each
from dataset_audit.table import Table


@dataclass(frozen=True)
class Identity:
    """A row's features, time and sources. Its id, weight and label do not make it another row."""

    columns: tuple[str, ...]
    groupings: tuple[Grouping, ...]

    def keys(self, batch: Batch) -> Hashes:
        return sum((grouping.keys(batch) for grouping in self.groupings), batch.key(self.columns))

    def parts(self, batch: Batch) -> list[Hashes]:
        """The hashes that `keys` adds up."""
        return [*map(batch.hashes, self.columns), *(grouping.keys(batch) for grouping in self.groupings)]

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
    return Identity(columns, tuple(grouping for grouping in data.groupings if grouping.column in present))
