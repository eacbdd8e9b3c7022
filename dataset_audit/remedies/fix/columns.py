"""Repairs to whole columns, which train and test share: spellings, disguised missing values, dropped columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.analysis.values.sentinels import sentinels
from dataset_audit.analysis.values.shares import respellings
from dataset_audit.config.settings import Settings
from dataset_audit.data import roles
from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.io.arrow import among, floats_of, mask_of
from dataset_audit.io.read.inputs import TableInput
from dataset_audit.io.read.parts import Cells, Part
from dataset_audit.io.types.schema import ColumnType, Schema
from dataset_audit.io.write.raw_batch import RawBatch, as_text, holds_text
from dataset_audit.remedies.auditing import Audit, require_label
from dataset_audit.remedies.steps import (
    BlankMissing,
    DropColumns,
    DropLeaks,
    Step,
    UnifySpellings,
)
from dataset_audit.utils import words


@dataclass(frozen=True)
class Disguises:
    """What stands for a missing value in one column: texts as typed, and numbers or moments however typed."""

    texts: tuple[str, ...]
    values: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class ColumnRepairs:
    schema: Schema
    spellings: Mapping[str, Mapping[str, str]]
    disguises: Mapping[str, Disguises]
    dropped: tuple[str, ...]

    @classmethod
    def plan(cls, audit: Audit, steps: Sequence[Step]) -> ColumnRepairs:
        data, dropped = audit.data, _dropped(audit, steps)
        misspelt = audit.calling_for(UnifySpellings, "spelling-variants") if UnifySpellings() in steps else []
        spellings = {name: respellings(data, name) for finding, _ in misspelt for name in finding.columns}
        disguises = _disguises(audit) if BlankMissing() in steps else {}
        return cls(
            data.schema,
            {name: usual for name, usual in spellings.items() if name not in dropped},
            {name: found for name, found in disguises.items() if name not in dropped},
            dropped,
        )

    def __bool__(self) -> bool:
        return bool(self.spellings or self.disguises or self.dropped)

    def apply(self, piece: RawBatch) -> RawBatch:
        """Dropped columns stay in the piece; it is the output's form that leaves them out."""
        for column, usual in self.spellings.items():
            if piece.has(column) and holds_text(piece.cells.column(column)):
                places = pc.index_in(self._typed(piece, column).cast(pa.string()), pa.array(usual.keys(), pa.string()))
                respelt = pa.array(usual.values(), pa.string()).take(places.drop_null())
                piece = piece.with_cells(column, mask_of(places.is_valid()), respelt)
        for column, found in self.disguises.items():
            if piece.has(column):
                disguised = among(_trimmed(piece, column), found.texts)
                if found.values:
                    disguised |= np.isin(floats_of(self._typed(piece, column)), found.values)
                piece = piece.with_cells(column, disguised, pa.nulls(disguised.sum()))
        return piece

    def _typed(self, piece: RawBatch, column: str) -> pa.Array:
        return self.schema.convert(piece.cells.select([column]))[0].column(0)

    def repaired(self, source: TableInput) -> TableInput:
        """The source as it reads once repaired, with its rows numbered as before."""
        columns = tuple(column for column in source.columns if column not in self.dropped)
        parts = tuple(_RepairedPart(part, replace(source, parts=()), self, columns) for part in source.parts)
        return replace(source, columns=columns, parts=parts)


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
            piece = self.repairs.apply(RawBatch(self.input, cells.table, cells.rows))
            yield replace(cells, table=piece.cells.select(self.columns))


def real_names(data: Dataset, names: tuple[str, ...]) -> tuple[str, ...]:
    """Columns as the file spells them."""
    return roles.with_real_names(Settings(exclude=names), data.train.columns).exclude


def _dropped(audit: Audit, steps: Sequence[Step]) -> tuple[str, ...]:
    data, drops = audit.data, [step for step in steps if isinstance(step, DropColumns)]
    if DropLeaks() in steps:
        require_label(data, "--drop-leaks")
        drops += [step for _, step in audit.calling_for(DropColumns, "target-leakage")]
    dropped = [column for step in drops for column in real_names(data, step.drop)]
    if needed := [column for column in dropped if data.roles.of[column] in ("target", "split")]:
        raise AuditError(f"cannot drop {words.listed(map(repr, needed))}: the labels or the split would be lost")
    if set(dropped) == set(data.train.columns):
        raise AuditError("cannot drop every column")
    return tuple(dict.fromkeys(dropped))


def _disguises(audit: Audit) -> dict[str, Disguises]:
    data = audit.data
    texts: dict[str, list[str]] = {}
    for finding in audit.findings("disguised-missing"):
        texts.setdefault(finding.columns[0], []).append(finding.subject)
    disguises = {}
    for column, found in texts.items():
        is_measured = data.type_of(column) in (ColumnType.NUMBER, ColumnType.DATETIME)
        codes = [code for table in data.tables for code in sentinels(data, table, column)] if is_measured else []
        disguises[column] = Disguises(tuple(found), tuple(code.value for code in codes if code.text in found))
    return disguises


def _trimmed(piece: RawBatch, column: str) -> pa.Array:
    return pc.utf8_trim_whitespace(as_text(piece.cells.column(column)))
