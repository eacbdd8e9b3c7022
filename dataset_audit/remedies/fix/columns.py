"""Repairs to whole columns, which train and test share: spellings, disguised missing values, dropped columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.analysis.values.sentinels import sentinels
from dataset_audit.analysis.values.shares import respellings
from dataset_audit.config.settings import Settings
from dataset_audit.data import roles
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.opening import open_dataset
from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import among, floats_of, mask_of
from dataset_audit.io.read.inputs import TableInput
from dataset_audit.io.read.parts import Cells, Part
from dataset_audit.io.types.schema import ColumnType, Schema
from dataset_audit.io.write.raw_batch import RawBatch, as_written, holds_text
from dataset_audit.remedies import outcome
from dataset_audit.remedies.auditing import Audit, require_label
from dataset_audit.remedies.steps import BlankMissing, DropColumns, DropLeaks, Step, UnifySpellings
from dataset_audit.utils import words
from dataset_audit.utils.progress import Progress

# What means a missing value in one column: texts as typed, and numbers or times however typed.
Sentinels = tuple[tuple[str, ...], list[float]]


@dataclass(frozen=True, eq=False)
class ColumnRepairs:
    schema: Schema
    spellings: Mapping[str, Mapping[str, str]]
    disguises: Mapping[str, Sentinels]
    dropped: tuple[str, ...]

    @classmethod
    def plan(cls, audit: Audit, steps: Sequence[Step]) -> ColumnRepairs:
        data, dropped = audit.data, _dropped(audit, steps)
        misspelt = audit.calling_for(UnifySpellings, "spelling-variants") if UnifySpellings() in steps else []
        names = (name for finding, _ in misspelt for name in finding.columns if name not in dropped)
        spellings = {name: respellings(data, name) for name in names}
        return cls(data.schema, spellings, _disguises(audit, dropped) if BlankMissing() in steps else {}, dropped)

    def __bool__(self) -> bool:
        return bool(self.spellings or self.disguises or self.dropped)

    def apply(self, batch: RawBatch) -> RawBatch:
        """Dropped columns stay in the batch; the output schema leaves them out."""
        for column, usual in self.spellings.items():
            if holds_text(batch.column(column)):
                places = pc.index_in(self._typed(batch, column).cast(pa.string()), pa.array(usual.keys(), pa.string()))
                respelt = pa.array(usual.values(), pa.string()).take(places.drop_null())
                batch = batch.with_cells(column, mask_of(places.is_valid()), respelt)
        for column, (texts, values) in self.disguises.items():
            if batch.has(column):
                disguised = among(pc.utf8_trim_whitespace(as_written(batch.column(column))), texts)
                if values:
                    disguised |= np.isin(floats_of(self._typed(batch, column)), values)
                batch = batch.with_cells(column, disguised, pa.nulls(disguised.sum()))
        return batch

    def _typed(self, batch: RawBatch, column: str) -> pa.Array:
        return self.schema.convert(batch.cells.select([column]))[0].column(0)

    def repaired(self, table: TableInput) -> TableInput:
        """The input as it reads once repaired, with its rows numbered as before."""
        columns = tuple(column for column in table.columns if column not in self.dropped)
        parts = tuple(_RepairedPart(part, replace(table, parts=()), self, columns) for part in table.parts)
        return replace(table, columns=columns, parts=parts)


@dataclass(frozen=True)
class _RepairedPart:
    part: Part
    input: TableInput
    repairs: ColumnRepairs
    columns: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.part.label

    def read(self, batch_rows: int | None = None) -> Iterator[Cells]:
        for cells in self.part.read(batch_rows):
            batch = self.repairs.apply(RawBatch(self.input, cells.table, cells.rows))
            yield replace(cells, table=batch.cells.select(self.columns))


def real_names(data: Dataset, names: tuple[str, ...]) -> tuple[str, ...]:
    """Columns as the file spells them."""
    return roles.with_real_names(Settings(exclude=names), data.train.columns).exclude


def _dropped(audit: Audit, steps: Sequence[Step]) -> tuple[str, ...]:
    data, drops = audit.data, [step for step in steps if isinstance(step, DropColumns)]
    if DropLeaks() in steps:
        require_label(data, "--drop-leaks", is_single=False)
        leaks = (
            found for rule in ("target-leakage", "dominant-feature") for found in audit.calling_for(DropColumns, rule)
        )
        drops += [step for _, step in leaks]
    dropped = [column for step in drops for column in real_names(data, step.drop)]
    if needed := [column for column in dropped if data.roles.of[column] in ("target", "split")]:
        raise AuditError(f"cannot drop {words.listed(map(repr, needed))}: the labels or the split would be lost")
    if set(dropped) == set(data.train.columns):
        raise AuditError("cannot drop every column")
    return tuple(dict.fromkeys(dropped))


def _disguises(audit: Audit, dropped: Sequence[str]) -> dict[str, Sentinels]:
    data, found, disguises = audit.data, audit.findings("disguised-missing"), {}
    for column in dict.fromkeys(finding.columns[0] for finding in found if finding.columns[0] not in dropped):
        texts = tuple(finding.subject for finding in found if finding.columns[0] == column)
        is_measured = data.type_of(column) in (ColumnType.NUMBER, ColumnType.DATETIME)
        codes = [code for table in data.tables for code in sentinels(data, table, column)] if is_measured else []
        disguises[column] = texts, [code.value for code in codes if code.text in texts]
    return disguises


@contextmanager
def reopened(data: Dataset, columns: ColumnRepairs, progress: Progress, *, all_rows: bool = False) -> Iterator[Dataset]:
    """The rows as they will be written: one spelling may make two rows the same, or two classes one."""
    own = {
        table.name: columns.repaired(table.input)
        for table in data.tables
        if table is data.train or table.input is not data.train.input
    }
    settings = outcome.output_settings(data, None, columns.dropped)
    settings = replace(settings, predictions=data.settings.predictions, all_rows=all_rows or data.settings.all_rows)
    if usual := columns.spellings.get(data.roles.target or "", {}).get(settings.positive or ""):
        settings = replace(settings, positive=usual)
    with open_dataset(own["train"], own.get("test"), settings, progress, own.get("valid")) as repaired:
        yield repaired
