"""Each column's type: guessed from the first rows, then decided once from all rows of train and test."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa

from dataset_audit.errors import AuditError
from dataset_audit.io.images.thumbnails import CATEGORIES, NUMBERS, property_name
from dataset_audit.io.types import inference
from dataset_audit.io.types.convert import ColumnFormat, ColumnType, convert_column
from dataset_audit.io.types.dates import is_day_first
from dataset_audit.io.types.distinct import Notation
from dataset_audit.io.types.strings import NAME_LIKE, NULL_WORDS
from dataset_audit.io.types.survey import ColumnSurvey, Kind, Survey
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Ints

__all__ = ["ColumnType", "Schema", "Survey"]

DAY_OR_MONTH = "it is ambiguous whether the day or the month comes first"
SERIAL_DATES = "the numbers look like a spreadsheet's serial dates, and are read as numbers; --time takes them"
Resolved = tuple[Notation, str | None]  # with a note on what stays ambiguous


@dataclass(frozen=True)
class Schema:
    """`ambiguous_dates` are the columns whose order of day and month is unknown; they must not serve as time.

    `has_text` is true if some input is of a format that has only words for a null. `image` is the column of images.
    """

    formats: Mapping[str, ColumnFormat]
    forced: Mapping[str, ColumnType] = field(default_factory=dict)
    time: str | None = None
    targets: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    delimiters: frozenset[str] = frozenset()
    has_text: bool = True
    notes: tuple[str, ...] = ()
    ambiguous_dates: frozenset[str] = frozenset()
    image: str | None = None

    @cached_property
    def types(self) -> Mapping[str, ColumnType]:
        return {name: format.type for name, format in self.formats.items()}

    @property
    def properties(self) -> tuple[str, ...]:
        """The columns that describe the images, and are in no file."""
        return tuple(property_name(self.image, name) for name in (*NUMBERS, *CATEGORIES)) if self.image else ()

    def convert(
        self, cells: pa.RecordBatch, rows: Ints | None = None, *, typed: bool = False
    ) -> tuple[pa.RecordBatch, Survey]:
        """The typed batch, and its survey, which refers to cells by `rows` (by default, their positions).

        Numbers and times (seconds since 1970 UTC) are float64 with NaN for null; categories and texts are
        dictionaries of distinct strings; vectors are fixed-size lists of float32. `typed` is as in `Cells`.
        """
        rows = np.arange(len(cells), dtype=np.int64) if rows is None else rows
        names = cells.schema.names
        columns, surveys = [], {}
        for name, column in zip(names, cells.columns, strict=True):
            values, survey = convert_column(column, self.formats[name], rows)
            surveys[name] = replace(survey, typed_words=frozenset(survey.null_words)) if typed else survey
            columns.append(values)
        return pa.RecordBatch.from_arrays(columns, names=names), Survey(surveys)

    def revised(self, *surveys: Survey) -> Schema:
        """The schema that the surveys of all rows of each table call for."""
        schema = self.decided(*surveys)
        if self.time in schema.ambiguous_dates:
            advice = "set --date-format, such as %d/%m/%Y or %m/%d/%Y"
            raise AuditError(f"in column {self.time!r}, {DAY_OR_MONTH}; {advice}")
        return schema

    def with_nulls(self, column: str, na_values: tuple[str, ...]) -> Schema:
        """The schema with these words for a null in one column."""
        own = self.formats[column]
        changed = replace(own, notation=replace(own.notation, na_values=na_values))
        return replace(self, formats={**self.formats, column: changed})

    def with_yyyymmdd(self, columns: Sequence[str], *, is_dates: bool) -> Schema:
        """The schema with these columns of numbers read as dates, or as numbers again."""
        kind = ColumnType.DATETIME if is_dates else ColumnType.NUMBER
        changed = {
            name: ColumnFormat(kind, replace(self.formats[name].notation, yyyymmdd=is_dates)) for name in columns
        }
        return replace(self, formats={**self.formats, **changed})

    def converts_like(self, other: Schema) -> bool:
        """Whether both give the same batches, so that the rows need not be read again."""
        return self._conversions() == other._conversions()

    def _conversions(self) -> list[tuple[ColumnType, Notation, int]]:
        stored = {ColumnType.TEXT: ColumnType.CATEGORY}
        return [(stored.get(each.type, each.type), each.notation, each.length) for each in self.formats.values()]

    def decided(self, train: Survey, *held_out: Survey) -> Schema:
        survey = reduce(Survey.merge, held_out, train)
        dated = (name for name, own in self.formats.items() if own.notation.yyyymmdd)
        if overturned := [name for name in dated if not inference.holds_days(name, survey[name], name == self.time)]:
            return self.with_yyyymmdd(overturned, is_dates=False)
        types = {name: self._type(name, survey[name]) for name in self.formats}
        quantities = [survey[name] for name, kind in types.items() if kind in (ColumnType.NUMBER, ColumnType.DATETIME)]
        numbers = sum((column.kinds for column in quantities), Counter[Kind]())
        formats, notes = {}, {}
        for name, kind in types.items():
            notation, column = replace(self.formats[name].notation, kept=()), survey[name]
            if kind is ColumnType.NUMBER:
                notation, note = self._of_numbers(notation, column, numbers)
                note = SERIAL_DATES if inference.holds_serial_dates(name, column) else note
            elif kind is ColumnType.DATETIME:
                notation, note = _of_dates(notation, column)
            else:
                notation, note = _keeping(notation, self._kept(name, kind, column)), None
                if name in self.targets:
                    notation, note = _of_classes(notation, train[name], quantities)
            formats[name] = ColumnFormat(kind, notation, min(column.lengths) if kind is ColumnType.VECTOR else 0)
            if note:
                notes[name] = note
        ambiguous = frozenset(name for name in notes if types[name] is ColumnType.DATETIME)
        return replace(self, formats=formats, notes=tuple(_shared_notes(notes)), ambiguous_dates=ambiguous)

    def _type(self, name: str, column: ColumnSurvey) -> ColumnType:
        infer = inference.source_type if self.formats[name].notation.opaque else inference.column_type
        return self.forced.get(name) or infer(column)

    def _of_numbers(self, notation: Notation, column: ColumnSurvey, table: Counter[Kind]) -> Resolved:
        thousands, is_resolved = inference.thousands(column, table, self.delimiters)
        # A change that touches no cell would only cost a second reading.
        if not column.count(Kind.POINT_THEN_THREE):
            thousands = replace(thousands, point=notation.thousands.point)
        if not (commas := column.count(Kind.COMMA_THEN_THREE)):
            thousands = replace(thousands, comma=notation.thousands.comma)
        example, meaning = "1,234" if commas else "1.234", "thousands" if commas and thousands.comma else "decimals"
        note = f"numbers like {example} may have decimals or thousands; they are read as {meaning}"
        return replace(notation, thousands=thousands), None if is_resolved else note

    def _kept(self, name: str, kind: ColumnType, column: ColumnSurvey) -> set[str]:
        """A word that typed data has as a string is a level in every input, so that train and test agree."""
        is_opaque = self.formats[name].notation.opaque
        kept = set(column.typed_words if self.has_text and not is_opaque else NULL_WORDS)
        if kind is ColumnType.CATEGORY and inference.holds_regions(column):
            kept.add("NA")
        if kind is ColumnType.CATEGORY and not is_opaque and name not in self.ids:
            kept |= inference.padded_spellings(column)
        return kept


def _keeping(notation: Notation, texts: set[str]) -> Notation:
    nulls = ("", *notation.na_values)
    return replace(notation, kept=tuple(sorted(text for text in texts if text.strip() not in nulls)))


def _of_dates(notation: Notation, column: ColumnSurvey) -> Resolved:
    order = inference.day_first(column, is_day_first(notation.date_format))
    note = f"{DAY_OR_MONTH}, so it is not used as time; set --date-format"
    return replace(notation, day_first=order is not False), note if order is None else None


def _of_classes(notation: Notation, target: ColumnSurvey, quantities: list[ColumnSurvey]) -> Resolved:
    """In a text file, a target's NA may be a class or a missing label. Either way it gets a note."""
    unsure = (target.null_words.keys() & NAME_LIKE).difference(notation.kept, notation.na_values)
    if classes := unsure & inference.null_classes(target, quantities):
        note = f"{min(classes)!r} is read as a class; if it marks a missing label, pass --na-values {min(classes)}"
        return _keeping(notation, classes.union(notation.kept)), note
    return notation, f"{min(unsure)!r} is read as a missing label; if it is a class, rename it" if unsure else None


def _shared_notes(notes: Mapping[str, str]) -> Iterator[str]:
    """Each note once, with the columns that share it."""
    for note in dict.fromkeys(notes.values()):
        names = [repr(name) for name in notes if notes[name] == note]
        yield f"column{'s' * (len(names) > 1)} {words.listed(names)}: {note}"
