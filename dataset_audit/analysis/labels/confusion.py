"""Pairs of classes that predictions do not separate."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.stats.metrics import auc
from dataset_audit.stats.significance import share_interval
from dataset_audit.utils.arrays import Floats, Ints

FEWEST_ROWS = 15
PAIRS_TRIED = 60
# The share of a class's rows that must be taken for the other, on average over the two.
LEAST_CONFUSION = 0.1
MOST_ALONE = 0.2


@dataclass(frozen=True)
class Overlap:
    """`confusion` is the mean share of either class that is taken for the other.

    `auc_against_rest` is that of both classes together against all others. Where `nested`, the `first` class lies
    within the `second`.
    """

    first: int
    second: int
    rows: int
    confusion: float
    auc_between: float
    auc_against_rest: float
    nested: bool


def confusion_shares(labels: Ints, predictions: Floats) -> Floats:
    """By `[class, taken for]`, a share of the class's rows. A class is not passed over just for being rare."""
    classes = predictions.shape[1]
    sizes = np.bincount(labels, minlength=classes)
    fair = predictions / np.maximum(predictions.mean(axis=0), 1e-12) * (sizes >= FEWEST_ROWS)
    table = np.bincount(labels * classes + fair.argmax(axis=1), minlength=classes**2).reshape(classes, classes)
    shares: Floats = table / np.maximum(sizes, 1)[:, None]
    return shares


def find_overlaps(labels: Ints, predictions: Floats) -> list[Overlap]:
    """The pairs that are taken for each other far more often than for the other classes, the worst first."""
    shares, sizes = confusion_shares(labels, predictions), np.bincount(labels, minlength=predictions.shape[1])
    mutual = np.triu(shares + shares.T, 1) / 2 * np.outer(sizes >= FEWEST_ROWS, sizes >= FEWEST_ROWS)
    found = []
    for cell in np.argsort(-mutual, axis=None, kind="stable")[:PAIRS_TRIED]:
        first, second = map(int, np.unravel_index(cell, mutual.shape))
        rows = 4 / (1 / max(float(sizes[first]), 1) + 1 / max(float(sizes[second]), 1))
        confusion = float(mutual[first, second])
        if confusion >= LEAST_CONFUSION and share_interval(confusion * rows, rows)[0] >= LEAST_CONFUSION / 2:
            found.append(_measured(labels, predictions, first, second, confusion))
    return found


def _measured(labels: Ints, predictions: Floats, first: int, second: int, confusion: float) -> Overlap:
    either = (labels == first) | (labels == second)
    both = predictions[:, first] + predictions[:, second]
    is_first = labels[either] == first
    leaning = (predictions[either, first] + 1e-9) / (both[either] + 2e-9)
    # The share of each class that lies where the other is hardly ever found.
    first_alone = np.mean(leaning[is_first] > np.quantile(leaning[~is_first], 0.98))
    second_alone = np.mean(leaning[~is_first] < np.quantile(leaning[is_first], 0.02))
    nested = bool(min(first_alone, second_alone) <= MOST_ALONE and abs(first_alone - second_alone) >= 2 * MOST_ALONE)
    pair = (second, first) if nested and second_alone < first_alone else (first, second)
    rows = int(min(is_first.sum(), (~is_first).sum()))
    return Overlap(*pair, rows, confusion, auc(is_first, leaning), auc(either, both), nested)
