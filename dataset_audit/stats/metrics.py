"""Scores of predictions, and how far they can be trusted.

Answers and predictions have one column a class, or a single column for regression.
"""

import math
from collections.abc import Callable

import numpy as np

from dataset_audit.findings import Metric
from dataset_audit.stats.ranks import midranks
from dataset_audit.utils.arrays import Floats, Ints, Mask

JACKKNIFE_BLOCKS = 12


def auc(positive: Mask, scores: Floats) -> float:
    """The area under the ROC curve, from the Mann-Whitney U statistic. NaN where a class is absent."""
    share = positive.mean() if len(positive) else 0.0
    if share in (0.0, 1.0):
        return math.nan
    return float((midranks(scores)[positive].mean() - share / 2) / (1 - share))


def score(metric: Metric, answers: Floats, predictions: Floats) -> float:
    if metric == "auc":
        return auc(answers[:, 1] == 1, predictions[:, 1])
    if metric == "accuracy":
        return float(answers[np.arange(len(answers)), predictions.argmax(axis=1)].mean())
    return 1 - unexplained(answers, predictions)


def squared_errors(answers: Floats, predictions: Floats) -> Floats:
    """Each row's squared error; for classes, its Brier score."""
    errors: Floats = np.square(predictions - answers).sum(axis=1)
    return errors


def spread(labels: Floats, *, classes: bool) -> float:
    """The mean squared error of knowing nothing about a row."""
    if not classes:
        return float(labels.var())
    return float(1 - np.square(np.bincount(labels.astype(np.intp)) / len(labels)).sum())


def unexplained(answers: Floats, predictions: Floats) -> float:
    """Squared error as a share of that of knowing nothing: 0 is perfect, 1 is useless. It suits every task."""
    total = answers.var(axis=0).sum() if len(answers) else 0.0
    return float(squared_errors(answers, predictions).mean() / total) if total else math.nan


def jackknife_error(measure: Callable[[Mask], float], units: Ints) -> float:
    """The standard error of a measure of some rows, where rows of one unit rise and fall together."""
    blocks = units % JACKKNIFE_BLOCKS
    used = np.unique(blocks)
    estimates = np.array([measure(blocks != block) for block in used] if len(used) > 1 else [])
    estimates = estimates[np.isfinite(estimates)]
    return float(np.sqrt((len(estimates) - 1) * estimates.var())) if len(estimates) > 1 else math.inf
