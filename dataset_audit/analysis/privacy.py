"""Whether a report may show a value. Every message, chart and summary that quotes the data asks here."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from dataset_audit.analysis.sources.detection import known_sources
from dataset_audit.data.columns import TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.roles import BIRTH_WORDS, PERSON_WORDS, TIME_WORDS, last_word, name_words
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Binning, Levels
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.ranks import first_of_each, place_among_equals
from dataset_audit.utils.arrays import Hashes
from dataset_audit.utils.caching import memoised

HIDDEN = "[hidden]"
# The k of k-anonymity: a level is shown only if this many rows share it, from this many sources.
SHARED_BY = 5
# With fewer sources, they are sites or batches rather than people.
MANY_SOURCES = 20
# A category names things one by one if its levels are many, and either thin or mostly codes.
MANY_LEVELS, ROWS_PER_LEVEL = 10, 10
# Eight digits: shorter whole numbers are too often amounts.
LONG_NUMBER = 1e7
_IDENTIFYING_WORDS = {
    *PERSON_WORDS,
    *("name", "surname", "firstname", "lastname", "username", "login", "email", "mail", "address", "street", "ip"),
    *("id", "uid", "uuid", "phone", "telephone", "tel", "mobile", "fax", "ssn", "mrn", "passport", "iban", "account"),
}
# An e-mail address, a handle, an IP address, or digits enough for a phone or record number. An ISO date is none.
_IDENTIFIER = re.compile(
    r"[\w.+-]*@[\w.-]+|\b\d{1,3}(?:\.\d{1,3}){3}\b|(?!\d{4}-\d\d-\d\d\b)(?<![\d-])\+?\(?\d(?:[ ()./-]{0,2}\d){8,}"
    r"|[^\W\d]\w*[-_]?\d{4,}\w*|\b\d{7,}\b|\b\d{3}-\d{4}\b"
)


@memoised
def is_identifying(data: Dataset, column: str) -> bool:
    """The column's values name people or things one by one, or are free text, or are excluded from the audit."""
    role, kind, profile = data.roles.of.get(column, "excluded"), data.type_of(column), data.train.profiles[column]
    if role in ("target", "time") or (column in data.settings.subgroup and role not in ("id", "group")):
        return False
    if (
        role in ("id", "group", "excluded")
        or kind not in TABULAR
        or (name_words(column) & BIRTH_WORDS and kind is ColumnType.DATETIME)
    ):
        return True
    if kind is ColumnType.DATETIME or not profile.whole or profile.distinct <= 2:
        return False
    if last_word(column) in _IDENTIFYING_WORDS:
        return True
    looks_so = _holds_codes(data, column) if kind is ColumnType.CATEGORY else _holds_long_numbers(data, column)
    return looks_so or any(grouping.column == column for grouping in known_sources(data))


def may_show(data: Dataset, column: str, value: str | float, rows: int | None = None) -> bool:
    """`rows` says how many hold a text that is no level of its column, such as a word among numbers."""
    if data.settings.examples:
        return True
    if is_identifying(data, column) or not isinstance(value, str):
        return not is_identifying(data, column)
    is_shared = value in _shared_levels(data, column) if rows is None else rows >= SHARED_BY
    return is_shared and not _IDENTIFIER.search(value)


def names(data: Dataset, binning: Binning) -> tuple[str, ...]:
    """A name for each code of a binning, with a numbered stand-in for each that may not be shown."""
    values = binning.values if isinstance(binning, Levels) else (0.0,) * (binning.size - 1)
    shown = [may_show(data, binning.column, value) for value in values] + [True] * (binning.size - len(values))
    pairs = enumerate(zip(binning.labels, shown, strict=True), start=1)
    return tuple(label if is_shown else f"[hidden {number}]" for number, (label, is_shown) in pairs)


@memoised
def class_names(data: Dataset) -> tuple[str, ...]:
    levels = data.target and data.target.levels
    return names(data, levels)[: len(levels.values)] if levels else ()


def speller(data: Dataset, column: str) -> Callable[[float], str]:
    """How to say a number of this column."""
    return data.column(column).spell if may_show(data, column, 0.0) else lambda value: HIDDEN


def redacted(data: Dataset, phrase: str) -> str:
    """A phrase that many texts share, less any address or number by which to find someone."""
    return phrase if data.settings.examples else _IDENTIFIER.sub(HIDDEN, phrase)


def _is_person(column: str) -> bool:
    return last_word(column) in {*PERSON_WORDS, "id"} and bool(name_words(column) & PERSON_WORDS)


def _holds_codes(data: Dataset, column: str) -> bool:
    profile = data.train.profiles[column]
    if profile.counts is None or profile.distinct < MANY_LEVELS:
        return profile.counts is None
    is_thin = profile.filled < ROWS_PER_LEVEL * profile.distinct
    numbered = sum(bool(re.search(r"\d", str(level))) for level in profile.counts)
    return is_thin or numbered >= max(MANY_SOURCES, 0.9 * profile.distinct)


def _holds_long_numbers(data: Dataset, column: str) -> bool:
    """Long, of about one length, and seldom round: phone, card and record numbers. Unix times are named as times."""
    values = data.sorted_values(column)
    if not len(values) or name_words(column) & TIME_WORDS:
        return False
    middle, high = np.quantile(values, [0.5, 0.9]).tolist()
    return bool(middle >= LONG_NUMBER and high < 100 * middle and np.mean(values[values >= middle] % 100 == 0) < 0.5)


@memoised
def _shared_levels(data: Dataset, column: str) -> frozenset[str]:
    counts = sum((table.profiles[column].counts or Counter() for table in data.tables), Counter[str | float]())
    levels = [str(level) for level, rows in counts.items() if rows >= SHARED_BY]
    named = (Grouping(name) for name in data.train.columns if _is_person(name))
    for grouping in dict.fromkeys([*known_sources(data), *named]):
        if grouping.column != column and data.train.profiles[grouping.column].distinct >= MANY_SOURCES:
            # Most levels prove themselves on the sample; only the others cost a pass over all rows.
            doubtful = _of_few_sources(
                Levels(column, tuple(levels)), grouping, lambda pairs: [pairs(data.train.sample)]
            )
            tables = [table.name for table in data.tables]
            few = set(_of_few_sources(Levels(column, doubtful), grouping, partial(data.runner.map, tables=tables)))
            levels = [level for level in levels if level not in few]
    return frozenset(levels)


def _of_few_sources(
    levels: Levels, grouping: Grouping, over: Callable[[Callable[[Batch], Hashes]], Iterable[Hashes]]
) -> tuple[str | float, ...]:
    if not levels.values:
        return ()

    def pairs(batch: Batch) -> Hashes:
        return _first_sources(np.c_[levels.codes(batch).astype(np.uint64), grouping.units(batch)])

    sources = np.bincount(
        _first_sources(np.concatenate(list(over(pairs))))[:, 0].astype(np.intp), minlength=levels.size
    )
    return tuple(level for level, count in zip(levels.values, sources, strict=False) if count < SHARED_BY)


def _first_sources(pairs: Hashes) -> Hashes:
    """Of rows that hold a level and a source: the distinct ones, up to `SHARED_BY` for each level."""
    distinct = pairs[first_of_each(pairs.sum(axis=1))]
    return distinct[place_among_equals(distinct[:, 0]) < SHARED_BY]
