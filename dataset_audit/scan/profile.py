"""Exact facts about one column, which merge across batches."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.arrays import Hashes
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import number_keys, scramble
from dataset_audit.stats.ranks import run_starts

MOST_NUMBERS = 1_000
MOST_STRINGS = 10_000
SKETCH_SIZE = 2_048


@dataclass(frozen=True, eq=False)
class Profile:
    """`low`, `high` and `whole` describe the finite numbers, and `spaced` counts the strings with a space in them.

    `counts` holds every value's rows, or is None past `most` distinct values. `sketch` keeps the smallest hashes of
    the distinct values, from which their number follows.
    """

    rows: int = 0
    nulls: int = 0
    infinite: int = 0
    low: float = math.inf
    high: float = -math.inf
    whole: bool = True
    spaced: int = 0
    most: int = MOST_STRINGS
    counts: Counter[str | float] | None = field(default_factory=Counter)
    sketch: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))

    @property
    def filled(self) -> int:
        return self.rows - self.nulls

    @property
    def distinct(self) -> int:
        """Values other than null: exact up to 2,048, then within about 2%."""
        if self.counts is not None:
            return len(self.counts)
        if len(self.sketch) < SKETCH_SIZE:
            return len(self.sketch)
        return min(self.filled, round((SKETCH_SIZE - 1) * 2.0**64 / float(self.sketch[-1])))

    @property
    def distinct_is_exact(self) -> bool:
        return self.counts is not None or len(self.sketch) < SKETCH_SIZE

    @property
    def varies(self) -> bool:
        return self.distinct + (self.nulls > 0) > 1

    def merge(self, other: Profile) -> Profile:
        most = min(self.most, other.most)
        counts = None if self.counts is None or other.counts is None else self.counts + other.counts
        return Profile(
            rows=self.rows + other.rows,
            nulls=self.nulls + other.nulls,
            infinite=self.infinite + other.infinite,
            low=min(self.low, other.low),
            high=max(self.high, other.high),
            whole=self.whole and other.whole,
            spaced=self.spaced + other.spaced,
            most=most,
            counts=counts if counts is not None and len(counts) <= most else None,
            sketch=_smallest(np.concatenate([self.sketch, other.sketch])),
        )


def profile(batch: Batch, column: str) -> Profile:
    cells = batch.cells.column(column)
    if pa.types.is_floating(cells.type):
        return _number_profile(batch, column)
    counts: Counter[str | float] | None = None
    spaced = 0
    if pa.types.is_dictionary(cells.type):
        sizes = np.bincount(cells.indices.drop_null().to_numpy(), minlength=len(cells.dictionary))
        used = np.flatnonzero(sizes)
        spaced = int(sizes @ np.asarray(pc.match_substring(cells.dictionary, " ")))
        if len(used) <= MOST_STRINGS:
            counts = Counter(dict(zip(cells.dictionary.take(used).to_pylist(), sizes[used].tolist(), strict=True)))
    sketch = _smallest(batch.hashes(column)[~batch.nulls(column)])
    return Profile(rows=len(batch), nulls=cells.null_count, spaced=spaced, counts=counts, sketch=sketch)


def _number_profile(batch: Batch, column: str) -> Profile:
    ordered = np.sort(batch.numbers(column))
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    finite = ordered[np.searchsorted(ordered, -np.inf, "right") : np.searchsorted(ordered, np.inf)]
    starts = np.flatnonzero(run_starts(ordered))
    values = ordered[starts]
    counts: Counter[str | float] | None = None
    if len(values) <= MOST_NUMBERS:
        counts = Counter(dict(zip(values.tolist(), np.diff(starts, append=len(ordered)).tolist(), strict=True)))
    keys = scramble(number_keys(values))
    if len(keys) > SKETCH_SIZE:
        keys = np.partition(keys, SKETCH_SIZE)[:SKETCH_SIZE]
    return Profile(
        rows=len(batch),
        nulls=len(batch) - len(ordered),
        infinite=len(ordered) - len(finite),
        low=float(finite[0]) if len(finite) else math.inf,
        high=float(finite[-1]) if len(finite) else -math.inf,
        whole=bool((values == np.rint(values)).all()),
        most=MOST_NUMBERS,
        counts=counts,
        sketch=np.sort(keys),
    )


def _smallest(keys: Hashes) -> Hashes:
    ordered = np.sort(keys)
    return ordered[run_starts(ordered)][:SKETCH_SIZE].copy()
