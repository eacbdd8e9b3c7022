"""One sheet of an Excel or OpenDocument workbook, read as text."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError, unknown
from dataset_audit.io.read.dialect import SAMPLE_ROWS, Dialect
from dataset_audit.io.read.files import File, reading
from dataset_audit.io.read.layout import Layout, filled, find_layout
from dataset_audit.io.read.names import column_names
from dataset_audit.io.read.parts import Cells, filled_cells, rows_per_batch
from dataset_audit.io.read.reader import Opened, Reader, Storage
from dataset_audit.io.read.totals import with_totals_set_aside


@dataclass(frozen=True, eq=False)
class SheetPart:
    """The library loads a sheet whole, so its cells are kept rather than parsed again."""

    label: str
    layout: Layout
    table: pa.RecordBatch

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        return with_totals_set_aside(self._batches(batch_rows), Dialect().joined)

    def _batches(self, batch_rows: int | None) -> Iterator[Cells]:
        step = rows_per_batch(8 * self.table.num_columns, batch_rows)
        for start in range(0, len(self.table), step):
            piece = self.table.slice(start, step)
            yield filled_cells(piece, np.arange(len(piece), dtype=np.int64) + self.layout.skipped + start + 1)


def _is_workbook(file: File, settings: Settings) -> bool:
    if file.compression == "zip":
        return any(name.startswith("xl/") or name == "content.xml" for name in file.members())
    return file.start(4) == b"\xd0\xcf\x11\xe0"


def _open(file: File, settings: Settings, scratch: Path) -> Opened:
    name, rows, notes = _chosen_sheet(file, settings.sheet)
    top = next((position for position, row in enumerate(rows) if filled(row)), None)
    if top is None:
        raise AuditError(f"{file.label}: the sheet {name!r} is empty")
    layout = find_layout(rows[: top + SAMPLE_ROWS])
    named = range(layout.first, layout.first + len(layout.names))
    body = rows[layout.skipped :]
    if any(filled(row[: named.start]) or filled(row[named.stop :]) for row in body):
        notes.append("cells beside the table, under no header, were not read")
    columns = [pa.array([row[position] for row in body], pa.string()) for position in named]
    table = pa.RecordBatch.from_arrays(columns, names=[str(position) for position in named])
    storage = Storage("excel", layout.header, sheet=name)
    return Opened(
        SheetPart(file.label, layout, table), column_names(layout.names), storage, "row", (*notes, *layout.notes)
    )


def _chosen_sheet(file: File, wanted: str | None) -> tuple[str, list[list[str]], list[str]]:
    """The wanted sheet, or else the first visible one that holds a table rather than a few notes."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with reading(file.label, CalamineError), file.path.open("rb") as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets if wanted or sheet.visible == SheetVisibleEnum.Visible]
        if not names:
            raise AuditError(f"{file.label} is empty: it has no visible sheet")
        load = partial(workbook.get_sheet_by_name, load_merged_cells=False)
        if wanted is None:
            sheet = next((sheet for sheet in map(load, names) if sheet.width > 1 and sheet.height > 2), None)
            sheet = sheet or load(names[0])
        else:
            sheet = load(_named(wanted, names))
        name, values = sheet.name, sheet.to_python(skip_empty_area=False)
    is_a_choice = wanted is None and len(names) > 1
    notes = [f"read the sheet {name!r}, one of {len(names)}; --sheet chooses another"] if is_a_choice else []
    return name, [list(map(_cell_text, row)) for row in values], notes


def _named(wanted: str, names: Sequence[str]) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise unknown("sheet", wanted, names)


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        text = repr(value)
        # A stored 1.234 is no thousands spelling, and a further zero says so.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return value.isoformat(" ") if isinstance(value, dt.datetime) else str(value)


WORKBOOK = Reader(_is_workbook, _open)
