"""Distinguish what was added to texts (markup, a footer, a header or a template) from what their writers wrote."""

import re

import numpy as np
lazy from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from dataset_audit.analysis.text.phrases import AGREEMENT, Phrase
from dataset_audit.utils.arrays import Mask

ALWAYS = 0.95
# A few words in a row are often the natural way to say a thing. This many are not, unless most of a class says them.
TEMPLATE_WORDS, SHORT_TEMPLATE_WORDS = 8, 5
_MARKUP = re.compile(r"</?\w+[^<>]*>|&#?\w+;|\[[^\[\]]+\]|\{\{|://|www\.|\w@\w|#\w|__|\*\*|--|==|\|\|")


def artefact(phrase: Phrase, share: float, least_share: float) -> str | None:
    """What a phrase is that appears in `share` of a class's texts; None if it may well be their own words."""
    size = word_count(phrase)
    if size < TEMPLATE_WORDS and share < least_share:
        return None
    at_start, at_end = _at_edges(phrase)
    fixed = size >= 3 or _has_word_of_its_own(phrase)
    if size and not is_stop_phrase(phrase) and fixed:
        if at_end.mean() >= ALWAYS and _follows_a_finished_text(phrase):
            return "footer"
        if at_start.mean() >= ALWAYS and not phrase.tokens.is_word[phrase.firsts[0] + phrase.length - 1]:
            return "header"
    if _MARKUP.search(phrase.text):
        return "markup"
    if size >= TEMPLATE_WORDS or (size >= SHORT_TEMPLATE_WORDS and share >= 0.5):
        return "template"
    return None


def word_count(phrase: Phrase) -> float:
    """In a script without spaces, some two and a half characters make a word."""
    return sum(0.4 if len(word) == 1 and word.isalpha() and not word.isascii() else 1.0 for word in phrase.words)


def is_stop_phrase(phrase: Phrase) -> bool:

    return all(word in ENGLISH_STOP_WORDS for word in phrase.words)


def _at_edges(phrase: Phrase) -> tuple[Mask, Mask]:
    """Where no word comes before the phrase, and where none comes after."""
    tokens = phrase.tokens
    rows = tokens.rows[phrase.firsts]
    words_before = np.append(0, np.cumsum(tokens.is_word))
    first, last = (words_before[np.searchsorted(tokens.rows, rows, side)] for side in ("left", "right"))
    return words_before[phrase.firsts] == first, words_before[phrase.firsts + phrase.length] == last


def _has_word_of_its_own(phrase: Phrase) -> bool:
    """One of its words hardly appears anywhere else."""
    words = phrase.hashes[phrase.tokens.is_word[phrase.firsts[0] + np.arange(phrase.length)]]
    return any(len(phrase.firsts) >= AGREEMENT * np.count_nonzero(phrase.tokens.hashes == word) for word in words)


def _follows_a_finished_text(phrase: Phrase) -> bool:
    """Punctuation comes before it about as often as texts end in some. A sentence's own last words have none."""
    tokens = phrase.tokens
    lasts = np.flatnonzero(np.diff(tokens.rows, append=-1))
    lasts = lasts[~phrase.present[tokens.rows[lasts]]]
    finished = np.mean(~tokens.is_word[lasts]) if len(lasts) else 0.0
    set_off = ~tokens.is_word[phrase.firsts - 1] | ~tokens.is_word[phrase.firsts]
    return bool(set_off.mean() >= finished / 2 - 0.05)
