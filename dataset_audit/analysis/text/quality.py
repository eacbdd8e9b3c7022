"""The texts of a column: their lengths, stock phrases and vocabulary."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.analysis.duplicates.minhash import COMMON_SHARE, FEWEST_COMMON
from dataset_audit.analysis.text.phrases import Phrase, occurrences
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.io.arrow import matches
from dataset_audit.io.types.strings import is_placeholder
from dataset_audit.models.tokens import tokenised, word_counts
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import first_of_each
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask

SAMPLED_TEXTS = 3_000
VOCABULARY_TEXTS = 8_000
COMPARED_TEXTS = 1_000
FEWEST_TEXTS = 30
STOCK_TOKENS = 6
STOCK_SHARE = 0.8
LONGEST_BLANK = 40
_BLANK = r"(?i)^(?:[\pP\pZ\pC]*|[\[(<]?(?:deleted|removed|redacted|none|empty|blank|no text)[\])>]?)$"


@dataclass(frozen=True, eq=False)
class Boilerplate:
    """The share of rows that hold little but stock phrases, the sampled ones among them, and their commonest phrase."""

    share: float
    ids: Ints
    phrase: str


def is_blank(texts: pa.Array) -> Mask:
    blank = np.asarray(pc.binary_length(texts)) <= LONGEST_BLANK
    short = texts.filter(pa.array(blank))
    blank[blank] = matches(short, _BLANK) | is_placeholder(short)
    return blank


def lengths(data: Dataset, column: str) -> Ints:
    """The words in each sampled text."""
    return word_counts(_filled(data.train.sample, column, SAMPLED_TEXTS).strings(column))


def boilerplate(data: Dataset, column: str) -> Boilerplate | None:
    sample = _filled(data.train.sample, column, SAMPLED_TEXTS)
    tokens = tokenised(sample.strings(column))
    firsts, numbers, once = occurrences(tokens, STOCK_TOKENS)
    many = max(COMMON_SHARE * len(sample), FEWEST_COMMON)
    stock = np.bincount(numbers, once)[numbers] >= many
    covered = np.zeros(len(tokens.rows), bool)
    covered[firsts[stock, None] + np.arange(STOCK_TOKENS)] = True
    rows = _share_by_text(covered, tokens.rows, len(sample)) >= STOCK_SHARE
    if not rows.any():
        return None
    commonest = np.bincount(numbers[stock & rows[tokens.rows[firsts]]]).argmax()
    phrase = Phrase(tokens, firsts[numbers == commonest], STOCK_TOKENS).grown()
    filled = data.train.profiles[column].filled / data.train.rows
    return Boilerplate(float(rows.mean() * filled), np.sort(sample.ids[rows]), phrase.quoted(data))


def unseen_words(data: Dataset, table: Table, column: str) -> tuple[Floats, Floats] | None:
    """For held-out texts, and for some training texts, the share of their words that other training texts lack."""
    train, held = (_filled(each.sample, column, VOCABULARY_TEXTS) for each in (data.train, table))
    train = train.take(first_of_each(data.column(column).hasher(train)))
    count = min(COMPARED_TEXTS, len(train) // 5)
    if min(count, len(held)) < FEWEST_TEXTS:
        return None
    known = tokenised(train.take(np.arange(count, len(train))).strings(column))
    vocabulary = np.unique(known.hashes)
    return _unseen(held.head(COMPARED_TEXTS), column, vocabulary), _unseen(train.head(count), column, vocabulary)


def _unseen(sample: Batch, column: str, vocabulary: Hashes) -> Floats:
    tokens = tokenised(sample.strings(column))
    # Dates, amounts and ticket numbers are new in any later text.
    initials = tokens.characters.codes[tokens.starts]
    is_word = tokens.is_word & ~((initials >= ord("0")) & (initials <= ord("9")))
    return _share_by_text(~np.isin(tokens.hashes[is_word], vocabulary), tokens.rows[is_word], len(sample))


def _share_by_text(marked: Mask, rows: Ints, texts: int) -> Floats:
    shares: Floats = np.bincount(rows, marked, texts) / np.maximum(np.bincount(rows, minlength=texts), 1)
    return shares


def _filled(sample: Batch, column: str, most: int) -> Batch:
    return sample.take(np.flatnonzero(~sample.nulls(column))[:most])
