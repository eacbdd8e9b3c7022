"""Run batch functions on a dask.distributed cluster. Rows stay on the workers; only summaries come back."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import dask
import numpy as np
from dask.delayed import delayed
from dask.sizeof import sizeof
from distributed import Client, KilledWorker, default_client

from dataset_audit.errors import AuditError
from dataset_audit.io.read.dask import Partition, as_part
from dataset_audit.io.read.parts import Part
from dataset_audit.scan import runner
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.runner import Prepare, partition_by_key
from dataset_audit.utils.arrays import Hashes

TIMEOUT_SECONDS = 5
# Long enough for a worker to be restarted.
WORKERLESS_SECONDS = 30
# A shuffle has a task for each part and bucket, so buckets are larger than on one machine.
BUCKET_FACTOR = 4

Loaded = list[tuple[str, Batch, Any]]
# Workers spill to disk by the size that they estimate for their data.
sizeof.register(Batch, operator.attrgetter("nbytes"))  # type: ignore[no-untyped-call]


class ClusterRunner:
    """Each part is read by one task. If its worker dies, the scheduler has it read again."""

    def __init__(self, client: Any, *, owned: bool) -> None:
        self._client = client
        self._owned = owned
        self._exits = ExitStack()
        self._stored: list[tuple[Any, Counter[str]]] = []

    @classmethod
    def connect(cls, address: str) -> ClusterRunner:
        try:
            client: Any = Client(address, timeout=TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise AuditError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            client.wait_for_workers(1, timeout=TIMEOUT_SECONDS)
        except TimeoutError as error:
            client.close()
            raise AuditError(f"the Dask scheduler at {address} has no workers") from error
        return cls(client, owned=True)

    @classmethod
    def current(cls) -> ClusterRunner | None:
        """A runner on the client that the caller has opened, if any."""
        try:
            return cls(default_client(), owned=False)  # type: ignore[no-untyped-call]
        except ValueError:
            return None

    def computing_frames(self) -> ClusterRunner:
        """Until it is closed, a partition that is computed for its header or for a writer is computed there too."""
        self._exits.enter_context(dask.config.set(scheduler=self._client))
        return self

    def load[Summary](self, parts: Sequence[Part], prepare: Prepare[Summary]) -> Iterator[tuple[str, Summary]]:
        read = _task(partial(_load, prepare=prepare))
        tasks = [read(number, _on_worker(part)) for number, part in enumerate(parts)]
        loaded = self._client.compute(tasks)
        self._stored = [(future, Counter()) for future in loaded]
        summaries = self._results(self._client.map(_summaries, loaded, pure=False))
        for (_, sizes), batches in zip(self._stored, summaries, strict=True):
            for table, rows, summary in batches:
                sizes[table] += rows
                yield table, summary

    def map[Summary](self, compute: Callable[[Batch], Summary], tables: Collection[str]) -> Iterator[Summary]:
        apply = partial(_apply, compute=compute, tables=tuple(tables))
        for results in self._results(self._client.map(apply, self._futures_of(tables), pure=False, key="pass")):
            yield from results

    def shuffle[Summary](
        self, emit: Callable[[Batch], Hashes], reduce: Callable[[Hashes], Summary], tables: Collection[str]
    ) -> Iterator[Summary]:
        rows = sum(sizes[table] for _, sizes in self._stored for table in tables)
        buckets = max(math.ceil(rows / (runner.BUCKET_ROWS * BUCKET_FACTOR)), len(self._client.nthreads()), 1)
        split = _task(partial(_partitioned, emit=emit, tables=tuple(tables), buckets=buckets))
        partitioned = [split(part) for part in self._futures_of(tables)]
        finish = _task(partial(_reduced, reduce))
        return self._results(self._client.compute([finish(*(each[n] for each in partitioned)) for n in range(buckets)]))

    def close(self) -> None:
        self._client.cancel([future for future, _ in self._stored])
        self._stored = []
        self._exits.close()
        if self._owned:
            self._client.close()

    def _futures_of(self, tables: Collection[str]) -> list[Any]:
        return [future for future, sizes in self._stored if not sizes.keys().isdisjoint(tables)]

    def _results(self, futures: list[Any]) -> Iterator[Any]:
        """Results in order, each released once it is yielded."""
        futures.reverse()
        while futures:
            try:
                yield self._result(futures.pop())
            except KilledWorker as error:
                raise AuditError("workers keep dying on one part; give them more memory, or smaller parts") from error

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=min(TIMEOUT_SECONDS, WORKERLESS_SECONDS))
            except TimeoutError:
                if future.status == "error":
                    raise
            try:
                self._client.wait_for_workers(1, timeout=WORKERLESS_SECONDS)
            except TimeoutError:
                raise AuditError(f"the Dask cluster has had no workers for {WORKERLESS_SECONDS} seconds") from None


def _task(function: Callable[..., Any]) -> Any:
    return delayed(function, pure=False, traverse=False)


def _on_worker(part: Part) -> Any:
    return _task(as_part)(part.frame, part.columns) if isinstance(part, Partition) else delayed(part, traverse=False)


def _load(number: int, part: Part, prepare: Prepare[Any]) -> Loaded:
    return [prepared for cells in part.read() for prepared in prepare(number, cells)]


def _summaries(loaded: Loaded) -> list[tuple[str, int, Any]]:
    return [(table, len(batch), summary) for table, batch, summary in loaded]


def _apply[Summary](loaded: Loaded, compute: Callable[[Batch], Summary], tables: Collection[str]) -> list[Summary]:
    return [compute(batch) for table, batch, _ in loaded if table in tables]


def _partitioned(
    loaded: Loaded, emit: Callable[[Batch], Hashes], tables: Collection[str], buckets: int
) -> list[Hashes]:
    return partition_by_key(np.concatenate(_apply(loaded, emit, tables)), buckets)


def _reduced[Summary](reduce: Callable[[Hashes], Summary], *records: Hashes) -> Summary:
    return reduce(np.concatenate(records))
