"""Opening whatever the user passed as one table."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError
from dataset_audit.io.images.cells import holds_images
from dataset_audit.io.images.folders import images_and_tables, listed
from dataset_audit.io.read.columnar import ARROW, PARQUET
from dataset_audit.io.read.delimited import DELIMITED
from dataset_audit.io.read.excel import WORKBOOK
from dataset_audit.io.read.files import File
from dataset_audit.io.read.frames import named_frames, open_frame
from dataset_audit.io.read.json import JSON_ARRAY, JSON_LINES
from dataset_audit.io.read.locate import Found, find_files, is_delta_table, spooled
from dataset_audit.io.read.names import check_width, spelled_like
from dataset_audit.io.read.parts import HEAD_ROWS, AlignedPart, Cells, Part, RowUnit, empty_rows
from dataset_audit.io.read.reader import Opened, Storage
from dataset_audit.io.remote.databases import Database, database_in, postgres
from dataset_audit.io.remote.delta import open_delta
from dataset_audit.utils import urls, words
from dataset_audit.utils.splits import SPLIT_NAMES, is_data_set, split_named, split_of

# A file goes to the first reader that recognises it.
READERS = (WORKBOOK, PARQUET, ARROW, JSON_ARRAY, JSON_LINES, DELIMITED)
TEXT_FORMATS = ("delimited", "excel")  # they have only words for a null
MAX_NOTES = 5


@dataclass(frozen=True)
class TableInput:
    """One table. `path` is as the user typed it, less any secret, and `files` are those that it names.

    A frame has neither. A table `is_implied` if the user named only the data set that holds it and train.
    """

    path: str | None
    columns: tuple[str, ...]
    parts: tuple[Part, ...]
    row_unit: RowUnit
    notes: tuple[str, ...]
    storage: Storage
    files: tuple[File, ...] = ()
    is_implied: bool = False

    def head(self, batch_rows: int) -> Cells:
        """The first batch that has a filled cell."""
        for cells in (
            cells for part in self.parts for cells in part.read(batch_rows) if not empty_rows(cells.table.columns).all()
        ):
            return cells
        raise AuditError(f"{self.parts[0].label if len(self.parts) == 1 else self.path} has no rows")


def open_input(given: Any, settings: Settings, scratch: Path, like: TableInput | None = None) -> TableInput:
    """Open a path, a glob, a URL, `-`, a stream or a frame. Columns take the spelling that `like` gives them."""
    return open_parts(given, settings, scratch, like, whole=True)["train"]


def open_parts(
    given: Any, settings: Settings, scratch: Path, like: TableInput | None = None, *, whole: bool = False
) -> dict[str, TableInput]:
    """As `open_input`. But unless it is to be read `whole`, what holds parts that are named as splits gives each."""
    if isinstance(given, TableInput):
        return {"train": given}
    path = os.fsdecode(given) if isinstance(given, str | os.PathLike) else None
    whole = whole or bool(settings.split_column)
    pieces = _pieces(given if path is None else path, settings, scratch, whole=whole)
    parts, notes = ({"train": pieces}, []) if whole else _by_split(pieces, path or "the data")
    notes += filter(None, [pieces[0].note])
    tables: dict[str, TableInput] = {}
    for name, own in parts.items():
        constants = [
            {key: value for key, value in piece.partition.items() if len(parts) == 1 or not split_named(value or "")}
            for piece in own
        ]
        table = _joined([piece.open() for piece in own], constants, tables.get("train", like))
        files = tuple(piece.file for piece in own if piece.file)
        table = replace(table, parts=tuple(map(partial(_beside, scratch=scratch), table.parts, own, strict=True)))
        tables[name] = replace(table, path=path and urls.redacted(path), files=files, is_implied=name != "train")
        tables[name].head(100)  # refuses a table without rows
    if path and path != urls.redacted(path):
        notes.append(
            "Printed commands leave out the URL's secrets" + ("; set PGPASSWORD." if urls.is_postgres(path) else ".")
        )
    return tables | {"train": replace(tables["train"], notes=(*notes, *tables["train"].notes))}


@dataclass(frozen=True)
class _Piece:
    """A file, a database's table or a frame, not yet opened, and the name that may say which part it is."""

    open: Callable[[], Opened]
    name: PurePath = PurePath()  # noqa: RUF009 (it is immutable)
    file: File | None = None
    partition: Mapping[str, str | None] = field(default_factory=dict)
    note: str | None = None


