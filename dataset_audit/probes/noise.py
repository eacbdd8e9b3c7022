"""Tell wrong labels from hard rows.

Near the border between classes, labels disagree with any model. Far from it, they disagree only if some were given
at random. So the models' opinions are blended into a probability of the true class, which is then replaced by another
at a fixed `rate`. Hard rows are explained by the first part, and only the surplus by the second.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dataset_audit.arrays import Floats, Ints

MOST_RATE = 0.4
LEAST_RATE = 1e-5
# Keeps the weights finite where the classes can be parted without error.
PENALTY = 0.02


@dataclass(frozen=True, eq=False)
class Noise:
    """`evidence` is twice the log-likelihood that the `rate` of wrong labels gains over there being none."""

    weights: Floats
    offsets: Floats
    rate: float
    evidence: float

    @classmethod
    def fit(cls, opinions: Floats, labels: Ints) -> Noise:
        """`opinions[model, class, row]` is an out-of-sample score on about the scale of a log-probability."""
        models, classes, _ = opinions.shape
        start = np.r_[np.full(models, 1 / models), np.zeros(classes), np.sqrt(LEAST_RATE)]
        clean, clean_loss = _fitted(opinions, labels, start, LEAST_RATE)
        noisy, loss = _fitted(opinions, labels, np.r_[1.5 * clean[:-1], 0.15], MOST_RATE)
        return cls(noisy[:models], noisy[models:-1], float(noisy[-1] ** 2), 2 * (clean_loss - loss))

    def truth(self, opinions: Floats) -> Floats:
        """The probability of each true class, by `[class, row]`, before the row's label is seen."""
        return _softmax(opinions, self.weights, self.offsets)

    def doubt(self, given: Floats) -> Floats:
        """The probability that a label is wrong, from that of its class."""
        wrong = (1 - given) * self.rate / (len(self.offsets) - 1)
        return wrong / (wrong + given * (1 - self.rate))


def _softmax(opinions: Floats, weights: Floats, offsets: Floats) -> Floats:
    scores = np.tensordot(weights, opinions, 1) + offsets[:, None]
    odds = np.exp(scores - scores.max(axis=0))
    shares: Floats = odds / odds.sum(axis=0)
    return shares


def _fitted(opinions: Floats, labels: Ints, start: Floats, most_rate: float) -> tuple[Floats, float]:
    """The weights, the offsets and the square root of the rate, with their loss."""
    from scipy.optimize import minimize

    models, classes, count = opinions.shape
    rows = np.arange(count)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        truth, rate = _softmax(opinions, parameters[:models], parameters[models:-1]), parameters[-1] ** 2
        given, kept = truth[labels, rows], 1 - rate * classes / (classes - 1)
        seen = kept * given + rate / (classes - 1)
        pull = kept * given / seen
        by_score = truth * pull
        by_score[labels, rows] -= pull
        by_rate = ((classes * given - 1) / seen).sum() / (classes - 1)
        slope = np.r_[np.tensordot(opinions, by_score, 2), by_score.sum(axis=1), 2 * parameters[-1] * by_rate]
        slope[:-1] += 2 * PENALTY * parameters[:-1]
        return float(PENALTY * np.square(parameters[:-1]).sum() - np.log(seen).sum()) / count, slope / count

    bounds = [(0, None)] * models + [(None, None)] * classes + [(np.sqrt(LEAST_RATE), np.sqrt(most_rate))]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60, "ftol": 1e-6})
    return found.x, float(found.fun) * count
