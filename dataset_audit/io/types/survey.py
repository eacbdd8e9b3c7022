"""What the cells of each column look like, counted so that the counts of batches add up."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto

MAX_WORDS = 50
MAX_SPELLINGS = 10_000
MAX_MISFIT_ROWS = 1_000


class Kind(IntEnum):
    """Each cell that is not null has one kind. In an array of kinds, 0 is a cell that has none."""

    WHOLE = auto()
    FRACTION = auto()  # stored as a number, so it has no separator
    POINT = auto()  # 1.5 or 1,234.5
    COMMA = auto()  # 1,5 or 1.234,5
    POINT_THEN_THREE = auto()  # 1.234
    COMMA_THEN_THREE = auto()  # 1,234
    LEADING_ZERO = auto()
    LONG_INTEGER = auto()

    DATE = auto()
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    EITHER_FIRST = auto()

    COUNTRY = auto()
    TWO_LETTERS = auto()
    WITH_UNIT = auto()  # 12.5 kg
    SENTENCE = auto()
    WORD = auto()

    PLACEHOLDER = auto()  # "?" or "unknown"
    NONE = auto()  # "None": a null among numbers, a level among words
    VECTOR = auto()


FRACTIONS = (Kind.FRACTION, Kind.POINT, Kind.COMMA, Kind.POINT_THEN_THREE, Kind.COMMA_THEN_THREE)
NUMBERS = (Kind.WHOLE, Kind.LEADING_ZERO, Kind.LONG_INTEGER, *FRACTIONS)
DATES = (Kind.DATE, Kind.DAY_FIRST, Kind.MONTH_FIRST, Kind.EITHER_FIRST)
WORDS = (Kind.COUNTRY, Kind.TWO_LETTERS, Kind.WITH_UNIT, Kind.SENTENCE, Kind.WORD)


@dataclass(frozen=True)
class Unparsed:
    """Cells of a number or date column that became NaN. `rows` holds the first of them, and `examples` their text."""

    count: int = 0
    rows: tuple[int, ...] = ()
    examples: tuple[str, ...] = ()

    def merge(self, other: Unparsed) -> Unparsed:
        if not (self.count and other.count):
            return self if self.count else other
        cells = sorted(zip(self.rows + other.rows, self.examples + other.examples, strict=True))[:MAX_MISFIT_ROWS]
        return Unparsed(self.count + other.count, tuple(row for row, _ in cells), tuple(text for _, text in cells))


@dataclass(frozen=True)
class ColumnSurvey:
    """One column.

    `words` are the texts that are no number, date or placeholder, and None if there are many. `low` and `high`
    bound the numbers, and `lengths` holds each batch's shortest and longest list. `is_categorical` is true if the
    input declares the column so. `placeholders` holds the unparsed that mark a missing value, by their text, and
    `unparsed` the others. `placeholder_levels` are such texts in a column of any type.

    `spellings` are the distinct texts before trimming, and None if there are many. `null_words` counts the cells
    that hold NA or the like, and `typed_words` are those of them that came as strings in typed data.
    """

    kinds: Counter[Kind] = field(default_factory=Counter)
    words: frozenset[str] | None = frozenset()
    low: float = math.inf
    high: float = -math.inf
    lengths: frozenset[int] = frozenset()
    is_categorical: bool = False
    unparsed: Unparsed = Unparsed()
    placeholders: Mapping[str, Unparsed] = field(default_factory=dict)
    placeholder_levels: frozenset[str] = frozenset()
    spellings: frozenset[str] | None = frozenset()
    null_words: Counter[str] = field(default_factory=Counter)
    typed_words: frozenset[str] = frozenset()

    def count(self, *kinds: Kind) -> int:
        return sum(self.kinds.get(kind, 0) for kind in kinds)

    @property
    def unread(self) -> int:
        """How many cells became NaN though they are not null."""
        return self.unparsed.count + sum(cells.count for cells in self.placeholders.values())

    def merge(self, other: ColumnSurvey) -> ColumnSurvey:
        placeholders = dict(self.placeholders)
        for text, cells in other.placeholders.items():
            placeholders[text] = placeholders.get(text, Unparsed()).merge(cells)
        return ColumnSurvey(
            kinds=self.kinds + other.kinds,
            words=_union(self.words, other.words, MAX_WORDS),
            low=min(self.low, other.low),
            high=max(self.high, other.high),
            lengths=self.lengths | other.lengths,
            is_categorical=self.is_categorical or other.is_categorical,
            unparsed=self.unparsed.merge(other.unparsed),
            placeholders=placeholders,
            placeholder_levels=self.placeholder_levels | other.placeholder_levels,
            spellings=_union(self.spellings, other.spellings, MAX_SPELLINGS),
            null_words=self.null_words + other.null_words,
            typed_words=self.typed_words | other.typed_words,
        )


def _union(ours: frozenset[str] | None, theirs: frozenset[str] | None, most: int) -> frozenset[str] | None:
    return None if ours is None or theirs is None or len(both := ours | theirs) > most else both


@dataclass(frozen=True)
class Survey:
    """`Survey()` is the survey of no rows."""

    columns: Mapping[str, ColumnSurvey] = field(default_factory=dict)

    def __getitem__(self, name: str) -> ColumnSurvey:
        return self.columns.get(name) or ColumnSurvey()

    def merge(self, other: Survey) -> Survey:
        columns = dict(self.columns)
        for name, column in other.columns.items():
            columns[name] = columns[name].merge(column) if name in columns else column
        return Survey(columns)
