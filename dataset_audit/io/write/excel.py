"""Write rows to a workbook, each cell with its own type."""

import datetime as dt
import math
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError

from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import formatted, python_values
from dataset_audit.io.read.excel import ErrorCell
from dataset_audit.io.write.lossless import FLOAT_DIGITS
from dataset_audit.io.write.output_schema import OutputSchema
from dataset_audit.io.write.raw_batch import RawBatch

# A sheet's dates start in 1900, count milliseconds, and have no zone.
_FITS_AS_DATE = re.compile(r"(19|[2-9]\d)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{3}0*)?)?")
_TIME_FORMATS = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


class _AllDigits(float):
    """The library would round to 16 digits, and a float may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


class ExcelWriter:
    """What a sheet cannot hold exactly is written as text. Text never becomes a formula or a link."""

    def __init__(self, path: Path, output: OutputSchema, sheet: str | None) -> None:

        self._output = output
        self._book = Workbook(path, {"constant_memory": True, "tmpdir": output.data.scratch})
        self._sheet = self._book.add_worksheet(re.sub(r"[\[\]:*?/\\']", " ", sheet or "data")[:31])
        self._formats = {kind: self._book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
        self._next_row = 0
        if output.needs_header:
            self._write_row(tuple(output.header.values()))

    def write(self, batch: RawBatch) -> None:
        for row in zip(*(self._values(batch, column) for column in self._output.columns), strict=True):
            self._write_row(row)

    def close(self) -> None:

        try:
            self._book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error

    def _values(self, batch: RawBatch, column: str) -> list[Any]:
        if (objects := batch.objects(column)) is not None:
            return objects
        cells = self._output.typed_column(batch, column)
        if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            parse = dt.date.fromisoformat if pa.types.is_date(cells.type) else dt.datetime.fromisoformat
            return [parse(text) if _FITS_AS_DATE.fullmatch(text or "") else text for text in python_values(cells)]
        return python_values(cells)

    def _write_row(self, values: tuple[Any, ...]) -> None:
        if any(self._write_cell(self._next_row, column, value) for column, value in enumerate(values)):
            raise AuditError("a sheet holds at most 1,048,576 rows, 16,384 columns and 32,767 characters a cell")
        self._next_row += 1

    def _write_cell(self, row: int, column: int, value: Any) -> Any:
        """Returns the library's error code."""
        if isinstance(value, bool):
            return self._sheet.write_boolean(row, column, value)
        if _fits_as_number(value):
            return self._sheet.write_number(row, column, _AllDigits(value))
        if isinstance(value, ErrorCell):
            return self._sheet.write_formula(row, column, value, None, value)
        if type(value) in self._formats and _fits_as_time(value):
            return self._sheet.write_datetime(row, column, value, self._formats[type(value)])
        text = formatted(value) or ""
        if text.startswith("<r>"):
            # The library would pass such a text on as XML.
            return self._sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        return text and self._sheet.write_string(row, column, text)


def _fits_as_number(value: Any) -> bool:
    """A spreadsheet shows and edits only 15 digits of a long integer or decimal."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= FLOAT_DIGITS


def _fits_as_time(value: Any) -> bool:
    if isinstance(value, dt.date):
        return bool(_FITS_AS_DATE.fullmatch(str(value)))
    fraction = value.microseconds if isinstance(value, dt.timedelta) else value.microsecond
    return not fraction % 1000 and getattr(value, "tzinfo", None) is None
