"""The outputs of one command, which appear together and whole, or not at all."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Protocol

from dataset_audit.outputs import writing
from dataset_audit.reading.sources import Storage
from dataset_audit.remedies.forms import Form, storage_for
from dataset_audit.remedies.pieces import Piece
from dataset_audit.remedies.text_writers import DelimitedWriter, JsonLinesWriter, open_text
from dataset_audit.remedies.typed_writers import ColumnarWriter, ExcelWriter


class Writer(Protocol):
    def write(self, piece: Piece) -> None: ...


class Delivery:
    def __init__(self, names: ExitStack, files: ExitStack) -> None:
        self._names, self._files = names, files

    def text(self, path: Path, storage: Storage | None = None) -> IO[str]:
        return self._files.enter_context(open_text(self._scratch(path), path.name, storage or Storage("delimited")))

    def table(self, path: Path, form: Form) -> Writer:
        storage = storage_for(path.name, form.sources[0])
        if storage.dialect is not None:
            return DelimitedWriter(self.text(path, storage), form, storage.dialect)
        if storage.format == "jsonl":
            return JsonLinesWriter(self.text(path, storage), form)
        if storage.format == "excel":
            return self._files.enter_context(closing(ExcelWriter(self._scratch(path), form, storage.sheet)))
        writer = ColumnarWriter(self._scratch(path), form, parquet=storage.format == "parquet")
        return self._files.enter_context(closing(writer))

    def _scratch(self, path: Path) -> Path:
        return self._names.enter_context(writing(path))


@contextmanager
def delivering() -> Iterator[Delivery]:
    """Every file is complete and closed before the first gets its name."""
    with ExitStack() as names, ExitStack() as files:
        yield Delivery(names, files)
