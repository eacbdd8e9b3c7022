"""Files in object stores and on the web, through fsspec."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

lazy from aiohttp import ClientTimeout
lazy from fsspec import filesystem
lazy from fsspec.core import url_to_fs

from dataset_audit.errors import AuditError
from dataset_audit.io.read.files import SNIFFED_BYTES, File, compression_of
from dataset_audit.io.remote.failures import reaching
from dataset_audit.utils import urls

_VERSION_KEYS = ("size", "ETag", "etag", "generation", "mtime", "LastModified")


@dataclass(frozen=True)
class RemoteFile(File):
    """`path` only names it. `head` holds its first bytes, which each reader asks for."""

    read_bytes: ClassVar[int] = 8 * 2**20

    url: str
    store: Any
    head: bytes

    def check_unchanged(self) -> None:
        with reaching(self.url):
            self.store.invalidate_cache()
            if _version(self.store.info(self.url)) != self.identity:
                raise AuditError(f"{self.label} changed while it was being read; run the command again")

    def start(self, size: int) -> bytes:
        return super().start(size) if self.compression or size > SNIFFED_BYTES else self.head[:size]

    @contextmanager
    def stored(self) -> Iterator[IO[bytes]]:
        with reaching(self.url), self.store.open(self.url, "rb", block_size=self.read_bytes) as stream:
            yield stream

    @contextmanager
    def for_arrow(self) -> Iterator[Any]:
        # Arrow asks for just what it needs, so reading ahead would fetch each column twice.
        with reaching(self.url), self.store.open(self.url, "rb", cache_type="none") as stream:
            yield stream


class Store:
    """What a URL names or matches. `root` is the folder above any wildcard, of which one that `is_plain` has none."""

    def __init__(self, url: str) -> None:
        self._url, self._scheme = url, url.partition("://")[0]
        with reaching(url):
            # A notebook that audits twice must see today's files.
            self._store, self._path = url_to_fs(url, use_listings_cache=False)
        fixed, *wildcards = re.split(r"[*?\[]", self._path)
        self.is_plain = not wildcards
        self.root = fixed.rpartition("/")[0] if wildcards else fixed.rstrip("/")

    def single_file(self) -> str | None:
        with reaching(self._url):
            return self._path if self.is_plain and self._store.info(self._path)["type"] == "file" else None

    def listing(self) -> list[str]:
        with reaching(self._url):
            if self.is_plain:
                return list(self._store.find(self._path))
            found = self._store.glob(self._path, detail=True)
            return [
                each for name in found for each in ([name] if found[name]["type"] == "file" else self._store.find(name))
            ]

    def matches(self, pattern: str) -> bool:
        with reaching(self._url):
            return bool(self._store.glob(pattern))

    def file(self, path: str) -> File:
        url = f"{self._scheme}://{path}"
        with reaching(url):
            info = self._store.info(path)
            head = self._store.cat_file(path, start=0, end=min(SNIFFED_BYTES, info["size"])) if info["size"] else b""
        label = urls.redacted(self._url).rstrip("/") if path == self._path else url
        return RemoteFile(label, Path(path), compression_of(head), _version(info), url, self._store, head)


def downloaded(url: str, scratch: Path) -> File:
    """A web server need not serve parts of a file, and a signed link may expire, so it is fetched once, to disk."""
    label = urls.redacted(url)
    path = Path(
        tempfile.mkdtemp(dir=scratch), re.sub(r"[^\w.-]", "_", label.rpartition("/")[2]).lstrip(".")[-99:] or "file"
    )
    with reaching(url):
        # Quoting the link anew would break its signature.
        web = filesystem("http", encoded="%" in url, client_kwargs={"trust_env": True, "timeout": _patience()})
        web.get_file(url, str(path))
    return File.at(path, label)


def _patience() -> Any:
    """A large file may take any time, so long as it keeps coming."""

    return ClientTimeout(total=None, sock_connect=30, sock_read=120)


def _version(info: dict[str, Any]) -> tuple[object, ...]:
    return tuple(info.get(key) for key in _VERSION_KEYS)
