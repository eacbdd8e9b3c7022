"""Opening whatever the user passed as one table."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import CONVERSION_ERRORS
from dataset_audit.io.read.columnar import ArrowPart, ParquetPart, TablePart, stored_columns
from dataset_audit.io.read.delimited import open_delimited
from dataset_audit.io.read.dialect import Dialect, checked_delimiter
from dataset_audit.io.read.excel import open_sheet
from dataset_audit.io.read.files import File, checked_encoding, reading
from dataset_audit.io.read.frames import FramePart
from dataset_audit.io.read.json import open_json_lines, read_json_array
from dataset_audit.io.read.locate import find_files, partition_values, spooled
from dataset_audit.io.read.names import check_width, column_names, spelled_like
from dataset_audit.io.read.parts import AlignedPart, Part, RowUnit

Format = Literal["delimited", "parquet", "arrow", "jsonl", "json", "excel", "frame"]
ROW_UNITS: Mapping[Format, RowUnit] = {"delimited": "row", "excel": "row", "jsonl": "line"}
MAX_NOTES = 5


@dataclass(frozen=True)
class Storage:
    """How a table (its first file, if it has several) is stored, so that output can be written alike.

    `header` holds the names as typed, and is None if the file has no header row.
    """

    format: Format
    header: tuple[str, ...] | None = None
    compression: str | None = None
    dialect: Dialect | None = None
    encoding: str = "utf-8"
    byte_order_mark: bool = False
    sheet: str | None = None


@dataclass(frozen=True)
class TableInput:
    """One table. `path` is as the user typed it, and `files` are those that it stands for; a frame has neither."""

    path: str | None
    columns: tuple[str, ...]
    parts: tuple[Part, ...]
    row_unit: RowUnit = "position"
    notes: tuple[str, ...] = ()
    size: int | None = None
    storage: Storage = Storage("frame")
    files: tuple[Path, ...] = ()


@dataclass(frozen=True)
class _Opened:
    part: Part
    names: tuple[str, ...]
    storage: Storage
    notes: tuple[str, ...] = ()


def open_input(source: object, settings: Settings, scratch: Path, like: TableInput | None = None) -> TableInput:
    """Open a path, a folder, a glob, `-`, a stream or a frame. Columns take the spelling that `like` gives them."""
    if isinstance(source, TableInput):
        return source
    if isinstance(source, str | os.PathLike):
        path = os.fsdecode(source)
        files = find_files(path, scratch)
        opened = [_open_file(file, settings, scratch) for file in files]
        table = _joined(opened, [partition_values(file, path) for file in files], like)
        paths = tuple(file.path for file in files)
        table = replace(table, path=path, files=paths, size=sum(path.stat().st_size for path in paths))
    elif hasattr(source, "readline") and hasattr(source, "read"):
        stream: Any = source
        table = _joined([_open_file(spooled(stream, "the stream", scratch), settings, scratch)], [{}], like)
    else:
        table = _joined([_open_frame(source)], [{}], like)
    _check_has_rows(table)
    return table


def _joined(
    opened: Sequence[_Opened], constants: Sequence[Mapping[str, str | None]], like: TableInput | None
) -> TableInput:
    """One table with the columns of all its files."""
    columns: dict[str, None] = {}
    names = []
    notes = []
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
        parts.append(AlignedPart(file.part, own, tuple(columns), partition))
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES} more such notes on other files"]
    storage = opened[0].storage
    row_unit = ROW_UNITS.get(storage.format, "position")
    return TableInput(None, tuple(columns), tuple(parts), row_unit, tuple(notes), storage=storage)


def _check_has_rows(table: TableInput) -> None:
    malformed = 0
    for part in table.parts:
        for cells in part.read(100):
            if len(cells.rows):
                return
            malformed += len(cells.malformed)
    label = table.parts[0].label if len(table.parts) == 1 else table.path
    if malformed:
        raise AuditError(f"{label} has no rows that fit its {len(table.columns)} columns; check --delimiter")
    raise AuditError(f"{label} has no rows")


def _open_file(file: File, settings: Settings, scratch: Path) -> _Opened:
    """The first bytes tell the format, since a name may mislead and standard input has none."""
    if _is_workbook(file):
        sheet = open_sheet(file, settings.sheet)
        storage = Storage("excel", sheet.layout.header, sheet=sheet.sheet)
        return _Opened(sheet, column_names(sheet.layout.names), storage, sheet.notes)
    start = file.start(4096)
    if start.startswith((b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff")) or _ends_as_parquet(file):
        if file.compression:  # these formats are not read from front to back
            with file.open() as stream:
                file = spooled(stream, file.label, scratch)
        if start.startswith(b"PAR1"):
            return _typed(ParquetPart(file), "parquet")
        return _typed(ArrowPart(file, is_stream=not start.startswith(b"ARROW1")), "arrow")

    encoding = checked_encoding(settings.encoding)
    has_mark = start.startswith(codecs.BOM_UTF8)
    storage = Storage("jsonl", compression=file.compression, encoding=encoding, byte_order_mark=has_mark)
    text = next(file.text(encoding, 4096), "")
    if re.match(r"\s*\[\s*\{", text):
        return _typed(TablePart(read_json_array(file, encoding), file.label), "json")
    if re.match(r'\s*\{\s*["}]', text) or re.search(r"(?i)\.(jsonl?|ndjson)(\.\w+)?$", file.label):
        lines = open_json_lines(file, encoding)
        return _Opened(lines, column_names(lines.keys), replace(storage, header=lines.keys))
    part = open_delimited(file, encoding, checked_delimiter(settings.delimiter) if settings.delimiter else None)
    storage = replace(storage, format="delimited", header=part.layout.header, dialect=part.dialect)
    return _Opened(part, part.columns, storage, part.layout.notes)


def _ends_as_parquet(file: File) -> bool:
    """A Parquet file without rows has no page after its signature."""
    with reading(file.label), file.path.open("rb") as stream:
        if stream.read(4) != b"PAR1":
            return False
        stream.seek(-4, os.SEEK_END)
        return stream.read() == b"PAR1"


def _is_workbook(file: File) -> bool:
    if file.compression == "zip":
        return any(name.startswith("xl/") or name == "content.xml" for name in file.members())
    return file.start(4) == b"\xd0\xcf\x11\xe0"


def _typed(part: ParquetPart | ArrowPart | TablePart, format: Format) -> _Opened:
    schema = part.schema()
    header = tuple(schema.field(position).name for position in stored_columns(schema))
    return _Opened(part, column_names(header), Storage(format, header))


def _open_frame(source: Any) -> _Opened:
    import pandas as pd

    is_array = isinstance(source, np.ndarray) and source.ndim in (1, 2)
    is_records = isinstance(source, list) and all(isinstance(row, dict) for row in source)
    if is_array or is_records or isinstance(source, dict | pd.Series):
        with reading("the frame", *CONVERSION_ERRORS):
            source = pd.DataFrame(source)
    if isinstance(source, pd.DataFrame):
        part = FramePart(source)
        return _Opened(part, part.columns, Storage("frame", part.columns))
    if hasattr(source, "__arrow_c_stream__"):
        with reading("the frame", *CONVERSION_ERRORS):
            return _typed(TablePart(pa.RecordBatchReader.from_stream(source).read_all()), "frame")
    hint = "call .collect() on it first" if hasattr(source, "collect") else "pass a path or a data frame"
    raise AuditError(f"cannot read a value of type {type(source).__name__} as a table; {hint}")
