"""One level spelled in several ways."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from dataset_audit.utils import words

SHORT_CODE = 4
CASED_CODES = 5
RARE_TYPO = 0.02


def fold(text: str, *, keep_case: bool = False) -> str:
    """What the spellings of a level share: its text, less case, spacing, Unicode form and a trailing full stop."""
    text = re.sub("[\u200b\ufeff\u00ad]", "", words.normalised(text, keep_case=keep_case))
    text = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(text.split()))  # "1 2" is not "12"
    if text.endswith(".") and not text.endswith(".."):
        text = text[:-1] or text
    return text


def usual_spellings(counts: Mapping[str, int], others: Iterable[str] = ()) -> dict[str, str]:
    """Map each variant to the commonest spelling of its level; levels with one spelling are left out.

    Spellings that differ only by case and are about equally common, such as MW and mW, are different levels.
    `counts` holds the rows of each spelling in the training table, and `others` the spellings of held-out tables.
    """
    return _compared(counts, others)[0]


def cased_levels(counts: Mapping[str, int]) -> list[list[str]]:
    """The sets of levels that differ only by case and are too common to be typos, unless the column is an alphabet."""
    return _compared(counts, ())[1]


def _compared(counts: Mapping[str, int], others: Iterable[str]) -> tuple[dict[str, str], list[list[str]]]:
    groups: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for text, rows in sorted({**dict.fromkeys(others, 0), **counts}.items()):
        groups[fold(text)][fold(text, keep_case=True)][text] = rows
    # Each level's spellings, in one counter for each use of case, the commonest first.
    levels = [sorted(group.values(), key=lambda case: -case.total()) for group in groups.values()]
    mixed = [cases for cases in levels if len(cases) > 1]
    codes = sum(_is_even(cases) and len(_commonest(cases[0])) <= SHORT_CODE for cases in mixed)
    is_alphabet = codes >= CASED_CODES and codes * 2 > len(mixed)

    usual: dict[str, str] = {}
    cased = []
    for cases in levels:
        fewest = 0 if is_alphabet else RARE_TYPO * cases[0].total() if _is_even(cases) else math.inf
        own = [case for case in cases if case is cases[0] or case.total() >= fewest]
        for case in cases:
            level = _commonest(case if case in own else cases[0])
            usual |= {text: level for text in case if text != level}
        if len(own) > 1 and not is_alphabet:
            cased.append([_commonest(case) for case in own])
    return usual, cased


def _is_even(cases: list[Counter[str]]) -> bool:
    """A typo is much rarer than the right spelling."""
    return len(cases) > 1 and cases[1].total() * 3 > cases[0].total()


def _commonest(spellings: Counter[str]) -> str:
    """A padded spelling is the usual one only if all are padded."""
    return max(spellings, key=lambda text: (text == text.strip(), spellings[text]))
