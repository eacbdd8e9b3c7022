"""One label of several, as an ordinary target of two classes (binary relevance)."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from dataset_audit.config.settings import Settings
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.multi_label import MultiLabel
from dataset_audit.data.target import target_of
from dataset_audit.io.read.parts import Part
from dataset_audit.io.types.convert import ColumnFormat, ColumnType
from dataset_audit.io.types.distinct import Notation
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.runner import Prepare, Runner
from dataset_audit.utils.arrays import Hashes


def with_one_label(data: Dataset, target: MultiLabel, label: str, name: str) -> Dataset:
    """The target is a new column `name`, which says yes where a row has the label."""
    derive = partial(_with_flag, target=target, label=label, name=name)
    runner = _Deriving(data.runner, derive)
    tables = tuple(table.with_column(runner, derive, name) for table in data.tables)
    flag = target_of(name, ColumnType.CATEGORY, tables[0].profiles[name], Settings())
    return replace(
        data,
        tables=tables,
        schema=replace(
            data.schema, formats={**data.schema.formats, name: ColumnFormat(ColumnType.CATEGORY, Notation())}
        ),
        roles=replace(data.roles, of={**data.roles.of, name: "target"}, focus=name),
        target=flag,
        targets=(flag,),
        runner=runner,
    )


def _with_flag(batch: Batch, target: MultiLabel, label: str, name: str) -> Batch:
    codes = pa.array(target.has(batch, (label,)).astype("int32"), mask=~target.known(batch))
    wider = replace(batch, cells=batch.cells.append_column(name, pa.DictionaryArray.from_arrays(codes, ["no", "yes"])))
    return replace(wider, content=batch.content + wider.hashes(name))


@dataclass(frozen=True)
class _Deriving:
    """Another's batches, each as `derive` makes it."""

    runner: Runner
    derive: Callable[[Batch], Batch]

    def load[Summary](self, parts: Sequence[Part], prepare: Prepare[Summary]) -> Iterator[tuple[str, Summary]]:
        return self.runner.load(parts, prepare)

    def map[Summary](self, compute: Callable[[Batch], Summary], tables: Collection[str]) -> Iterator[Summary]:
        derive = self.derive
        return self.runner.map(lambda batch: compute(derive(batch)), tables)

    def shuffle[Summary](
        self, emit: Callable[[Batch], Hashes], reduce: Callable[[Hashes], Summary], tables: Collection[str]
    ) -> Iterator[Summary]:
        derive = self.derive
        return self.runner.shuffle(lambda batch: emit(derive(batch)), reduce, tables)

    def close(self) -> None:
        self.runner.close()
