"""Dates and times as people write them, as seconds since 1970 UTC."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import floats_of, matches, matches_among, nulled, offsets_of, try_cast, where
from dataset_audit.io.types.survey import Kind
from dataset_audit.utils.arrays import Floats, Ints

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

_NAME = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? +)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?(?: utc)?"
)
_TIME = rf"(?:(?:t|,? +|:| at ){_CLOCK})?"
# `first` and `next` are the day and the month, in an order that the column must resolve.
PATTERNS = tuple(
    f"(?i)^{pattern}$"
    for pattern in (
        rf"(?P<year>\d{{4}})(?:[-/.]|年)(?P<month>\d\d?)(?:[-/.]|月)(?P<day>\d\d?)日?{_TIME}",
        rf"(?P<first>\d\d?)[-/.](?P<next>\d\d?)[-/.](?P<year>\d{{4}}){_TIME}",
        rf"(?P<first>\d\d?)/(?P<next>\d\d?)/(?P<year>\d\d){_TIME}",
        rf"(?P<first>\d\d)[-.](?P<next>\d\d)[-.](?P<year>\d\d){_TIME}",
        rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME}[-/, ]{{0,2}}{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}[-/, ]{{1,2}}{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME} +{_DAY} {_CLOCK} (?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}{_TIME}",
        rf"{_NAME}[-/ ](?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
    )
)
# One cheap match spares most texts the patterns above.
_MAY_BE_DATE = rf"(?i)^(?:\d{{1,4}}(?:[-/.]|年)\d|.{{0,14}}(?:{'|'.join(MONTHS)}).{{0,12}}\d\d)"


def seconds_of(times: pa.Array) -> Floats:
    """Arrow dates or timestamps. A time without a zone counts as UTC."""
    if pa.types.is_date(times.type):
        times = times.cast(pa.timestamp("ms"))
    unit = times.type.unit
    if unit == "ns":  # a float cannot hold them, and would round otherwise than for the same time as text
        times, unit = times.cast(pa.timestamp("us", times.type.tz), safe=False), "us"
    return floats_of(times.cast(pa.int64())) / TICKS_A_SECOND[unit]


def iso_seconds(texts: pa.Array) -> Floats | None:
    """The times, if every cell is null or in ISO 8601."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        if (times := try_cast(texts, kind)) is not None:
            return seconds_of(times)
    return None


def is_day_first(date_format: str | None) -> bool | None:
    """The order of day and month in a format, if it starts with them."""
    order = re.match(r"%-?([dm])\W?%-?[dm]", date_format or "")
    return order[1] == "d" if order else None


def check_date_format(date_format: str) -> None:
    if "%" not in date_format:
        raise AuditError(f"--date-format takes strftime codes, such as %d/%m/%Y; got {date_format!r}")
    formatted_seconds(pa.array(["1"]), date_format)


def formatted_seconds(texts: pa.Array, date_format: str) -> Floats:
    """The texts that fit the user's format. Arrow's own parser would roll 30 February over into March."""

    try:
        times = pd.to_datetime(texts.to_pandas(), format=date_format.replace("%-", "%"), errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise AuditError(f"--date-format {date_format!r} is not a strftime format, such as %d/%m/%Y") from error
    return seconds_of(pa.array(times))


def parse_dates(texts: pa.Array, day_first: bool) -> tuple[Floats, Ints]:
    """The time (NaN if it is no date in this order) and the kind of each trimmed text."""
    seconds, kinds = np.full(len(texts), np.nan), np.zeros(len(texts), np.int64)
    unread = matches_among(texts, matches(texts, r"\d\d\D.*\d|\d\D.*\d\d|\D\d{4}$"), _MAY_BE_DATE)
    for pattern in PATTERNS:
        chosen = matches_among(texts, unread, pattern)
        if chosen.any():
            parts = pc.extract_regex(where(texts, chosen), pattern)
            fields = {field.name: parts.field(field.name) for field in parts.type}
            seconds[chosen], kinds[chosen] = _assembled(fields, day_first)
            unread &= ~chosen
    return seconds, kinds


def _assembled(fields: Mapping[str, pa.Array], day_first: bool) -> tuple[Floats, Ints]:
    year = _numbers(fields["year"])
    is_short = np.diff(offsets_of(fields["year"])) == 2
    year = year + is_short * np.where(year < 69, 2000, 1900)  # as strptime does
    clock = _clock(fields) if "hour" in fields else np.zeros(len(year))
    if "first" in fields:
        first, following = _numbers(fields["first"]), _numbers(fields["next"])
        by_day, by_month = _midnight(year, following, first) + clock, _midnight(year, first, following) + clock
        fits_day, fits_month = ~np.isnan(by_day), ~np.isnan(by_month)
        fits = [by_day == by_month, fits_day & fits_month, fits_day, fits_month]
        kinds = np.select(fits, [Kind.DATE, Kind.EITHER_FIRST, Kind.DAY_FIRST, Kind.MONTH_FIRST])
        return by_day if day_first else by_month, kinds
    if "name" in fields:
        names = pc.utf8_slice_codeunits(pc.utf8_lower(fields["name"]), 0, 3)
        month = floats_of(pc.index_in(names, pa.array(MONTHS)).fill_null(-1)) + 1
    else:
        month = _numbers(fields["month"])
    day = _numbers(fields["day"]) if "day" in fields else np.ones(len(year))
    seconds = _midnight(year, month, day) + clock
    return seconds, np.where(np.isnan(seconds), 0, Kind.DATE)


def _numbers(digits: pa.Array) -> Floats:
    """A part that was left out is zero."""
    return np.nan_to_num(floats_of(nulled(digits, np.diff(offsets_of(digits)) == 0)))


def _midnight(year: Floats, month: Floats, day: Floats) -> Floats:
    """NaN where the calendar has no such day."""
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start = months.astype("datetime64[D]").astype(np.int64)
    length = (months + np.timedelta64(1, "M")).astype("datetime64[D]").astype(np.int64) - start
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= length)
    return np.asarray(np.where(exists, (start + day - 1) * 86400.0, np.nan))


def _clock(fields: Mapping[str, pa.Array]) -> Floats:
    """Seconds since midnight UTC; NaN where no clock shows that time."""
    hour, minute = _numbers(fields["hour"]), _numbers(fields["minute"])
    second = _numbers(pc.replace_substring(fields["second"], ",", "."))
    is_half_day = matches(fields["half"], ".") & (hour <= 12)
    hour = np.where(is_half_day, hour % 12 + 12 * matches(fields["half"], "[pP]"), hour)
    zone = _numbers(fields["zone_hour"]) * 3600 + _numbers(fields["zone_minute"]) * 60
    seconds = hour * 3600 + minute * 60 + second
    exists = (seconds <= 86400) & (minute < 60) & (second < 61)
    return np.asarray(np.where(exists, seconds + np.where(matches(fields["sign"], "-"), zone, -zone), np.nan))


def yyyymmdd_seconds(numbers: Floats) -> Floats:
    """Numbers such as 20240131 as times, and NaN for any that is no day from 1900 to 2099."""
    fits = (numbers >= 19_000_101) & (numbers <= 20_991_231) & (np.floor(numbers) == numbers)
    year, rest = np.divmod(np.where(fits, numbers, 19_700_101).astype(np.int64), 10_000)
    month, day = np.divmod(rest, 100)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    fits &= (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.asarray(np.where(fits, days.astype(np.int64) * 86_400.0, np.nan))
