"""Sentinels: numbers and dates that encode a missing value. The rules on limits and outliers leave these alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.values.contents import rows_with
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.roles import name_words
from dataset_audit.data.table import Matches, Table
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats
from dataset_audit.utils.caching import memoised

# Nines and their neighbours in survey codebooks, the limits of integer types, and the fill values of instruments.
CODE = re.compile(r"-?(9+[6-9]|7{3,}|8{3,})(\.9+)?|-[7-9]|-(77|88)|-999\.25|-?3276[78]|65535|-?214748364[78]")
DATE_CODES = re.compile(
    r"(0001|1753|1800|1900|1901|1970|2100|2999|3000|9999)-01-01|(1899|1969|2099|2999|9999)-12-3[01]"
)
# Zero is an ordinary value for these.
AMOUNT_WORDS = {
    *("amount", "amt", "area", "balance", "bonus", "charge", "charges", "cost", "count", "debt", "discount", "fare"),
    *("fee", "gain", "hours", "income", "loss", "mins", "minutes", "num", "number", "paid", "pay", "payment", "qty"),
    *("quantity", "revenue", "salary", "sales", "sf", "spend", "spent", "sqft", "tax", "tip", "total", "wage"),
}
INNER_CODES = (-99, -999, -9_999, -99_999, -999_999)
MOST_CODES = 4
FEWEST_VALUES = 15
FEWEST_ROWS = 5
YEAR = 365 * 86_400


@dataclass(frozen=True)
class Sentinel:
    """`text` is the value as typed, and `low` and `high` bound the column's other values in the sample."""

    value: float
    text: str
    rows: Matches
    low: float
    high: float


@dataclass(frozen=True)
class Values:
    """A column's distinct finite values in a sample, in rising order, and the rows of each."""

    distinct: Floats
    counts: Floats

    def mirrored(self) -> Values:
        """The same with signs changed, so that one test serves both ends."""
        return Values(-self.distinct[::-1], self.counts[::-1])

    def above(self, value: float) -> Values:
        start = np.searchsorted(self.distinct, value, "right")
        return Values(self.distinct[start:], self.counts[start:])

    def rows_of(self, values: Floats) -> Floats:
        indices = np.searchsorted(self.distinct, values).clip(max=len(self.distinct) - 1)
        return np.where(self.distinct[indices] == values, self.counts[indices], 0.0)

    def quantile(self, share: float) -> float:
        return float(self.distinct[np.searchsorted(np.cumsum(self.counts), share * self.counts.sum())])

    @property
    def spread(self) -> float:
        """A standard deviation from the interquartile range, robust to the tails."""
        return (self.quantile(0.75) - self.quantile(0.25)) / 1.35


def measurements(data: Dataset, *types: ColumnType) -> tuple[str, ...]:
    """The columns of these types whose values are quantities that a model or a split would use."""
    columns = data.roles.having("feature", "subgroup", "target", "time")
    classes = data.target.column if data.target and data.target.levels else None
    return tuple(name for name in columns if data.type_of(name) in types and name != classes)


@memoised
def sampled_values(table: Table, column: str) -> Values:
    numbers = table.sample.numbers(column)
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    return Values(distinct, counts.astype(float))


@memoised
def sentinels(data: Dataset, table: Table, column: str) -> tuple[Sentinel, ...]:
    profile = table.profiles[column]
    if profile.distinct < 3 or not profile.low < profile.high:
        return ()
    is_date = data.type_of(column) is ColumnType.DATETIME
    values = sampled_values(table, column)
    found = []
    for sign, end, seen in ((1, profile.low, values), (-1, -profile.high, values.mirrored())):
        if is_date:
            codes = list(_date_codes(end, seen, sign))
        else:
            codes = list(_end_codes(end, seen, sign)) or list(_lone_point_masses(end, seen, sign, column))
            codes = codes or (list(_inner_codes(seen)) if sign == 1 else [])
        for code, fewest_sampled, fewest in codes:
            rows = rows_with(table, column, (sign * code + 0.0,))
            if rows.count >= fewest and rows.count * len(table.sample) / table.rows >= fewest_sampled:
                found.append((sign * code + 0.0, rows))
    rest = values.distinct[~np.isin(values.distinct, [value for value, _ in found])]
    format_value = words.moment if is_date else words.level
    return tuple(Sentinel(value, format_value(value), rows, rest[0], rest[-1]) for value, rows in found if len(rest))


def sentinel_values(data: Dataset, table: Table, column: str) -> list[float]:
    return [sentinel.value for sentinel in sentinels(data, table, column)]


