"""The outputs of one command, which appear together and whole, or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Protocol

from dataset_audit.io.atomic import atomic_write
from dataset_audit.io.read.reader import Storage
from dataset_audit.io.write.columnar import ArrowWriter, ParquetWriter
from dataset_audit.io.write.excel import ExcelWriter
from dataset_audit.io.write.frames import FrameWriter
from dataset_audit.io.write.json import JsonWriter
from dataset_audit.io.write.output_schema import OutputSchema, storage_for
from dataset_audit.io.write.raw_batch import RawBatch, refusing_unwritable
from dataset_audit.io.write.text import DelimitedWriter, open_text


class Writer(Protocol):
    def write(self, batch: RawBatch) -> None: ...


@dataclass
class Transaction:
    """`paths` are the files opened so far. A table without a path is gathered in one of `frames` instead."""

    _names: ExitStack
    _files: ExitStack
    paths: list[Path] = field(default_factory=list)
    frames: list[FrameWriter] = field(default_factory=list)

    def text(self, path: Path, storage: Storage | None = None) -> IO[str]:
        return self._files.enter_context(open_text(self._scratch(path), path.name, storage or Storage("delimited")))

    def table(self, path: Path | None, output: OutputSchema) -> Writer:
        if path is None:
            self.frames.append(FrameWriter(output))
            return self.frames[-1]
        storage = storage_for(path.name, output.inputs[0])
        if storage.dialect is not None:
            return DelimitedWriter(self.text(path, storage), output, storage.dialect)
        writer: JsonWriter | ExcelWriter | ParquetWriter | ArrowWriter
        if storage.format in ("json", "jsonl"):
            writer = JsonWriter(self.text(path, storage), output, is_array=storage.format == "json")
        elif storage.format == "excel":
            writer = ExcelWriter(self._scratch(path), output, storage.sheet)
        else:
            writer = (ParquetWriter if storage.format == "parquet" else ArrowWriter)(self._scratch(path), output)
        return self._files.enter_context(closing(writer))

    def _scratch(self, path: Path) -> Path:
        self.paths.append(path)
        return self._names.enter_context(atomic_write(path))


@contextmanager
def atomic_writes() -> Iterator[Transaction]:
    """Every file is complete and closed before the first gets its name."""
    with refusing_unwritable(), ExitStack() as names, ExitStack() as files:
        yield Transaction(names, files)
