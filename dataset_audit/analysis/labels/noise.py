"""A model of uniform label noise, fitted by maximum likelihood, that separates wrong labels from hard rows.

Near the border between classes, labels disagree with any model. Far from it, they disagree only if some were given
at random. So the models' scores are blended into a probability of the true class, which is then replaced by another
at a fixed `rate`. Hard rows are explained by the first part, and only the surplus by the second.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import softmax

from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Floats, Ints

MOST_RATE = 0.4
LEAST_RATE = 1e-5
# Rows x classes that the few parameters are fitted on.
MOST_CELLS = 300_000
# Keeps the weights finite where the classes can be separated without error.
PENALTY = 0.02
SURE_SHARE = 0.3
LEAST_FLOOR, LOW_FLOOR, MOST_FLOOR = 0.015, 0.075, 0.3
FEWEST_AT_FLOOR = 5
# Among hard rows, the next surest band disagrees some three times as often as the surest.
MOST_RISE, MOST_STEP = 2.2, 0.02


@dataclass(frozen=True, eq=False)
class Noise:
    """`rate` is the share of labels given at random, or 0 if hard rows explain the disagreements."""

    weights: Floats
    offsets: Floats
    rate: float

    @classmethod
    def fit(cls, scores: Floats, labels: Ints) -> Noise:
        """`scores[model, class, row]` is an out-of-sample score on about the scale of a log-probability."""
        models, classes, _ = scores.shape
        start = np.r_[np.full(models, 1 / models), np.zeros(classes)]
        clean, clean_loss = _fitted(scores, labels, start, (LEAST_RATE, LEAST_RATE))
        # Models that learnt from wrong labels expect some everywhere, and so the likelihood alone may see none.
        floor = _floor(_softmax(scores, clean[:models], clean[models:-1]), labels)
        noisy, loss = _fitted(scores, labels, 1.5 * clean[:-1], (max(floor, LEAST_RATE), MOST_RATE))
        if floor or 2 * (clean_loss - loss) >= critical_z(alpha=0.01) ** 2:
            return cls(noisy[:models], noisy[models:-1], float(noisy[-1] ** 2))
        return cls(clean[:models], clean[models:-1], 0.0)

    def truth(self, scores: Floats) -> Floats:
        """The probability of each true class, by `[class, row]`, before the row's label is seen."""
        return _softmax(scores, self.weights, self.offsets)

    def probability_wrong(self, given: Floats) -> Floats:
        """The probability that a label is wrong, from that of its class."""
        wrong = (1 - given) * max(self.rate, LEAST_RATE) / (len(self.offsets) - 1)
        return np.asarray(wrong / (wrong + given * (1 - self.rate)))


def _floor(truth: Floats, labels: Ints) -> float:
    """The rate of disagreement among the surest rows, if it looks like that of random labels; else 0.

    Disagreements of hard rows thin out as the models grow surer, and name the runner-up. Random ones do neither,
    and where the models are otherwise good, the surest rows hold a fair part of all disagreements.
    """
    classes, count = truth.shape
    ranks = (truth > truth[labels, np.arange(count)]).sum(axis=0)[np.argsort(-truth.max(axis=0), kind="stable")]
    band = max(round(SURE_SHARE * count), 1)
    surest, next_surest = np.count_nonzero(ranks[:band]), np.count_nonzero(ranks[band : 2 * band])
    rate, both_rate = surest / band, (surest + next_surest) / (2 * band)
    if surest + next_surest < 2 * FEWEST_AT_FLOOR or both_rate < LEAST_FLOOR:
        return 0.0
    if LOW_FLOOR >= both_rate >= 0.5 * np.mean(ranks > 0):
        return both_rate
    if surest < FEWEST_AT_FLOOR or not LEAST_FLOOR <= rate <= MOST_FLOOR:
        return 0.0
    steepest = (next_surest + 1) / surest * np.exp(1.65 * np.sqrt(1 / surest + 1 / (next_surest + 1)))
    level = steepest <= MOST_RISE and both_rate - rate <= MOST_STEP
    beyond_second, at_random = np.count_nonzero(ranks[:band] > 1), (classes - 2) / (classes - 1)
    scattered = rate <= LOW_FLOOR and beyond_second >= max(FEWEST_AT_FLOOR, 0.75 * at_random * surest)
    return rate if level or scattered else 0.0


def _softmax(scores: Floats, weights: Floats, offsets: Floats) -> Floats:

    shares: Floats = softmax(np.tensordot(weights, scores, 1) + offsets[:, None], axis=0)
    return shares


def _fitted(scores: Floats, labels: Ints, start: Floats, rates: tuple[float, float]) -> tuple[Floats, float]:
    """The weights, the offsets and the square root of the rate, with their loss. The rate stays within `rates`."""

    models, classes, count = scores.shape
    count = min(count, MOST_CELLS // classes)
    scores, labels = np.ascontiguousarray(scores[:, :, :count]), labels[:count]
    rows = np.arange(count)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        truth, rate = _softmax(scores, parameters[:models], parameters[models:-1]), parameters[-1] ** 2
        given, kept = truth[labels, rows], 1 - rate * classes / (classes - 1)
        seen = kept * given + rate / (classes - 1)
        posterior = kept * given / seen
        by_score = truth * posterior
        by_score[labels, rows] -= posterior
        by_rate = ((classes * given - 1) / seen).sum() / (classes - 1)
        gradient = np.r_[np.tensordot(scores, by_score, 2), by_score.sum(axis=1), 2 * parameters[-1] * by_rate]
        gradient[:-1] += 2 * PENALTY * parameters[:-1]
        return float(PENALTY * np.square(parameters[:-1]).sum() - np.log(seen).sum()) / count, gradient / count

    bounds = [(0, None)] * models + [(None, None)] * classes + [np.sqrt(rates)]
    start = np.r_[start, np.sqrt(np.clip(0.02, *rates))]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60, "ftol": 1e-6})
    return found.x, float(found.fun) * count
