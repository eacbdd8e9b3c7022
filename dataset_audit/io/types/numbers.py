"""Numbers as people write them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.io.arrow import floats_of, mask_of, matches, matches_among, offsets_of, try_cast, where
from dataset_audit.io.types.survey import Kind
from dataset_audit.utils.arrays import Floats, Ints, Mask

EXACT_INTEGERS = 2.0**53

PLAIN = r"^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"
_PLAIN_WITH_COMMA = PLAIN.replace(r"\.", ",")
_SPACE = r" \x{a0}\x{202f}\x{2009}"
_UNIT = r"(?:(?:US|[ACR]|HK|NZ)?\p{Sc}|%|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_DIGITS = rf"[.,]?\d(?:[\d.,'’{_SPACE}]*\d)?(?:[eE][-+]?\d+)?"
_AMOUNT = rf"(?:{_UNIT}[{_SPACE}]?[-\x{{2212}}]?{_DIGITS}|{_DIGITS}(?:[{_SPACE}]?{_UNIT})?)"
FORMATTED = rf"^(?:[-+\x{{2212}}]?{_AMOUNT}|{_AMOUNT}-|{_UNIT}?\({_AMOUNT}\))$"
_MAY_BE_NUMBER = r"^\W*(?:(?:[A-Z]{1,3}\W+|[A-Z]{3})?\d|(?i:inf))"

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_SPACED = r"[1-9]\d{0,2}(?:_\d{3})+"
# In order: a cell has the first kind that fits its digits, where "_" replaces a space or an apostrophe.
PATTERNS = {
    Kind.WHOLE: rf"^(?:\d+{_EXPONENT}|{_SPACED})$",
    Kind.POINT_THEN_THREE: r"^[1-9]\d{0,2}\.\d{3}$",
    Kind.COMMA_THEN_THREE: r"^[1-9]\d{0,2},\d{3}$",
    Kind.POINT: rf"^(?:(?:\d*|{_SPACED})\.\d+{_EXPONENT}|[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}}(?:\.\d+)?)$",
    Kind.COMMA: rf"^(?:(?:\d*|{_SPACED}),\d+{_EXPONENT}|[1-9]\d{{0,2}}(?:\.\d{{3}})+(?:,\d+)?)$",
}


@dataclass(frozen=True)
class ThousandsSeparators:
    """Whether the mark in `1.234`, and the one in `1,234`, separates thousands. Other formats are unambiguous."""

    point: bool = False
    comma: bool = True


Parsed = tuple[Floats, dict[Kind, Mask]]  # masks are much faster to count than an array of kinds


def cast_numbers(texts: pa.Array, thousands: ThousandsSeparators) -> Parsed | None:
    """The values and kinds in one cast, if every cell is null or bare digits with one and the same decimal mark."""
    if (numbers := try_cast(texts, pa.float64())) is not None:
        marked, then_three, is_thousands = Kind.POINT, Kind.POINT_THEN_THREE, thousands.point
    elif (numbers := try_cast(texts := _with_marks_swapped(texts), pa.float64())) is not None:
        marked, then_three, is_thousands = Kind.COMMA, Kind.COMMA_THEN_THREE, thousands.comma
    else:
        return None
    values = floats_of(numbers)
    if np.isnan(values).all():
        return values, {}
    kinds = _cast_kinds(texts, values, marked, then_three)
    if is_thousands and kinds[then_three].any():
        values = np.where(kinds[then_three], np.round(values * 1000), values)
    return values, kinds


def _with_marks_swapped(texts: pa.Array) -> pa.Array:
    validity, offsets, data = texts.buffers()
    swapped = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b".,", b",.")))
    return pa.Array.from_buffers(texts.type, len(texts), [validity, offsets, swapped], offset=texts.offset)


def _cast_kinds(texts: pa.Array, values: Floats, marked: Kind, then_three: Kind) -> dict[Kind, Mask]:
    """Looks at single bytes, since a regex over every cell would take longer than the cast."""
    offsets = offsets_of(texts)
    data = np.frombuffer(texts.buffers()[2], np.uint8)
    lengths = np.diff(offsets)

    def narrowed(chosen: Mask, from_end: int, byte: str) -> Mask:
        """The chosen cells that have this byte so far from their end."""
        positions = np.flatnonzero(chosen)
        found = np.zeros(len(chosen), dtype=bool)
        has_byte = data.take(offsets[positions + 1] - from_end, mode="clip") == ord(byte)
        found[positions] = has_byte & (lengths[positions] >= from_end)
        return found

    size = np.abs(values)
    whole = np.floor(values) == values
    three = (data.take(offsets[1:] - 4, mode="clip") == ord(".")) & (size >= 1) & (size < 1000) & (lengths > 4)
    ends = offsets[1:][three]
    three[three] = np.maximum(data[ends - 2], data[ends - 3]) <= ord("9")  # not 1.5e2
    zero_decimals = narrowed(whole, 2, ".") | narrowed(whole, 3, ".")
    long = size >= EXACT_INTEGERS
    long[long] = _are_digits(texts, long)
    zero_led = whole & ~long & (lengths > 1)
    zero_led[zero_led] = data[offsets[:-1][zero_led]] == ord("0")
    zero_led[zero_led] = _are_digits(texts, zero_led)
    return {
        then_three: three,
        marked: (~np.isnan(values) & ~whole & ~three) | zero_decimals,
        Kind.LEADING_ZERO: zero_led,
        Kind.LONG_INTEGER: long,
        Kind.WHOLE: whole & ~(three | zero_decimals | zero_led | long),
    }


def _are_digits(texts: pa.Array, chosen: Mask) -> Mask:
    """Whether each chosen cell is all digits after any sign."""
    if not chosen.any():
        return np.zeros(0, dtype=bool)
    return mask_of(pc.ascii_is_decimal(pc.ascii_ltrim(where(texts, chosen), "+-")))


def parse_numbers(texts: pa.Array, thousands: ThousandsSeparators) -> tuple[Floats, Ints]:
    """The value (NaN if it is no number) and the kind of each trimmed text."""
    values, kinds = np.full(len(texts), np.nan), np.zeros(len(texts), np.int64)
    unread = matches(texts, _MAY_BE_NUMBER)
    for pattern, parse in ((PLAIN, cast_numbers), (_PLAIN_WITH_COMMA, cast_numbers), (FORMATTED, _parse_formatted)):
        chosen = matches_among(texts, unread, pattern)
        if chosen.any() and (parsed := parse(where(texts, chosen), thousands)):
            values[chosen], masks = parsed
            kinds[chosen] = sum(kind * mask for kind, mask in masks.items())
            unread &= ~chosen
    return values, kinds


def _parse_formatted(texts: pa.Array, thousands: ThousandsSeparators) -> Parsed:
    """Numbers with thousands marks, a decimal comma, a currency, a percent sign or an accountant's minus."""
    digits = texts
    if matches(texts, r"[^-\d.,]|-$").any():
        digits = pc.replace_substring_regex(digits, r"^[^\d.,]+|\D+$", "")
        digits = pc.replace_substring_regex(digits, rf"['’{_SPACE}]", "_")
    digits = pc.ascii_ltrim(digits, "-")
    has_decimal_comma = {Kind.POINT_THEN_THREE: thousands.point, Kind.COMMA_THEN_THREE: not thousands.comma}

    values = np.full(len(texts), np.nan)
    kinds = {}
    unread = np.ones(len(texts), dtype=bool)
    for kind, pattern in PATTERNS.items():
        kinds[kind] = chosen = unread & matches(digits, pattern)
        if chosen.any():
            bare = pc.replace_substring(where(digits, chosen), "_", "")
            bare = pc.replace_substring(bare, "." if has_decimal_comma.get(kind, kind is Kind.COMMA) else ",", "")
            values[chosen] = floats_of(pc.replace_substring(bare, ",", "."))
            unread = unread & ~chosen
    return np.where(matches(texts, r"^\D*[-\x{2212}(]|-$"), -values, values), kinds
