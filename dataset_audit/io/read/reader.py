"""What a reader of one format provides. `inputs.READERS` lists the readers."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dataset_audit.config.settings import Settings
from dataset_audit.io.read.dialect import Dialect
from dataset_audit.io.read.files import File
from dataset_audit.io.read.parts import Part, RowUnit

Format = Literal["delimited", "parquet", "arrow", "jsonl", "json", "excel", "frame"]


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

    @classmethod
    def of_text(
        cls, format: Format, file: File, encoding: str, header: tuple[str, ...] | None, dialect: Dialect | None = None
    ) -> Storage:
        return cls(format, header, file.compression, dialect, encoding, file.start(3) == codecs.BOM_UTF8)


@dataclass(frozen=True)
class Opened:
    """One file or frame, with the names of its columns. `notes` list what had to be assumed."""

    part: Part
    names: tuple[str, ...]
    storage: Storage
    row_unit: RowUnit = "position"
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reader:
    """`recognises` looks at the first bytes, since a name may mislead and standard input has none.

    `open` may keep files in the scratch folder that it is given.
    """

    recognises: Callable[[File, Settings], bool]
    open: Callable[[File, Settings, Path], Opened]
