"""Smooth models whose leave-one-out predictions cost a single fit. They err in other places than trees do."""

from __future__ import annotations

import numpy as np

from dataset_audit.utils.arrays import Floats

PENALTIES = 10.0 ** np.arange(-3, 3.1, 0.5)
TRIAL_ROWS = 4_000


def leave_one_out(design: Floats, answers: Floats) -> Floats:
    """Predict each row's answers from all other rows by least squares, with the penalty that does this best."""
    centred, wanted = design - design.mean(axis=0), (answers - answers.mean(axis=0)).astype(design.dtype)
    strengths, axes = np.linalg.eigh(centred.T @ centred)
    turned = centred @ axes
    pulls = turned.T @ wanted
    shrinks = (1 / (np.maximum(strengths, 0)[:, None] + PENALTIES)).astype(design.dtype)
    leverages = np.minimum(np.square(turned) @ shrinks + 1 / len(design), 0.99)

    def misses(penalty: int, rows: slice) -> Floats:
        fitted = turned[rows] @ (shrinks[:, [penalty]] * pulls)
        found: Floats = (wanted[rows] - fitted) / (1 - leverages[rows, [penalty]])
        return found

    best = min(range(len(PENALTIES)), key=lambda penalty: float(np.square(misses(penalty, slice(TRIAL_ROWS))).sum()))
    return answers - misses(best, slice(None))


def rbf_features(points: Floats, landmarks: Floats) -> Floats:
    """How near each point lies to each landmark, from 0 to 1: a design on which a linear fit can bend."""
    squares = np.square(points).sum(axis=1)[:, None] - 2 * points @ landmarks.T + np.square(landmarks).sum(axis=1)
    width = 2 * float(landmarks.var(axis=0).sum()) or 1.0
    nearness: Floats = np.exp(squares * np.float32(-1 / width))
    return nearness
