"""Parquet, Arrow files, and Arrow tables in memory: cells that carry their own types."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy from pyarrow import parquet

from dataset_audit.config.settings import Settings
from dataset_audit.io.arrow import without_views
from dataset_audit.io.read.files import File, FileBacked, reading
from dataset_audit.io.read.locate import spooled
from dataset_audit.io.read.names import column_names
from dataset_audit.io.read.parts import Cells, rows_per_batch, sliced
from dataset_audit.io.read.reader import Format, Opened, Reader, Storage


def stored_columns(schema: pa.Schema) -> list[int]:
    """The positions of the columns, less the unnamed index that pandas stores beside them."""
    return [
        position
        for position, column in enumerate(schema)
        if not column.name.startswith("__index_level_") or pa.types.is_timestamp(column.type)
    ]


class ColumnarPart(ABC):
    @property
    def label(self) -> str:
        return "the frame"

    @abstractmethod
    def stored_schema(self) -> pa.Schema: ...

    @abstractmethod
    def stored_batches(self, batch_rows: int | None = None) -> Iterator[pa.RecordBatch]:
        """All the rows and columns, as they are stored."""

    def row_count(self) -> int:
        return sum(map(len, self.stored_batches()))

    def schema(self) -> pa.Schema:
        """pandas stores a named index of consecutive numbers only as metadata. Like any named index, it is a column."""
        schema = self.stored_schema()
        if (index := self._named_range(schema)) is None:
            return schema
        name = str(index["name"])
        entry = {
            "name": index["name"],
            "field_name": name,
            "pandas_type": "int64",
            "numpy_type": "int64",
            "metadata": None,
        }
        pandas = schema.pandas_metadata | {
            "index_columns": [name],
            "columns": [*schema.pandas_metadata["columns"], entry],
        }
        return schema.append(pa.field(name, pa.int64())).with_metadata(
            schema.metadata | {b"pandas": json.dumps(pandas)}
        )

    def batches(self, batch_rows: int | None = None) -> Iterator[pa.RecordBatch]:
        index, position = self._named_range(self.stored_schema()), 0
        for batch in self.stored_batches(batch_rows):
            rows, position = np.arange(position, position + len(batch)), position + len(batch)
            yield (
                batch.append_column(str(index["name"]), pa.array(index["start"] + index["step"] * rows))
                if index
                else batch
            )

    def _named_range(self, schema: pa.Schema) -> dict[str, Any] | None:
        index, *others = (schema.pandas_metadata or {}).get("index_columns") or [None]
        if others or not isinstance(index, dict) or index["name"] in (None, *schema.names):
            return None
        # A tool that filtered the rows may have left the range as it was; pandas then ignores it.
        return index if len(range(index["start"], index["stop"], index["step"])) == self.row_count() else None

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        position = 0
        for batch in self.batches(batch_rows):
            stored = batch.select(stored_columns(batch.schema)).columns
            columns = [cells.cast(without_views(cells.type)) for cells in stored]
            size = sum(cells.get_total_buffer_size() for cells in columns)
            yield from sliced(columns, rows_per_batch(size / max(len(batch), 1), batch_rows, len(columns)), position)
            position += len(batch)


@dataclass(frozen=True)
class ParquetPart(FileBacked, ColumnarPart):
    def stored_schema(self) -> pa.Schema:

        with reading(self.label, ValueError), self.file.for_arrow() as stream:
            return parquet.read_schema(stream)

    def row_count(self) -> int:

        with self.file.for_arrow() as stream:
            return int(parquet.read_metadata(stream).num_rows)

    def stored_batches(self, batch_rows: int | None = None) -> Iterator[pa.RecordBatch]:

        with self.file.for_arrow() as stream:
            file = parquet.ParquetFile(stream, buffer_size=self.file.read_bytes, pre_buffer=False)
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            stored = sum(group.total_byte_size for group in groups) / max(file.metadata.num_rows, 1)
            step = rows_per_batch(max(stored, 8 * file.metadata.num_columns), batch_rows, file.metadata.num_columns)
            yield from file.iter_batches(step, use_threads=False)


@dataclass(frozen=True)
class ArrowPart(FileBacked, ColumnarPart):
    """A Feather or Arrow file, or a saved Arrow stream."""

    is_stream: bool

    def stored_schema(self) -> pa.Schema:
        with reading(self.label, ValueError), self.file.for_arrow() as stream:
            return (pa.ipc.open_stream if self.is_stream else pa.ipc.open_file)(stream).schema

    def stored_batches(self, batch_rows: int | None = None) -> Iterator[pa.RecordBatch]:
        with self.file.for_arrow() as stream:
            if self.is_stream:
                batches = pa.ipc.open_stream(stream)
            else:
                file = pa.ipc.open_file(stream)
                batches = map(file.get_batch, range(file.num_record_batches))
            yield from gathered(batches, batch_rows)


@dataclass(frozen=True)
class TablePart(ColumnarPart):
    table: pa.Table

    def stored_schema(self) -> pa.Schema:
        return self.table.schema

    def stored_batches(self, batch_rows: int | None = None) -> Iterator[pa.RecordBatch]:
        return gathered(self.table.to_batches(), batch_rows)


def gathered(batches: Iterable[pa.RecordBatch], batch_rows: int | None) -> Iterator[pa.RecordBatch]:
    """Join small batches: some writers store a thousand rows in each."""
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        waiting.append(batch)
        rows, size = rows + len(batch), size + batch.get_total_buffer_size()
        if rows * 2 >= rows_per_batch(size / max(rows, 1), batch_rows):
            yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()
            waiting, rows, size = [], 0, 0
    if waiting:
        yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()


def opened_as(part: ColumnarPart, format: Format) -> Opened:
    schema = part.schema()
    header = tuple(schema.field(position).name for position in stored_columns(schema))
    return Opened(part, column_names(header), Storage(format, header))


def _is_parquet(file: File, settings: Settings) -> bool:
    """A CSV's first column may be called PAR1. In Parquet, a Thrift field header follows."""
    return file.start(5) == b"PAR1\x15"


def _is_arrow(file: File, settings: Settings) -> bool:
    return file.start(7).startswith((b"ARROW1\0", b"\xff\xff\xff\xff"))


def _open_parquet(file: File, settings: Settings, scratch: Path) -> Opened:
    return opened_as(ParquetPart(_seekable(file, scratch)), "parquet")


def _open_arrow(file: File, settings: Settings, scratch: Path) -> Opened:
    return opened_as(ArrowPart(_seekable(file, scratch), is_stream=file.start(6) != b"ARROW1"), "arrow")


def _seekable(file: File, scratch: Path) -> File:
    if not file.compression:
        return file
    with file.open() as stream:
        return spooled(stream, file.label, scratch)


PARQUET = Reader(_is_parquet, _open_parquet)
ARROW = Reader(_is_arrow, _open_arrow)
