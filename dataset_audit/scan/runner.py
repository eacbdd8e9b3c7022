"""What it takes to run batch functions, here or on a cluster."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from dataset_audit.io.read.parts import Cells, Part
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import packed_sort, run_starts
from dataset_audit.utils.arrays import Hashes

# A part's number and some of its cells -> for each table that they hold: its name, typed rows and their summary.
type Prepare[Summary] = Callable[[int, Cells], Iterable[tuple[str, Batch, Summary]]]
BUCKET_ROWS = 1_000_000


class Runner(Protocol):
    """Holds the typed batches of every table. Results come in a fixed order."""

    def load[Summary](self, parts: Sequence[Part], prepare: Prepare[Summary]) -> Iterator[tuple[str, Summary]]:
        """Read the parts, replacing whatever was held, and give each batch's table and summary."""

    def map[Summary](self, compute: Callable[[Batch], Summary], tables: Collection[str]) -> Iterator[Summary]:
        """Apply a function to each batch of the named tables."""

    def shuffle[Summary](
        self, emit: Callable[[Batch], Hashes], reduce: Callable[[Hashes], Summary], tables: Collection[str]
    ) -> Iterator[Summary]:
        """Hash-partition records into buckets that fit in memory, and reduce each bucket.

        `emit` gives a matrix with one record a row, whose first column is the key.
        """

    def close(self) -> None:
        """Stop work and free what is held."""


def partition_by_key(records: Hashes, buckets: int) -> list[Hashes]:
    """Split records by their key."""
    bucket_of = (records[:, 0] % np.uint64(buckets)).astype(np.min_scalar_type(buckets))
    ends = np.cumsum(np.bincount(bucket_of, minlength=buckets))
    return np.split(records.take(np.argsort(bucket_of, kind="stable"), axis=0), ends[:-1])


def in_key_order(records: Hashes) -> Hashes:
    """Sort records by their key, and equal keys by the columns after it."""
    leading, order = packed_sort(records[:, 0])
    ordered = records.take(order, axis=0)
    repeats = ~run_starts(leading)
    tied = np.flatnonzero(repeats | np.roll(repeats, -1))
    ordered[tied] = ordered[tied[np.lexsort(ordered[tied].T[::-1])]]
    return ordered
