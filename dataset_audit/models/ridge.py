"""Smooth models whose leave-one-out predictions cost a single fit. They err in other places than trees do."""

from __future__ import annotations

import numpy as np

from dataset_audit.models.neighbours import squared_distances
from dataset_audit.utils.arrays import Floats

PENALTIES = 10.0 ** np.arange(-3, 3.1, 0.5)
TRIAL_ROWS = 4_000


def leave_one_out(design: Floats, answers: Floats) -> Floats:
    """Predict each row's answers from all other rows by ridge regression, with the penalty that does this best."""
    centred, wanted = design - design.mean(axis=0), (answers - answers.mean(axis=0)).astype(design.dtype)
    eigenvalues, axes = np.linalg.eigh(centred.T @ centred)
    rotated = centred @ axes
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
