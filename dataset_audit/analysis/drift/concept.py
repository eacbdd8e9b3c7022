"""Concept drift: does what a model learns in one period hold in the other?"""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.leakage.target import non_leaking_features, non_leaking_predictions
from dataset_audit.analysis.shift.serial import time_blocks
from dataset_audit.data.dataset import Dataset
from dataset_audit.models.cross_validation import Predicted, cross_validate, hold_out
from dataset_audit.models.encoding import screening_matrix
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.association import group_means
from dataset_audit.stats.metrics import clustered_error
from dataset_audit.stats.ranks import midranks
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Floats, Ints

FEWEST_ROWS = 200
CUT_SHARES = np.linspace(0.12, 0.88, 39)
CLASSES_SCREENED = 3
SCREEN_ALPHA = 0.02
# The cuts lie so close that they amount to about this many separate tries.
CUTS_TRIED = 4
LEAST_GAP = 0.1
LEAST_CORRELATION = 0.15
MOST_KEPT = 0.75
BLOCKS = 5


@dataclass(frozen=True)
class Agreement:
    """How well predictions follow the targets: a `correlation` with its standard `error`, and the two slopes.

    New inputs leave the slope of the targets on the predictions as it was, and a new mix of labels the `reverse` slope.
    Only a new relationship lowers both.
    """

    correlation: float
    error: float
    slope: float
    reverse: float

    @classmethod
    def of(cls, predictions: Floats, targets: Floats, blocks: Ints, units: Ints | None = None) -> Agreement:
        """Both have a row for each row and a column for each class. Levels that differ by block are removed.

        Rows of equal `units` are not independent.
        """
        predictions, targets = (each - group_means(blocks, each)[blocks] for each in (predictions, targets))
        products = (predictions * targets).sum(axis=1)
        own, theirs = np.square(predictions).sum(axis=1), np.square(targets).sum(axis=1)
        if min(own.mean(), theirs.mean()) < 1e-9:
            return cls(0.0, math.inf, 0.0, 0.0)
        scale = math.sqrt(own.mean() * theirs.mean())
        correlation = float(products.mean()) / scale
        influences = products / scale - correlation / 2 * (own / own.mean() + theirs / theirs.mean())
        error = max(float(influences.std()), 1e-3) / math.sqrt(len(products))
        if units is not None:
            error = max(error, clustered_error(influences / len(products), units))
        return cls(correlation, error, float(products.mean() / own.mean()), float(products.mean() / theirs.mean()))

    def retained(self, usual: Agreement) -> float:
        """The share of the usual slope that is left."""
        return max(self.slope / usual.slope, self.reverse / usual.reverse) if usual.correlation > 0 else 1.0

    def z_below(self, usual: Agreement) -> float:
        return (usual.correlation - self.correlation) / math.hypot(usual.error, self.error)


def correlation_gaps(matrix: Floats, targets: Floats, cuts: Ints) -> tuple[Floats, Floats]:
    """By `[cut, column]`: each column's correlation with the one column of targets before the cut, and from it on."""
    bounds = np.r_[0, cuts]

    def sums(values: Floats) -> tuple[Floats, Floats]:
        running = np.add.reduceat(values, bounds, axis=0, dtype=float).cumsum(axis=0)
        return running[:-1], running[-1] - running[:-1]

    counts = cuts[:, None], len(matrix) - cuts[:, None]
    totals = [sums(each) for each in (matrix, targets, matrix * targets, np.square(matrix), np.square(targets))]
    found = []
    for period, count in enumerate(counts):
        x, y, xy, xx, yy = (total[period] / count for total in totals)
        found.append((xy - x * y) / np.sqrt(np.maximum(xx - x * x, 1e-6) * np.maximum(yy - y * y, 1e-6)))
    return found[0], found[1]


@dataclass(frozen=True, eq=False)
class ConceptDrift:
    """A model fitted before or after `cut` predicts its `own_period` and the `other_period`.

    `forward` means that it was fitted on the earlier one. `columns` change their correlation with the target, the
    most first.
    """

    cut: float
    forward: bool
    own_period: Predicted
    other_period: Predicted
    columns: tuple[str, ...]


