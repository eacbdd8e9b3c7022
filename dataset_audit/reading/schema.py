"""Each column's type: guessed from the first rows, then decided once from all rows of train and test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from dataset_audit.errors import AuditError, unknown
from dataset_audit.reading import decide
from dataset_audit.reading.arrays import Integers
from dataset_audit.reading.convert import ColumnType, Reading, convert_column
from dataset_audit.reading.dates import check_date_format, says_day_first
from dataset_audit.reading.levels import Spelling
from dataset_audit.reading.names import spelled_like
from dataset_audit.reading.parts import HEAD_ROWS
from dataset_audit.reading.sources import Source
from dataset_audit.reading.survey import ColumnSurvey, Kind, Survey
from dataset_audit.settings import Settings

__all__ = ["ColumnType", "Schema", "Survey", "guess_schema"]

FORCEABLE = (ColumnType.NUMBER, ColumnType.CATEGORY, ColumnType.DATETIME, ColumnType.TEXT)
HEAD_CELLS = 500_000


@dataclass(frozen=True)
class Schema:
    """`ambiguous_dates` are the columns whose order of day and month nothing settles; they must not serve as time."""

    readings: Mapping[str, Reading]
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
        schema = self._decided(survey)
        if self.time in schema.ambiguous_dates:
            raise AuditError(
                f"nothing in column {self.time!r} tells whether the day or the month comes first; "
                "say which with --date-format, such as %d/%m/%Y or %m/%d/%Y"
            )
        return schema

    def converts_like(self, other: Schema) -> bool:
        """Whether both give the same batches, so that the rows need not be read again."""
        return self._conversions() == other._conversions()

    def _conversions(self) -> dict[str, Reading]:
        return {
            name: replace(reading, type=ColumnType.CATEGORY) if reading.type is ColumnType.TEXT else reading
            for name, reading in self.readings.items()
        }

    def _decided(self, survey: Survey) -> Schema:
        types = {name: self.forced.get(name) or decide.column_type(survey[name]) for name in self.readings}
        numbers = [survey[name] for name, kind in types.items() if kind is ColumnType.NUMBER]
        habit = decide.Habit(
            points=sum(column.count(Kind.POINT) for column in numbers),
            commas=sum(column.count(Kind.COMMA) for column in numbers),
            delimiters=self.delimiters,
        )
        readings, doubts = {}, {}
        for name, kind in types.items():
            spelling, doubt = _settled(self.readings[name].spelling, kind, survey[name], habit)
            readings[name] = Reading(kind, spelling, min(survey[name].lengths) if kind is ColumnType.VECTOR else 0)
            if kind is ColumnType.NUMBER and decide.holds_serial_dates(name, survey[name]):
                doubt = "the numbers look like a spreadsheet's serial dates, and are read as numbers; --time takes them"
            if doubt:
                doubts[name] = doubt
        ambiguous = frozenset(name for name in doubts if types[name] is ColumnType.DATETIME)
        return replace(self, readings=readings, notes=_notes(doubts), ambiguous_dates=ambiguous)


def _settled(
    spelling: Spelling, kind: ColumnType, column: ColumnSurvey, habit: decide.Habit
) -> tuple[Spelling, str | None]:
    """The spelling that a column's cells call for, and the doubt that remains."""
    if kind is ColumnType.NUMBER:
        grouping, is_settled = decide.grouping(column, habit)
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
        order = decide.day_first(column, says_day_first(spelling.date_format))
        if order is None:
            doubt = "nothing tells whether the day or the month comes first, so it is not used as time"
            return replace(spelling, day_first=True), f"{doubt}; say which with --date-format"
        return replace(spelling, day_first=order), None
    is_country = kind is ColumnType.CATEGORY and decide.keeps_na(column) and "NA" not in spelling.na_values
    return replace(spelling, keeps_na=is_country), None


def _notes(doubts: Mapping[str, str]) -> tuple[str, ...]:
    """One note for each doubt, with the columns that share it."""
    notes = []
    for doubt in dict.fromkeys(doubts.values()):
        names = [repr(name) for name in doubts if doubts[name] == doubt]
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
        notes.append(f"column{'s' * (len(names) > 1)} {listed}: {doubt}")
    return tuple(notes)


def guess_schema(sources: Sequence[Source], settings: Settings) -> Schema:
    """A schema for the columns of all sources, from the first rows of each."""
    columns = tuple(dict.fromkeys(name for source in sources for name in source.columns))
    forced = _forced_types(settings, columns)
    time = spelled_like([settings.time], columns)[0] if settings.time else None
    if settings.date_format:
        check_date_format(settings.date_format)
    spelling = Spelling(tuple(str(text).strip() for text in settings.na_values), date_format=settings.date_format)
    as_dates = replace(spelling, digits_are_dates=True)
    readings = {
        name: Reading(ColumnType.EMPTY, as_dates if name == time or forced.get(name) == "datetime" else spelling)
        for name in columns
    }
    if settings.date_format and time in readings:
        readings[time] = Reading(ColumnType.DATETIME, as_dates)
    delimiters = frozenset(source.storage.dialect.delimiter for source in sources if source.storage.dialect)
    schema = Schema(readings, forced, time, delimiters)

    head_rows = min(HEAD_ROWS, max(HEAD_CELLS // len(columns), 20))
    survey = Survey()
    for source in sources:
        batches = (cells for part in source.parts for cells in part.read(head_rows) if len(cells.rows))
        if head := next(batches, None):
            survey = survey.merge(schema.convert(head.table)[1])
    return schema._decided(survey)


def _forced_types(settings: Settings, columns: Sequence[str]) -> dict[str, ColumnType]:
    wanted = {**dict.fromkeys(settings.text, "text"), **settings.types}
    forced = {}
    for name, kind in zip(spelled_like(list(wanted), columns), wanted.values(), strict=True):
        if name not in columns:
            raise unknown("column", name, columns)
        if kind not in FORCEABLE:
            raise unknown("column type", str(kind), map(str, FORCEABLE))
        forced[name] = ColumnType(kind)
    return forced
