"""The probe: a quick model that stands in for the user's own."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
lazy from scipy.sparse import vstack
lazy from sklearn import config_context
lazy from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from dataset_audit.models.linear import blend_classes, blend_values, design, ridge
from dataset_audit.models.tokens import Sparse
from dataset_audit.stats.association import target_means
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask
from dataset_audit.utils.threads import side_by_side

# Rows x trees that one fit may cost: a small table gets more trees, and steadier scores.
TREE_BUDGET = 48_000
FEWEST_TREES, MOST_TREES = 16, 60
COLUMNS_TRIED = 40
# The linear model is tried on this many rows that it has not seen, to learn how far to trust it.
TRIAL_ROWS = 400
TRIAL_FOLDS = 5


@dataclass(frozen=True)
class Inputs:
    """What a probe sees of some rows: `matrix` is for trees, `ngrams` and `vectors` for a linear model.

    Each of `levels` codes a category, which the trees also get as the target's mean in each level.
    """

    matrix: Floats
    ngrams: Sparse | None = None
    vectors: Floats | None = None
    levels: tuple[Hashes, ...] = ()

    @classmethod
    def side_by_side(cls, parts: Sequence[Inputs]) -> Inputs:
        ngrams = [part.ngrams for part in parts if part.ngrams is not None]
        vectors = [part.vectors for part in parts if part.vectors is not None]
        return cls(
            np.hstack([part.matrix for part in sorted(parts, key=lambda part: part.vectors is not None)]),
            reduce(operator.add, ngrams) if ngrams else None,
            np.hstack(vectors) if vectors else None,
            tuple(keys for part in parts for keys in part.levels),
        )

    def __len__(self) -> int:
        return len(self.matrix)

    def take(self, rows: Ints | Mask) -> Inputs:
        ngrams, vectors = (None if part is None else part[rows] for part in (self.ngrams, self.vectors))
        return Inputs(self.matrix[rows], ngrams, vectors, tuple(keys[rows] for keys in self.levels))


def fit_predict(train: Inputs, answers: Floats, unseen: Inputs, seed: int) -> Floats:
    """Predict the `answers` of `unseen`: a single column of values, or a column of flags for each class or label."""
    train, unseen = _with_target_means(train, answers, unseen, seed)
    if train.ngrams is None and train.vectors is None:
        return _trees(train.matrix, answers, unseen.matrix, seed)
    return _blended(train, answers, unseen, seed)


def _with_target_means(train: Inputs, answers: Floats, unseen: Inputs, seed: int) -> tuple[Inputs, Inputs]:
    if not train.levels:
        return train, unseen
    pooled = map(np.concatenate, zip(train.levels, unseen.levels, strict=True))
    means = np.hstack([level_means(keys, answers, seed) for keys in pooled])
    return (
        replace(train, matrix=np.hstack([train.matrix, means[: len(train)]])),
        replace(unseen, matrix=np.hstack([unseen.matrix, means[len(train) :]])),
    )


def level_means(keys: Hashes, answers: Floats, seed: int) -> Floats:
    """The target encoding of a category. A random projection keeps many classes apart in two columns."""
    mixes = np.random.default_rng(seed % 2**32).normal(size=(answers.shape[1], 1 + (answers.shape[1] > 2)))
    return target_means(dense_codes(keys), answers @ mixes).astype(np.float32)


def linear_design(train: Inputs, unseen: Inputs) -> Sparse | Floats:
    """The n-grams and vectors of `train`, then of `unseen`, as one matrix for a linear model."""

    ngrams = None if train.ngrams is None else vstack([train.ngrams, unseen.ngrams], format="csr")
    vectors = None if train.vectors is None or unseen.vectors is None else np.vstack([train.vectors, unseen.vectors])
    return design(ngrams, vectors, len(train))


def _blended(train: Inputs, answers: Floats, unseen: Inputs, seed: int) -> Floats:
    """Stack the linear model, the trees and the prior, weighted by how each does on a validation set."""
    linear, matrix = linear_design(train, unseen), np.vstack([train.matrix, unseen.matrix])
    classifies = _is_one_class_a_row(answers)
    present = answers.any(axis=0) | (not classifies)
    targets = answers[:, present]
    prior, scale = targets.mean(axis=0), 1.0 if classifies else float(targets.std()) or 1.0

    def scores(known: Ints, new: Ints) -> list[Floats]:
        found = [ridge(linear[known], (targets[known] - prior) / scale, linear[new])]
        if matrix.shape[1]:
            trees = _trees(matrix[known], answers[known], matrix[new], seed)[:, present]
            found.append(np.log(0.95 * trees / prior + 0.05) if classifies else (trees - prior) / scale)
        return [*found, np.tile(np.log(prior), (len(new), 1))] if classifies else found

    rows = np.arange(len(train))
    folds = np.array_split(np.random.default_rng(seed % 2**32).permutation(rows), min(TRIAL_FOLDS, len(rows)))
    folds = folds[: -(-TRIAL_ROWS // len(folds[0]))]
    trials = [scores(np.setdiff1d(rows, fold) if len(rows) > 1 else rows, fold) for fold in folds]
    validation, truth = list(map(np.vstack, zip(*trials, strict=True))), targets[np.concatenate(folds)]
    final = scores(rows, np.arange(len(train), len(matrix)))
    if not classifies:
        values: Floats = prior + scale * blend_values(validation, (truth - prior) / scale, final)
        return values
    predictions = np.zeros((len(unseen), answers.shape[1]))
    predictions[:, present] = blend_classes(validation, truth, final)
    return predictions


def _is_one_class_a_row(answers: Floats) -> bool:
    return answers.shape[1] > 1 and bool((answers.sum(axis=1) == 1).all())


def _trees(train: Floats, answers: Floats, unseen: Floats, seed: int) -> Floats:
    if train.shape[1] > 2 * COLUMNS_TRIED:
        kept = screened_columns(train, answers)
        train, unseen = train[:, kept], unseen[:, kept]
    width = train.shape[1]
    trees = int(np.clip(TREE_BUDGET // len(train), FEWEST_TREES, MOST_TREES))
    usual = max(width // 2, min(width, 3)) if answers.shape[1] > 1 else width
    # On wider tables, two thirds of the columns that forests usually try score as well. Narrow ones need all.
    tried = max(2 * usual // 3, min(usual, 8))
    return extra_trees(train, answers, unseen, trees=trees, columns_tried=tried, seed=seed)[0]


def extra_trees(
    train: Floats, answers: Floats, unseen: Floats, *, trees: int, columns_tried: int, seed: int
) -> tuple[Floats, Floats]:
    """Predictions for `unseen`, and each column's share of the decrease in impurity.

    Extremely randomised trees need no tuning, take any number of classes in one fit, and, like the models that
    people train, remember what they have seen. They are grown one by one because a forest's own bookkeeping costs
    more than trees this small, and holds the GIL.
    """

    outputs, state = answers.shape[1], np.random.RandomState(seed % 2**32)
    # A fold may lack some classes; two classes are quicker fitted as a number.
    present = np.flatnonzero(answers.any(axis=0)) if outputs > 2 and _is_one_class_a_row(answers) else None
    values = answers if outputs > 2 else answers[:, -1:]
    grower = ExtraTreeRegressor if present is None else ExtraTreeClassifier
    tree = grower(max_features=min(columns_tried, COLUMNS_TRIED), min_samples_split=4, random_state=state)
    known, new = np.asfortranarray(train, np.float32), np.ascontiguousarray(unseen, np.float32)
    labels = np.ascontiguousarray(values) if present is None else answers.argmax(axis=1)
    total, importances = (
        np.zeros((len(unseen), values.shape[1] if present is None else len(present))),
        np.zeros(train.shape[1]),
    )
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for _ in range(trees):
            total += tree.fit(known, labels, check_input=False).tree_.predict(new).reshape(total.shape) / trees
            importances += tree.tree_.compute_feature_importances() / trees
    if present is None:
        return np.c_[1 - total, total] if outputs == 2 else total, importances
    predictions = np.zeros((len(unseen), outputs))
    predictions[:, present] = total
    return predictions, importances


def screened_columns(matrix: Floats, answers: Floats) -> Ints:
    """Trees get lost among thousands of idle columns. Keep those that go with the label, and at least a few dozen."""
    standard = ((answers - answers.mean(axis=0)) / np.maximum(answers.std(axis=0), 1e-12)).astype(np.float32)
    z_scores = np.abs(standard.T @ matrix).max(axis=0) / np.maximum(matrix.std(axis=0), 1e-6) / len(matrix) ** 0.5
    significant = int(np.count_nonzero(z_scores > critical_z(matrix.shape[1], alpha=1.0)))
    return np.sort(np.argsort(-z_scores, kind="stable")[: max(significant, COLUMNS_TRIED)])


def cross_predict(inputs: Inputs, answers: Floats, folds: Ints, seed: int, jobs: int | None) -> Floats:
    """Predict each fold from the others."""
    predictions = np.empty(answers.shape)

    def predict(fold: int) -> None:
        held = folds == fold
        predictions[held] = fit_predict(inputs.take(~held), answers[~held], inputs.take(held), seed + fold)

    side_by_side(predict, np.unique(folds).tolist(), jobs)
    return predictions
