"""What a column is, judged from its survey."""

from __future__ import annotations

import re
from dataclasses import dataclass

from dataset_audit.io.types.convert import ColumnType
from dataset_audit.io.types.numbers import ThousandsSeparators
from dataset_audit.io.types.survey import DATES, FRACTIONS, NUMBERS, WORDS, ColumnSurvey, Kind

CLEAR_MAJORITY = 0.9
FEW_WORDS = 3
SCALE_POINTS = 12
SERIAL_DAYS = (25_569, 54_789)  # 1970 and 2050


def column_type(column: ColumnSurvey) -> ColumnType:
    if not column.kinds:
        return ColumnType.EMPTY
    values = column.count(*NUMBERS, *DATES, *WORDS, Kind.VECTOR)
    if not values:
        return ColumnType.CATEGORY
    if column.count(Kind.VECTOR) == values and len(column.lengths) == 1 and min(column.lengths) > 1:
        return ColumnType.VECTOR
    if _holds_quantities(column, values):
        return ColumnType.NUMBER
    if _prevails(column, column.count(*DATES), values):
        return ColumnType.DATETIME
    return ColumnType.TEXT if _holds_prose(column, values) else ColumnType.CATEGORY


def _prevails(column: ColumnSurvey, fitting: int, values: int) -> bool:
    """A few words such as "pending" may be common; many different ones mean codes, some of which are digits."""
    has_few_words = column.words is not None and len(column.words) <= FEW_WORDS
    return fitting >= CLEAR_MAJORITY * values or (has_few_words and fitting > values / 2)


def _holds_quantities(column: ColumnSurvey, values: int) -> bool:
    numbers = column.count(*NUMBERS)
    if column.is_categorical or not numbers:
        return False
    if column.count(*FRACTIONS) > numbers / 2:
        return numbers >= 0.75 * values or _prevails(column, numbers, values)
    if column.count(*FRACTIONS) <= numbers / 100:
        # One odd cell in a long column is a slip or an outlier, and does not make the others codes.
        are_codes = column.count(Kind.LEADING_ZERO) > numbers / 1000 or column.count(Kind.LONG_INTEGER) > numbers / 20
        # In "0, 1, 2, 3+" the last is a level like the others.
        is_scale = column.high - column.low <= SCALE_POINTS and values - numbers > 0.05 * values
        if are_codes or is_scale:
            return False
    return _prevails(column, numbers, values)


def _holds_prose(column: ColumnSurvey, values: int) -> bool:
    is_varied = column.words is None or len(column.words) > values / 2
    return is_varied and column.count(Kind.SENTENCE) >= 0.4 * values


def keeps_na(column: ColumnSurvey) -> bool:
    """Whether NA stands among country codes, and so is Namibia or North America."""
    countries = column.count(Kind.COUNTRY)
    is_one_code = column.words is not None and len(column.words) < 2
    are_other_codes = column.count(Kind.TWO_LETTERS) > countries / 10
    return countries >= 0.4 * column.count(*WORDS, *NUMBERS) > 0 and not is_one_code and not are_other_codes


def holds_serial_dates(name: str, column: ColumnSurvey) -> bool:
    """Whether numbers look like a spreadsheet's dates that have lost their format."""
    is_named_so = re.search(r"(?i:(?<![a-z])(date|day|datum)(?![a-z]))|[a-z]Date", name) is not None
    return is_named_so and SERIAL_DAYS[0] <= column.low <= column.high <= SERIAL_DAYS[1]


def day_first(column: ColumnSurvey, stated: bool | None) -> bool | None:
    """The order of day and month; None if it matters and nothing settles it."""
    days, months = column.count(Kind.DAY_FIRST), column.count(Kind.MONTH_FIRST)
    if max(days, months) > 10 * min(days, months):
        return days > months
    if stated is None and not column.count(Kind.EITHER_FIRST):
        return days >= months
    return stated


@dataclass(frozen=True)
class Habit:
    """How the rest of a table writes numbers: its cells with a clear decimal point or comma, and its delimiters."""

    points: int
    commas: int
    delimiters: frozenset[str]


def grouping(column: ColumnSurvey, habit: Habit) -> tuple[ThousandsSeparators, bool]:
    """What `1.234` and `1,234` mean in a column, and whether anything settles that."""
    points, commas = column.count(Kind.POINT), column.count(Kind.COMMA)
    if points or commas:
        # Both marks may be decimal, where train and test were saved in different countries.
        return ThousandsSeparators(point=points * 10 < commas, comma=commas * 10 < points), True
    if habit.delimiters == {","} and not column.count(Kind.COMMA_THEN_THREE):
        return ThousandsSeparators(), True
    if max(habit.points, habit.commas) > 10 * min(habit.points, habit.commas):
        has_decimal_comma = habit.commas > habit.points
        return ThousandsSeparators(point=has_decimal_comma, comma=not has_decimal_comma), True
    is_settled = not column.count(Kind.POINT_THEN_THREE, Kind.COMMA_THEN_THREE)
    return ThousandsSeparators(point=False, comma=";" not in habit.delimiters), is_settled