def find_concept_drift(data: Dataset) -> ConceptDrift | None:
    """Screen with the shared probe's predictions and with each column, then confirm with models of one period."""
    probed = non_leaking_predictions(data)
    times = probed.sample.numbers(data.time.column)
    order = np.argsort(times, kind="stable")
    order = order[np.isfinite(times[order])]
    if len(order) < FEWEST_ROWS:
        raise Skip(f"fewer than {FEWEST_ROWS} labelled rows have a time")
    ordered = times[order]
    cuts = np.unique(np.searchsorted(ordered, ordered[(CUT_SHARES * len(order)).astype(np.intp)]))
    cuts = cuts[cuts >= 0.1 * len(order)]
    if not len(cuts):
        raise Skip("nearly all rows have the same time")

    names, z = _screen(data, probed, order, cuts)
    # The probe covers all columns at once, so it is the first of two searches and they are the second.
    z[:, 0] -= critical_z(CUTS_TRIED, SCREEN_ALPHA)
    z[:, 1:] -= critical_z(CUTS_TRIED * len(names) * CLASSES_SCREENED, SCREEN_ALPHA)
    if z.max() < 0:
        return None
    best = int(z.max(axis=1).argmax())
    cut = float(ordered[cuts[best]])
    columns = tuple(dict.fromkeys(names[index] for index in np.argsort(-z[best, 1:]) if z[best, index + 1] > 0))
    early, late = (probed.sample.take(rows & np.isfinite(times)) for rows in (times < cut, times >= cut))
    for forward, own_period, other_period in ((True, early, late), (False, late, early)):
        with suppress(Skip):
            if found := _confirmed(data, own_period, other_period):
                return ConceptDrift(cut, forward, *found, columns)
    return None


def predictions_and_targets(predicted: Predicted) -> tuple[Floats, Floats]:
    """Predictions and targets with a column for each class, or the ranks of values."""
    classes = predicted.predictions.shape[1]
    if classes == 1:
        return midranks(predicted.predictions[:, 0])[:, None], midranks(predicted.labels)[:, None]
    return predicted.predictions, predicted.answers


def _screen(data: Dataset, probed: Predicted, order: Ints, cuts: Ints) -> tuple[list[str], Floats]:
    """By `[cut, column]`, Fisher's z-test of a change in correlation: first the probe's, then each named column's."""
    predictions, targets = (each[order].astype(np.float32) for each in predictions_and_targets(probed))
    screened = 1 if targets.shape[1] <= 2 else CLASSES_SCREENED
    names, columns = screening_matrix(data, probed.sample, non_leaking_features(data))
    matrix = np.c_[predictions[:, 0], columns[order]]
    errors = np.sqrt(1 / cuts + 1 / (len(order) - cuts))[:, None]
    z = np.zeros((len(cuts), matrix.shape[1]))
    for klass in range(screened):
        matrix[:, 0] = predictions[:, klass]
        before, after = correlation_gaps(matrix, targets[:, [klass]], cuts)
        gaps = np.abs(np.arctanh(before.clip(-0.99, 0.99)) - np.arctanh(after.clip(-0.99, 0.99)))
        z = np.maximum(z, gaps / errors * (np.abs(before - after) >= LEAST_GAP))
    return names, z


def _confirmed(data: Dataset, own: Batch, other: Batch) -> tuple[Predicted, Predicted] | None:
    time = data.time.column
    # Blocks of time are held out, or a row's neighbours would inflate the score in its own period.
    own_blocks, other_blocks = ((midranks(rows.numbers(time)) * BLOCKS).astype(np.intp) for rows in (own, other))
    columns = non_leaking_features(data)
    in_period = cross_validate(data, own, columns, own_blocks.astype(np.uint64))
    usual = Agreement.of(*predictions_and_targets(in_period), own_blocks, time_blocks(own, data))
    if usual.correlation < LEAST_CORRELATION:
        return None
    out_of_period = hold_out(data, own, other, columns)
    seen = Agreement.of(*predictions_and_targets(out_of_period), other_blocks, time_blocks(other, data))
    changed = seen.retained(usual) <= MOST_KEPT and seen.z_below(usual) >= critical_z(2 * len(CUT_SHARES))
    return (in_period, out_of_period) if changed else None
