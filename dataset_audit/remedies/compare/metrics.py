"""The scores of one candidate on one test fold, and what scores on overlapping splits can show."""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.stats import t

from dataset_audit.stats.metrics import auc, average_precision, unexplained
from dataset_audit.utils.arrays import Floats, Ints

CLASS_METRICS = ("error", "recall", "f1", "auc", "average-precision", "log-loss")
VALUE_METRICS = ("r2", "mae")
LOWER_IS_BETTER = ("error", "log-loss", "mae")
LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each row's predicted class or value, and its `scores`, with a column for each class."""

    decisions: Floats | Ints
    scores: Floats
    are_probabilities: bool
    threshold: float = math.nan


def measure(labels: Floats, answers: Predictions, classes: int, positive: int, weights: Floats) -> dict[str, float]:
    """NaN where a score is not defined, as recall is on a fold without the class.

    Each row stands for as many rows of the table as its weight says.
    """
    if not classes:
        return {
            "r2": 1 - unexplained(labels[:, None], answers.scores),
            "mae": float(np.abs(answers.decisions - labels).mean()),
        }
    truth, decisions = labels.astype(np.intp), answers.decisions.astype(np.intp)
    scored = _scored_classes(truth, classes, positive)
    given = answers.scores[np.arange(len(truth)), truth].clip(min=LEAST_PROBABILITY)
    return {
        "error": float(np.average(truth != decisions, weights=weights)),
        "recall": _mean([np.mean(decisions[truth == klass] == klass) for klass in scored]),
        "f1": f1_score(truth, decisions, classes, positive, weights),
        "auc": _mean([auc(truth == klass, answers.scores[:, klass]) for klass in scored]),
        "average-precision": _mean(
            [average_precision(truth == klass, answers.scores[:, klass], weights) for klass in scored]
        ),
        "log-loss": float(np.average(-np.log(given), weights=weights)) if answers.are_probabilities else math.nan,
        "threshold": answers.threshold,
    }


def f1_score(truth: Ints, decisions: Ints, classes: int, positive: int, weights: Floats) -> float:
    """Thirty times as fast as scikit-learn's, which matters where many thresholds are tried."""
    hits, true, called = (
        np.bincount(each, counted, classes)
        for each, counted in ((truth, weights * (truth == decisions)), (truth, weights), (decisions, weights))
    )
    scored = _scored_classes(truth, classes, positive)
    return _mean((2 * hits[scored] / (true + called)[scored]).tolist())


def half_width(values: Floats, test_per_train: float, comparisons: int = 1) -> float:
    """Half the width of the 95% interval of a mean over splits, Bonferroni-corrected for `comparisons`.

    Splits share most of their rows, so more of them do not shrink the noise towards zero.
    This is Nadeau and Bengio's corrected resampled t-test (2003).
    """

    values = values[~np.isnan(values)]
    if len(values) < 2:
        return math.inf
    error = math.sqrt((1 / len(values) + test_per_train) * values.var(ddof=1))
    return float(t.ppf(1 - 0.025 / max(comparisons, 1), len(values) - 1) * error)


def _scored_classes(truth: Ints, classes: int, positive: int) -> Ints:
    """Of two classes the positive one; of more, all that the fold has."""
    present = np.unique(truth)
    return present[present == positive] if classes == 2 else present


def _mean(values: list[float] | list[np.floating]) -> float:
    return float(np.mean(values)) if values else math.nan
