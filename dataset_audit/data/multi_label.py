"""A target of which a row may have several labels, or none."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.data.table import Table
from dataset_audit.data.tags import Tagging
from dataset_audit.data.target import Target
from dataset_audit.errors import AuditError
from dataset_audit.findings import Metric
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import uniform
from dataset_audit.stats.association import Association, association
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

MOST_LABELS = 100_000
# The probe predicts this many of the commonest labels.
LABELS_SCORED = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class MultiLabel(Target):
    """`labels` are those of train, commonest first. Under a separator, an empty cell is a row with none of them.

    That does not hold in the `unlabelled` tables, whose cells are all empty.
    """

    task = "multi-label"

    tagging: Tagging
    labels: tuple[str, ...]
    unlabelled: tuple[int, ...]

    @classmethod
    def of(cls, column: str, tagging: Tagging, tables: tuple[Table, ...]) -> MultiLabel:
        counts = label_counts(tables[0], column, tagging)
        empty = tuple(row_ids.TABLES.index(table.name) for table in tables if not table.profiles[column].filled)
        return cls(
            column, tagging=tagging, labels=tuple(sorted(counts, key=lambda tag: (-counts[tag], tag))), unlabelled=empty
        )

    def counts_in(self, table: Table) -> Counter[str]:
        """The rows of each label."""
        return label_counts(table, self.column, self.tagging)

    @property
    def metric(self) -> Metric:
        return "auc"

    def has(self, batch: Batch, labels: tuple[str, ...]) -> Mask:
        """The rows with one of these labels."""
        return self._highest(batch, labels) > 0

    def values(self, batch: Batch) -> Floats:
        """Equal for equal cells, and close for those that share their rarest label."""
        return np.asarray(
            np.where(self.known(batch), self.strata(batch) + uniform(batch.hashes(self.column), 0), np.nan)
        )

    def answers(self, batch: Batch) -> Floats:
        cells, scored = batch.cells.column(self.column), self.labels[:LABELS_SCORED]
        rows, codes = self._coded(cells.dictionary, scored)
        # Two columns would be taken for two classes, of which only one is scored.
        flags = np.zeros((len(cells.dictionary) + 1, max(len(scored), 3)))
        flags[rows, codes] = 1
        return flags[np.asarray(cells.indices.fill_null(-1), np.intp)]

    def strata(self, batch: Batch) -> Ints:
        """Each row's rarest label, from 1 on."""
        return self._highest(batch, self.labels)

    def known(self, batch: Batch) -> Mask:
        return self.is_given(batch)

    def is_given(self, batch: Batch) -> Mask:
        return (
            ~np.isin(row_ids.table_of(batch.ids), self.unlabelled)
            if self.tagging.separator
            else super().is_given(batch)
        )

    def association(self, codes: Ints, batch: Batch) -> Association:
        classes = dense_codes(self.strata(batch).clip(max=LABELS_SCORED))
        return association(codes, classes.astype(float), int(classes.max(initial=0)) + 1)

    def _coded(self, cells: pa.Array, labels: tuple[str, ...]) -> tuple[Ints, Ints]:
        rows, tags = self.tagging.tags(cells)
        codes = np.asarray(pc.index_in(tags, pa.array(labels, pa.string())).fill_null(-1))
        return rows[codes >= 0], codes[codes >= 0]

    def _highest(self, batch: Batch, labels: tuple[str, ...]) -> Ints:
        def compute(cells: pa.Array) -> Ints:
            highest, (rows, codes) = np.zeros(len(cells), np.intp), self._coded(cells, labels)
            np.maximum.at(highest, rows, codes + 1)
            return highest

        return batch.by_level(self.column, compute, 0)


@memoised
def label_counts(table: Table, column: str, tagging: Tagging) -> Counter[str]:
    def merge(total: Counter[str], more: Counter[str]) -> Counter[str]:
        total.update(more)
        if len(total) > MOST_LABELS:
            raise AuditError(f"the target {column!r} has more than {MOST_LABELS:,} labels")
        return total

    return merge(Counter(), table.fold(partial(_counted, column=column, tagging=tagging), merge))


def _counted(batch: Batch, column: str, tagging: Tagging) -> Counter[str]:
    cells = batch.cells.column(column)
    rows, tags = tagging.tags(cells.dictionary)
    sizes, coded = (
        np.bincount(cells.indices.drop_null().to_numpy(), minlength=len(cells.dictionary)),
        tags.dictionary_encode(),
    )
    # A tag that a cell repeats counts once.
    rows, codes = np.unique(np.c_[rows, np.asarray(coded.indices)], axis=0).T
    totals = np.bincount(codes, sizes[rows], len(coded.dictionary)).astype(int).tolist()
    return +Counter(dict(zip(coded.dictionary.to_pylist(), totals, strict=True)))
