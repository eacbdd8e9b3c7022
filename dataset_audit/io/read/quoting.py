"""Cutting delimited text into blocks of whole rows, quoted so that Arrow's parser reads them rightly.

Left to itself, that parser lets one stray quote swallow every row up to the next quote.
"""

import re
from dataclasses import dataclass, field
from itertools import islice

import pyarrow as pa

from dataset_audit.io.arrow import matches
from dataset_audit.io.read.dialect import LINE_END, Dialect
from dataset_audit.io.read.layout import Layout

LOOKAHEAD_LINES = 20
LINE = re.compile(r"[^\r\n]++(?:\r\n|\n|\r)?")
LONE_QUOTE = "the lines after a quote fit the header, so it is read as a plain character; other loaders may join them"
MULTILINE_CELL = "a quoted cell spans lines that could also be rows; it is read as one cell"


@dataclass(frozen=True)
class Block:
    """Whole rows in standard quoting. `originals` gives each rewritten row as it was typed.

    `assumptions` gives, for each that was made, where in `text` its first row starts.
    """

    text: str
    rest: str
    originals: dict[str, str] = field(default_factory=dict)
    assumptions: dict[str, int] = field(default_factory=dict)


def whole_rows(text: str, dialect: Dialect, layout: Layout, *, final: bool) -> Block:
    """Split `text` into whole rows and a rest, which needs more text unless this is the `final` chunk."""
    feed = text.rfind("\n")
    # A carriage return at the very end may be half of a CRLF.
    end = len(text) if final else max(feed, text.rfind("\r", feed + 1, len(text) - 1)) + 1
    if dialect.delimiter == " " and '"' not in text:
        lines = (" ".join(filter(None, line.split(" "))) for line in re.split(LINE_END, text[:end]))
        return Block("\n".join(lines), text[end:])
    if not dialect.quoted or _is_standard(text, end, dialect):
        return Block(text[:end], text[end:])
    return _requoted(text, end, dialect, layout, final)


def _standard_cell(dialect: Dialect, barred: str = "") -> str:
    """`barred` are the characters that may not come between the quotes."""
    ends = rf"\x{ord(dialect.delimiter):02x}\r\n"
    inside = rf'[^"\\{barred}]*' if dialect.backslashes else f'[^"{barred}]*'
    bare = rf' *(?:[^ "{ends}][^{ends}]*)?' if dialect.padded else rf'[^"{ends}][^{ends}]*'
    return rf'(?:"{inside}(?:""{inside})*"|{bare}|)'


def _is_standard(text: str, end: int, dialect: Dialect) -> bool:
    """Whether every quoted cell before `end` closes on its line. Arrow's regex engine checks this many times faster."""
    last_quote = text.rfind('"', 0, end)
    if last_quote < 0 or dialect.delimiter == " ":
        return last_quote < 0
    cell = _standard_cell(dialect, barred=r"\r\n")
    pattern = rf"\A(?:{cell}[\x{ord(dialect.delimiter):02x}\r\n])*{cell}\z"
    return bool(matches(pa.array([text[: min(last_quote + 2, end)]], pa.large_string()), pattern)[0])


def _standard_rows(dialect: Dialect, layout: Layout) -> str:
    """A row of several lines needs a closer look if its first line, and one of the next two, could be a row."""
    delimiter = re.escape(dialect.delimiter)
    cells = (f"(?>{_standard_cell(dialect, barred)})" for barred in (r"\r\n", ""))
    one_line, any_lines = (f"{cell}(?:{delimiter}{cell})*+(?:{LINE_END})" for cell in cells)
    bare = rf"[^{delimiter}\r\n]*+"
    if dialect.delimiter == "," and not dialect.padded:
        bare += f"(?:, {bare})*+"  # a comma in prose
    row = f"(?:{bare}{delimiter}){{{layout.required - 1}}}"
    ambiguous = rf'{row}[^\r\n]*+[\r\n]++(?:[^"\r\n]*+[\r\n]++)?{row}'
    return f"(?:{one_line}|(?!{ambiguous}){any_lines})*+"


def _requoted(text: str, end: int, dialect: Dialect, layout: Layout, final: bool) -> Block:
    """Keep the runs of standard rows, and write the others anew."""
    delimiter = re.escape(dialect.delimiter)
    standard_rows = re.compile("" if dialect.delimiter == " " else _standard_rows(dialect, layout))
    padding = " *+" if dialect.padded else ""
    closed = rf'{padding}"{dialect.inside_quotes}" *?{delimiter}'
    opened = rf'{padding}"{dialect.inside_quotes}\\?\Z'
    any_cell = rf"(?>{closed}|(?!{opened})[^{delimiter}\r\n]*+{delimiter})"
    unfinished_row = re.compile(f"{any_cell}*+{opened}")
    standard = Dialect(dialect.delimiter)

    chunks, originals, position = [], {}, 0
    assumptions: dict[str, int] = {}
    while position < end:
        run = standard_rows.match(text, position, end)
        assert run is not None
        chunks.append(run[0])
        position = run.end()
        if position == end:
            break
        cells, row_end = next(dialect.records(text, position, end))
        is_unfinished = not final and unfinished_row.match(text, position, end)
        lines = list(islice(LINE.finditer(text, position, end if is_unfinished else row_end), LOOKAHEAD_LINES))
        note = _assumption([line[0] for line in lines], dialect, layout) if len(lines) > 1 else None
        if is_unfinished and (note != LONE_QUOTE or len(lines) < LOOKAHEAD_LINES):
            break
        if note == LONE_QUOTE:
            cells, row_end = next(dialect.records(text, position, lines[0].end()))
        if note and note not in assumptions:
            assumptions[note] = sum(map(len, chunks))
        rewritten = standard.joined(cells)
        originals[rewritten] = text[position:row_end].rstrip("\r\n")
        chunks.append(rewritten + "\r\n")  # neither half can join a neighbour's line end
        position = row_end
    return Block("".join(chunks), text[position:], originals, assumptions)


def _assumption(lines: list[str], dialect: Dialect, layout: Layout) -> str | None:
    """What to assume of lines that a quote would join into one row, if each could be a row by itself."""

    def is_row(line: str) -> bool:
        cells, _ = next(dialect.records(line))
        is_prose = dialect.delimiter == "," and not dialect.padded and any(cell.startswith(" ") for cell in cells[1:])
        return bool(layout.completed(cells)) and not is_prose and layout.is_aligned(cells)

    if not is_row(lines[0]) or sum(map(is_row, lines)) < 0.75 * len(lines):
        return None
    # A comma or two may fall in the right places by chance. A tab does so only where it indents a line.
    delimiters = sum(line.strip().count(dialect.delimiter) for line in lines[1:])
    is_sure = delimiters >= 1 if dialect.delimiter == "\t" else delimiters >= 3 and is_row(lines[-1])
    return LONE_QUOTE if is_sure else MULTILINE_CELL
