"""64-bit hashes that are the same in every process."""

from __future__ import annotations

import hashlib

import numpy as np
import pyarrow as pa

from dataset_audit.stats.hashing import mix_bits
from dataset_audit.utils.arrays import Floats, Hashes


def salt(name: object) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.blake2b(repr(name).encode(), digest_size=8).digest()))


def number_keys(values: Floats) -> Hashes:
    """The bits of each number, with one spelling for zero and one for NaN."""
    plain = np.add(values, 0.0, dtype=np.float64)
    plain[np.isnan(plain)] = np.nan
    return plain.view(np.uint64)


def string_keys(strings: pa.Array) -> Hashes:
    from pandas.util import hash_array

    return hash_array(strings.to_numpy(zero_copy_only=False), categorize=False)


def uniform(keys: Hashes, seed: int) -> Floats:
    """A draw from [0, 1) for each key: equal keys get equal draws."""
    return (mix_bits(keys ^ salt(seed)) >> np.uint64(11)) / 2.0**53
