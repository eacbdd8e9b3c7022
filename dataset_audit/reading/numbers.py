"""Numbers as people write them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.reading.arrays import Floats, Mask, floats_of, matches, matches_among, offsets_of, where
from dataset_audit.reading.survey import NUMBERS, Kind

EXACT_INTEGERS = 2.0**53

PLAIN = r"^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"
_SPACE = r" \x{a0}\x{202f}\x{2009}"
_UNIT = r"(?:(?:US|[ACR]|HK|NZ)?\p{Sc}|%|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_DIGITS = rf"[.,]?\d(?:[\d.,'’{_SPACE}]*\d)?(?:[eE][-+]?\d+)?"
_AMOUNT = rf"(?:{_UNIT}[{_SPACE}]?[-\x{{2212}}]?{_DIGITS}|{_DIGITS}(?:[{_SPACE}]?{_UNIT})?)"
DRESSED = rf"^(?:[-+\x{{2212}}]?{_AMOUNT}|{_AMOUNT}-|{_UNIT}?\({_AMOUNT}\))$"

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_SPACED = r"[1-9]\d{0,2}(?:_\d{3})+"
# In order: a cell has the first kind that fits its digits, where "_" stands for a space or an apostrophe.
SPELLINGS = {
    Kind.WHOLE: rf"^(?:\d+{_EXPONENT}|{_SPACED})$",
    Kind.POINT_THEN_THREE: r"^[1-9]\d{0,2}\.\d{3}$",
    Kind.COMMA_THEN_THREE: r"^[1-9]\d{0,2},\d{3}$",
    Kind.POINT: rf"^(?:(?:\d*|{_SPACED})\.\d+{_EXPONENT}|[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}}(?:\.\d+)?)$",
    Kind.COMMA: rf"^(?:(?:\d*|{_SPACED}),\d+{_EXPONENT}|[1-9]\d{{0,2}}(?:\.\d{{3}})+(?:,\d+)?)$",
}


@dataclass(frozen=True)
class Grouping:
    """Whether the mark in `1.234`, and the one in `1,234`, sets off thousands. Other spellings explain themselves."""

    point: bool = False
    comma: bool = True


def plain_kinds(texts: pa.Array, values: Floats) -> dict[Kind, Mask]:
    """The kinds of cells that Arrow has cast to `values`. It looks at single bytes, since a regex is too slow here."""
    present = ~np.isnan(values)
    if not present.any():
        return {}
    offsets = offsets_of(texts)
    data = np.frombuffer(texts.buffers()[2], np.uint8)
    starts, ends = offsets[:-1], offsets[1:]
    size = np.abs(values)
    whole = np.floor(values) == values

    then_three = (data.take(ends - 4, mode="clip") == ord(".")) & (size >= 1) & (size < 1000) & (ends - starts > 4)
    zero_led = np.zeros(len(values), dtype=bool)
    if whole.any():
        zero_led = whole & (data.take(starts, mode="clip") == ord("0")) & (ends - starts > 1)
        zero_led[zero_led] = _are_digits(texts, zero_led)
    long = size > EXACT_INTEGERS - 1
    long[long] = _are_digits(texts, long)
    return {
        Kind.POINT_THEN_THREE: then_three,
        Kind.POINT: present & ~whole & ~then_three,
        Kind.LEADING_ZERO: zero_led & ~long,
        Kind.LONG_INTEGER: long,
        Kind.WHOLE: whole & ~(then_three | zero_led | long),
    }


def _are_digits(texts: pa.Array, chosen: Mask) -> Mask:
    if not chosen.any():
        return np.zeros(0, dtype=bool)
    digits = pc.ascii_is_decimal(pc.ascii_ltrim(where(texts, chosen), "+-"))
    return np.asarray(digits.to_numpy(zero_copy_only=False))


def regrouped(values: Floats, then_three: Mask, grouping: Grouping) -> Floats:
    """Plain values, with `1.234` as 1234 where the point sets off thousands."""
    return np.where(then_three, np.round(values * 1000), values) if grouping.point else values


def parse_numbers(texts: pa.Array, grouping: Grouping) -> tuple[Floats, dict[Kind, Mask]]:
    """The value (NaN if it is no number) and the kind of each trimmed text."""
    values = np.full(len(texts), np.nan)
    kinds = {kind: np.zeros(len(texts), dtype=bool) for kind in NUMBERS}
    plain = matches(texts, PLAIN)
    if plain.any():
        chosen = where(texts, plain)
        values[plain] = floats_of(chosen)
        for kind, mask in plain_kinds(chosen, values[plain]).items():
            kinds[kind][plain] = mask
        values = regrouped(values, kinds[Kind.POINT_THEN_THREE], grouping)
    dressed = matches_among(texts, matches_among(texts, ~plain, r"^\W*(?:[A-Z]{1,3}\W+|[A-Z]{3})?\d"), DRESSED)
    if dressed.any():
        values[dressed], found = _parse_dressed(where(texts, dressed), grouping)
        for kind, mask in found.items():
            kinds[kind][dressed] = mask
    return values, kinds


def _parse_dressed(texts: pa.Array, grouping: Grouping) -> tuple[Floats, dict[Kind, Mask]]:
    """Numbers with thousands marks, a decimal comma, a currency, a percent sign or an accountant's minus."""
    digits = texts
    if matches(texts, r"[^-\d.,]|-$").any():
        digits = pc.replace_substring_regex(digits, r"^[^\d.,]+|\D+$", "")
        digits = pc.replace_substring_regex(digits, rf"['’{_SPACE}]", "_")
    digits = pc.ascii_ltrim(digits, "-")
    has_decimal_comma = {
        Kind.POINT_THEN_THREE: grouping.point,
        Kind.COMMA_THEN_THREE: not grouping.comma,
        Kind.COMMA: True,
    }

    values = np.full(len(texts), np.nan)
    kinds = {}
    unread = np.ones(len(texts), dtype=bool)
    for kind, pattern in SPELLINGS.items():
        kinds[kind] = chosen = unread & matches(digits, pattern)
        if chosen.any():
            bare = pc.replace_substring(where(digits, chosen), "_", "")
            bare = pc.replace_substring(bare, "." if has_decimal_comma.get(kind) else ",", "")
            values[chosen] = floats_of(pc.replace_substring(bare, ",", "."))
            unread = unread & ~chosen
    return np.where(matches(texts, r"^\D*[-\x{2212}(]|-$"), -values, values), kinds
