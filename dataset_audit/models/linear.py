"""Linear models: ridge regression, LSA and PCA, and the blending of their predictions with others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize, nnls
lazy from scipy.sparse import csr_array, hstack
lazy from scipy.special import log_softmax, softmax
lazy from sklearn.utils.extmath import randomized_svd

from dataset_audit.models.neighbours import squared_distances
from dataset_audit.models.tokens import Sparse, idf, tf_idf
from dataset_audit.utils.arrays import Floats, Ints

PENALTY = 1.0
STEPS = 8
LSA_NGRAMS = 40_000
PENALTIES = 10.0 ** np.arange(-3, 3.1, 0.5)
TRIAL_ROWS = 4_000


@dataclass(frozen=True, eq=False)
class LSA:
    """Latent semantic analysis: the IDF of every n-gram, the n-grams that texts share, and their principal axes."""

    weights: Floats
    slots: Ints
    axes: Floats

    @classmethod
    def fit(cls, ngrams: Sparse, count: int, rng: np.random.Generator) -> LSA:
        weights, texts = idf(ngrams), np.bincount(ngrams.indices)
        slots = np.sort(np.argsort(-texts, kind="stable")[: min(np.count_nonzero(texts > 1), LSA_NGRAMS)])
        if not len(slots):
            return cls(weights, slots, np.zeros((0, 1), np.float32))
        return cls(weights, slots, principal_axes(tf_idf(ngrams, weights)[:, slots], count, rng))

    def points(self, ngrams: Sparse) -> Floats:
        """Each text as a point of length one."""
        points = tf_idf(ngrams, self.weights)[:, self.slots] @ self.axes
        unit: Floats = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
        return unit


def design(ngrams: Sparse | None, vectors: Floats | None, known: int) -> Sparse | Floats:
    """One matrix for all rows, with n-grams weighted by the first `known` of them."""

    if ngrams is None:
        return vectors
    # An n-gram of a single row teaches nothing about another, and most are such.
    shared = np.bincount(ngrams.indices, minlength=ngrams.shape[1]) > 1
    matrix = tf_idf(ngrams, idf(ngrams[:known]))[:, np.flatnonzero(shared)]
    return matrix if vectors is None else hstack([matrix, csr_array(vectors)], format="csr")


def ridge(known: Sparse | Floats, targets: Floats, new: Sparse | Floats) -> Floats:
    """How far above or below its mean each column of `targets` should lie for the new rows.

    A few steps of conjugate gradients fit every column at once. scikit-learn's `Ridge` fits sparse rows column by
    column, which takes three times as long with many classes.
    """
    centre = np.asarray(known.mean(axis=0), np.float32)

    def coefficients(duals: Floats) -> Floats:
        found: Floats = known.T @ (duals - duals.mean(axis=0))
        return found

    residual = (targets - targets.mean(axis=0)).astype(np.float32)
    duals, direction = np.zeros_like(residual), residual.copy()
    error = np.square(residual).sum(axis=0)
    for _ in range(STEPS):
        image = known @ coefficients(direction)
        image += PENALTY * direction - image.mean(axis=0)
        step = error / np.maximum((direction * image).sum(axis=0), 1e-20)
        duals += step * direction
        residual -= step * image
        error, earlier = np.square(residual).sum(axis=0), error
        direction = residual + direction * error / np.maximum(earlier, 1e-20)
    fitted = coefficients(duals)
    scores: Floats = new @ fitted - centre @ fitted
    return scores


def blend_values(validation: Sequence[Floats], values: Floats, new: Sequence[Floats]) -> Floats:
    """Stacking: add up the predictions for the new rows, with the weights that best gave the validation `values`."""

    weights = nnls(np.stack([each.ravel() for each in validation], axis=1), values.ravel())[0]
    blended: Floats = np.stack(new, axis=-1) @ np.minimum(weights, 2.0)
    return blended


def blend_classes(validation: Sequence[Floats], targets: Floats, new: Sequence[Floats]) -> Floats:
    """Turn the models' class scores into probabilities, with the weights that best fitted the one-hot `targets`."""

    scores = np.stack(validation, axis=-1).astype(float)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(scores @ weights, axis=1)
        gradient = np.tensordot(np.exp(logs) - targets, scores, 2)
        # The slight penalty keeps a flawless trial from giving certainty.
        return -(logs * targets).sum() + 0.01 * weights @ weights, gradient + 0.02 * weights

    weights = minimize(loss, np.ones(len(validation)), jac=True, bounds=[(0, None)] * len(validation), tol=1e-5).x
    chances: Floats = softmax(np.stack(new, axis=-1) @ weights, axis=1)
    return chances


def principal_axes(matrix: Sparse | Floats, count: int, rng: np.random.Generator) -> Floats:
    """Up to `count` directions in which the rows spread most, as columns, by randomised SVD."""

    options = {"n_oversamples": 0, "n_iter": 2, "power_iteration_normalizer": "LU"}
    _, spreads, axes = randomized_svd(matrix, min(count, *matrix.shape), random_state=rng.integers(2**32), **options)
    real: Floats = axes[spreads > 1e-3 * spreads.max()].T
    return real


def least_squares(design: Floats, answers: Floats) -> tuple[Floats, Floats]:
    """The coefficients and the residuals of a fit without a penalty. Columns that repeat each other share theirs."""
    scale, wanted = np.maximum(design.std(axis=0), 1e-100), answers - answers.mean(axis=0)
    eigenvalues, axes, rotated = _decorrelated(design / scale)
    real = eigenvalues > 1e-12 * eigenvalues.max(initial=1.0)
    weights = rotated[:, real].T @ wanted / eigenvalues[real, None]
    return axes[:, real] @ weights / scale[:, None], wanted - rotated[:, real] @ weights


def _decorrelated(design: Floats) -> tuple[Floats, Floats, Floats]:
    """The sums of squares along the principal axes, those axes, and the centred rows along them."""
    centred = design - design.mean(axis=0)
    eigenvalues, axes = np.linalg.eigh(centred.T @ centred)
    return eigenvalues, axes, centred @ axes


def leave_one_out(design: Floats, answers: Floats) -> Floats:
    """Predict each row's answers from all other rows by ridge regression, with the penalty that does this best."""
    wanted = (answers - answers.mean(axis=0)).astype(design.dtype)
    eigenvalues, _, rotated = _decorrelated(design)
    moments = rotated.T @ wanted
    shrinks = (1 / (np.maximum(eigenvalues, 0)[:, None] + PENALTIES)).astype(design.dtype)
    leverages = np.minimum(np.square(rotated) @ shrinks + 1 / len(design), 0.99)

    def residuals(penalty: int, rows: slice) -> Floats:
        fitted = rotated[rows] @ (shrinks[:, [penalty]] * moments)
        found: Floats = (wanted[rows] - fitted) / (1 - leverages[rows, [penalty]])
        return found

    best = min(range(len(PENALTIES)), key=lambda penalty: float(np.square(residuals(penalty, slice(TRIAL_ROWS))).sum()))
    return answers - residuals(best, slice(None))


def rbf_features(points: Floats, landmarks: Floats) -> Floats:
    """The Gaussian kernel between each point and each landmark: a design on which a linear fit can bend."""
    width = 2 * float(landmarks.var(axis=0).sum()) or 1.0
    similarity: Floats = np.exp(squared_distances(points, landmarks) * np.float32(-1 / width))
    return similarity
