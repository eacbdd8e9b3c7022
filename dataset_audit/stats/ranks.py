"""Order, ties and runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask


def run_starts(ordered: NDArray[Any]) -> Mask:
    """Where each run of equal values begins."""
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def place_in_run(starts: Mask) -> Ints:
    """0 for a run's first value, 1 for its second, and so on."""
    positions = np.arange(len(starts))
    return positions - np.maximum.accumulate(np.where(starts, positions, 0))


def dense_codes(values: NDArray[Any]) -> Ints:
    """0, 1, ... for the distinct values in rising order. NaNs share the last code."""
    return np.unique(values, return_inverse=True)[1]


def first_of_each(values: NDArray[Any]) -> Ints:
    """The position of each distinct value's first appearance, in order."""
    return np.sort(np.unique(values, return_index=True)[1])


def place_among_equals(values: NDArray[Any]) -> Ints:
    """How many equal values come before each one."""
    order = np.argsort(values, kind="stable")
    places = np.empty(len(values), np.intp)
    places[order] = place_in_run(run_starts(values[order]))
    return places


def midranks(values: Floats) -> Floats:
    """Ranks scaled to lie between 0 and 1. Ties share their mean rank, and NaN stays NaN."""
    ranks = np.full(len(values), np.nan)
    known = ~np.isnan(values)
    _, codes, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks[known] = (np.cumsum(sizes) - sizes / 2)[codes] / max(len(codes), 1)
    return ranks


def one_hot(codes: Ints | Floats, size: int) -> Floats:
    """A column of flags for each code from 0 up to `size`."""
    return np.asarray(codes[:, None] == np.arange(size), float)


def combined(columns: Sequence[Ints]) -> Ints:
    """One code for each combination of codes."""
    codes = columns[0]
    for column in columns[1:]:
        codes = codes * (column.max() + 1) + column
    return codes if len(columns) <= 2 else dense_codes(codes)


def pairs_within(keys: NDArray[Any]) -> tuple[Ints, Ints]:
    """Each row that repeats a key, in order, and the row before it with that key."""
    order = np.argsort(keys, kind="stable")
    earlier = np.full(len(keys), -1)
    earlier[order[1:]] = np.where(run_starts(keys[order])[1:], -1, order[:-1])
    rows = np.flatnonzero(earlier >= 0)
    return rows, earlier[rows]


def packed_sort(keys: Hashes) -> tuple[Hashes, Ints]:
    """The keys less their lowest bits, in order, and where each came from.

    Sorting keys whose low bits hold their position is several times as fast as an argsort.
    """
    bits = np.uint64(len(keys).bit_length())
    packed = keys >> bits << bits | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    leading = packed >> bits << bits
    return leading, (packed - leading).view(np.int64)
