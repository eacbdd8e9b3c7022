"""JSON Lines: one object a line, whose keys are the columns."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import array_of
from dataset_audit.io.read import parts
from dataset_audit.io.read.columnar import TablePart, opened_as
from dataset_audit.io.read.delimited import row_too_long
from dataset_audit.io.read.files import File, checked_encoding, reading
from dataset_audit.io.read.names import check_width, column_names
from dataset_audit.io.read.parts import Cells, Malformed, filled_cells
from dataset_audit.io.read.reader import Opened, Reader, Storage

Record = dict[str, Any]
# Parsed JSON takes about ten times the memory of its text.
BATCH_CHARACTERS = 8 * 2**20


@dataclass(frozen=True)
class JsonLinesPart:
    file: File
    encoding: str
    keys: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.file.label

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        for lines in _in_batches(numbered_lines(self.file, self.encoding), batch_rows or parts.BATCH_ROWS, self.keys):
            parsed = dict(zip(lines, _records(list(lines.values())), strict=True))
            records = {number: record for number, record in parsed.items() if record is not None}
            yield self._cells(records, [Malformed(number, lines[number]) for number in parsed if number not in records])

    def _cells(self, records: dict[int, Record], malformed: list[Malformed]) -> Cells:
        columns = [array_of([record.get(key) for record in records.values()]) for key in self.keys]
        table = pa.RecordBatch.from_arrays(columns, names=[str(index) for index in range(len(columns))])
        return filled_cells(table, np.array(list(records), dtype=np.int64), malformed)


def _start(file: File, settings: Settings) -> str:
    return next(file.text(checked_encoding(settings.encoding), 4096), "")


def _is_array(file: File, settings: Settings) -> bool:
    return bool(re.match(r"\s*\[\s*\{", _start(file, settings)))


def _is_lines(file: File, settings: Settings) -> bool:
    is_named_so = re.search(r"(?i)\.(jsonl?|ndjson)(\.\w+)?$", file.label)
    return bool(is_named_so or re.match(r'\s*\{\s*["}]', _start(file, settings)))


def _open_lines(file: File, settings: Settings, scratch: Path) -> Opened:
    """Any line may bring a new key, so this reads the whole file once."""
    encoding = checked_encoding(settings.encoding)
    keys: Record = {}
    for lines in _in_batches(numbered_lines(file, encoding), parts.HEAD_ROWS):
        records = _records(list(lines.values()))
        keys |= dict.fromkeys(chain.from_iterable(filter(None, records)))
        check_width(file.label, len(keys))
        if not keys and None in records:
            raise AuditError(f"{file.label} is not JSON Lines: each line must hold one whole object")
    header = tuple(keys)
    storage = Storage.of_text("jsonl", file, encoding, header)
    return Opened(JsonLinesPart(file, encoding, header), column_names(header), storage, "line")


def _open_array(file: File, settings: Settings, scratch: Path) -> Opened:
    """One array of objects. It has no lines to go by, so it is loaded whole."""
    with reading(file.label, ValueError, RecursionError):
        records = json.loads("".join(file.text(checked_encoding(settings.encoding), 2**20)))
    if not all(isinstance(record, dict) for record in records):
        raise AuditError(f"{file.label} is not a table: its array must hold one object for each row")
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_width(file.label, len(keys))
    columns = [array_of([record.get(key) for record in records]) for key in keys]
    return opened_as(TablePart(pa.Table.from_arrays(columns, names=column_names(keys)), file.label), "json")


def _in_batches(lines: Iterator[tuple[int, str]], rows: int, keys: Sequence[str] = ()) -> Iterator[dict[int, str]]:
    """Lines by their numbers. Each row costs a cell for every key, whether or not its line has it."""
    batch, size = {}, 0
    for number, line in lines:
        batch[number] = line
        size += len(line) + len(keys)
        if len(batch) >= rows or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def _records(lines: list[str]) -> list[Record | None]:
    """Lines parse much faster as one array. The zeros between them show whether each held just one whole value."""
    with suppress(ValueError, RecursionError):
        values = json.loads("[" + "\n,0,".join(lines) + "]")
        if values[1::2] == [0] * (len(lines) - 1) and len(values) == 2 * len(lines) - 1:
            return [value if isinstance(value, dict) else None for value in values[::2]]
    return list(map(_record, lines))


def _record(line: str) -> Record | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def numbered_lines(file: File, encoding: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    number, rest = 0, ""
    for piece in file.text(encoding, 2**20):
        *lines, rest = (rest + piece).split("\n")
        for line in lines:
            number += 1
            if line.strip():
                yield number, line.removesuffix("\r")
        if len(rest) > parts.MAX_ROW_BYTES:
            raise row_too_long(file.label, number + 1)
    if rest.strip():
        yield number + 1, rest


JSON_ARRAY = Reader(_is_array, _open_array)
JSON_LINES = Reader(_is_lines, _open_lines)
