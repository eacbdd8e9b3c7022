"""Features that are made from the target's own series: from its past, which is honest, or from its future."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dataset_audit.analysis.leakage.leak import CLOSE, FEW_LEVELS, FEWEST_ROWS, Kind, Leak
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.group_counts import group_counts
from dataset_audit.data.samples import MODEL_ROWS, label_jumps, order_of, run_key
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.linear import least_squares
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.scan.sampling import only_keys
from dataset_audit.stats.ranks import dense_codes, run_starts
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Hashes, Ints
from dataset_audit.utils.caching import memoised

MOST_STEPS = 32
RUN_ROWS = 500
ROWS_PER_TERM = 8
KEYS_PAIRED = 8
COLUMNS_AT_ONCE = 200
# A feature is made from the target if the target's nearby values leave no more than this of it unexplained.
DERIVED = 0.05
# A measurement that moves with the target is foretold by it too, but never this many times as well.
EXACTNESS = 30


@dataclass(frozen=True)
class Derived:
    lags: frozenset[str] = frozenset()
    look_aheads: tuple[Leak, ...] = ()


@memoised
def series_key(data: Dataset) -> Grouping | None:
    """In a panel, what names each series: the coarsest column, or pair, that has one row at each time."""
    if (time := data.roles.time) is None or data.train.profiles[time].distinct > 0.9 * data.train.rows:
        return None
    rows, profiles = _runs(data), data.train.profiles
    names = [name for name in data.roles.having("group", "feature", "subgroup") if data.column(name).is_scalar]
    names = [name for name in names if profiles[name].whole and 1 < profiles[name].distinct <= data.train.rows / 10]
    names.sort(key=lambda name: (data.roles.of[name] != "group", not rows.holds_strings(name), profiles[name].distinct))
    candidates = [*map(Grouping, names), *map(Grouping.of, combinations(names[:KEYS_PAIRED], 2))]
    moments = rows.hashes(time)
    return next((each for each in candidates if len(np.unique(each.keys(rows) + moments)) >= 0.9 * len(rows)), None)


@memoised
def derived_features(data: Dataset) -> Derived:
    """Regress each number on the target of the rows before it, and then on that of the rows around it."""
    columns = [name for name in data.features(ColumnType.NUMBER) if name not in data.settings.known]
    # A window over a measured target is as finely measured.
    fewest = min(data.train.profiles[data.label.column].distinct / 2, FEW_LEVELS)
    columns = [name for name in columns if data.train.profiles[name].distinct > fewest]
    if not columns or len(data.label.counts) > 2:
        return Derived()
    rows, series = series_rows(data)
    target = np.where(data.label.known(rows), data.label.values(rows), np.nan)
    lengths = np.bincount(series)[series]
    steps = int(min(MOST_STEPS, np.median(lengths) // 4, len(rows) // (4 * ROWS_PER_TERM))) if len(rows) else 0
    if steps < 1:
        return Derived()
    windows, owners = sliding_window_view(target, 2 * steps + 1), sliding_window_view(series, 2 * steps + 1)
    centres = np.flatnonzero((owners[:, 0] == owners[:, -1]) & ~np.isnan(windows).any(axis=1))[:MODEL_ROWS]
    gaps = {name: ~(np.abs(rows.numbers(name)[centres + steps]) < 1e100) for name in columns}
    # A window is empty at the start of its series, so a column with a few gaps is judged on the rest.
    names = [name for name in columns if np.count_nonzero(gaps[name]) <= 0.2 * len(centres)]
    centres = centres[~np.any([np.zeros(len(centres), bool), *(gaps[name] for name in names)], axis=0)]
    # A target that seldom changes, as in a sorted file, has too few steps to tell by.
    changes = np.count_nonzero(windows[centres, steps] != windows[centres, steps - 1])
    if changes < FEWEST_ROWS or len(centres) < ROWS_PER_TERM * steps:
        return Derived()
    found = []
    for start in range(0, len(names), COLUMNS_AT_ONCE):
        matrix = np.array([rows.numbers(name) for name in names[start : start + COLUMNS_AT_ONCE]]).T
        matrix[np.abs(matrix) >= 1e100] = np.nan
        found.append(_judged(names[start:], matrix, centres + steps, windows[centres]))
    lags = frozenset(name for each in found for name in each.lags)
    return Derived(lags, tuple(leak for each in found for leak in each.look_aheads))


def _judged(names: Sequence[str], matrix: Floats, rows: Ints, windows: Floats) -> Derived:
    """Each of `windows` is the target around one of the `rows` of the matrix."""

    def left(design: Floats, values: Floats) -> Floats:
        variances = least_squares(design, values)[1].var(axis=0) * len(design) / (len(design) - design.shape[1] - 1)
        return np.asarray((variances + 1e-300) / (values.var(axis=0) + 1e-300) + 1e-9)

    now = windows.shape[1] // 2
    values = matrix[rows]
    past, present, around = (left(design, values) for design in (windows[:, :now], windows[:, [now]], windows))
    leaks = []
    for place in np.flatnonzero((around < 0.9 * past) & (present > 4 * np.minimum(around, DERIVED))).tolist():
        # What is new in a look-ahead, against its own past and the target's, is all but exactly the target's future.
        own, before = matrix[rows, place, None], matrix[rows[:, None] - np.arange(1, now + 1), place]
        before = np.c_[np.where(np.isnan(before), own, before), windows[:, :now]]
        # A long or exponential window is its own last value and a step.
        designs, limit = (windows, np.c_[before[:, 0], windows]), left(before, own)[0] / EXACTNESS
        if (design := next((each for each in designs if left(each, own)[0] <= limit), None)) is not None:
            weights = np.abs(least_squares(design, own)[0][-now - 1 :, 0])
            reach = int(np.flatnonzero(weights >= 0.2 * weights.max())[-1])
            detail = f"up to {words.counted(reach, 'row')} later" if reach else "the row's own among them"
            leaks.append(Leak(Kind.LOOK_AHEAD, (names[place],), float(present[place]), None, detail))
    lags = np.flatnonzero((past <= DERIVED) & (past <= 2 * around)).tolist()
    return Derived(frozenset(names[place] for place in lags), tuple(leaks))


@memoised
def series_rows(data: Dataset) -> tuple[Batch, Ints]:
    """Rows in order within each unbroken stretch of a series, and a number for each stretch."""
    is_whole = len(data.train.sample) == data.train.rows
    if (key := series_key(data)) is None:
        rows = _runs(data)
        keys = np.zeros(len(rows), np.uint64) if is_whole else run_key(data, RUN_ROWS)(rows)
    else:
        # Each series is cut into stretches of many periods, of which some are drawn.
        count = len(np.unique(key.keys(data.train.sample)))
        periods, members = run_key(data, min(count * RUN_ROWS, data.train.rows)), key.keys

        def stretch(batch: Batch) -> Hashes:
            return members(batch) + periods(batch)

        rate = max(2 * MODEL_ROWS / data.train.rows, 3 / (count * max(data.train.rows // (count * RUN_ROWS), 1)))
        rows = data.train.sample if is_whole else data.train.draw(stretch, key_rate=rate, cap=4 * MODEL_ROWS)
        keys = members(rows) if is_whole else stretch(rows)
    order = np.lexsort([rows.ids, order_of(data, rows), keys])
    return rows.take(order), np.cumsum(run_starts(dense_codes(keys)[order])) - 1


@memoised
def _runs(data: Dataset) -> Batch:
    """All rows of a small table, or of a few long runs of a large one."""
    if len(data.train.sample) == data.train.rows:
        return data.train.sample
    key = run_key(data, RUN_ROWS)
    drawn = key(data.train.sample.head(MODEL_ROWS // RUN_ROWS))
    return data.train.draw(only_keys(key, drawn), cap=4 * RUN_ROWS)


def regular_step(data: Dataset, rows: Batch, series: Ints) -> float | None:
    """The time from one row of a series to the next, if that is mostly the same. Months count as equally long."""
    steps = np.diff(data.time.values(rows))[~run_starts(series)[1:]]
    steps = steps[~np.isnan(steps)]
    if len(steps) < FEWEST_ROWS or not (step := float(np.median(steps))):
        return None
    return step if np.mean(np.abs(steps - step) <= 0.11 * step) >= 0.7 else None


def is_panel(data: Dataset, grouping: Grouping) -> bool:
    """Most members have a row in most periods."""
    return bool(
        2 * data.train.rows > group_counts(data, grouping).sources[0] * data.train.profiles[data.time.column].distinct
    )


def moves_slowly(data: Dataset) -> bool:
    """A measured target hardly changes from one moment to the next. Then any columns with a trend seem to give it."""
    if data.roles.time is None or data.label.classes:
        return False
    rows = data.label.labelled(_runs(data))
    return len(rows) >= FEWEST_ROWS and label_jumps(data, rows) <= CLOSE
