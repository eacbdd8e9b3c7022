"""Numbers and names as findings say them."""

import math
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta

_EPOCH = datetime(1970, 1, 1)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    whole = round(count)
    return f"{whole:,} {noun if whole == 1 else plural or noun + 's'}"


def out_of(count: int, total: int, noun: str = "row") -> str:
    """`30 of 1,200 train rows (2.5%)`."""
    return f"{count:,} of {counted(total, noun)} ({percent(count / total)})"


def percent(share: float) -> str:
    """A share that never rounds to 0% or 100% unless it is."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def number(value: float) -> str:
    """A measurement, to four figures or so."""
    if 1000 <= abs(value) < 1e15:
        return f"{value:.0f}" if abs(value) < 10_000 else f"{value:,.0f}"
    return f"{value + 0.0:.4g}"


def ordinal(place: int) -> str:
    """`1st`, `12th`, `23rd`."""
    return f"{place}{'th' if place % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"


def level(value: str | float) -> str:
    """A class or level as the user typed it: `1`, not `1.0`."""
    return value if isinstance(value, str) else f"{value + 0.0:.15g}"


def moment(seconds: float, *, clock: bool = False) -> str:
    """Seconds since 1970 as a date, with the time of day if asked."""
    try:
        when = _EPOCH + timedelta(seconds=math.floor(seconds))
    except OverflowError, ValueError:
        return number(seconds)
    return when.isoformat(" ", "minutes") if clock else when.date().isoformat()


def listed(names: Iterable[str], most: int = 5, joiner: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def normalised(text: str, *, keep_case: bool = False) -> str:
    """The text in Unicode's NFKC form, and case-folded. Names, levels and free text are all compared so."""
    text = unicodedata.normalize("NFKC", text)
    return text if keep_case else text.casefold()