def _beside(part: Any, piece: _Piece, scratch: Path) -> Any:
    """Paths in a table start at its folder, if it has one of its own."""
    is_local = type(piece.file) is File and not piece.file.path.is_relative_to(scratch)
    return replace(part, folder=piece.file.path.parent if piece.file and is_local else Path.cwd())


def _pieces(given: Any, settings: Settings, scratch: Path, *, whole: bool) -> list[_Piece]:
    if hasattr(given, "readline") and hasattr(given, "read"):
        found = [Found(spooled(given, "the stream", scratch))]
    elif not isinstance(given, str):
        return [_Piece(partial(open_frame, frame), PurePath(name)) for name, frame in named_frames(given).items()]
    elif urls.is_postgres(given):
        return _tables_of(postgres(given), settings, scratch)
    elif is_delta_table(given):
        return [_Piece(partial(open_delta, given, scratch))]
    else:
        images, tables = images_and_tables(given)
        if images and all(_is_aside(path, len(images), settings, scratch) for path in tables):
            names = words.listed((path.name for path in tables), 3)
            note = f"not read, since the folder's images are the rows: {names}" if tables else None
            listings = listed(given, images, whole=whole)
            return [_Piece(partial(replace, opened), name, note=note) for name, opened in listings]
        found = find_files(given, scratch)
    if len(found) == 1 and (database := database_in(found[0].file, scratch)):
        return _tables_of(database, settings, scratch)
    return [
        _Piece(partial(_open_file, each.file, settings, scratch), each.below, each.file, each.partition_values)
        for each in found
    ]


def _is_aside(table: Path, images: int, settings: Settings, scratch: Path) -> bool:
    """Beside so many images, it is a list of classes or the like: it is short, and names none of them."""
    head = next(_open_file(File.at(table, str(table)), settings, scratch).part.read(HEAD_ROWS), None)
    if head is None:
        return True
    is_short = 2 * len(head.rows) < min(images, HEAD_ROWS / 2)
    return is_short and all(holds_images(cells, table.parent) is False for cells in head.table.columns)


def _tables_of(database: Database, settings: Settings, scratch: Path) -> list[_Piece]:
    if settings.table and settings.query:
        raise AuditError("give either --table or --query, not both")
    names = [] if settings.table or settings.query else list(database.tables())
    if len(splits := [split for name in names if (split := split_named(name))]) == len(set(splits)) and is_data_set(
        splits
    ):
        return [
            _Piece(partial(database.open, name, None, scratch), PurePath(name)) for name in names if split_named(name)
        ]
    return [_Piece(partial(database.open, settings.table, settings.query, scratch))]


def _by_split(pieces: list[_Piece], whole: str) -> tuple[dict[str, list[_Piece]], list[str]]:
    """The pieces of each part, and notes that say which they are."""
    found = [split_of(piece.name) for piece in pieces]
    if not is_data_set(split for split, _ in found):
        return {"train": pieces}, []
    sets = sorted({folder.as_posix() for split, folder in found if split == "train" and "=" not in folder.name})
    if len(sets) > 1:
        raise AuditError(f"{whole} holds several data sets with parts of their own ({words.listed(sets, 4)}); name one")
    parts = {
        name: [piece for piece, (split, _) in zip(pieces, found, strict=True) if split == name]
        for name in (*SPLIT_NAMES, None)
    }

    def named(own: list[_Piece]) -> str:
        return words.listed(dict.fromkeys(piece.name.as_posix() for piece in own), 2)

    others = parts.pop(None)
    notes = ["; ".join(f"{name} is {named(own)}" for name, own in parts.items() if own)]
    notes += [f"not read, since the name says neither train, valid nor test: {named(others)}"] if others else []
    return {name: own for name, own in parts.items() if name and own}, notes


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
