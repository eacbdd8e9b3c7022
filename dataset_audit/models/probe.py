"""The probe: a quick model that stands in for the user's own."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from dataset_audit.models.linear import blend_classes, blend_values, design, ridge
from dataset_audit.models.tokens import Sparse
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Floats, Ints, Mask

# Rows x trees that one fit may cost: a small table gets more trees, and steadier scores.
TREE_BUDGET = 60_000
FEWEST_TREES, MOST_TREES = 20, 60
COLUMNS_TRIED = 40
# The linear model is tried on this many rows that it has not seen, to learn how far to trust it.
TRIAL_ROWS = 400
TRIAL_FOLDS = 5


@dataclass(frozen=True)
class Inputs:
    """What a probe sees of some rows: `matrix` is for trees, `ngrams` and `vectors` for a linear model."""

    matrix: Floats
    ngrams: Sparse | None = None
    vectors: Floats | None = None

    @classmethod
    def side_by_side(cls, parts: Sequence[Inputs]) -> Inputs:
        ngrams = [part.ngrams for part in parts if part.ngrams is not None]
        vectors = [part.vectors for part in parts if part.vectors is not None]
        return cls(
            np.hstack([part.matrix for part in sorted(parts, key=lambda part: part.vectors is not None)]),
            reduce(operator.add, ngrams) if ngrams else None,
            np.hstack(vectors) if vectors else None,
        )

    def __len__(self) -> int:
        return len(self.matrix)

    def take(self, rows: Ints | Mask) -> Inputs:
        ngrams, vectors = (None if part is None else part[rows] for part in (self.ngrams, self.vectors))
        return Inputs(self.matrix[rows], ngrams, vectors)


def fit_predict(train: Inputs, labels: Floats, unseen: Inputs, classes: int, seed: int) -> Floats:
    """Predict `unseen`: one column a class, or a single column where `classes` is 0."""
    if train.ngrams is None and train.vectors is None:
        return _trees(train.matrix, labels, unseen.matrix, classes, seed)
    return _blended(train, labels, unseen, classes, seed)


def linear_design(train: Inputs, unseen: Inputs) -> Sparse | Floats:
    """The n-grams and vectors of `train`, then of `unseen`, as one matrix for a linear model."""
    from scipy.sparse import vstack

    ngrams = None if train.ngrams is None else vstack([train.ngrams, unseen.ngrams], format="csr")
    vectors = None if train.vectors is None or unseen.vectors is None else np.vstack([train.vectors, unseen.vectors])
    return design(ngrams, vectors, len(train))


def _blended(train: Inputs, labels: Floats, unseen: Inputs, classes: int, seed: int) -> Floats:
    """Weigh the linear model against the trees and against knowing nothing, by how each does on rows set aside."""
    linear, matrix = linear_design(train, unseen), np.vstack([train.matrix, unseen.matrix])
    present = np.unique(labels if classes else []).astype(np.intp)
    targets = (labels[:, None] == present).astype(float) if classes else labels[:, None]
    usual, spread = targets.mean(axis=0), 1.0 if classes else float(labels.std()) or 1.0

    def scores(known: Ints, asked: Ints) -> list[Floats]:
        found = [ridge(linear[known], (targets[known] - usual) / spread, linear[asked])]
        if matrix.shape[1]:
            trees = _trees(matrix[known], labels[known], matrix[asked], classes, seed)
            found.append(np.log(0.95 * trees[:, present] / usual + 0.05) if classes else (trees - usual) / spread)
        return [*found, np.tile(np.log(usual), (len(asked), 1))] if classes else found

    rows = np.arange(len(train))
    folds = np.array_split(np.random.default_rng(seed % 2**32).permutation(rows), min(TRIAL_FOLDS, len(rows)))
    folds = folds[: -(-TRIAL_ROWS // len(folds[0]))]
    trials = [scores(np.setdiff1d(rows, fold) if len(rows) > 1 else rows, fold) for fold in folds]
    tried, answers = list(map(np.vstack, zip(*trials, strict=True))), targets[np.concatenate(folds)]
    asked = scores(rows, np.arange(len(train), len(matrix)))
    if not classes:
        values: Floats = usual + spread * blend_values(tried, (answers - usual)[:, 0] / spread, asked)
        return values
    predictions = np.zeros((len(unseen), classes))
    predictions[:, present] = blend_classes(tried, answers, asked)
    return predictions


def _trees(train: Floats, labels: Floats, unseen: Floats, classes: int, seed: int) -> Floats:
    """The probe for numbers and levels.

    Extremely randomised trees need no tuning, take any number of classes in one fit, and, like the models that
    people train, remember what they have seen. They are grown one by one because a forest's own bookkeeping costs
    more than trees this small, and holds the GIL.
    """
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    if train.shape[1] > 2 * COLUMNS_TRIED:
        kept = _telling_columns(train, labels, classes)
        train, unseen = train[:, kept], unseen[:, kept]
    width = train.shape[1]
    trees = int(np.clip(TREE_BUDGET // len(train), FEWEST_TREES, MOST_TREES))
    tried = min(max(width // 2 if classes else width, min(width, 3)), COLUMNS_TRIED)
    # A fold may lack some classes; two classes are quicker fitted as a number.
    present = np.unique(labels).astype(np.intp) if classes > 2 else None
    grower = ExtraTreeRegressor if present is None else ExtraTreeClassifier
    tree = grower(max_features=tried, min_samples_split=4, random_state=np.random.RandomState(seed % 2**32))
    known, asked = np.asfortranarray(train, np.float32), np.ascontiguousarray(unseen, np.float32)
    answers = labels if present is None else labels.astype(np.intp)
    total = np.zeros((len(unseen), 1 if present is None else len(present)))
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for _ in range(trees):
            total += tree.fit(known, answers, check_input=False).tree_.predict(asked)
    total /= trees
    if present is None:
        return np.c_[1 - total, total] if classes else total
    predictions = np.zeros((len(unseen), classes))
    predictions[:, present] = total
    return predictions


def _telling_columns(matrix: Floats, labels: Floats, classes: int) -> Ints:
    """Trees get lost among thousands of idle columns. Keep those that go with the label, and at least a few dozen."""
    answers = labels[:, None] == np.unique(labels) if classes else labels[:, None]
    standard = ((answers - answers.mean(axis=0)) / np.maximum(answers.std(axis=0), 1e-12)).astype(np.float32)
    pulls = np.abs(standard.T @ matrix).max(axis=0) / np.maximum(matrix.std(axis=0), 1e-6) / len(matrix) ** 0.5
    telling = int(np.count_nonzero(pulls > critical_z(matrix.shape[1], alpha=1.0)))
    return np.sort(np.argsort(-pulls, kind="stable")[: max(telling, COLUMNS_TRIED)])


def cross_predict(inputs: Inputs, labels: Floats, folds: Ints, classes: int, seed: int) -> Floats:
    """Predict each fold from the others."""
    predictions = np.empty((len(labels), max(classes, 1)))
    for fold in np.unique(folds):
        held = folds == fold
        predictions[held] = fit_predict(inputs.take(~held), labels[~held], inputs.take(held), classes, seed + int(fold))
    return predictions
