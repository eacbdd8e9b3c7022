"""What `compare` tries: a model with a remedy, which sees one training fold and predicts its test fold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
lazy from scipy.special import softmax

from dataset_audit.models.encoding import encoded_labels
from dataset_audit.models.estimators import BINS, SELF_BALANCING, new_model, weight_keyword
from dataset_audit.remedies.compare.metrics import Predictions, f1_score
from dataset_audit.remedies.resamplers import resample
from dataset_audit.remedies.split.constraints import TEST, TRAIN, Constraints
from dataset_audit.stats.association import PRIOR_ROWS
from dataset_audit.stats.weights import balancing_weights
from dataset_audit.utils.arrays import Floats, Ints
from dataset_audit.utils.caching import memoised

NOTHING = "nothing"
TUNING_SHARE = 0.3
TARGET_RANGES = 5


@dataclass(frozen=True, eq=False)
class Fold:
    """One split, encoded. It holds no test label, so no candidate can use one.

    `train_ids` and `test_ids` name the rows, and `constraints` are those of the training rows. `classes` is 0 for
    regression. Where common classes were thinned, each row of a class stands for `class_weights` rows of the table.
    `flags` are those of the `Design`.
    """

    matrix: Floats
    labels: Floats
    unseen: Floats
    train_ids: Ints
    test_ids: Ints
    constraints: Constraints
    classes: int
    positive: int
    seed: int
    class_weights: Floats
    flags: tuple[Ints, ...]

    def weights(self, labels: Floats) -> Floats:
        return self.class_weights[labels.astype(np.intp)] if self.classes else np.ones(len(labels))


@dataclass(frozen=True)
class Candidate:
    model: str
    remedy: str
    predict: Callable[[Fold], Predictions]


def candidates(models: Sequence[str], resamplers: Sequence[str], *, classifies: bool) -> Iterator[Candidate]:
    for model in models:
        yield Candidate(model, NOTHING, partial(_untreated, model=model))
        if model in SELF_BALANCING:
            continue
        if weight_keyword(new_model(model, classifies=classifies, seed=0)):
            yield Candidate(model, "weights", partial(_weighted, model=model))
        if classifies:
            yield Candidate(model, "threshold", partial(_tuned, model=model))
            for method in resamplers:
                yield Candidate(model, method, partial(_resampled, model=model, method=method))


@memoised
def _untreated(fold: Fold, model: str) -> Predictions:
    return fit_plainly(fold, model, fold.matrix, fold.labels, fold.unseen)


def _weighted(fold: Fold, model: str) -> Predictions:
    """Classes count alike, or for regression ranges of the target do."""
    groups = fold.labels.astype(np.intp)
    if not fold.classes:
        low, high = np.quantile(fold.labels, [0.01, 0.99]).tolist()
        groups = np.digitize(fold.labels, np.linspace(low, high, TARGET_RANGES + 1)[1:-1])
    return fit(fold, model, fold.matrix, fold.labels, fold.unseen, balancing_weights(np.bincount(groups))[groups])


def _tuned(fold: Fold, model: str) -> Predictions:
    """The untreated model, deciding by the threshold that gave the best F1 on a leak-free part of the training fold."""
    sides = fold.constraints.split(TUNING_SHARE, np.random.default_rng(fold.seed))
    known, held_out = sides == TRAIN, sides == TEST
    scores = fit_plainly(fold, model, fold.matrix[known], fold.labels[known], fold.matrix[held_out]).scores
    if fold.classes == 2:
        thresholds = np.r_[0.001, 0.002, 0.005, 0.01, np.linspace(0.02, 0.98, 49)]
        factors = np.c_[thresholds, 1 - thresholds]
    else:
        # With more classes, the favour shown to rare ones is tuned: from none, past making all equally common.
        counts = np.bincount(fold.labels.astype(np.intp), minlength=fold.classes) * fold.class_weights + 1.0
        factors = counts ** -np.linspace(0, 1.5, 16)[:, None]
    # Of equally good thresholds, the one that changes least.
    factors = factors[np.argsort(factors.max(axis=1) / factors.min(axis=1), kind="stable")]
    truth = fold.labels[held_out].astype(np.intp)
    weights = fold.class_weights[truth]
    f1_scores = [
        f1_score(truth, (scores * each).argmax(axis=1), fold.classes, fold.positive, weights) for each in factors
    ]
    plain, best = _untreated(fold, model=model), factors[np.nan_to_num(f1_scores).argmax()]
    threshold = best[1 - fold.positive] if fold.classes == 2 and plain.are_probabilities else np.nan
    return replace(plain, decisions=(plain.scores * best).argmax(axis=1), threshold=threshold)


def _resampled(fold: Fold, model: str, method: str) -> Predictions:
    return fit(fold, model, *_resampled_rows(fold, method), fold.unseen)


@memoised
def _resampled_rows(fold: Fold, method: str) -> tuple[Floats, Floats]:
    found = resample(method, fold.matrix, fold.labels.astype(np.intp), fold.seed)
    return np.vstack([fold.matrix[found.kept], found.points]), fold.labels[np.r_[found.kept, found.donors]]


def fit_plainly(fold: Fold, name: str, matrix: Floats, labels: Floats, unseen: Floats) -> Predictions:
    """As a fit on all rows would predict: by weights or, for a model that takes none, by prior correction."""
    if name in SELF_BALANCING or not np.ptp(weights := fold.weights(labels)):
        return fit(fold, name, matrix, labels, unseen)
    if weight_keyword(new_model(name, classifies=True, seed=0)):
        return fit(fold, name, matrix, labels, unseen, weights)
    found = fit(fold, name, matrix, labels, unseen)
    scores = found.scores * fold.class_weights / (found.scores @ fold.class_weights)[:, None]
    return replace(found, decisions=scores.argmax(axis=1), scores=scores)


def fit(
    fold: Fold, name: str, matrix: Floats, labels: Floats, unseen: Floats, weights: Floats | None = None
) -> Predictions:

    model = new_model(name, classifies=bool(fold.classes), seed=fold.seed)
    keywords: dict[Any, Floats] = {} if weights is None else {weight_keyword(model): weights}
    if name == "boosted":
        matrix, unseen = _for_boosting(fold, matrix, labels, unseen)
    if not fold.classes:
        # In standard units, since some models' penalties and step sizes assume them.
        centre, scale = labels.mean(), labels.std() or 1.0
        values = model.fit(matrix, (labels - centre) / scale, **keywords).predict(unseen) * scale + centre
        return Predictions(values, values[:, None], are_probabilities=False)
    model.fit(matrix, labels.astype(np.intp), **keywords)
    scores = np.zeros((len(unseen), fold.classes))
    if are_probabilities := hasattr(model, "predict_proba"):
        scores[:, model.classes_] = model.predict_proba(unseen)
    else:
        margins = model.decision_function(unseen)
        scores[:, model.classes_] = softmax(margins if margins.ndim > 1 else np.c_[-margins, margins], axis=1)
    return Predictions(scores.argmax(axis=1), scores, are_probabilities)


def _for_boosting(fold: Fold, matrix: Floats, labels: Floats, unseen: Floats) -> list[Floats]:
    """A tree's cost grows with the columns, so a category's flags become the target's mean in each level."""
    answers = encoded_labels(labels, fold.classes)

    def means(flags: Ints) -> Floats:
        sums, sizes = matrix[:, flags].T @ (answers - answers.mean(axis=0)), matrix[:, flags].sum(axis=0)
        return sums / (sizes[:, None] + PRIOR_ROWS) if answers.shape[1] < len(flags) else np.eye(len(flags))

    encodings = [(flags, means(flags)) for flags in fold.flags]

    def encoded(rows: Floats) -> Floats:
        bins = (np.searchsorted(edges, rows[:, column]) for column, edges in _edges(fold).items())
        return np.column_stack([*bins, *(rows[:, flags] @ each for flags, each in encodings)])

    return [encoded(matrix), encoded(unseen)]


@memoised
def _edges(fold: Fold) -> dict[int, Floats]:
    """Boosting would find its bins anew in each fit, which with weights takes longer than the trees do."""
    edges: dict[int, Floats] = {}
    for place in sorted(set(range(fold.matrix.shape[1])).difference(*fold.flags)):
        values = np.unique(column := fold.matrix[:, place])
        values = values if len(values) <= BINS else np.unique(np.quantile(column, np.linspace(0, 1, BINS)))
        edges[place] = (values[1:] + values[:-1]) / 2
    return edges
