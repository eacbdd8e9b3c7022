"""Columns that are copies or recodings of each other."""

import hashlib

import numpy as np

from dataset_audit.data.columns import SCALAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils.arrays import Ints
from dataset_audit.utils.caching import memoised

SCREENED_ROWS = 2_000
FEWEST_INFORMATIVE_ROWS = 10
ROWS_PER_LEVEL = 5


@memoised
def duplicate_column_groups(data: Dataset) -> tuple[tuple[str, ...], ...]:
    """Groups of features that put the sampled rows in the same order, or in the same levels."""
    sample = data.train.sample
    screened = _groups(sample.head(SCREENED_ROWS), data.features(*SCALAR))
    return tuple(group for candidates in screened for group in _groups(sample, candidates))


def _groups(sample: Batch, columns: tuple[str, ...]) -> list[tuple[str, ...]]:
    by_codes: dict[bytes, list[str]] = {}
    for column in columns:
        if (codes := _canonical_codes(sample, column)) is not None:
            by_codes.setdefault(hashlib.blake2b(codes.tobytes()).digest(), []).append(column)
    return [tuple(group) for group in by_codes.values() if len(group) > 1]


def _canonical_codes(sample: Batch, column: str) -> Ints | None:
    """Codes that recoding the column leaves as they are; None where a match would be chance."""
    strings = sample.holds_strings(column)
    values = sample.hashes(column) if strings else sample.numbers(column)
    codes = dense_codes(values)
    sizes = np.bincount(codes)
    if len(sample) - sizes.max() < FEWEST_INFORMATIVE_ROWS:
        return None
    if strings or len(sizes) * ROWS_PER_LEVEL <= len(sample):
        is_telling = len(sample) - len(sizes) >= FEWEST_INFORMATIVE_ROWS
        return np.unique(codes, return_index=True)[1][codes] if is_telling else None
    last = len(sizes) - 1 - int(sample.nulls(column).any())
    return min(codes, np.where(codes > last, codes, last - codes), key=lambda ranks: ranks.tobytes())
