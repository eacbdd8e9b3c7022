"""The calendar of the time column, and the columns that merely restate it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from dataset_audit.data.chronology import is_forward
from dataset_audit.data.dataset import TABULAR, Dataset
from dataset_audit.data.roles import CALENDAR_WORDS, name_words
from dataset_audit.findings import Remedy
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.remedies.steps import (
    Split,
)
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.association import association, correlations
from dataset_audit.stats.ranks import dense_codes, midranks
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints
from dataset_audit.utils.caching import memoised

DAY = 86_400.0
SECONDS_IN = {"year": 365.25 * DAY, "day": DAY, "hour": 3_600.0, "minute": 60.0, "second": 1.0}
ROWS_COMPARED = 3_000
COUNTER_CORRELATION = 0.998


def day_length(data: Dataset, time: str) -> float | None:
    """A day in the column's units: it holds dates, or seconds or milliseconds since 1970. None for other numbers."""
    profile = data.train.profiles[time]
    if data.type_of(time) is ColumnType.DATETIME:
        return DAY
    return next((DAY * unit for unit in (1, 1000) if 3e8 * unit <= profile.low <= profile.high <= 5e9 * unit), None)


def time_speller(data: Dataset, time: str) -> Callable[[float], str]:
    """How to say a moment: as a date where it is one, else as the column's name and number."""
    profile, day = data.train.profiles[time], day_length(data, time)
    if day is None:
        return lambda value: f"{time} {words.number(value)}"
    spell = partial(words.moment, clock=profile.high - profile.low < 10 * day)
    return lambda value: spell(value * DAY / day)


def time_span(data: Dataset, time: str, length: float) -> str:
    """A length of time, in the largest unit of which it holds two or more."""
    day = day_length(data, time)
    if day is None:
        return f"{words.number(float(f'{length:.3g}'))} of {time}"
    seconds = length * DAY / day
    unit = next((name for name, size in SECONDS_IN.items() if seconds >= 2 * size), "second")
    return words.counted(seconds / SECONDS_IN[unit], unit)


def forward_split(data: Dataset) -> tuple[Remedy, ...]:
    """The remedy of scoring on later rows, unless that is done already."""
    if any(is_forward(data, table) for table in data.held_out):
        return ()
    split = Split(time=data.roles.time)
    return (Remedy("Score the model on later rows than it learns from, to see what the change costs.", split),)


def restates_time(data: Dataset, sample: Batch, column: str) -> bool:
    """The column is a counter or a part of the calendar, going by these rows."""
    time = data.roles.time
    if time is None or data.type_of(column) not in TABULAR:
        return False
    known = np.flatnonzero(np.isfinite(sample.numbers(time)) & ~sample.nulls(column))
    # Evenly through the sample, which may hold one table after another.
    rows = known[:: len(known) // ROWS_COMPARED + 1]
    if len(rows) < 20:
        return False
    if not sample.holds_strings(column):
        ranks = midranks(sample.numbers(column)[rows])
        follows = abs(correlations(ranks[:, None], midranks(sample.numbers(time)[rows]))[0])
        if follows >= COUNTER_CORRELATION and len(np.unique(ranks)) >= 5:
            return True
    codes = dense_codes(sample.hashes(column)[rows])
    levels = int(codes.max()) + 1
    if not 2 <= levels <= 400:
        return False
    named = bool(name_words(column) & CALENDAR_WORDS)
    for part in _calendar_parts(sample, data, time):
        part_codes = dense_codes(part[rows])
        left = association(part_codes, codes.astype(float), levels).unexplained
        if named and not sample.holds_strings(column):
            left = min(left, association(part_codes, ranks, 0).unexplained)
        # Without a telling name it must be the part itself, or any change on the first of a month would pass for one.
        if left <= 0.6 if named else left <= 0.02 and part_codes.max() + 1 == levels:
            return True
    return False


@memoised
def _calendar_parts(sample: Batch, data: Dataset, time: str) -> tuple[Ints, ...]:
    times = np.nan_to_num(sample.numbers(time), posinf=0, neginf=0)
    day = day_length(data, time)
    stretches = (midranks(times) * 60).astype(np.intp)
    return (stretches,) if day is None else (stretches, *_parts_of_days((times / day).clip(-1e6, 1e6)))


def _parts_of_days(days: Floats) -> Iterator[Ints]:
    whole = np.floor(days).astype(np.int64)
    dates = whole.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    count = months.astype(np.int64)
    day_of_year = (dates - dates.astype("datetime64[Y]")).astype(np.int64)
    yield from (count // 12, count // 3, count, count % 12 // 3, (count + 1) % 12 // 3, count % 12)
    yield from (whole, whole % 7, (whole + 3) % 7 // 5, (dates - months).astype(np.int64), day_of_year)
    yield np.floor((days - whole) * 24 + 1e-6).astype(np.int64)
