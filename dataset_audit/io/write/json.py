"""Write rows as JSON Lines, or as one JSON array."""

import json
import re
from typing import IO, Any

import numpy as np
import pyarrow as pa

from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import json_default, python_values
from dataset_audit.io.read.json import JsonPart, members
from dataset_audit.io.write.output_schema import OutputSchema
from dataset_audit.io.write.raw_batch import RawBatch, holds_text

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=json_default)


class JsonWriter:
    def __init__(self, out: IO[str], output: OutputSchema, *, is_array: bool) -> None:
        self._out, self._output, self._is_array = out, output, is_array
        self._separator = "\n"
        out.write("[" * is_array)

    def write(self, batch: RawBatch) -> None:
        if isinstance(batch.part, JsonPart) and batch.lines is not None:
            keys = dict(zip(batch.positions, batch.part.keys, strict=True))
            lines = self._patched(batch, batch.lines.to_pylist(), keys)
        else:
            rows = zip(*(self._values(batch, column) for column in self._output.columns), strict=True)
            lines = [_dumps(dict(zip(self._output.names.values(), row, strict=True))) for row in rows]
        if not self._is_array:
            self._out.writelines(re.sub(r"[\r\n]\s*", "", line) + "\n" for line in lines)
        elif lines:
            self._out.write(self._separator + ",\n".join(lines))
            self._separator = ",\n"

    def close(self) -> None:
        self._out.write("\n]\n" * self._is_array)

    def _values(self, batch: RawBatch, column: str) -> list[Any]:
        if (objects := batch.objects(column)) is not None:
            return objects
        cells = batch.column(column)
        if holds_text(cells):
            typed = self._output.typed_column(batch, column)
            cells = cells if pa.types.is_timestamp(typed.type) else typed  # JSON has no dates, so they stay as typed.
        return python_values(cells)

    def _patched(self, batch: RawBatch, lines: list[str], keys: dict[str, str]) -> list[str]:
        """The lines as typed, but for the cells that changed, and those that the names of folders gave."""
        dropped = {keys[column] for column in self._output.dropped if column in keys}
        foreign = [column for column in self._output.columns if column not in keys]
        masks = {column: np.asarray(batch.column(column).is_valid()) for column in foreign}
        masks |= {column: mask for column, mask in batch.changed.items() if column in self._output.columns}
        values = {column: batch.objects(column) or batch.column(column).to_pylist() for column in masks}
        for row in np.flatnonzero(np.any([np.full(len(batch), bool(dropped)), *masks.values()], axis=0)):
            texts = {json.loads(str(key)): f"{key}: {text}" for key, _, text in members(lines[row])}
            for column in (column for column in masks if masks[column][row]):
                key = keys.get(column, column)
                texts[key] = _dumps({key: values[column][row]})[1:-1]
            lines[row] = "{" + ", ".join(text for key, text in texts.items() if key not in dropped) + "}"
        return lines


def _dumps(record: dict[str, Any]) -> str:
    try:
        return _ENCODER.encode(record)
    except TypeError as error:
        raise AuditError(f"cannot write a cell as JSON: {error}") from error
    except ValueError:  # JSON has no such numbers: NaN becomes null, and an infinity becomes text.
        constants = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
        return _ENCODER.encode(json.loads(json.dumps(record, default=json_default), parse_constant=constants.get))
