"""Where the table lies in the first rows of a text file or a sheet: titles, the header, spare columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from dataset_audit.io.types.strings import NULL_WORDS, PLACEHOLDERS
from dataset_audit.utils import words

Row = Sequence[str]

MAX_TITLE_ROWS = 50
SAMPLE_CELLS = 5_000
ROW_NAMES = "row_id"
VALUE = re.compile(r"[-+\u2212($€£ ]{0,3}[.,]?\d[\d.,:/T+\-Z\s]*+([eE][-+]?\d+)?[%)$€£]?")


@dataclass(frozen=True)
class Layout:
    """`skipped` rows come before the data, the header among them. Data rows have `width` cells.

    `header` is as typed, and None if there is none. `names` covers the cells from `first` on; the others are empty.
    A row may end after `required` cells, since the columns beyond are often empty.
    """

    skipped: int
    width: int
    header: tuple[str, ...] | None
    names: tuple[str, ...]
    required: int
    first: int = 0
    notes: tuple[str, ...] = ()
    value_columns: tuple[int, ...] = ()

    def completed(self, row: Row) -> list[str] | None:
        """The row at full width, if it differs from the others only in the empty cells that trail it."""
        named = self.first + len(self.names)
        if not self.required <= len(row) <= max(self.width, len(self.header or ())) or filled(row[named:]):
            return None
        if len(row) < named and not self.is_aligned(row):
            return None  # a cell was lost from the middle of the row
        return [*row[:named], *[""] * (self.width - min(len(row), named))]

    def is_aligned(self, row: Row) -> bool:
        """Whether no word falls under a column of numbers or dates."""
        cells = (row[column] for column in self.value_columns if column < len(row))
        return all(is_value(cell) or _is_missing(cell) for cell in cells)


def filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date rather than a name."""
    return VALUE.fullmatch(cell.strip()) is not None


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#")


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells; in a tie, the earliest that is more than one."""
    widths = Counter(len(row) for row in rows if filled(row))
    return max(widths, key=lambda width: (widths[width], width > 1), default=0)


def find_layout(rows: Sequence[Row], *, row_names: bool = False) -> Layout:
    """`rows` are the first rows, of which at least one is filled. `row_names` lets the header be one name short."""
    uncommented = [row for row in rows if filled(row) and not is_comment(row)]
    candidates = uncommented or [row for row in rows if filled(row)]
    width = usual_width(candidates[1:] or candidates)
    body = [row for row in candidates if len(row) == width]
    top = _first_table_row(rows, body)
    titles = sum(1 for row in rows[:top] if filled(row))
    notes = [f"skipped {words.counted(titles, 'title row')} above the table"] if titles else []

    data = [row for row in rows[top + 1 :] if filled(row)]
    if sum(len(row) == len(rows[top]) for row in data) * 2 >= len(data):
        width = len(rows[top])
    below = [row for row in data if len(row) == width]
    values = tuple(_value_columns(below, share=1))
    if len(rows[top]) == width and _is_data(rows[top], below):
        names = [f"column_{position + 1}" for position in range(_extent([rows[top], *below]))]
        notes.append(f"found no header row, so the columns are named column_1 to {names[-1]}")
        return Layout(top, width, None, tuple(names), len(names), 0, tuple(notes), values)

    names = list(rows[top])
    if row_names and width == len(names) + 1 and _has_row_names(below):
        names.insert(0, ROW_NAMES)
        notes.append(f"the header is one name short, so the first column is read as row names, called {ROW_NAMES}")
    if _extent([names]) > width or _extent(below) > len(names):
        width, below = len(names), []  # it is the rows that do not fit
    names = names[: _extent([names, *below])]
    first = 0
    while not any(row[first].strip() for row in [names, *below]) and below:
        first += 1
    required = _required_cells(data, len(names))
    return Layout(top + 1, width, tuple(rows[top]), tuple(names[first:]), required, first, tuple(notes), values)


def _required_cells(rows: Sequence[Row], named: int) -> int:
    """Some writers, Excel among them, leave off the empty cells at the end of a row."""
    if not any(len(row) >= named for row in rows):
        return named
    for column in range(named - 1, 0, -1):
        empty = sum(len(row) > column and not row[column].strip() for row in rows)
        absent = sum(len(row) <= column for row in rows)
        if empty < 0.05 * len(rows) and absent < max(0.2 * len(rows), 3):
            return column + 1
    return 1


def _extent(rows: Sequence[Row]) -> int:
    """The number of cells up to the last one that any row fills."""
    extent = 0
    for row in rows:
        extent = next((end for end in range(len(row), extent, -1) if row[end - 1].strip()), extent)
    return extent


def _has_row_names(rows: Sequence[Row]) -> bool:
    """R writes a distinct name before each row, and no header for it."""
    names = {row[0].strip() for row in rows} - {""}
    are_measured = all(map(is_value, names)) and not "".join(names).isdecimal()
    return len(names) == len(rows) > 1 and not are_measured and any(row[-1].strip() for row in rows)


def _first_table_row(rows: Sequence[Row], body: Sequence[Row]) -> int:
    """The position of the header, or of the first data row if there is no header."""
    width = len(body[0])
    used = sum(any(row[column].strip() for row in body) for column in range(width))
    positions = [position for position, row in enumerate(rows) if filled(row)][:MAX_TITLE_ROWS]

    def below(position: int) -> list[Row]:
        return [row for row in rows[position + 1 :] if len(row) == width and filled(row)]

    def is_full(row: Row) -> bool:
        return filled(row) >= used and not (is_comment(row) and len(row) != width)

    # Titles and group names have gaps. The first row without any is the header, if it has the look of one.
    full = next((position for position in positions if is_full(rows[position])), None)
    if full is not None and len(rows[full]) == width and _heads_values(rows[full], below(full)):
        return full
    for position, following in pairwise(positions):
        row, next_row = rows[position], rows[following]
        names_an_index = len(row) == width and not row[0].strip() and filled(row) == used - 1
        if position == full or names_an_index or (filled(row) * 2 > used and not is_comment(row)):
            return position
        if len(row) == len(next_row) == width and _is_data(next_row, below(following)):
            return position  # sparse, but the data has begun
    return positions[0]


def _value_columns(rows: Sequence[Row], share: float = 0.8) -> list[int]:
    """The columns that hold numbers or dates."""
    columns = []
    sample = rows[: max(10, SAMPLE_CELLS // len(rows[0]))] if rows else rows
    for position, column in enumerate(zip(*sample, strict=True)):
        cells = [cell for cell in column if not _is_missing(cell)]
        if cells and sum(map(is_value, cells)) >= share * len(cells):
            columns.append(position)
    return columns


def _is_missing(cell: str) -> bool:
    return cell.strip() in NULL_WORDS or cell.strip().lower() in PLACEHOLDERS


def _heads_values(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has a word above every column of numbers or dates."""
    cells = [row[column] for column in _value_columns(below)]
    return bool(cells) and not any(is_value(cell) or _is_missing(cell) for cell in cells)


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row is similar to the rows below it, and so no header."""
    cells = [row[column].strip() for column in _value_columns(below) if not _is_missing(row[column])]
    if cells:
        return all(map(is_value, cells)) and not _is_series(cells) and not _names_levels(row, below)
    recurring = [sum(other[column] == cell for other in below if other != row) > 1 for column, cell in enumerate(row)]
    return any(recurring) and all(recurs or len(cell.split()) > 3 for recurs, cell in zip(recurring, row, strict=True))


def _names_levels(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has a new word above each column of a few well-mixed levels, as a header would."""
    is_new = []
    for cell, column in zip(row, zip(*below, strict=True), strict=True):
        levels = Counter(column)
        if cell.strip() and not is_value(cell) and len(levels) * 10 <= len(column) and min(levels.values()) > 2:
            is_new.append(cell not in levels)
    return bool(is_new) and all(is_new)


def _is_series(cells: Sequence[str]) -> bool:
    """Whether values serve as names: positions from 0, years, or a long run such as wavelengths or dates."""
    if cells == [str(position) for position in range(len(cells))]:
        return len(cells) > 1
    if len(cells) > 3 and cells == [str(position + 1) for position in range(len(cells))]:
        return True
    try:
        steps = {float(later) > float(earlier) for earlier, later in pairwise(cells)}
    except ValueError:
        steps = {later > earlier for earlier, later in pairwise(cells)}
    are_periods = all(re.fullmatch(r"(19|20)\d\d(-\d\d){0,2}", cell) for cell in cells)
    return len(steps) == 1 and len(set(cells)) == len(cells) >= (3 if are_periods else 12)
