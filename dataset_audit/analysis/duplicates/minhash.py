"""Texts of high Jaccard similarity, by one-permutation MinHash of their character shingles.

Candidate pairs are neighbours when the sketches are sorted (the sorted-neighbourhood method), not all pairs.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dataset_audit.models.characters import Characters, Codes, in_chunks, without_urls
from dataset_audit.stats.ranks import packed_sort
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask
from dataset_audit.utils.threads import read_ahead

Sketches = NDArray[np.uint8]

SHINGLE = 5
BINS = 64
ORDERINGS = 16
# A shingle in this share of texts is boilerplate or plain language, and no sign of copying.
COMMON_SHARE = 0.02
FEWEST_COMMON = 25
FEWEST_RARE_BINS = 4
PAIRS_AT_ONCE = 20_000
_NOTHING = np.uint32(2**32 - 1)
_COMMON = np.uint8(128)
_SLOT = np.uint32(2**22 - 1)


def common_shingles(texts: pa.Array) -> Mask:
    """A look-up table of the shingles that many of these texts are sketched by."""
    least = np.concatenate([np.empty((0, BINS), np.uint32), *map(_least_hashes, in_chunks(without_urls(texts)))])
    values, counts = np.unique(least[least != _NOTHING], return_counts=True)
    common = np.zeros(_SLOT + 1, bool)
    common[values[counts >= max(COMMON_SHARE * len(texts), FEWEST_COMMON)] & _SLOT] = True
    return common


def sketch(texts: pa.Array, common: Mask) -> Sketches:
    """One byte for each text and bin: 0 if no shingle fell there, else part of the least hash, marked if common."""
    sketches = [np.empty((0, BINS), np.uint8)]
    for least in map(_least_hashes, in_chunks(without_urls(texts))):
        marks = (1 + least % np.uint32(_COMMON - 1)).astype(np.uint8) | common[least & _SLOT] * _COMMON
        sketches.append(marks * (least != _NOTHING))
    return np.concatenate(sketches)


def drawn(sketches: Sketches, rate: float) -> Mask:
    """About `rate` of the texts, chosen by one of their bins, so that similar texts are mostly drawn together."""
    marks = sketches[np.arange(len(sketches)), _is_rare(sketches).argmax(axis=1)]
    chosen: Mask = (marks > 0) & (marks <= max(rate * (int(_COMMON) - 1), 1))
    return chosen


def similarity(first: Sketches, second: Sketches) -> Floats:
    """Estimated Jaccard similarity of each pair: of all shingles, or of the rare ones if that is lower."""
    rare = _is_rare(first) | _is_rare(second)
    equal, filled = first == second, (first | second) > 0
    overall = _count(equal & filled) / np.maximum(_count(filled), 1)
    return np.minimum(overall, _count(equal & rare) / np.maximum(_count(rare), 2 * FEWEST_RARE_BINS))


def likely_pairs(sketches: Sketches, candidates: Mask) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Rows, a candidate that may resemble each, and their similarity. One batch names a row only once.

    Sorted by a few of their bins, similar sketches are often adjacent; over many sortings, almost surely.
    """
    usable = np.flatnonzero(_count(_is_rare(sketches)) >= FEWEST_RARE_BINS)
    for keys in read_ahead(_sort_keys(sketches)):
        leading, places = packed_sort(keys[usable])
        order: Ints = usable[places]
        is_listed: Mask = candidates[order]
        listed, earlier = np.flatnonzero(is_listed), is_listed.cumsum() - is_listed
        # Each row meets the candidate before it. The candidate after it has met it already, if it is one itself.
        before, after = np.flatnonzero(earlier > 0), np.flatnonzero(~is_listed & (earlier < len(listed)))
        for places, met in ((before, listed[earlier[before] - 1]), (after, listed[earlier[after]])):
            alike = (leading[places] ^ leading[met]) < 2 ** _bits_free(len(usable))
            rows, others = order[places[alike]], order[met[alike]]
            for start in range(0, len(rows), PAIRS_AT_ONCE):
                some, theirs = rows[start : start + PAIRS_AT_ONCE], others[start : start + PAIRS_AT_ONCE]
                yield some, theirs, similarity(sketches.take(some, axis=0), sketches.take(theirs, axis=0))


def _bits_free(rows: int) -> int:
    """Among many rows, neighbours share their first two bins by chance, and only a third makes them worth a look."""
    return 40 if rows > 100_000 else 56


def _least_hashes(characters: Characters) -> Codes:
    """One hash function serves every bin: its first bits choose the bin."""
    squeezed = characters.squeezed()
    hashes = squeezed.runs(SHINGLE)
    hashes[~squeezed.fits(SHINGLE)] = _NOTHING
    least = np.full(len(squeezed) * BINS, _NOTHING)
    np.minimum.at(least, squeezed.each(np.arange(len(squeezed)) * BINS) + hashes // np.uint32(2**32 // BINS), hashes)
    return least.reshape(-1, BINS)


def _sort_keys(sketches: Sketches) -> Iterator[Hashes]:
    """For each ordering, the eight rare bins that were met last, so that short texts have full keys too."""
    keys = np.zeros(len(sketches), np.uint64)
    for step in range(-BINS // 4, BINS):
        marks = np.ascontiguousarray(sketches[:, step])
        keys = np.where(_is_rare(marks), marks.astype(np.uint64) << np.uint64(56) | keys >> np.uint64(8), keys)
        if step >= 0 and step % (BINS // ORDERINGS) == 0:
            yield keys


def _is_rare(sketches: Sketches) -> Mask:
    return sketches.view(np.int8) > 0


def _count(bins: Mask) -> Ints:
    counts: Ints = np.bitwise_count(bins.view(np.uint64)).sum(axis=1, dtype=np.int16)
    return counts
