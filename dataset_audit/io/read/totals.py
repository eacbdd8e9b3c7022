"""The row of totals that spreadsheets put below a table. As data, it would be the largest outlier of every column."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from dataset_audit.io.arrow import among
from dataset_audit.io.read.layout import Row, is_value
from dataset_audit.io.read.parts import Cells, Malformed

CAPTIONS = tuple(
    spell(word) + colon
    for word in ("total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale", "合计", "合計")
    for spell in (str.lower, str.capitalize, str.title, str.upper)
    for colon in ("", ":")
)


def with_totals_set_aside(batches: Iterable[Cells], joined: Callable[[Row], str]) -> Iterator[Cells]:
    """Count the last row as malformed if it holds only numbers after a caption that no other row has."""
    captions = 0
    held: list[Cells] = []  # a batch that ends in such a row, and the rowless ones after it
    for cells in batches:
        if len(cells.rows):
            yield from held
            is_caption = among(cells.table.column(0), CAPTIONS)
            captions += int(is_caption.sum())
            held = [cells] if captions == 1 and is_caption[-1] and _are_totals(_last_row(cells)[1:]) else []
        elif held:
            held.append(cells)
        if not held:
            yield cells
    if held:
        last, *trailing = held
        totals = Malformed(int(last.rows[-1]), joined(_last_row(last)))
        malformed = sorted([*last.malformed, totals], key=lambda row: row.number)
        yield Cells(last.table.slice(0, len(last.rows) - 1), last.rows[:-1], tuple(malformed))
        yield from trailing


def _last_row(cells: Cells) -> Row:
    return [column[-1].as_py() for column in cells.table.columns]


def _are_totals(row: Row) -> bool:
    filled = [cell for cell in row if cell.strip()]
    return bool(filled) and all(map(is_value, filled))
