"""One sheet of an Excel or OpenDocument workbook, read as text."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa
lazy import python_calamine as calamine

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError, unknown
from dataset_audit.io.read.dialect import SAMPLE_ROWS, Dialect
from dataset_audit.io.read.files import File, FileBacked, reading
from dataset_audit.io.read.layout import filled, find_layout
from dataset_audit.io.read.names import column_names
from dataset_audit.io.read.parts import Cells, rows_per_batch, sliced, without_empty_rows
from dataset_audit.io.read.reader import Opened, Reader, Storage
from dataset_audit.io.read.totals import with_totals_set_aside

# The library takes 32 bytes for each cell from the first to the last, empty or not.
MAX_EMPTY_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*+(?<!/)><(?:\w+:)?(?:v|f|is)\b')


class ErrorCell(str):
    """A cell such as #N/A, as opposed to a text that reads the same."""


@dataclass(frozen=True, eq=False)
class SheetPart(FileBacked):
    """The library loads a sheet whole, so its cells are kept: as text, and by column as the `values` that they hold."""

    first_row: int
    texts: Sequence[pa.Array]
    values: Sequence[Sequence[Any]]

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        step = rows_per_batch(8 * len(self.texts), batch_rows)
        return with_totals_set_aside(
            map(without_empty_rows, sliced(self.texts, step, self.first_row)), Dialect().joined
        )


def _is_workbook(file: File, settings: Settings) -> bool:
    if file.compression == "zip":
        return any(name.startswith("xl/") or name == "content.xml" for name in file.members())
    return file.start(4) == b"\xd0\xcf\x11\xe0"


def _open(file: File, settings: Settings, scratch: Path) -> Opened:
    name, columns, notes = _chosen_sheet(file, settings.sheet)
    texts = [list(map(_cell_text, column)) for column in columns]
    top = next((position for position, row in enumerate(zip(*texts, strict=True)) if filled(row)), None)
    if top is None:
        raise AuditError(f"{file.label}: the sheet {name!r} is empty")
    layout = find_layout(list(zip(*(column[: top + SAMPLE_ROWS] for column in texts), strict=True)))
    named = range(layout.first, layout.first + len(layout.names))
    if any(filled(column[layout.skipped :]) for position, column in enumerate(texts) if position not in named):
        notes.append("cells beside the table, under no header, were not read")
    body = [pa.array(texts[position][layout.skipped :], pa.string()) for position in named]
    part = SheetPart(file, layout.skipped + 1, body, [columns[position] for position in named])
    storage = Storage("excel", layout.header, sheet=name)
    return Opened(part, column_names(layout.names), storage, "row", (*notes, *layout.notes))


def _chosen_sheet(file: File, wanted: str | None) -> tuple[str, list[list[Any]], list[str]]:
    """The columns of the wanted sheet, or else of the first visible one that holds a table rather than a few notes."""

    def load(name: str) -> calamine.CalamineSheet:
        _refuse_stray_cells(file, name)
        return workbook.get_sheet_by_name(name, load_merged_cells=False)

    def stored(value: Any) -> Any:
        if isinstance(value, float):
            return int(value) if value.is_integer() and abs(value) < 1e15 else value
        return ErrorCell(value.value) if isinstance(value, calamine.CellError) else value

    damage = (calamine.CalamineError, ElementTree.ParseError, KeyError, OverflowError, ValueError)
    with reading(file.label, *damage), _panics_as_errors(), file.stored() as stream:
        workbook = calamine.CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets if wanted or sheet.visible == calamine.SheetVisibleEnum.Visible]
        if not names:
            raise AuditError(f"{file.label} is empty: it has no visible sheet")
        if wanted is None:
            sheet = next((sheet for sheet in map(load, names) if sheet.width > 1 and sheet.height > 2), None)
            sheet = sheet or load(names[0])
        else:
            sheet = load(_named(wanted, names))
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    is_a_choice = wanted is None and len(names) > 1
    notes = [f"read the sheet {sheet.name!r}, one of {len(names)}; --sheet chooses another"] if is_a_choice else []
    return sheet.name, [list(map(stored, column)) for column in zip(*rows, strict=True)], notes


@contextmanager
def _panics_as_errors() -> Iterator[None]:
    """Rust prints a panic to standard error itself, and raises it as a class that cannot be imported."""
    stderr = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise ValueError(f"the workbook is damaged ({error})") from error
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _refuse_stray_cells(file: File, sheet: str) -> None:
    """Measure a sheet of an .xlsx file before it is loaded. The size that it declares counts formatted blanks too."""
    if file.compression != "zip" or "xl/workbook.xml" not in file.members():
        return
    letters, last_row, cells = {b"A"}, 0, 0
    with (
        file.stored() as stored,
        zipfile.ZipFile(stored) as archive,
        archive.open(_member_of(archive, sheet)) as stream,
    ):
        rest = b""
        while chunk := stream.read(2**20):
            xml, tag, rest = (rest + chunk).rpartition(b"row>")
            if found := _FILLED_CELL.findall(xml + tag):
                letters.update(column for column, _ in found)
                last_row, cells = max(last_row, int(found[-1][1])), cells + len(found)
    last_column = max(letters, key=lambda column: (len(column), column))
    width = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(last_column)))
    if width * last_row - cells > max(MAX_EMPTY_CELLS, 20 * cells):
        raise AuditError(
            f"{file.label}: the sheet {sheet!r} reaches {last_column.decode()}{last_row} but is nearly empty; "
            "delete the stray cells beyond the table"
        )


def _member_of(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = {each.get("name"): value for each in sheets for key, value in each.items() if key.endswith("}id")}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {each.get("Id"): each.attrib["Target"] for each in relations}[ids[sheet]]
    members = {name.lower(): name for name in archive.namelist()}
    return members["xl/" + target.lower().removeprefix("/").removeprefix("xl/")]


def _named(wanted: str, names: Sequence[str]) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise unknown("sheet", wanted, names)


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        text = repr(value)
        # A stored 1.234 has no thousands separator, and a further zero makes that clear.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return "" if value is None else str(value)


WORKBOOK = Reader(_is_workbook, _open)
