"""Exact counts of sources, and the cost of mixing them across a split."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.ranks import run_starts
from dataset_audit.utils.arrays import Hashes, Ints
from dataset_audit.utils.caching import memoised


@dataclass(frozen=True)
class GroupCounts:
    """Sources and their rows in each table, and how many of those also appear in train, in `row_ids.TABLES` order.

    `validated` counts the test rows whose source is in the validation set, and not in train.
    """

    sources: Ints
    rows: Ints
    shared_sources: Ints
    shared_rows: Ints
    repeated: int
    validated: int

    def merge(self, other: GroupCounts) -> GroupCounts:
        return GroupCounts(
            *(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )


@memoised
def group_counts(data: Dataset, grouping: Grouping) -> GroupCounts:
    def emit(batch: Batch) -> Hashes:
        keys, sizes = np.unique(grouping.keys(batch), return_counts=True)
        table = row_ids.table_of(batch.ids[:1]).sum()
        keys, sizes = keys[keys != 0], sizes[keys != 0]
        return np.column_stack([keys, np.full(len(keys), table, np.uint64), sizes.astype(np.uint64)])

    return reduce(GroupCounts.merge, data.shuffle(emit, _count, *data.tables))


def refuse_distinct_groups(data: Dataset) -> None:
    for grouping in data.groupings:
        counts = group_counts(data, grouping)
        if not counts.rows[0]:
            raise AuditError(f"the group column {grouping.name!r} is empty")
        if not counts.repeated:
            advice = "check --group-pattern" if grouping.pattern else "use --id, or name its stem with --group-pattern"
            raise AuditError(f"every row has its own value of the group {grouping.name!r}; {advice}")


def _count(records: Hashes) -> GroupCounts:
    keys, tables, sizes = records.take(np.argsort(records[:, 0]), axis=0).T
    sources = np.cumsum(run_starts(keys)) - 1
    width = len(row_ids.TABLES)
    cells = sources * width + tables.astype(np.intp)
    length = (sources.max(initial=-1) + 1) * width
    rows = np.bincount(cells, sizes.astype(float), length).reshape(-1, width).astype(np.int64)
    shared = rows[rows[:, 0] > 0]
    repeated = int(np.count_nonzero(rows.sum(axis=1) > 1))
    validated = int(rows[(rows[:, 0] == 0) & (rows[:, 2] > 0), 1].sum())
    return GroupCounts(
        (rows > 0).sum(axis=0), rows.sum(axis=0), (shared > 0).sum(axis=0), shared.sum(axis=0), repeated, validated
    )
