"""How much of a label one coded column explains."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import chdtrc

from dataset_audit.stats.metrics import spread
from dataset_audit.utils.arrays import Floats, Ints

ENCODING_FOLDS, PRIOR_ROWS = 5, 5


@dataclass(frozen=True)
class Association:
    """`unexplained` is the error of predicting each row from the others of its code, against knowing nothing.

    `within` is the variance within codes against that of all rows. It judges only the codes that repeat.
    """

    unexplained: float
    within: float
    statistic: float
    freedom: float

    @property
    def strength(self) -> float:
        return 1 - self.unexplained

    @property
    def p(self) -> float:

        return float(chdtrc(self.freedom, self.statistic)) if self.freedom else 1.0


def association(codes: Ints, labels: Floats, classes: int) -> Association:
    """The association between small integer codes and class numbers, or values where `classes` is 0."""
    total = spread(labels, classes=classes > 0) if len(labels) else 0.0
    if not total:
        return Association(1.0, 1.0, 0.0, 0.0)
    sizes = np.bincount(codes)
    used = sizes > 0
    if classes:
        table = np.bincount(codes * classes + labels.astype(np.intp), minlength=len(sizes) * classes)
        within = sizes[used] - np.square(table.reshape(-1, classes)[used]).sum(axis=1) / sizes[used]
    else:
        centred = labels - labels.mean()
        within = np.bincount(codes, centred**2)[used] - np.bincount(codes, centred)[used] ** 2 / sizes[used]
    sizes = sizes[used]
    left_out = np.where(sizes > 1, within * (sizes / np.maximum(sizes - 1, 1)) ** 2, total)
    # Counting classes by their evenness keeps rare ones from overstating the evidence.
    ways = max(total / (1 - total), 1.0) if classes else 1.0
    explained = max(1 - within.sum() / (total * len(labels)), 0.0)
    repeats = len(labels) - len(sizes)
    return Association(
        float(left_out.sum() / (total * len(labels))),
        float(within.sum() / (total * repeats)) if repeats else 1.0,
        len(labels) * ways * explained,
        (len(sizes) - 1) * ways,
    )


def roughness(values: Floats, labels: Floats, classes: int) -> Floats:
    """For each row of `values`, how much the label jumps between its neighbouring values: 0 never, 1 as by chance."""
    ordered = labels[np.argsort(values, axis=1, kind="stable")]
    steps = np.diff(ordered, axis=1)
    jumps: Floats = np.mean(steps != 0 if classes else steps**2 / 2, axis=1)
    return jumps / (spread(labels, classes=classes > 0) or 1.0)


def correlations(matrix: Floats, values: Floats) -> Floats:
    """Pearson's r of each column with `values`; 0 for a constant."""
    centred, other = matrix - matrix.mean(axis=0), values - values.mean()
    scale = np.sqrt(np.square(centred).sum(axis=0) * np.square(other).sum())
    found: Floats = np.divide(other @ centred, scale, out=np.zeros(len(scale)), where=scale > 1e-12)
    return found


def group_means(codes: Ints, matrix: Floats, size: int = 0) -> Floats:
    """The mean of each column for each code; 0 for a code with no rows."""
    sums = np.stack([np.bincount(codes, column, size) for column in matrix.T], axis=1)
    means: Floats = sums / np.maximum(np.bincount(codes, minlength=size), 1)[:, None]
    return means


def target_means(codes: Ints, answers: Floats) -> Floats:
    """Out-of-fold target encoding: the standardised answers' mean by code, shrunk to zero.

    The first rows have `answers`, and are encoded from the other folds of those.
    """
    answers = (answers - answers.mean(axis=0)) / np.maximum(answers.std(axis=0), 1e-12)
    folds = np.r_[np.arange(len(answers)) % ENCODING_FOLDS, np.full(len(codes) - len(answers), ENCODING_FOLDS)]
    means = np.empty((len(codes), answers.shape[1]))
    for fold in range(ENCODING_FOLDS + 1):
        known = np.flatnonzero(folds[: len(answers)] != fold)
        sizes = np.bincount(codes[known], minlength=codes.max() + 1)[:, None]
        shrunk = group_means(codes[known], answers[known], len(sizes)) * sizes / (sizes + PRIOR_ROWS)
        means[folds == fold] = shrunk[codes[folds == fold]]
    return means
