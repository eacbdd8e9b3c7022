"""The row of totals that spreadsheets put below a table. As data, it would be the largest outlier of every column."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from dataset_audit.io.arrow import matches
from dataset_audit.io.read.layout import Row, is_value
from dataset_audit.io.read.parts import Cells, Malformed
from dataset_audit.io.types.numbers import ThousandsSeparators, parse_numbers

CAPTION = r"(?i)^(totals?|grand total|sum|summe|gesamt|totaal|totale|合计|合計):?$"


def with_totals_set_aside(batches: Iterable[Cells], joined: Callable[[Row], str]) -> Iterator[Cells]:
    """Count the last row as malformed if it holds only numbers after a caption that no other row has."""
    captions = 0
    held: list[Cells] = []  # a batch that ends in such a row, and the rowless ones after it
    for cells in batches:
        if len(cells.rows):
            yield from held
            is_caption = matches(cells.table.column(0), CAPTION)
            captions += int(is_caption.sum())
            held = [cells] if captions == 1 and is_caption[-1] and _ends_in_totals(cells) else []
        elif held:
            held.append(cells)
        if not held:
            yield cells
    if held:
        last, *trailing = held
        totals = Malformed(int(last.rows[-1]), joined(_last_row(last)))
        yield replace(
            last, table=last.table[:-1], rows=last.rows[:-1], malformed=tuple(sorted([*last.malformed, totals]))
        )
        yield from trailing


def _last_row(cells: Cells) -> Row:
    return [column[-1].as_py() for column in cells.table.columns]


def _ends_in_totals(cells: Cells) -> bool:
    """A firm may be called Total, so one of its numbers must reach the sum of those above it in the batch."""
    if {is_value(cell) for cell in _last_row(cells)[1:] if cell.strip()} != {True}:
        return False
    columns = (
        parse_numbers(pc.utf8_trim_whitespace(column), ThousandsSeparators())[0] for column in cells.table.columns[1:]
    )
    return any(abs(values[-1]) >= 0.9 * abs(np.nansum(values[:-1])) for values in columns)
