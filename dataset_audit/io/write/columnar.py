"""Write rows to Parquet and Arrow files."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import pyarrow as pa
lazy from pyarrow import parquet

from dataset_audit.errors import AuditError
from dataset_audit.io.write.output_schema import OutputSchema
from dataset_audit.io.write.raw_batch import RawBatch


class ParquetWriter:
    def __init__(self, path: Path, output: OutputSchema) -> None:

        self._output = output
        self._file = parquet.ParquetWriter(path, output.schema)

    def write(self, batch: RawBatch) -> None:
        if len(batch):
            self._file.write_batch(self._output.typed(batch))

    def close(self) -> None:
        self._file.close()


class ArrowWriter:
    """An Arrow file has one dictionary a column, so the batches wait in a stream until all categories are known."""

    def __init__(self, path: Path, output: OutputSchema) -> None:
        self._path, self._output = path, output
        self._categories = pa.Table.from_batches([], output.schema)
        self._waiting = TemporaryFile(dir=path.parent)  # noqa: SIM115 (closed in `close`)
        self._stream = pa.ipc.new_stream(self._waiting, output.schema)

    def write(self, batch: RawBatch) -> None:
        if len(batch):
            typed = self._output.typed(batch)
            self._categories = pa.Table.from_batches([self._with_all_categories(typed).slice(0, 1)])
            self._stream.write_batch(typed)

    def close(self) -> None:
        with self._waiting, pa.ipc.new_file(str(self._path), self._output.schema) as file:
            self._stream.close()
            self._waiting.seek(0)
            for typed in pa.ipc.open_stream(self._waiting):
                try:
                    file.write_batch(self._with_all_categories(typed))
                except pa.ArrowInvalid as error:
                    raise AuditError("the inputs' categories cannot be merged; write a CSV or JSON file") from error

    def _with_all_categories(self, typed: pa.RecordBatch) -> pa.RecordBatch:
        both = pa.concat_tables([self._categories, pa.Table.from_batches([typed])])
        # Arrow cannot merge categories that are intervals, but the batches of one file already share theirs.
        with suppress(pa.ArrowNotImplementedError):
            both = both.unify_dictionaries()
        return both.to_batches()[-1]
