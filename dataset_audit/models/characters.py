"""Many texts as one array of characters, so that work on them runs in numpy, in any script."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dataset_audit.io.arrow import mask_of, offsets_of, where
from dataset_audit.scan.hashing import mix_bits
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Hashes, Ints, Mask

Codes = NDArray[np.uint32]

# What a character is. A sign is a word by itself: a symbol, an emoji, or a character of a script without spaces.
SPACE, MARK, DIGIT, LETTER, SIGN = range(5)
# Arrays of this many characters stay in the processor's cache.
CHUNK_CHARACTERS = 2**17
_SPACELESS = ((0x0E00, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0x20000, 0x3FFFF))
_LAST_LISTED = 0x1FFFF
_WORD_BREAK = np.uint32(2**21)
_SOME_WORDS = r"\pL+\PL+\pL+\PL+\pL|\pL{12}"
_BASE = 0x9E3779B97F4A7C15


@dataclass(frozen=True, eq=False)
class Characters:
    """Text i is `codes[bounds[i] : bounds[i + 1]]`, and ends in a line end of its own."""

    codes: Codes
    bounds: Ints

    @classmethod
    def of(cls, texts: pa.Array) -> Characters:
        """The texts in one case and one Unicode form."""
        folded, is_other = pc.ascii_lower(texts), ~mask_of(pc.string_is_ascii(texts))
        if is_other.any():
            normalised = pa.array(map(words.normalised, where(texts, is_other).to_pylist()), texts.type)
            folded = pc.replace_with_mask(folded, pa.array(is_other), normalised)
        lines = pc.binary_join_element_wise(folded, "", "\n")
        encoded = lines.buffers()[2][: offsets_of(lines)[-1]].to_pybytes()
        if not is_other.any():
            return cls(np.frombuffer(encoded, np.uint8).astype(np.uint32), offsets_of(lines).astype(np.intp))
        codes = np.frombuffer(encoded.decode().encode("utf-32-le"), np.uint32)
        return cls(codes, np.r_[0, np.cumsum(np.asarray(pc.utf8_length(lines), np.intp))])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def kinds(self) -> NDArray[np.uint8]:
        return _kind_table().take(self.codes)

    def each(self, values: NDArray[Any]) -> NDArray[Any]:
        """A value of each text, repeated for each of its characters."""
        return np.repeat(values, np.diff(self.bounds))

    def squeezed(self, *, breaks: bool = False) -> Characters:
        """Without spaces and punctuation, except where they shape a number or are all that a text has.

        With `breaks`, a letter that began a word still differs from one within a word: "now here" is not "nowhere".
        """
        kinds = self.kinds
        kept = kinds >= DIGIT
        bare = ~np.logical_or.reduceat(kept, self.bounds[:-1])
        if bare.any():
            kept |= self.each(bare) & (kinds == MARK)
        kept[self.bounds[1:] - 1] = True
        kept[_within_numbers(kinds, self.codes)] = True
        places = np.flatnonzero(kept)
        codes = self.codes.take(places)
        if breaks:
            joins = (kinds == LETTER) | (kinds == DIGIT)
            begins, joins = (joins & ~np.roll(joins, 1)).take(places), joins.take(places)
            codes |= (begins & np.roll(joins, 1)) * _WORD_BREAK
        return Characters(codes, np.searchsorted(places, self.bounds))

    def hashes(self, starts: Ints, ends: Ints) -> Hashes:
        """A polynomial hash for each span of characters, which is the same wherever they appear."""
        powers, inverses = _powers(max(len(self.codes), 2 * CHUNK_CHARACTERS).bit_length())
        sums = np.zeros(len(self.codes) + 1, np.uint64)
        np.cumsum(self.codes * powers[: len(self.codes)], out=sums[1:])
        return mix_bits((sums[ends] - sums[starts]) * inverses[starts])

    def runs(self, length: int) -> Codes:
        """A hash of the `length` characters from each one on. The last few of a text run past its end."""
        padded = np.append(self.codes, np.zeros(length, np.uint32))
        hashes = self.codes.copy()
        for step in range(1, length):
            hashes *= np.uint32(0x01000193)
            hashes += padded[step : step + len(hashes)]
        hashes *= np.uint32(0x9E3779B1)
        hashes ^= hashes >> np.uint32(15)
        hashes *= np.uint32(0x85EBCA6B)
        return hashes

    def fits(self, length: int) -> Mask:
        """Where a run of `length` characters stays within its text."""
        fitting = np.ones(len(self.codes), bool)
        fitting[np.maximum(self.bounds[1:, None] - np.arange(1, length), 0)] = False
        return fitting


def in_chunks(texts: pa.Array) -> Iterator[Characters]:
    """A few texts at a time, in order. Null is an empty text."""
    texts = texts.fill_null("") if texts.null_count else texts
    chunks = np.cumsum(np.asarray(pc.binary_length(texts)) + 1) // CHUNK_CHARACTERS
    for start, end in pairwise([*np.flatnonzero(np.diff(chunks, prepend=-1)), len(texts)]):
        yield Characters.of(texts[start:end])


def without_urls(texts: pa.Array) -> pa.Array:
    """A link shortener gives each copy of a post its own URL. A text that is little but a URL keeps it."""
    if not (is_linked := _may_have_url(texts)).any():
        return texts
    linked = where(texts, is_linked)
    stripped = pc.replace_substring_regex(linked, r"(?i)\b(?:https?://|www\.)[^\s\x1e]+", " ")
    kept = pc.if_else(pc.match_substring_regex(stripped, _SOME_WORDS), stripped, linked)
    return pc.replace_with_mask(texts, pa.array(is_linked), kept)


def folded_keys(texts: pa.Array) -> Hashes:
    """Texts that differ only in case, spacing, punctuation and their URLs hash alike."""
    keys = [np.empty(0, np.uint64)]
    for chunk in in_chunks(without_urls(texts)):
        squeezed = chunk.squeezed(breaks=True)
        keys.append(squeezed.hashes(squeezed.bounds[:-1], squeezed.bounds[1:]))
    return np.concatenate(keys)


def _may_have_url(texts: pa.Array) -> Mask:
    """Has `//` or `ww.`. Comparing bytes is several times as fast as a regular expression."""
    offsets, found = offsets_of(texts), np.zeros(len(texts), bool)
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)[: offsets[-1]]
    for start in range(offsets[0], len(data), CHUNK_CHARACTERS):
        part = data[start : start + CHUNK_CHARACTERS + 2]
        doubled = part[:-2] == part[1:-1]
        marks = doubled & ((part[:-2] == ord("/")) | (part[:-2] == ord("w")) & (part[2:] == ord(".")))
        found[np.searchsorted(offsets, start + np.flatnonzero(marks), "right") - 1] = True
    return found


def _within_numbers(kinds: NDArray[np.uint8], codes: Codes) -> Ints:
    """What keeps 1.5 from 15, 3 - 2 from 3 * 2, and -5 from 5: the last mark, or else a space, before a number."""
    gaps = np.flatnonzero((kinds[1:] == DIGIT) & (kinds[:-1] < DIGIT))
    # Position -1 is a line end, so looking back past the start is harmless.
    spaced_mark = (codes[gaps] == ord(" ")) & (kinds[gaps - 1] == MARK)
    gaps = gaps - spaced_mark
    before = gaps - 1 - (codes[gaps - 1] == ord(" "))
    between_digits = kinds[before] == DIGIT
    minus = (codes[gaps] == ord("-")) & (kinds[gaps - 1] == SPACE) & ~spaced_mark
    kept: Ints = gaps[between_digits | minus]
    return kept


@cache
def _kind_table() -> NDArray[np.uint8]:
    by_category = {"Z": SPACE, "P": MARK, "N": DIGIT, "L": LETTER, "M": LETTER, "Cc": SPACE, "Cf": SPACE}
    categories = map(unicodedata.category, map(chr, range(_LAST_LISTED + 1)))
    table = np.full(0x110000, LETTER, np.uint8)
    table[: _LAST_LISTED + 1] = [by_category.get(name, by_category.get(name[0], SIGN)) for name in categories]
    for first, last in _SPACELESS:
        script = table[first : last + 1]
        script[script == LETTER] = SIGN
    table[[ord("#"), ord("%")]] = SIGN  # C# is not C, nor 5% 5
    table[0xFE00:0xFE10] = SPACE  # these only choose how an emoji is drawn
    return table


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    powers, inverses = (np.full(2**bits, base, np.uint64) for base in (_BASE, pow(_BASE, -1, 2**64)))
    return powers.cumprod(), inverses.cumprod()
