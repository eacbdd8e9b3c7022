"""The probe: a quick model that stands in for the user's own."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dataset_audit.arrays import Floats, Ints, Mask
from dataset_audit.stats.ranks import dense_codes

# Rows x trees that one fit may cost: a small table gets more trees, and steadier scores.
TREE_BUDGET = 60_000
FEWEST_TREES, MOST_TREES = 20, 60
COLUMNS_TRIED = 40


@dataclass(frozen=True)
class Inputs:
    """What a probe sees of some rows."""

    matrix: Floats

    def __len__(self) -> int:
        return len(self.matrix)

    def take(self, rows: Ints | Mask) -> Inputs:
        return Inputs(self.matrix[rows])


def fit_predict(train: Inputs, labels: Floats, unseen: Inputs, classes: int, seed: int) -> Floats:
    """Predict `unseen`: one column a class, or a single column where `classes` is 0.

    Extremely randomised trees need no tuning, take any number of classes in one fit, and, like the models that
    people train, remember what they have seen. They are grown one by one because a forest's own bookkeeping costs
    more than trees this small, and holds the GIL.
    """
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    width = train.matrix.shape[1]
    trees = int(np.clip(TREE_BUDGET // len(train), FEWEST_TREES, MOST_TREES))
    tried = min(max(width // 2 if classes else width, min(width, 3)), COLUMNS_TRIED)
    # A fold may lack some classes; two classes are quicker fitted as a number.
    present = np.unique(labels).astype(np.intp) if classes > 2 else None
    grower = ExtraTreeRegressor if present is None else ExtraTreeClassifier
    tree = grower(max_features=tried, min_samples_split=4, random_state=np.random.RandomState(seed % 2**32))
    known, asked = np.asfortranarray(train.matrix, np.float32), np.ascontiguousarray(unseen.matrix, np.float32)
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


def deal_folds(units: Ints, labels: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Give each row a fold, so that a unit's rows stay together and the folds have like labels."""
    units = dense_codes(units)
    means = np.bincount(units, labels) / np.bincount(units)
    order = np.lexsort([rng.random(len(means)), means])
    rounds = np.tile(np.arange(count), (len(order) // count + 1, 1))
    folds = np.empty(len(order), np.intp)
    folds[order] = rng.permuted(rounds, axis=1).ravel()[: len(order)]
    return folds[units]


def cross_predict(inputs: Inputs, labels: Floats, folds: Ints, classes: int, seed: int) -> Floats:
    """Predict each fold from the others."""
    predictions = np.empty((len(labels), max(classes, 1)))
    for fold in np.unique(folds):
        held = folds == fold
        predictions[held] = fit_predict(inputs.take(~held), labels[~held], inputs.take(held), classes, seed + int(fold))
    return predictions
