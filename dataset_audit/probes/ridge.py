"""Smooth models whose leave-one-out predictions cost a single fit. They err in other places than trees do."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dataset_audit.arrays import Floats

PENALTIES = 10.0 ** np.arange(-3, 3.1, 0.5)


@dataclass(frozen=True, eq=False)
class Ridge:
    """`left_out` predicts each fitted row from all the others."""

    centre: Floats
    slopes: Floats
    mean: Floats
    left_out: Floats

    @classmethod
    def fit(cls, design: Floats, answers: Floats) -> Ridge:
        """Least squares for each column of `answers`, with the penalty that predicts left-out rows best."""
        centre, mean = design.mean(axis=0), answers.mean(axis=0)
        centred, wanted = design - centre, (answers - mean).astype(design.dtype)
        strengths, axes = np.linalg.eigh(centred.T @ centred)
        turned = centred @ axes
        pulls = turned.T @ wanted
        shrinks = (1 / (np.maximum(strengths, 0)[:, None] + PENALTIES)).astype(design.dtype)
        leverages = np.minimum(np.square(turned) @ shrinks + 1 / len(design), 0.99)

        def misses(penalty: int) -> Floats:
            found: Floats = (wanted - turned @ (shrinks[:, [penalty]] * pulls)) / (1 - leverages[:, [penalty]])
            return found

        best = min(range(len(PENALTIES)), key=lambda penalty: float(np.square(misses(penalty)).sum()))
        return cls(centre, axes @ (shrinks[:, [best]] * pulls), mean, answers - misses(best))

    def predict(self, design: Floats) -> Floats:
        return (design - self.centre) @ self.slopes + self.mean


def bumps(points: Floats, landmarks: Floats) -> Floats:
    """How near each point lies to each landmark, from 0 to 1: a design on which a linear fit can bend."""
    squares = np.square(points).sum(axis=1)[:, None] - 2 * points @ landmarks.T + np.square(landmarks).sum(axis=1)
    width = 2 * float(landmarks.var(axis=0).sum()) or 1.0
    nearness: Floats = np.exp(squares * np.float32(-1 / width))
    return nearness
