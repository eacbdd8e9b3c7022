"""Repeated keys and missing periods within each member of a panel, over all rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from dataset_audit.analysis.leakage.series import regular_step, series_key, series_rows
from dataset_audit.data.dataset import Dataset
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.scan.runner import in_key_order
from dataset_audit.stats.ranks import run_starts
from dataset_audit.utils.arrays import Floats, Hashes, Ints

# Members of a panel have a row in this share of the periods from their first to their last. Logs of events do not.
LEAST_DENSITY = 0.8


@dataclass(frozen=True)
class Irregularities:
    """`repeats` holds the ids of rows whose member has an earlier row at that time.

    `gaps` has a row for each gap, the longest first: the periods missing, and the times before and after them.
    `resumed` holds the id of the row after each.
    """

    members: int
    members_with_gaps: int
    repeats: Ints
    gaps: Floats
    resumed: Ints

    @classmethod
    def joined(cls, parts: Sequence[Irregularities]) -> Irregularities:
        members, with_gaps, *arrays = zip(*(vars(part).values() for part in parts), strict=True)
        repeats, gaps, resumed = map(np.concatenate, arrays)
        order = np.lexsort([resumed, -gaps[:, 0]])
        return cls(sum(members), sum(with_gaps), np.sort(repeats), gaps[order], resumed[order])


def irregularities(data: Dataset) -> tuple[Grouping | None, Irregularities]:
    """What names each series, which is None for a single one, and what is irregular in them."""
    key, time = series_key(data), data.time
    moments, counts = np.unique(data.sorted_values(time.column), return_counts=True)
    if key is None:
        rows, series = series_rows(data)
        if not regular_step(data, rows, series):
            raise Skip("the rows are no regular series")

    # Times that are not negative sort as their bits do.
    start = min(data.train.profiles[time.column].low, 0.0)

    def emit(batch: Batch) -> Hashes:
        times = time.values(batch)
        # In a single series, each moment stands alone: its gaps are those of the whole table.
        members = batch.hashes(time.column) if key is None else key.keys(batch)
        records = np.column_stack([members, (times - start).view(np.uint64), batch.ids.view(np.uint64)])
        return records.compress(~np.isnan(times) & (members != 0), axis=0)

    # A moment that few members have is not a period that the others miss.
    periods = moments[4 * counts >= np.median(np.repeat(counts, counts))]
    found = Irregularities.joined([*data.shuffle(emit, partial(_digest, periods=periods, start=start), data.train)])
    filled = data.train.profiles[time.column].filled
    if key is not None and (filled < LEAST_DENSITY * (filled + found.gaps[:, 0].sum()) or filled < 5 * found.members):
        raise Skip("the rows are no regular series")
    return key, found


def _digest(records: Hashes, periods: Floats, start: float) -> Irregularities:
    members, elapsed, rows = in_key_order(records).T
    times, ids = elapsed.view(np.float64) + start, rows.view(np.int64)
    follows, before, missed = ~run_starts(members), np.roll(times, 1), np.zeros(len(ids), np.intp)
    missed[follows] = np.searchsorted(periods, times[follows]) - np.searchsorted(periods, before[follows], "right")
    resumes = missed > 0
    return Irregularities(
        int(np.count_nonzero(~follows)),
        len(np.unique(members[resumes])),
        ids[follows & (times == before)],
        np.column_stack([missed, before, times])[resumes],
        ids[resumes],
    )
