"""64-bit hashes that are the same in every process."""

import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from pandas.util import hash_array

from dataset_audit.utils.arrays import Floats, Hashes


def mix_bits(keys: Hashes) -> Hashes:
    """The SplitMix64 finaliser: one to one, and every input bit moves every output bit."""
    mixed = keys ^ (keys >> np.uint64(30))
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(27)
    mixed *= np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def salt(name: object) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.blake2b(repr(name).encode(), digest_size=8).digest()))


def number_keys(values: Floats) -> Hashes:
    """The bits of each number, with one bit pattern for zero and one for NaN."""
    plain = np.add(values, 0.0, dtype=np.float64)
    plain[np.isnan(plain)] = np.nan
    return plain.view(np.uint64)


def string_keys(strings: pa.Array) -> Hashes:
    """Spaces around a string make no difference: a padded copy of a row is still a copy."""

    return hash_array(pc.utf8_trim_whitespace(strings).to_numpy(zero_copy_only=False), categorize=False)


def uniform(keys: Hashes, seed: int) -> Floats:
    """A draw from [0, 1) for each key: equal keys get equal draws."""
    return (mix_bits(keys ^ salt(seed)) >> np.uint64(11)) / 2.0**53
