"""From what the user typed to files: a file, a folder or a glob, here or in a store, or standard input."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

from dataset_audit.errors import AuditError
from dataset_audit.io.read.files import File, is_hidden, reading
from dataset_audit.io.remote.stores import Store, downloaded
from dataset_audit.utils import urls

TABLE_NAME = re.compile(
    r"(?i)\.(csv|tsv|tab|psv|parquet|parq|pq|arrow|arrows|feather|ipc|jsonl|ndjson|xlsx|xlsm|xlsb|xls|ods)"
    r"(\.(gz|bz2|xz|zst|lz4|zip))?$"
)
DELTA_LOG = "_delta_log"
TABLE_LOGS = {"Delta": DELTA_LOG, "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Found:
    """A file, and its path below the folder that the user named."""

    file: File
    below: PurePosixPath = PurePosixPath()  # noqa: RUF009 (it is immutable)

    @property
    def partition_values(self) -> dict[str, str | None]:
        """The Hive partition columns, from folders such as `year=2024`."""
        pairs = (folder.split("=", 1) for folder in self.below.parent.parts if "=" in folder[1:])
        return {unquote(key): None if value == NULL_PARTITION else unquote(value) for key, value in pairs}


def find_files(typed: str, scratch: Path) -> list[Found]:
    if typed == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise AuditError("nothing is piped to standard input; name a file instead of -")
        return [Found(spooled(sys.stdin.buffer, "standard input", scratch))]
    if not typed.strip():
        raise AuditError("the file name is empty")
    found = _remote(typed, scratch) if urls.is_url(typed) else _local(typed, scratch)
    if not found:
        images = "; images are read only from a local folder" if urls.is_url(typed) else " or images"
        raise AuditError(f"{urls.redacted(typed)} holds no table files{images}")
    return sorted(found, key=lambda each: natural_key(str(each.below)))


def is_delta_table(typed: str) -> bool:
    if urls.is_url(typed):
        return (
            not urls.is_web(typed) and (store := Store(typed)).matches(f"{store.root}/{DELTA_LOG}") and store.is_plain
        )
    with reading(typed, ValueError, RuntimeError):
        return Path(typed, DELTA_LOG).expanduser().is_dir()


def _local(typed: str, scratch: Path) -> list[Found]:
    with reading(typed, ValueError, RuntimeError):
        root = path = Path(typed).expanduser()
        if path.is_file():
            return [Found(File.at(path, typed))]
        if path.is_dir():
            paths = _tables(files_in(path))
        elif path.exists():  # a pipe can be read only once
            with path.open("rb") as stream:
                return [Found(spooled(stream, typed, scratch))]
        else:
            paths, root = _matching(path, typed), Path(re.split(r"[*?\[]", str(path))[0] + "x").parent
        folders = {path.parent.resolve() for path in paths if path.suffix == ".parquet"}
        _refuse_versioned(folders, lambda folder, log: any(Path(folder).glob(log)))
    return [Found(File.at(each, str(each)), PurePosixPath(*each.parts[len(root.parts) :])) for each in paths]


def _remote(url: str, scratch: Path) -> list[Found]:
    if urls.is_web(url):
        return [Found(downloaded(url, scratch))]
    store = Store(url)
    if single := store.single_file():
        return [Found(store.file(single))]
    below = [PurePosixPath(path).relative_to(store.root) for path in store.listing()]
    visible = [path for path in below if not any(map(is_hidden, path.parts))]
    paths = _tables(visible) or ([] if store.is_plain else visible)
    folders = {PurePosixPath(store.root, path).parent for path in paths[:1] if path.suffix == ".parquet"}
    _refuse_versioned(folders, lambda folder, log: bool(folder.name) and store.matches(f"{folder}/{log}"))
    # Each file takes a request or two, whose waiting is shared.
    with ThreadPoolExecutor(8) as pool:
        return list(map(Found, pool.map(store.file, (f"{store.root}/{path}" for path in paths)), paths, strict=True))


def spooled(stream: IO[Any], label: str, scratch: Path) -> File:
    """A copy of a stream that can be read again."""
    with reading(label), tempfile.NamedTemporaryFile(dir=scratch, prefix="input-", delete=False) as copy:
        if isinstance(stream.read(0), str):
            copy.writelines(line.encode() for line in stream)
        else:
            shutil.copyfileobj(stream, copy)
    return File.at(Path(copy.name), label)


def files_in(folder: Path) -> list[Path]:
    """At any depth, less the hidden ones."""
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        files += [Path(parent, name) for name in names if not is_hidden(name)]
    return files


def _tables[AnyPath: PurePath](files: Sequence[AnyPath]) -> list[AnyPath]:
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
    return list({file for path in visible for file in (_tables(files_in(path)) if path.is_dir() else [path])})


def _refuse_versioned(folders: Iterable[PurePath], holds: Callable[[PurePath, str], bool]) -> None:
    """Only the log of such a table records which of its Parquet files are live."""
    for folder in sorted({above for each in folders for above in (each, *each.parents)}):
        for name, log in TABLE_LOGS.items():
            if holds(folder, log):
                advice = "name that folder itself" if log == DELTA_LOG else "export its current version to Parquet"
                raise AuditError(f"{folder} is a versioned {name} table, whose files include deleted rows; {advice}")


def natural_key(path: str) -> tuple[str, str]:
    """`part-2` comes before `part-10`, since row order matters to some rules."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path), path
