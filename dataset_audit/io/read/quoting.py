"""Cutting delimited text into blocks of whole rows, quoted so that Arrow's parser reads them rightly.

Left to itself, that parser lets one stray quote swallow every row up to the next quote.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import pyarrow as pa

from dataset_audit.io.arrow import matches
from dataset_audit.io.read.dialect import LINE_END, Dialect


@dataclass(frozen=True)
class Block:
    """Whole rows in standard quoting. `originals` gives each rewritten row as it was typed."""

    text: str
    rest: str
    originals: dict[str, str] = field(default_factory=dict)


def whole_rows(text: str, dialect: Dialect, *, final: bool) -> Block:
    """Split `text` into whole rows and a rest, which needs more text unless this is the `final` piece."""
    end = len(text) if final else _last_line_end(text)
    if dialect.delimiter == " " and '"' not in text:
        lines = (" ".join(filter(None, line.split(" "))) + "\n" for line in _lines(text[:end]))
        return Block("".join(lines), text[end:])
    if not dialect.quoted or _is_standard(text, end, dialect):
        return Block(text[:end], text[end:])
    return _requoted(text, end, dialect, final)


def _lines(text: str) -> list[str]:
    lines = re.split(LINE_END, text)
    return lines if lines[-1] else lines[:-1]


def _last_line_end(text: str) -> int:
    feed = text.rfind("\n")
    # A carriage return at the very end may be half of a CRLF.
    return max(feed, text.rfind("\r", feed + 1, len(text) - 1)) + 1


def _standard_cell(dialect: Dialect) -> str:
    ends = rf"\x{ord(dialect.delimiter):02x}\r\n"
    inside = r'[^"\\]*' if dialect.backslashes else '[^"]*'
    bare = rf'[^"{ends}][^{ends}]*'
    if dialect.padded:
        bare = rf' *(?:[^ "{ends}][^{ends}]*)?'
    return rf'(?:"{inside}(?:""{inside})*"|{bare}|)'


def _is_standard(text: str, end: int, dialect: Dialect) -> bool:
    """Whether every quoted cell before `end` is closed. Arrow's regex engine checks this many times faster."""
    last_quote = text.rfind('"', 0, end)
    if last_quote < 0:
        return True
    if dialect.delimiter == " ":
        return False
    cell = _standard_cell(dialect)
    pattern = rf"\A(?:{cell}[\x{ord(dialect.delimiter):02x}\r\n])*{cell}\z"
    return bool(matches(pa.array([text[: min(last_quote + 2, end)]], pa.large_string()), pattern)[0])


def _requoted(text: str, end: int, dialect: Dialect, final: bool) -> Block:
    """Keep the runs of standard rows, and write the others anew."""
    delimiter = re.escape(dialect.delimiter)
    cell = f"(?>{_standard_cell(dialect)})"
    standard_rows = re.compile(
        "" if dialect.delimiter == " " else rf"(?:{cell}(?:{delimiter}{cell})*+(?:{LINE_END}))*+"
    )
    padding = " *+" if dialect.padded else ""
    closed = rf'{padding}"{dialect.inside_quotes}" *?{delimiter}'
    opened = rf'{padding}"{dialect.inside_quotes}\\?\Z'
    any_cell = rf"(?>{closed}|(?!{opened})[^{delimiter}\r\n]*+{delimiter})"
    unfinished_row = re.compile(f"{any_cell}*+{opened}")
    standard = Dialect(dialect.delimiter)

    pieces, originals, position = [], {}, 0
    while position < end:
        run = standard_rows.match(text, position, end)
        assert run is not None
        pieces.append(run[0])
        position = run.end()
        if position == end or (not final and unfinished_row.match(text, position, end)):
            break
        cells, row_end = next(dialect.records(text, position, end))
        rewritten = standard.joined(cells)
        originals[rewritten] = text[position:row_end].rstrip("\r\n")
        pieces.append(rewritten + "\r\n")  # neither half can join a neighbour's line end
        position = row_end
    return Block("".join(pieces), text[position:], originals)
