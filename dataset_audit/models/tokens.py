"""Words, phrases and the hashed n-grams that a linear probe learns from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from scipy.sparse import csr_array, vstack

from dataset_audit.models.characters import DIGIT, LETTER, MARK, SIGN, Characters, in_chunks
from dataset_audit.scan.hashing import mix_bits
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask

type Sparse = Any  # scipy.sparse.csr_array

SLOTS = 2**20
# A long text is cut to its two ends, where headers and footers are.
HEAD_CHARACTERS, TAIL_CHARACTERS = 900, 400
# Character n-grams see through typos and word endings. That matters most in short texts, and they are many.
NGRAM_CHARACTERS = 120
RUN_LENGTH = 4
# Words take the lower half of the slots. Bigrams and character n-grams, in the upper, would drown them.
PAIR_AND_RUN_WEIGHT = 1 / 3


@dataclass(frozen=True, eq=False)
class Tokens:
    """Words and punctuation marks in order: the text that each is in, its span of characters, and its hash."""

    characters: Characters
    rows: Ints
    starts: Ints
    ends: Ints
    hashes: Hashes
    is_word: Mask

    @classmethod
    def of(cls, characters: Characters) -> Tokens:
        kinds = characters.kinds
        joins = (kinds == LETTER) | (kinds == DIGIT)
        alone = (kinds == SIGN) | (kinds == MARK)
        starts = np.flatnonzero(alone | (joins & ~np.roll(joins, 1)))
        ends = np.flatnonzero(alone | (joins & ~np.roll(joins, -1))) + 1
        rows = np.repeat(np.arange(len(characters)), np.diff(np.searchsorted(starts, characters.bounds)))
        return cls(characters, rows, starts, ends, characters.hashes(starts, ends), kinds[starts] != MARK)

    @property
    def words(self) -> Tokens:
        """Without the punctuation marks."""
        own = (each[self.is_word] for each in (self.rows, self.starts, self.ends, self.hashes, self.is_word))
        return Tokens(self.characters, *own)  # type: ignore[arg-type]

    def phrases(self, length: int) -> tuple[Ints, Hashes]:
        """Each run of `length` tokens within a text: the position of its first token, and its hash."""
        firsts = np.flatnonzero(self.rows[: max(len(self.rows) - length + 1, 0)] == self.rows[length - 1 :])
        hashes = self.hashes[firsts]
        for step in range(1, length):
            hashes = mix_bits(hashes) + self.hashes[firsts + step]
        return firsts, hashes

    def text(self, first: int, length: int) -> str:
        codes = self.characters.codes[self.starts[first] : self.ends[first + length - 1]]
        return " ".join(codes.tobytes().decode("utf-32-le").split())


def shortened(texts: pa.Array) -> pa.Array:
    """Each text, or the two ends of a long one. Null is an empty text."""
    texts = texts.fill_null("").cast(pa.string())
    long = pc.greater(pc.utf8_length(texts), HEAD_CHARACTERS + TAIL_CHARACTERS)
    if not pc.any(long).as_py():
        return texts
    head, tail = pc.utf8_slice_codeunits(texts, 0, HEAD_CHARACTERS), pc.utf8_slice_codeunits(texts, -TAIL_CHARACTERS)
    return pc.if_else(long, pc.binary_join_element_wise(head, tail, " "), texts)


def tokenised(texts: pa.Array) -> Tokens:
    """The tokens of a sample of texts, with long ones shortened."""
    return Tokens.of(Characters.of(shortened(texts)))


def word_counts(texts: pa.Array) -> Ints:
    counts = [np.empty(0, np.intp)]
    for tokens in map(Tokens.of, in_chunks(texts)):
        counts.append(np.bincount(tokens.rows[tokens.is_word], minlength=len(tokens.characters)))
    return np.concatenate(counts)


def hashed_ngrams(texts: pa.Array, salt: np.uint64) -> Sparse:
    """Which words, word bigrams and character 4-grams each text has, by feature hashing with a column's `salt`."""

    blocks = [csr_array((0, SLOTS), dtype=bool)]
    for characters in in_chunks(shortened(texts)):
        tokens = Tokens.of(characters)
        firsts, pairs = tokens.phrases(2)
        early = np.arange(len(characters.codes)) < characters.each(characters.bounds[:-1] + NGRAM_CHARACTERS)
        used = early & characters.fits(RUN_LENGTH)
        rows = np.concatenate([tokens.rows, tokens.rows[firsts], characters.each(np.arange(len(characters)))[used]])
        hashes = np.concatenate([tokens.hashes, pairs, characters.runs(RUN_LENGTH)[used]])
        slots = mix_bits(hashes ^ salt) % np.uint64(SLOTS // 2)
        slots[len(tokens.rows) :] += np.uint64(SLOTS // 2)
        cells = (rows.astype(np.int32), slots.astype(np.int32))
        blocks.append(csr_array((np.ones(len(rows), bool), cells), shape=(len(characters), SLOTS)))
    return vstack(blocks, format="csr")


def idf(ngrams: Sparse) -> Floats:
    """Each n-gram's weight: mainly its inverse document frequency."""
    texts = np.bincount(ngrams.indices, minlength=ngrams.shape[1]).astype(np.float32)
    weights: Floats = 1 + np.log((1 + ngrams.shape[0]) / (1 + texts))
    weights[SLOTS // 2 :] *= PAIR_AND_RUN_WEIGHT
    return weights


def tf_idf(ngrams: Sparse, weights: Floats) -> Sparse:
    """Rows of length one, in which each n-gram counts by its weight."""

    values = weights[ngrams.indices]
    rows = np.repeat(np.arange(ngrams.shape[0]), np.diff(ngrams.indptr))
    values /= np.sqrt(np.bincount(rows, np.square(values)))[rows]
    return csr_array((values, ngrams.indices, ngrams.indptr), shape=ngrams.shape)
