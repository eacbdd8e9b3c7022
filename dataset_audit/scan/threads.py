"""Run batch functions on this machine's threads, spilling to a scratch folder past a memory budget."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from dataset_audit.io.read.parts import Part
from dataset_audit.scan import runner
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.runner import Prepare, partition_by_key
from dataset_audit.utils.arrays import Hashes

MEMORY_BUDGET = 300 * 2**20


@dataclass(frozen=True)
class _Spilled:
    path: Path
    rows: int

    @classmethod
    def write(cls, batch: Batch, path: Path) -> _Spilled:
        cells = batch.cells.append_column("", pa.array(batch.ids)).append_column("", pa.array(batch.content))
        with pa.ipc.new_file(str(path), cells.schema) as out:
            out.write_batch(cells)
        return cls(path, len(batch))

    def __len__(self) -> int:
        return self.rows

    def read(self) -> Batch:
        # Mapped, so that a pass pays only for the columns that it touches.
        with pa.memory_map(str(self.path)) as mapped:
            cells = pa.ipc.open_file(mapped).get_batch(0)
        own = cells.num_columns - 2
        return Batch(cells.select(range(own)), cells.column(own).to_numpy(), cells.column(own + 1).to_numpy())


class ThreadRunner:
    def __init__(self, jobs: int, scratch: Path) -> None:
        self._jobs = jobs
        self._scratch = scratch
        self._pool = ThreadPoolExecutor(jobs, "scan")
        self._stored: list[tuple[str, Batch | _Spilled]] = []

    def load[Summary](self, parts: Sequence[Part], prepare: Prepare[Summary]) -> Iterator[tuple[str, Summary]]:
        self._stored = []
        size = spilled = 0
        batches = ((number, cells) for number, part in enumerate(parts) for cells in part.read())
        for prepared in self._in_order(lambda each: list(prepare(*each)), batches):
            for table, batch, summary in prepared:
                size += batch.nbytes
                self._stored.append((table, batch))
                # Past the budget, the few batches that would fit in memory are not worth their room.
                for place in range(spilled, len(self._stored) if size > MEMORY_BUDGET else 0):
                    name, held = self._stored[place]
                    assert isinstance(held, Batch)
                    self._stored[place] = name, _Spilled.write(held, self._scratch / f"batch-{place}.arrow")
                    spilled += 1
                yield table, summary

    def map[Summary](self, compute: Callable[[Batch], Summary], tables: Collection[str]) -> Iterator[Summary]:
        def apply(stored: Batch | _Spilled) -> Summary:
            return compute(stored if isinstance(stored, Batch) else stored.read())

        chosen = [stored for table, stored in self._stored if table in tables]
        return map(apply, chosen) if len(chosen) <= 2 else self._in_order(apply, chosen)

    def shuffle[Summary](
        self, emit: Callable[[Batch], Hashes], reduce: Callable[[Hashes], Summary], tables: Collection[str]
    ) -> Iterator[Summary]:
        buckets = math.ceil(sum(len(stored) for table, stored in self._stored if table in tables) / runner.BUCKET_ROWS)
        if buckets <= 1:
            yield reduce(np.concatenate(list(self.map(emit, tables))))
            return
        with TemporaryDirectory(dir=self._scratch) as folder:
            paths = [Path(folder, str(bucket)) for bucket in range(buckets)]
            width = 1
            for partitioned in self.map(lambda batch: partition_by_key(emit(batch), buckets), tables):
                width = partitioned[0].shape[1]
                for path, records in zip(paths, partitioned, strict=True):
                    with path.open("ab") as out:
                        out.write(records.tobytes())
            yield from self._in_order(lambda path: reduce(np.fromfile(path, np.uint64).reshape(-1, width)), paths)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._stored = []

    def _in_order[Item, Summary](self, compute: Callable[[Item], Summary], items: Iterable[Item]) -> Iterator[Summary]:
        """Like `Executor.map`, but with few items in flight, so that memory stays bounded."""
        pending: deque[Future[Summary]] = deque()
        for item in items:
            pending.append(self._pool.submit(compute, item))
            if len(pending) > self._jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
