"""Opening whatever the user passed as one table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError
from dataset_audit.io.read.columnar import ARROW, PARQUET
from dataset_audit.io.read.delimited import DELIMITED
from dataset_audit.io.read.excel import WORKBOOK
from dataset_audit.io.read.files import File
from dataset_audit.io.read.frames import open_frame
from dataset_audit.io.read.json import JSON_ARRAY, JSON_LINES
from dataset_audit.io.read.locate import find_files, partition_values, spooled
from dataset_audit.io.read.names import check_width, spelled_like
from dataset_audit.io.read.parts import AlignedPart, Cells, Part, RowUnit, empty_rows
from dataset_audit.io.read.reader import Opened, Storage

# A file goes to the first reader that recognises it.
READERS = (WORKBOOK, PARQUET, ARROW, JSON_ARRAY, JSON_LINES, DELIMITED)
TEXT_FORMATS = ("delimited", "excel")  # they have only words for a null
MAX_NOTES = 5


@dataclass(frozen=True)
class TableInput:
    """One table. `path` is as the user typed it, and `files` are those that it names; a frame has neither."""

    path: str | None
    columns: tuple[str, ...]
    parts: tuple[Part, ...]
    row_unit: RowUnit
    notes: tuple[str, ...]
    storage: Storage
    files: tuple[Path, ...] = ()

    def head(self, batch_rows: int) -> Cells:
        """The first batch that has a filled cell."""
        for cells in (
            cells for part in self.parts for cells in part.read(batch_rows) if not empty_rows(cells.table.columns).all()
        ):
            return cells
        raise AuditError(f"{self.parts[0].label if len(self.parts) == 1 else self.path} has no rows")


def open_input(given: Any, settings: Settings, scratch: Path, like: TableInput | None = None) -> TableInput:
    """Open a path, a folder, a glob, `-`, a stream or a frame. Columns take the spelling that `like` gives them."""
    if isinstance(given, TableInput):
        return given
    if isinstance(given, str | os.PathLike):
        path = os.fsdecode(given)
        files = find_files(path, scratch)
        opened = [_open_file(file, settings, scratch) for file in files]
        table = _joined(opened, [partition_values(file, path) for file in files], like)
        table = replace(table, path=path, files=tuple(file.path for file in files))
    elif hasattr(given, "readline") and hasattr(given, "read"):
        table = _joined([_open_file(spooled(given, "the stream", scratch), settings, scratch)], [{}], like)
    else:
        table = _joined([open_frame(given)], [{}], like)
    table.head(100)  # refuses a table without rows
    return table


def _joined(
    opened: Sequence[Opened], constants: Sequence[Mapping[str, str | None]], like: TableInput | None
) -> TableInput:
    """One table with the columns of all its files."""
    columns: dict[str, None] = {}
    names, notes = [], []
    for file, partition in zip(opened, constants, strict=True):
        check_width(file.part.label, len(file.names))
        known = tuple(columns) or (like.columns if like else ())
        own = spelled_like(file.names, known)
        if file.storage.header is None and len(own) == len(known):
            own = known
            notes.append(f"{file.part.label}: found no header row, so the columns are named as in the first file")
        else:
            notes += [f"{file.part.label}: {note}" for note in file.notes]
        names.append(own)
        columns.update(dict.fromkeys([*own, *partition]))
    check_width(opened[0].part.label, len(columns))

    parts = []
    for file, own, partition in zip(opened, names, constants, strict=True):
        present = {*own, *partition}
        if absent := [name for name in columns if name not in present]:
            if len(absent) * 2 > len(columns):
                raise AuditError(
                    f"{file.part.label} lacks most columns of the files beside it, so they are not one table; "
                    "name one file, or a glob of files that are alike"
                )
            notes.append(f"{file.part.label}: has no column {', '.join(map(repr, absent[:5]))}; read as empty")
        parts.append(AlignedPart(file.part, own, tuple(columns), file.storage.format not in TEXT_FORMATS, partition))
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES} more such notes on other files"]
    storage, row_unit = opened[0].storage, opened[0].row_unit
    return TableInput(None, tuple(columns), tuple(parts), row_unit, tuple(notes), storage)


def _open_file(file: File, settings: Settings, scratch: Path) -> Opened:
    reader = next(reader for reader in READERS if reader.recognises(file, settings))
    return reader.open(file, settings, scratch)
