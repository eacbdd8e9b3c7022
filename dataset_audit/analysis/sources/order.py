"""Rows that belong together because they are adjacent: in time or, where there is no time column, in the file."""

import numpy as np

from dataset_audit.analysis.duplicates.exact import has_copies
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.experiments import FEWEST_SCORED, LEAST_GAP, HeldOut, Units
from dataset_audit.analysis.leakage.leak import CLOSE
from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.analysis.sources.detection import PAST_SHARE, is_contiguous, known_sources
from dataset_audit.analysis.sources.likeness import LEAST_CORRELATION, likeness
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import (
    MODEL_ROWS,
    adjacent_pairs,
    label_jumps,
    order_of,
    run_sample,
)
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.rule import Skip
from dataset_audit.stats.folds import contiguous_blocks
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.caching import memoised

FEWEST_ROWS = 100
PERIODS = 40
SURE_Z = critical_z(alpha=0.01)
# A file that is sorted by a column is cut finely, or its blocks would only test how a model extrapolates.
BLOCKS, BLOCKS_IF_SORTED, MOSTLY_RISING = 10, 120, 0.85
# Many a file is listed by region or kind, which a model will meet again, and loses a little in blocks.
LEAST_BLOCK_GAP = 2 * LEAST_GAP
# A file that lists combinations of levels in order is no recording.
FEWEST_VALUES = 10


@memoised
def forward_gap(data: Dataset) -> HeldOut:
    """The latest rows, predicted from a random split and from the earlier rows alone."""

    def draw(size: int) -> Units:
        sample = run_sample(data, size)
        # Copies share their time, so a cut in time would cost what the copies were worth.
        sample = identity(data).distinct(sample) if has_copies(data) else sample
        sample = sample if (dated := ~np.isnan(data.time.values(sample))).all() else sample.take(dated)
        times = data.time.values(sample)
        later = times > (np.quantile(times, PAST_SHARE, method="lower") if len(times) else 0)
        if later.sum() < FEWEST_SCORED:
            raise Skip("too few rows after the first period")
        # Rows of one period rise and fall together.
        return Units(sample, contiguous_blocks(times, np.zeros(len(times), np.intp), PERIODS), later)

    return HeldOut(data, draw)


def inflates_forward(data: Dataset) -> bool:
    return forward_gap(data).gap.inflates(SURE_Z)


@memoised
def has_runs(data: Dataset) -> bool:
    """With no time column, adjacent rows of the file are alike: in their label, and in measurements beyond that."""
    measured = [name for name in non_leaking_features(data) if data.train.profiles[name].distinct > FEWEST_VALUES]
    if data.roles.time or not measured:
        return False
    sample = identity(data).distinct(run_sample(data, MODEL_ROWS))
    if len(sample) < FEWEST_ROWS or label_jumps(data, sample) > 1 - LEAST_CORRELATION:
        return False
    alike = (
        likeness(data, sample, measured, *adjacent_pairs(data, sample), _sorted_by(data)).mean() >= LEAST_CORRELATION
    )
    return bool(alike) and not any(is_contiguous(data, each) for each in known_sources(data))


def block_count(data: Dataset) -> int:
    return BLOCKS_IF_SORTED if _sorted_by(data) else BLOCKS


@memoised
def _sorted_by(data: Dataset) -> str | None:
    """The number that mostly rises or falls through the file. In a series, that is merely its clock."""
    sample = run_sample(data, MODEL_ROWS)
    later, earlier = adjacent_pairs(data, sample)

    def is_monotone(column: str) -> bool:
        steps = np.sign(np.nan_to_num(sample.numbers(column)[later] / 2 - sample.numbers(column)[earlier] / 2))
        moves = np.count_nonzero(steps)
        return bool(moves > len(steps) / 10 and abs(steps.sum()) >= (2 * MOSTLY_RISING - 1) * moves)

    columns = data.features(ColumnType.NUMBER)
    if data.target and data.target.task == "regression":
        if is_monotone(data.target.column):
            columns = (*columns, data.target.column)
        elif label_jumps(data, sample) <= CLOSE:
            return None
    return next(filter(is_monotone, columns), None)


@memoised
def block_gap(data: Dataset) -> HeldOut:
    """The same rows predicted on a random split, and with whole blocks of the file held out."""

    def draw(size: int) -> Units:
        sample = identity(data).distinct(run_sample(data, size))
        return Units(
            sample,
            contiguous_blocks(
                order_of(data, sample), data.label.strata(sample) * bool(data.label.classes), block_count(data)
            ),
        )

    return HeldOut(data, draw)


def inflates_in_runs(data: Dataset) -> bool:
    if not has_runs(data):
        return False
    gap = block_gap(data).gap
    # A smaller loss matters too where it adds a third to the error.
    return gap.inflates(least=float(np.clip((1 - gap.apparent) / 3, LEAST_GAP, LEAST_BLOCK_GAP)))


def order_inflates(data: Dataset) -> bool:
    """A random split scores too high because it mixes adjacent rows."""
    return inflates_forward(data) if data.roles.time else inflates_in_runs(data)
