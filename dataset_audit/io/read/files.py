"""Files as streams of bytes or text, whatever their compression."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, ClassVar, cast

import pyarrow as pa

from dataset_audit.errors import AuditError

SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d(1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "zip": rb"PK\x03\x04",
}
OPENERS: dict[str | None, Callable[..., Any]] = {"gzip": gzip.open, "bz2": bz2.open, "xz": lzma.open}
# What is often found under a table's name, by its first bytes.
NOT_TABLES = {
    rb"version https://(git-lfs|hawser)": "a Git LFS pointer; fetch the data with `git lfs pull`",
    rb"(?s)((#|\w+:)[^\n]*\n.*)?outs:\s+- .*\bpath: ": "a DVC pointer; fetch the data with `dvc pull`",
    rb"\S*/annex/objects/": "a git-annex link; fetch the data with `git annex get`",
    rb"(?is)(\xef\xbb\xbf)?\s*<([!?]|html|[a-z][^,;\t\n]*(\n\s*<|</))": "an HTML or XML page; did a download fail?",
    rb"%PDF-": "a PDF document",
    rb"\x80[\x02-\x05]": "a pickle; save the table as Parquet or CSV",
}
SNIFFED_BYTES = 4096
CONTROL_BYTE = rb"[\x00\x02-\x08\x0e-\x19]"  # not those that serve as delimiters
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


@contextmanager
def reading(label: str, *also: type[Exception]) -> Iterator[None]:
    """Turn what the libraries raise for a missing or damaged file into one line."""
    try:
        yield
    except DAMAGE + also as error:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise AuditError(f"cannot read {label}: {one_line(reason)}") from error


def one_line(reason: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in reason).split())[:250]


def is_hidden(name: str) -> bool:
    """Whether a file or folder is a tool's bookkeeping, such as `_SUCCESS`, `__MACOSX` or `.crc`."""
    return name.startswith((".", "_", "~$")) and "=" not in name


def compression_of(start: bytes) -> str | None:
    return next((name for name, signature in SIGNATURES.items() if re.match(signature, start)), None)


def _identity(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@dataclass(frozen=True)
class File:
    """`label` is the name to show; `path` is absolute, so that a worker finds it too.

    `identity` is what the file had before it was first read.
    """

    # What is worth reading of one column at a time.
    read_bytes: ClassVar[int] = 2**20

    label: str
    path: Path
    compression: str | None
    identity: tuple[object, ...]

    @classmethod
    def at(cls, path: Path, label: str) -> File:
        with reading(label), path.open("rb") as stream:
            identity, start = _identity(path), stream.read(16)
        return cls(label, path.absolute(), compression_of(start), identity)

    def check_unchanged(self) -> None:
        with reading(self.label):
            if _identity(self.path) != self.identity:
                raise AuditError(f"{self.label} changed while it was being read; run the command again")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.stored() as stored, self._decompressed(stored) as stream:
            yield stream

    @contextmanager
    def stored(self) -> Iterator[IO[bytes]]:
        """The bytes as they are stored, with random access."""
        with reading(self.label), self.path.open("rb") as stream:
            yield stream

    @contextmanager
    def for_arrow(self) -> Iterator[Any]:
        """As `stored`, but read without the GIL where that can be."""
        with reading(self.label), pa.OSFile(str(self.path)) as stream:
            yield stream

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def members(self) -> list[str]:
        """The files in a zip archive."""
        with reading(self.label, NotImplementedError), self.stored() as stored, zipfile.ZipFile(stored) as archive:
            names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
        return [name for name in names if not any(map(is_hidden, PurePosixPath(name).parts))]

    def text(self, encoding: str, size: int) -> Iterator[str]:
        """The text in chunks of `size` bytes each, without a byte-order mark."""
        self._check_is_text(encoding)
        decoder = codecs.getincrementaldecoder(encoding)()
        offset = 0
        with self.open() as stream:
            while True:
                data = stream.read(max(size, 4))
                try:
                    text = decoder.decode(data, final=not data)
                except UnicodeError as error:
                    raise self._undecodable(encoding, error, offset + len(data)) from error
                if not data:
                    return
                yield text if offset else text.removeprefix("\ufeff")
                offset += len(data)

    def _check_is_text(self, encoding: str) -> None:
        start = self.start(SNIFFED_BYTES)
        for signature, cause in NOT_TABLES.items():
            if re.match(signature, start):
                raise AuditError(f"{self.label} is not a table but {cause}")
        is_wide = b"\0" in "a".encode(encoding) or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if not is_wide and len(re.findall(CONTROL_BYTE, start)) * 50 > len(start):
            raise AuditError(f"{self.label} is not a table but a binary file; if it is UTF-16 text, pass --encoding")

    def _undecodable(self, encoding: str, error: UnicodeError, bytes_read: int) -> AuditError:
        offset = bytes_read - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
        feeds = returns = 0
        with self.open() as stream:
            for start in range(0, offset, 2**20):
                data = stream.read(min(2**20, offset - start))
                feeds, returns = feeds + data.count(b"\n"), returns + data.count(b"\r")
        return AuditError(
            f"{self.label} is not {encoding} text at line {max(feeds, returns) + 1:,} (byte {offset + 1:,}); "
            "name its encoding with --encoding, such as cp1252 or utf-16"
        )

    def _decompressed(self, stored: IO[bytes]) -> IO[bytes]:
        if self.compression == "zip":
            return self._only_member(stored)
        if self.compression in OPENERS:
            return cast(IO[bytes], OPENERS[self.compression](stored, "rb"))
        return cast(IO[bytes], pa.input_stream(stored, compression=self.compression)) if self.compression else stored

    def _only_member(self, stored: IO[bytes]) -> IO[bytes]:
        members = self.members()
        if len(members) != 1:
            raise AuditError(f"{self.label} holds {len(members)} files; unpack it and name the table")
        with reading(self.label, RuntimeError), zipfile.ZipFile(stored) as archive:
            return archive.open(members[0])


@dataclass(frozen=True)
class FileBacked:
    """The base of the parts that are read from a file."""

    file: File

    @property
    def label(self) -> str:
        return self.file.label


def checked_encoding(name: str | None) -> str:
    try:
        "".encode(name or "utf-8")
    except (LookupError, ValueError) as error:
        raise AuditError(f"unknown --encoding {name!r}; common ones are utf-8, cp1252 and utf-16") from error
    return name or "utf-8"
