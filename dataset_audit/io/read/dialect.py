"""The dialect of a delimited file, sniffed from its first lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from dataset_audit.errors import AuditError
from dataset_audit.io.read.layout import Row, filled, is_comment, is_value, usual_width

DELIMITERS = "\t;|,"  # the comma is last, as it also appears inside numbers and sentences
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
DELIMITER_HINT = re.compile(r'(?i)"?sep=([\t -!#-~])')  # a first line for Excel
LINE_END = r"\r\n|\n|\r"
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Dialect:
    """`quoted` is False where quotes are plain characters; `backslashes` where a quote in a cell is `\\"`.

    `padded` is true if spaces follow each delimiter.
    """

    delimiter: str = ","
    quoted: bool = True
    backslashes: bool = False
    padded: bool = False
    line_end: str = "\n"

    @property
    def inside_quotes(self) -> str:
        """The pattern of what comes between a cell's quotes."""
        return r'(?:[^"\\]++|\\[\s\S]|"")*+' if self.backslashes else r'[^"]*+(?:""[^"]*+)*+'

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        delimiter = re.escape(self.delimiter)
        padding = " *+" if self.padded else ""
        quoted = f'{padding}"(?P<quoted>{self.inside_quotes})" *?' if self.quoted else "(?P<quoted>(?!))"
        gap = r" ++(?![\r\n]|\Z)" if self.delimiter == " " else delimiter
        lead = " *+" if self.delimiter == " " else ""
        tail = rf"(?:(?P<more>{gap})|{lead}(?:{LINE_END}|\Z))"
        return re.compile(rf"{lead}(?:{quoted}|(?P<bare>[^{delimiter}\r\n]*+)){tail}")

    def records(self, text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[list[str], int]]:
        """Each row's cells, and where it ends. A quote that is never closed is a plain character."""
        cells: list[str] = []
        end = len(text) if end is None else end
        for cell in self._cell.finditer(text, start, end):
            if cell.start() == end and not cells:
                return
            cells.append(cell["bare"] if cell["quoted"] is None else self._unescaped(cell["quoted"]))
            if cell["more"] is None:
                yield cells, cell.end()
                cells = []

    def sample(self, text: str) -> list[Row]:
        return [cells for cells, _ in islice(self.records(text), SAMPLE_ROWS)]

    def joined(self, cells: Row) -> str:
        """One row as text, without its line end."""
        return self.delimiter.join(map(self._written, cells))

    def _written(self, cell: str) -> str:
        if not self.quoted or not any(mark in cell for mark in (self.delimiter, '"', "\r", "\n")):
            return cell
        escaped = re.sub(r'(["\\])', r"\\\1", cell) if self.backslashes else cell.replace('"', '""')
        return f'"{escaped}"'

    def _unescaped(self, cell: str) -> str:
        return re.sub(r'\\(["\\])|"(")', r"\1\2", cell) if self.backslashes else cell.replace('""', '"')


def _checked_delimiter(typed: str) -> str:
    delimiter = DELIMITER_NAMES.get(typed.lower(), typed)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise AuditError(f"--delimiter must be one ASCII character other than a quote, or 'tab'; got {typed!r}")
    return delimiter


def find_dialect(head: str, delimiter: str | None) -> Dialect:
    """The dialect under which the rows of `head` are most alike. `delimiter` is as the user typed it."""
    if delimiter:
        return _dialect_with(head, _checked_delimiter(delimiter))
    if hint := DELIMITER_HINT.match(head):
        return _dialect_with(head, hint[1])
    candidates = [_dialect_with(head, mark) for mark in DELIMITERS if mark in head]
    fits = [_fit(dialect.sample(head)) for dialect in candidates]
    if any(fits):
        return candidates[fits.index(max(fits))]
    spaced = _dialect_with(head, " ")
    if _is_spaced_table(spaced.sample(head)):
        return spaced
    # One column. A delimiter that appears unquoted in its cells cannot be the file's.
    single = (_dialect_with(head, mark) for mark in ",\t;|")
    whole = (dialect for dialect in single if all(len(row) == 1 for row in dialect.sample(head)))
    return next(whole, _dialect_with(head, "\x1f"))


