"""Scores of predictions, and how far they can be trusted.

Labels are class numbers or values. Predictions have one column a class, or a single column for regression.
"""

import math
from collections.abc import Callable

import numpy as np

from dataset_audit.findings import Metric
from dataset_audit.stats.ranks import midranks
from dataset_audit.utils.arrays import Floats, Ints, Mask

JACKKNIFE_BLOCKS = 12


def metric_for(classes: int) -> Metric:
    return "r2" if classes == 0 else "auc" if classes == 2 else "accuracy"


def auc(positive: Mask, scores: Floats) -> float:
    """The area under the ROC curve, from the Mann-Whitney U statistic. NaN where a class is absent."""
    share = positive.mean() if len(positive) else 0.0
    if share in (0.0, 1.0):
        return math.nan
    return float((midranks(scores)[positive].mean() - share / 2) / (1 - share))


def score(metric: Metric, labels: Floats, predictions: Floats) -> float:
    if metric == "auc":
        return auc(labels == 1, predictions[:, 1])
    if metric == "accuracy":
        return float(np.mean(predictions.argmax(axis=1) == labels))
    return 1 - unexplained(labels, predictions)


def squared_errors(labels: Floats, predictions: Floats) -> Floats:
    """Each row's squared error; for classes, its Brier score."""
    if predictions.shape[1] == 1:
        return np.square(predictions[:, 0] - labels)
    given = predictions[np.arange(len(labels)), labels.astype(np.intp)]
    errors: Floats = np.square(predictions).sum(axis=1) - 2 * given + 1
    return errors


def spread(labels: Floats, *, classes: bool) -> float:
    """The mean squared error of knowing nothing about a row."""
    if not classes:
        return float(labels.var())
    return float(1 - np.square(np.bincount(labels.astype(np.intp)) / len(labels)).sum())


def unexplained(labels: Floats, predictions: Floats) -> float:
    """Squared error as a share of that of knowing nothing: 0 is perfect, 1 is useless. It suits every task."""
    total = spread(labels, classes=predictions.shape[1] > 1) if len(labels) else 0.0
    return float(squared_errors(labels, predictions).mean() / total) if total else math.nan


def jackknife_error(measure: Callable[[Mask], float], units: Ints) -> float:
    """The standard error of a measure of some rows, where rows of one unit rise and fall together."""
    blocks = units % JACKKNIFE_BLOCKS
    used = np.unique(blocks)
    estimates = np.array([measure(blocks != block) for block in used] if len(used) > 1 else [])
    estimates = estimates[np.isfinite(estimates)]
    return float(np.sqrt((len(estimates) - 1) * estimates.var())) if len(estimates) > 1 else math.inf