# A value at the low end, and the rows that it needs in the sample and in the table.
Candidate = tuple[float, float, int]


def _date_codes(end: float, values: Values, sign: int) -> Iterator[Candidate]:
    rest = values.above(end)
    if len(rest.distinct) > 1 and DATE_CODES.fullmatch(words.moment(sign * end)):
        gap, span = rest.distinct[0] - end, rest.distinct[-1] - rest.distinct[0]
        if gap > max(2 * YEAR, span / 10):
            yield end, 0, 1 if gap > span else 3


def _end_codes(end: float, values: Values, sign: int) -> Iterator[Candidate]:
    """Customary codes at the low end of `values`, which are the column's times `sign`."""
    ends = [end, *values.above(end).distinct[: MOST_CODES - 1].tolist()]
    is_code = [CODE.fullmatch(words.level(sign * value)) is not None for value in ends]
    for count in range([*is_code, False].index(False), 0, -1):
        rest = values.above(ends[count - 1])
        if len(rest.distinct) < 2 or (sign == -1 and _are_prices(rest)):
            continue
        gap, span = rest.distinct[0] - ends[count - 1], rest.quantile(0.99) - rest.distinct[0]
        tail = rest.quantile(0.01) - rest.distinct[0]
        has_other_sign = sign == 1 and ends[count - 1] < 0 <= rest.distinct[0]
        if has_other_sign or (gap > 2 * span and gap > 3 * tail and span > 0):
            yield from ((value, 0, 1 if sign * value <= -99 or abs(value) > 9_000 else 3) for value in ends[:count])
            return
        if gap > max(span / 4, tail) and len(rest.distinct) >= FEWEST_VALUES and count == 1:
            yield end, _point_mass_rows(rest), FEWEST_ROWS
            return


def _are_prices(values: Values) -> bool:
    """Beside 499 and 799, 999 is one more price."""
    return sum(words.level(value).endswith(("49", "99")) for value in values.distinct[:6]) >= 2


def _lone_point_masses(end: float, values: Values, sign: int, column: str) -> Iterator[Candidate]:
    """A point mass at -1, zero or a round number. These are often real, so they need a column of many values."""
    rest = values.above(end)
    if len(rest.distinct) < FEWEST_VALUES:
        return
    if sign == 1 and end == -1 and rest.distinct[0] >= 0:
        yield end, 0 if rest.distinct[0] >= 5 else _point_mass_rows(rest), FEWEST_ROWS
    elif end == 0:
        if sign == 1 and not name_words(column) & AMOUNT_WORDS and _zero_stands_apart(values, rest):
            yield end, 0, FEWEST_ROWS
    elif end % 100 == 0 and float(f"{end:.0e}") == end and not (sign == -1 and end == -100):  # 100 tops a percentage
        gap = rest.distinct[0] - end
        if sign == 1 and end < 0 <= rest.distinct[0]:
            yield end, 0, FEWEST_ROWS
        elif gap > max(rest.spread / 2, 4 * (rest.quantile(0.02) - rest.distinct[0])) and _is_dense(rest, gap):
            yield end, _point_mass_rows(rest), FEWEST_ROWS


def _inner_codes(values: Values) -> Iterator[Candidate]:
    """In a column of large negative numbers a code is no extreme, but still a point mass."""
    for index in np.flatnonzero(np.isin(values.distinct, INNER_CODES)).tolist():
        around = np.delete(values.counts[max(index - 5, 0) : index + 6], min(index, 5))
        if len(values.distinct) >= FEWEST_VALUES:
            yield float(values.distinct[index]), 10 * float(around.max()), FEWEST_ROWS


def _point_mass_rows(rest: Values) -> float:
    """The rows that would stand out beside the nearest values."""
    return 2 * float(rest.counts[:5].mean())


def _is_dense(rest: Values, gap: float) -> bool:
    """Whether the values beyond a gap lie close together, unlike a price list's or a long tail's."""
    return bool(rest.distinct[10] - rest.distinct[0] < gap)


def _zero_stands_apart(values: Values, rest: Values) -> bool:
    """Counts and amounts lean towards zero. A body measurement forms a bell that dies out well before it."""
    middle, lowest = rest.quantile(0.5), rest.distinct[0]
    steps = np.diff(rest.distinct[:FEWEST_VALUES])
    step = float(max(np.median(steps), steps[:3].mean()))
    is_minority = rest.counts.sum() > values.counts.sum() / 2
    return bool(is_minority and middle >= 2.5 * rest.spread > 0 and lowest >= max(0.15 * middle, 4 * step))
