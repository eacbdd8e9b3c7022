"""Mix the bits of hashes."""

from __future__ import annotations

import numpy as np

from dataset_audit.utils.arrays import Hashes


def mix_bits(keys: Hashes) -> Hashes:
    """The SplitMix64 finaliser: one to one, and every input bit moves every output bit."""
    mixed = keys ^ (keys >> np.uint64(30))
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(27)
    mixed *= np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(31)
    return mixed
