"""From what the user typed to local files: a file, a folder, a glob or standard input."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from dataset_audit.errors import AuditError
from dataset_audit.io.read.files import File, is_hidden, reading

TABLE_NAME = re.compile(
    r"(?i)\.(csv|tsv|tab|psv|parquet|parq|pq|arrow|arrows|feather|ipc|jsonl|ndjson|xlsx|xlsm|xlsb|xls|ods)"
    r"(\.(gz|bz2|xz|zst|lz4|zip))?$"
)
TABLE_LOGS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def find_files(typed: str, scratch: Path) -> list[File]:
    if typed == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise AuditError("nothing is piped to standard input; name a file instead of -")
        return [spooled(sys.stdin.buffer, "standard input", scratch)]
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", typed):
        raise AuditError("only local files are read, not URLs; download the table first")
    if not typed.strip():
        raise AuditError("the file name is empty")
    with reading(typed, ValueError, RuntimeError):
        path = Path(typed).expanduser()
        if path.is_file():
            return [File.at(path, typed)]
        if path.is_dir():
            paths = _tables_in(path)
        elif path.exists():  # a pipe can be read only once
            with path.open("rb") as stream:
                return [spooled(stream, typed, scratch)]
        else:
            paths = _matching(path, typed)
        _refuse_versioned(paths)
    if not paths:
        raise AuditError(f"{typed} holds no table files")
    return [File.at(found, str(found)) for found in _in_natural_order(paths)]


def spooled(stream: IO[Any], label: str, scratch: Path) -> File:
    """A copy of a stream that can be read again."""
    with reading(label), tempfile.NamedTemporaryFile(dir=scratch, prefix="input-", delete=False) as copy:
        if isinstance(stream.read(0), str):
            copy.writelines(line.encode() for line in stream)
        else:
            shutil.copyfileobj(stream, copy)
    return File.at(Path(copy.name), label)


def partition_values(file: File, typed: str) -> dict[str, str | None]:
    """The Hive partition columns, from folders such as `year=2024` below the one that the user named."""
    fixed = Path(re.split(r"[*?\[]", typed)[0] + "x").parent if not Path(typed).exists() else Path(typed)
    folders = Path(file.label).parent.parts[len(fixed.expanduser().parts) :]
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {unquote(key): None if value == NULL_PARTITION else unquote(value) for key, value in pairs}


def _tables_in(folder: Path) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        files += [Path(parent, name) for name in names if not is_hidden(name)]
    named = [path for path in files if TABLE_NAME.search(path.name)]
    return named or [path for path in files if re.match(r"part-|\d+_\d+$", path.name)]


def _matching(pattern: Path, typed: str) -> list[Path]:
    found = [Path(name) for name in glob.glob(str(pattern), recursive=True)]  # noqa: PTH207 (may be absolute)
    if not found:
        raise AuditError(f"no file matches {typed}" if re.search(r"[*?\[]", typed) else f"no such file: {typed}")
    # A hidden folder counts only where the pattern names it, not where a wildcard reaches it.
    asked = list(filter(is_hidden, pattern.parts))
    visible = [
        path
        for path in found
        if all(any(fnmatch(part, name) for name in asked) for part in filter(is_hidden, path.parts))
    ]
    return list({file for path in visible for file in (_tables_in(path) if path.is_dir() else [path])})


def _refuse_versioned(paths: Iterable[Path]) -> None:
    """Only the log of such a table records which of its Parquet files are live."""
    folders = {path.parent.resolve() for path in paths if path.suffix == ".parquet"}
    for folder in sorted({above for each in folders for above in (each, *each.parents)}):
        for name, log in TABLE_LOGS.items():
            if any(folder.glob(log)):
                raise AuditError(
                    f"{folder} is a versioned {name} table, whose files include deleted rows; "
                    "export its current version to Parquet"
                )


def _in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """`part-2` comes before `part-10`, since row order matters to some rules."""
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), path))
