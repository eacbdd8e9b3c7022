"""Each column's type: guessed from the first rows, then decided once from all rows of train and test."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import Integers
from dataset_audit.io.types import inference
from dataset_audit.io.types.convert import ColumnFormat, ColumnType, convert_column
from dataset_audit.io.types.dates import says_day_first
from dataset_audit.io.types.distinct import Notation
from dataset_audit.io.types.survey import ColumnSurvey, Kind, Survey

__all__ = ["ColumnType", "Schema", "Survey"]


@dataclass(frozen=True)
class Schema:
    """`ambiguous_dates` are the columns whose order of day and month nothing settles; they must not serve as time."""

    readings: Mapping[str, ColumnFormat]
    forced: Mapping[str, ColumnType] = field(default_factory=dict)
    time: str | None = None
    delimiters: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    ambiguous_dates: frozenset[str] = frozenset()

    @cached_property
    def types(self) -> Mapping[str, ColumnType]:
        return {name: reading.type for name, reading in self.readings.items()}

    def convert(self, cells: pa.RecordBatch, rows: Integers | None = None) -> tuple[pa.RecordBatch, Survey]:
        """The typed batch, and its survey, which refers to cells by `rows` (by default, their positions).

        Numbers and times (seconds since 1970 UTC) are float64 with NaN for null; categories and texts are
        dictionaries of distinct trimmed strings; vectors are fixed-size lists of float32.
        """
        rows = np.arange(len(cells), dtype=np.int64) if rows is None else rows
        names = cells.schema.names
        columns, surveys = [], {}
        for name, column in zip(names, cells.columns, strict=True):
            values, surveys[name] = convert_column(column, self.readings[name], rows)
            columns.append(values)
        return pa.RecordBatch.from_arrays(columns, names=names), Survey(surveys)

    def revised(self, survey: Survey) -> Schema:
        """The schema that the survey of all rows calls for."""
        schema = self.decided(survey)
        if self.time in schema.ambiguous_dates:
            raise AuditError(
                f"nothing in column {self.time!r} tells whether the day or the month comes first; "
                "say which with --date-format, such as %d/%m/%Y or %m/%d/%Y"
            )
        return schema

    def converts_like(self, other: Schema) -> bool:
        """Whether both give the same batches, so that the rows need not be read again."""
        return self._conversions() == other._conversions()

    def _conversions(self) -> dict[str, ColumnFormat]:
        return {
            name: replace(reading, type=ColumnType.CATEGORY) if reading.type is ColumnType.TEXT else reading
            for name, reading in self.readings.items()
        }

    def decided(self, survey: Survey) -> Schema:
        types = {name: self.forced.get(name) or inference.column_type(survey[name]) for name in self.readings}
        numbers = [survey[name] for name, kind in types.items() if kind is ColumnType.NUMBER]
        habit = inference.Habit(
            points=sum(column.count(Kind.POINT) for column in numbers),
            commas=sum(column.count(Kind.COMMA) for column in numbers),
            delimiters=self.delimiters,
        )
        readings, doubts = {}, {}
        for name, kind in types.items():
            spelling, doubt = _settled(self.readings[name].spelling, kind, survey[name], habit)
            readings[name] = ColumnFormat(kind, spelling, min(survey[name].lengths) if kind is ColumnType.VECTOR else 0)
            if kind is ColumnType.NUMBER and inference.holds_serial_dates(name, survey[name]):
                doubt = "the numbers look like a spreadsheet's serial dates, and are read as numbers; --time takes them"
            if doubt:
                doubts[name] = doubt
        ambiguous = frozenset(name for name in doubts if types[name] is ColumnType.DATETIME)
        return replace(self, readings=readings, notes=_notes(doubts), ambiguous_dates=ambiguous)


def _settled(
    spelling: Notation, kind: ColumnType, column: ColumnSurvey, habit: inference.Habit
) -> tuple[Notation, str | None]:
    """The spelling that a column's cells call for, and the doubt that remains."""
    if kind is ColumnType.NUMBER:
        grouping, is_settled = inference.grouping(column, habit)
        # A change that touches no cell would only cost a second reading.
        if not column.count(Kind.POINT_THEN_THREE):
            grouping = replace(grouping, point=spelling.grouping.point)
        if not column.count(Kind.COMMA_THEN_THREE):
            grouping = replace(grouping, comma=spelling.grouping.comma)
        typed = "1,234" if column.count(Kind.COMMA_THEN_THREE) else "1.234"
        meaning = "thousands" if typed == "1,234" and grouping.comma else "decimals"
        doubt = f"nothing tells whether numbers like {typed} have decimals or thousands; they are read as {meaning}"
        return replace(spelling, grouping=grouping), None if is_settled else doubt
    if kind is ColumnType.DATETIME:
        order = inference.day_first(column, says_day_first(spelling.date_format))
        if order is None:
            doubt = "nothing tells whether the day or the month comes first, so it is not used as time"
            return replace(spelling, day_first=True), f"{doubt}; say which with --date-format"
        return replace(spelling, day_first=order), None
    is_country = kind is ColumnType.CATEGORY and inference.keeps_na(column) and "NA" not in spelling.na_values
    return replace(spelling, keeps_na=is_country), None


def _notes(doubts: Mapping[str, str]) -> tuple[str, ...]:
    """One note for each doubt, with the columns that share it."""
    notes = []
    for doubt in dict.fromkeys(doubts.values()):
        names = [repr(name) for name in doubts if doubts[name] == doubt]
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
        notes.append(f"column{'s' * (len(names) > 1)} {listed}: {doubt}")
    return tuple(notes)
