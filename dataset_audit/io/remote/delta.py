"""Delta tables: the rows that the log says are live."""

from pathlib import Path

import pyarrow as pa
lazy from deltalake import DeltaTable

from dataset_audit.io.read.columnar import gathered
from dataset_audit.io.read.reader import Opened
from dataset_audit.io.remote.failures import reaching
from dataset_audit.io.remote.snapshot import snapshot
from dataset_audit.utils import urls


def open_delta(place: str, scratch: Path) -> Opened:
    with reaching(place):
        # One partition of the work keeps the rows in one order from run to run.
        table = DeltaTable(place if urls.is_url(place) else Path(place).expanduser())
        rows = pa.RecordBatchReader.from_stream(
            table.scan(session_config={"datafusion.execution.target_partitions": "1"})
        )
        return snapshot(urls.redacted(place), rows.schema.names, gathered(rows, None), scratch)
