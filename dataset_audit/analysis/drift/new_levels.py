"""Sources and levels that first appear late."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.drift.features import dated
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.group_counts import group_counts
from dataset_audit.data.samples import FEWEST_UNITS
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.stats.significance import critical_z, share_gap_z
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask

PAST_SHARE = 0.7
WHOLE_ROWS = 20_000
LEAST_EXCESS = 0.03


@dataclass(frozen=True, eq=False)
class NewLevels:
    """Of the rows after `cut`, the `share` whose level has no earlier row, and the share that `chance` would give.

    `times` and `is_new` describe the sampled rows.
    """

    cut: float
    share: float
    chance: float
    times: Floats
    is_new: Mask


def new_levels(data: Dataset, grouping: Grouping, tests: int) -> NewLevels | None:
    """Screened on the uniform sample. A large table is then measured on whole levels, whose first row is known."""
    sample, timeline = dated(data)
    cut = float(timeline.starts[int(PAST_SHARE * len(timeline.starts))])
    codes: Ints
    if grouping == Grouping(grouping.column) and sample.holds_strings(grouping.column):
        codes = sample.by_level(grouping.column, lambda levels: np.arange(1, len(levels) + 1), 0)
    else:
        codes = _codes(grouping.keys(sample))
    found = _measured(codes, timeline.times, cut, tests)
    if found is None or data.train.rows == len(data.train.sample):
        return found
    key_rate = min(max(WHOLE_ROWS / data.train.rows, FEWEST_UNITS / group_counts(data, grouping).sources[0]), 1)
    whole = data.train.draw(
        grouping.keys, key_rate=key_rate, row_rate=WHOLE_ROWS / (key_rate * data.train.rows), cap=WHOLE_ROWS // 20
    )
    whole = whole.take(np.isfinite(whole.numbers(data.time.column)))
    return _measured(_codes(grouping.keys(whole)), whole.numbers(data.time.column), cut, tests)


def _codes(keys: Hashes) -> Ints:
    return np.where(keys == 0, 0, dense_codes(keys) + 1)


def _measured(codes: Ints, times: Floats, cut: float, tests: int) -> NewLevels | None:
    """Code 0 names no level."""
    late, named = times >= cut, codes > 0
    rows = int((late & named).sum())
    if not rows or not (~late & named).any():
        return None
    is_new = named & (np.bincount(codes, ~late)[codes] == 0)
    # By chance, a late row's level is new if all its other rows happen to be late too.
    sizes = np.bincount(codes)[1:]
    expected = float((sizes * late[named].mean() ** sizes).sum())
    excess = (is_new.sum() - expected) / rows
    if excess < LEAST_EXCESS or share_gap_z(int(is_new.sum()), rows, expected, rows) < critical_z(tests):
        return None
    return NewLevels(cut, is_new.sum() / rows, expected / rows, times, is_new)
