"""Columns that merely restate the time: counters, and parts of the calendar."""

from collections.abc import Iterator

import numpy as np

from dataset_audit.data.columns import TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.roles import CALENDAR_WORDS, name_words
from dataset_audit.data.time_axis import TimeAxis
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.association import association, correlations
from dataset_audit.stats.ranks import dense_codes, midranks
from dataset_audit.utils.arrays import Floats, Ints
from dataset_audit.utils.caching import memoised

ROWS_COMPARED = 3_000
COUNTER_CORRELATION = 0.998


def restates_time(data: Dataset, sample: Batch, column: str) -> bool:
    """The column is a counter or a part of the calendar, going by these rows."""
    time = data.roles.time
    if time is None or data.type_of(column) not in TABULAR:
        return False
    known = np.flatnonzero(~np.isnan(data.time.values(sample)) & ~sample.nulls(column))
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
    for part in _calendar_parts(sample, data.time):
        part_codes = dense_codes(part[rows])
        left = association(part_codes, codes.astype(float), levels).unexplained
        if named and not sample.holds_strings(column):
            left = min(left, association(part_codes, ranks, 0).unexplained)
        # Without a calendar word in its name it must be the part itself, or a change on the 1st would pass for one.
        if left <= 0.6 if named else left <= 0.02 and part_codes.max() + 1 == levels:
            return True
    return False


@memoised
def _calendar_parts(sample: Batch, time: TimeAxis) -> tuple[Ints, ...]:
    times, day = np.nan_to_num(time.values(sample)), time.day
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
