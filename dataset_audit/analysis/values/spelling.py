"""One level spelled in several ways."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

SHORT_CODE = 4
CASED_CODES = 5


def fold(text: str, *, keep_case: bool = False) -> str:
    """What the spellings of a level share: its text, less case, spacing, Unicode form and a trailing full stop."""
    text = re.sub("[\u200b\ufeff\u00ad]", "", unicodedata.normalize("NFKC", text))
    text = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(text.split()))  # "1 2" is not "12"
    if text.endswith(".") and not text.endswith(".."):
        text = text[:-1] or text
    return text if keep_case else text.casefold()


def usual_spellings(counts: Mapping[str, int], others: Iterable[str] = ()) -> dict[str, str]:
    """Map each variant to the commonest spelling of its level; levels with one spelling are left out.

    `counts` holds the rows of each spelling in the training table, and `others` the spellings of held-out tables.
    """
    counts = {**dict.fromkeys(others, 0), **counts}
    groups = _groups(counts, keep_case=False)
    if _case_matters(groups, counts):
        groups = _groups(counts, keep_case=True)
    return {variant: usual for usual, *variants in groups for variant in variants}


def _groups(counts: Mapping[str, int], keep_case: bool) -> list[list[str]]:
    """The levels that have several spellings, each with its commonest first."""
    groups: dict[str, list[str]] = defaultdict(list)
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        groups[fold(text, keep_case=keep_case)].append(text)
    return [group for group in groups.values() if len(group) > 1]


def _case_matters(groups: list[list[str]], counts: Mapping[str, int]) -> bool:
    """Slips are rarer than the right spelling. Many short codes that are as common in each case are an alphabet."""
    even = sum(len(usual) <= SHORT_CODE and counts[variant] * 3 >= counts[usual] > 0 for usual, variant, *_ in groups)
    return even >= CASED_CODES and even * 2 > len(groups)