def _dialect_with(head: str, delimiter: str) -> Dialect:
    dialect = Dialect(delimiter, padded=delimiter == " ")
    if not dialect.padded and f"{delimiter} " in head:
        rows = [row for row in dialect.sample(head) if len(row) > 1 and filled(row)]
        if sum(row[1].startswith(" ") or not row[1] for row in rows) > 0.8 * len(rows):
            dialect = replace(dialect, padded=True)
    if strays := _stray_quotes(head, dialect):
        escaped, bare = replace(dialect, backslashes=True), replace(dialect, quoted=False)
        if '\\"' in head and not _stray_quotes(head, escaped):
            dialect = escaped
        elif delimiter == "\t" and _is_unquoted(head, bare, strays):
            dialect = bare
    _, end = next(dialect.records(head), ([], 0))
    line_end = re.search(rf"(?:{LINE_END})\Z", head[max(end - 2, 0) : end])
    return replace(dialect, line_end=line_end[0] if line_end else "\n")


def _stray_quotes(head: str, dialect: Dialect) -> int:
    """How many cells open with a quote that does not enclose them. The head may end inside a cell."""
    if '"' not in head:
        return 0
    ends = re.escape(dialect.delimiter) + r"\r\n"
    opening = rf'(?<![^{ends}]) *+"' if dialect.padded else rf'"(?<![^{ends}]")'
    cells = re.findall(rf'{opening}(?:{dialect.inside_quotes}(?:" *(?![^{ends}])|\Z)|(.))', head)
    return sum(map(bool, cells))


def _is_unquoted(head: str, bare: Dialect, strays: int) -> bool:
    """Whether a file with stray quotes was written with no quoting at all."""
    rows = [row for row in bare.sample(head) if filled(row)]
    width = usual_width(rows)
    opened = len(re.findall(r'"(?<![^\t\r\n]")', head))
    return strays * 10 >= opened and sum(len(row) == width for row in rows) >= 0.9 * len(rows)


def _fit(sample: list[Row]) -> float:
    """How well rows make a table of several columns; 0 if they do not."""
    rows = [row for row in sample if filled(row)]
    rows = [row for row in rows if not is_comment(row)] or rows
    if not rows:
        return 0
    width = usual_width(rows)
    if width == 1:
        return 0.01 if len(rows[0]) > 1 and len(rows) <= 3 else 0
    top = next(position for position, row in enumerate(rows) if len(row) > 1 and len(row) >= width - 1)
    share = sum(len(row) == width for row in rows[top:]) / len(rows[top:])
    is_named = all(map(_is_name, rows[top]))
    if len(rows[0]) > 1:
        return share + 1 + (0.5 if is_named else 0) + (0.2 if len(rows[0]) == width else 0)
    # The first line is a title, or else the header of a single column whose cells hold this mark.
    body = [row for row in rows[top + 1 :] if len(row) == width]
    has_values = sum(any(map(is_value, row)) for row in body) > 0.8 * len(body)
    is_table = body and (is_named or width > 2) and share >= (0.6 if has_values else 0.95)
    return share + 1 + (0.5 if is_named else 0) - top / 1000 if is_table else 0


def _is_name(cell: str) -> bool:
    """A cell with another delimiter in it is more likely a fragment of a row that was cut in the wrong places."""
    return not is_value(cell) and len(cell.split()) < 6 and not re.search(r"[\t;|]", cell)


def _is_spaced_table(sample: list[Row]) -> bool:
    rows = [row for row in sample if filled(row) and not is_comment(row)]
    width = usual_width(rows)
    if len(rows) < 2 or width < 2 or len(rows[0]) < max(width - 1, 2) or any(len(row) != width for row in rows[1:]):
        return False
    return sum(bool(re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", cell)) for cell in rows[-1]) * 3 >= width
