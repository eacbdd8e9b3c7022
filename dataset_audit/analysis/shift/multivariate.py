"""Adversarial validation: can a classifier separate train from a held-out table, by columns that pass one by one?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import chdtrc

from dataset_audit.analysis.shift.binned import binned_numbers, source_columns, source_units
from dataset_audit.analysis.shift.serial import time_blocks
from dataset_audit.analysis.shift.univariate import PooledSamples, Shift, binned_shift, is_time_proxy
from dataset_audit.data.columns import UNSTRUCTURED
from dataset_audit.data.dataset import Dataset
from dataset_audit.models.encoding import model_inputs, screening_matrix
from dataset_audit.models.probe import fit_predict
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.folds import assign_folds
from dataset_audit.stats.metrics import auc
from dataset_audit.stats.ranks import one_hot
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Floats, Ints, Mask

ROWS_PER_TABLE = 2_000
FEWEST_ROWS = 100
MOST_PAIRED = 400
PAIRS_KEPT = 4
MOST_COLUMNS = 40
LEAST_AUC = 0.62
# A screen may pass more by chance than a rule may report.
SCREEN_ALPHA = 0.02
LEAST_CORRELATION_GAP = 0.2
# The squared distance between the two means, in standard deviations, at which a classifier reaches an AUC of 0.62.
LEAST_DISTANCE = 0.2


@dataclass(frozen=True, eq=False)
class JointShift:
    """`shift` is that of the classifier's score. `paired` means that the columns' correlations change."""

    columns: tuple[str, ...]
    shift: Shift
    auc: float
    paired: bool


def joint_shift(data: Dataset, pooled: PooledSamples, columns: Sequence[str], *, pairs_only: bool) -> JointShift | None:
    """Choose the columns and fit on half of the rows, and test on the rest."""
    rows = np.concatenate([np.flatnonzero(part)[:ROWS_PER_TABLE] for part in (~pooled.held, pooled.held)])
    sample, held = pooled.sample.take(rows), pooled.held[rows]
    if min(held.sum(), (~held).sum()) < FEWEST_ROWS:
        return None
    fitted = np.arange(len(sample)) % 2 == 0
    paired, moved = _screened(data, sample.take(fitted), columns, held[fitted])
    # Words and vectors have no cheaper screen than the classifier itself.
    unscreened = [column for column in columns if data.type_of(column) in UNSTRUCTURED]
    candidates = dict.fromkeys([*(paired or ([] if pairs_only else moved)), *unscreened])
    chosen = [name for name in candidates if name not in source_columns(data) and not is_time_proxy(data, pooled, name)]
    if len(chosen) < 2 and not unscreened:
        return None
    blocks = (time_blocks(sample, data),) if data.roles.time else ()
    if (units := source_units(sample, data) or blocks) and units[0].max() > 1:
        # Or the classifier would only recognise the sources, or the moments.
        fitted = assign_folds(units[0], held.astype(np.intp), [0.5, 0.5], data.random("joint shift")) == 0
    if np.bincount(2 * held + fitted, minlength=4).min() < FEWEST_ROWS / 4:
        return None

    inputs = model_inputs(data, sample, chosen)
    scores = fit_predict(
        inputs.take(fitted), one_hot(held[fitted].astype(np.intp), 2), inputs.take(~fitted), data.settings.seed
    )
    weights = None if pooled.weights is None else pooled.weights[rows][~fitted]
    tested = PooledSamples(pooled.name, sample.take(~fitted), held[~fitted], weights)
    shift = binned_shift(data, tested, binned_numbers("the classifier's score", scores[:, 1]), tests=1)
    if shift is None:
        return None
    score = 0.5 + (auc(tested.held, scores[:, 1]) - 0.5) * shift.size / shift.unweighted
    return JointShift(tuple(chosen), shift, score, bool(paired)) if score >= LEAST_AUC else None


def _screened(data: Dataset, sample: Batch, columns: Sequence[str], held: Mask) -> tuple[list[str], list[str]]:
    """The columns whose correlations change, and those whose means all move a little."""
    names, matrix = screening_matrix(data, sample, columns)
    if len(names) < 2:
        return [], []
    pairs = [(names[first], names[second]) for first, second in changed_pairs(matrix[:, :MOST_PAIRED], held)]
    pairs = [pair for pair in dict.fromkeys(pairs) if pair[0] != pair[1]][:PAIRS_KEPT]
    moved = [names[index] for index in moved_means(matrix, held)[:MOST_COLUMNS]]
    return [column for pair in pairs for column in pair], moved


def changed_pairs(matrix: Floats, after: Mask) -> Ints:
    """The pairs of columns whose correlation differs, one a row, the clearest first."""
    correlations, variances = [], []
    for part in (matrix[~after], matrix[after]):
        scaled = (part - part.mean(axis=0)) / np.maximum(part.std(axis=0), 1e-6)
        squares = np.square(scaled)
        correlations.append(scaled.T @ scaled / len(part))
        variances.append(np.maximum(squares.T @ squares / len(part) - correlations[-1] ** 2, 0.5) / len(part))
    first, second = np.triu_indices(matrix.shape[1], 1)
    gaps = np.abs(correlations[0] - correlations[1])[first, second]
    z = gaps / np.sqrt((variances[0] + variances[1])[first, second])
    found = np.flatnonzero((z > critical_z(len(z), SCREEN_ALPHA)) & (gaps >= LEAST_CORRELATION_GAP))
    found = found[np.argsort(-z[found], kind="stable")]
    return np.stack([first[found], second[found]], axis=1)


def moved_means(matrix: Floats, after: Mask) -> Ints:
    """Where many means move a little, and far in all, the columns that move beyond their noise; the furthest first."""

    steps = (matrix[after].mean(axis=0) - matrix[~after].mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-6)
    noise = 1 / after.sum() + 1 / (~after).sum()
    distance = float(np.square(steps).sum())
    if distance - noise * len(steps) < LEAST_DISTANCE or chdtrc(len(steps), distance / noise) > SCREEN_ALPHA:
        return np.empty(0, np.intp)
    order = np.argsort(-np.abs(steps), kind="stable")
    return order[: np.count_nonzero(np.square(steps) > 2 * noise)]
