"""Exact facts about one column, which merge across batches."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import run_starts
from dataset_audit.utils.arrays import Floats, Hashes

MOST_NUMBERS = 1_000
MOST_STRINGS = 10_000
SKETCH_SIZE = 2_048


@dataclass(frozen=True, eq=False)
class Profile:
    """`low`, `high` and `whole` describe the finite numbers, and `spaced` counts the strings with a space in them.

    `counts` holds every value's rows, or is None past `most` distinct values. `sketch` is a KMV (k minimum
    values) sketch: the smallest hashes of the distinct values, from which their number is estimated.
    """

    rows: int
    nulls: int
    sketch: Hashes
    infinite: int = 0
    low: float = math.inf
    high: float = -math.inf
    whole: bool = True
    spaced: int = 0
    most: int = MOST_STRINGS
    counts: Counter[str | float] | None = None

    @property
    def filled(self) -> int:
        return self.rows - self.nulls

    @cached_property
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


def profile(batch: Batch, column: str, hashes: Hashes) -> Profile:
    """`hashes` are those of the column's cells."""
    cells, empty = batch.cells.column(column), batch.nulls(column)
    nulls = int(np.count_nonzero(empty))
    sketch = _smallest(hashes[~empty] if nulls else hashes)
    known = Profile(len(batch), nulls, sketch)
    if pa.types.is_floating(cells.type):
        return _with_numbers(known, batch.numbers(column)[~empty] if nulls else batch.numbers(column))
    return _with_strings(known, cells) if pa.types.is_dictionary(cells.type) else known


def _with_numbers(known: Profile, values: Floats) -> Profile:
    counts: Counter[str | float] | None = None
    if len(known.sketch) <= MOST_NUMBERS:
        distinct, sizes = np.unique(values, return_counts=True)
        counts = Counter(dict(zip(distinct.tolist(), sizes.tolist(), strict=True)))
    infinite = np.isinf(values)
    finite = values[~infinite] if infinite.any() else values
    return replace(
        known,
        infinite=len(values) - len(finite),
        low=float(finite.min(initial=math.inf)),
        high=float(finite.max(initial=-math.inf)),
        whole=bool((finite == np.rint(finite)).all()),
        most=MOST_NUMBERS,
        counts=counts,
    )


def _with_strings(known: Profile, cells: pa.Array) -> Profile:
    counts: Counter[str | float] | None = None
    sizes = np.bincount(cells.indices.drop_null().to_numpy(), minlength=len(cells.dictionary))
    used = np.flatnonzero(sizes)
    if len(used) <= MOST_STRINGS:
        counts = Counter(dict(zip(cells.dictionary.take(used).to_pylist(), sizes[used].tolist(), strict=True)))
    return replace(known, spaced=int(sizes @ np.asarray(pc.match_substring(cells.dictionary, " "))), counts=counts)


def _smallest(keys: Hashes) -> Hashes:
    """Where most keys are distinct, the smallest lie in the lowest part of the range, and the rest need no sorting."""
    if len(keys) > 8 * SKETCH_SIZE:
        sketch = _smallest_of_all(keys[keys < np.uint64(2**64 // len(keys) * 4 * SKETCH_SIZE)])
        if len(sketch) == SKETCH_SIZE:
            return sketch
    return _smallest_of_all(keys)


def _smallest_of_all(keys: Hashes) -> Hashes:
    ordered = np.sort(keys)
    return ordered[run_starts(ordered)][:SKETCH_SIZE].copy()
