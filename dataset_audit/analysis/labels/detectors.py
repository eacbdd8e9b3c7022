"""Which labels the out-of-fold predictions contradict: one detector for classes, and one for values."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.labels.noise import Noise
from dataset_audit.stats.significance import share_gap_z, share_interval
from dataset_audit.utils.arrays import Floats, Ints, Mask

LEAST_SCORE = 0.6
# An issue's features make its class this many times less likely than it is for any row.
AGAINST_PRIOR = 3
FEWEST_CLASS_ROWS = 20
MOST_OF_A_CLASS, MOST_ERRORS = 0.4, 0.55
# A small class has under this much of an even share of the rows. A rare one also has under a tenth of them.
SMALL_CLASS, RARE_CLASS = 0.8, 0.1
# A wrong value misses by this many of the usual errors, and by this share of the target's order unless very far.
FAR, FAR_IN_RANK, VERY_FAR = 6, 0.2, 15
ONE_WAY = 0.1


@dataclass(frozen=True, eq=False)
class Assessment:
    """For each row: a score from 0 to 1, the likeliest label, whether the model errs, and whether that is an issue.

    Rows of similar `confidence` should err equally often.
    """

    scores: Floats
    suggestions: Floats
    confidence: Floats
    wrong: Mask
    issues: Mask


class ClassDetector:
    """`rate` is 0 where the errors are no more than hard rows would give. It `stands_out` if it explains most."""

    def __init__(self, scores: Floats, labels: Floats) -> None:
        classes = labels.astype(np.intp)
        self.noise = Noise.fit(scores, classes)
        truth = self.noise.truth(scores)
        self.priors = truth.mean(axis=1)
        self.learnt = np.array([_is_learnt(truth[klass], classes == klass) for klass in range(len(truth))])
        self.is_informed = bool(self.learnt.sum() >= 2)
        self.rate = self.noise.rate if self.is_informed else 0.0
        found = self.assess(scores, labels)
        self.stands_out = bool(self.rate >= MOST_ERRORS * found.wrong.mean())
        self.undecided_classes = _undecided_classes(classes, found, len(truth))

    def assess(self, scores: Floats, labels: Floats) -> Assessment:
        truth, classes = self.noise.truth(scores), labels.astype(np.intp)
        given, likeliest, confidence = truth[classes, np.arange(len(classes))], truth.argmax(axis=0), truth.max(axis=0)
        posterior = self.noise.probability_wrong(given)
        unlike_its_class = self.learnt[classes] & (given * AGAINST_PRIOR <= self.priors[classes])
        issues = (posterior >= LEAST_SCORE) & unlike_its_class & (confidence >= 0.5) & (self.rate > 0)
        return Assessment(posterior, likeliest.astype(float), confidence, likeliest != classes, issues)


def _is_learnt(probabilities: Floats, members: Mask) -> bool:
    """Most of the rows that look most like the class are of it. Until then, a model contradicts all of its rows."""
    size = int(members.sum())
    likeliest = np.argsort(-probabilities, kind="stable")[: max(FEWEST_CLASS_ROWS // 2, size // 8)]
    return size >= FEWEST_CLASS_ROWS and bool(members[likeliest].mean() >= 0.6)


def _undecided_classes(classes: Ints, found: Assessment, count: int) -> list[int]:
    """The classes whose issues may as well be true members, with causes that the table lacks.

    Random noise moves rows into every class at one rate, and such causes move them into one class only. So the rate
    into a small class is compared with that into the large ones. A rare class gets the benefit of any uncertainty.
    """
    sizes, issues = (np.bincount(classes, weights, count) for weights in (None, found.issues))
    others = len(classes) - np.bincount(found.suggestions.astype(np.intp), minlength=count)
    small = sizes < SMALL_CLASS * sizes[sizes > 0].mean()
    usual = float(issues[~small].sum()), float(others[~small].sum())
    low, high = share_interval(*usual)

    def is_one_way(klass: int) -> bool:
        rate = issues[klass] / others[klass]
        if sizes[klass] >= RARE_CLASS * len(classes):
            return bool(rate > 2 * high)
        return bool(rate > 2 * low or abs(share_gap_z(float(issues[klass]), int(others[klass]), *usual)) > 2)

    most = issues > MOST_OF_A_CLASS * sizes
    return [klass for klass in np.flatnonzero(issues).tolist() if most[klass] or (small[klass] and is_one_way(klass))]


class ValueDetector:
    undecided_classes = ()

    def __init__(self, scores: Floats, labels: Floats) -> None:
        predictions = np.median(scores[:, 0], axis=0)
        self.ordered = np.sort(labels)
        self.is_informed = bool(np.median(np.abs(self._ranks(labels) - self._ranks(predictions))) <= FAR_IN_RANK)
        # Errors often grow with the value, so each is weighed against those of rows with a similar prediction.
        bands = np.array_split(np.argsort(predictions), int(np.clip(len(labels) // 150, 1, 10)))
        residuals = np.abs(labels - predictions)
        self.centres = [np.median(predictions[band]) for band in bands]
        # Four in five normal errors lie within 1.28 standard deviations.
        usual = np.array([np.quantile(residuals[band], 0.8) for band in bands]) / 1.28
        self.usual = np.maximum(usual, max(np.median(usual), 0.01 * labels.std()))
        # Where errors grow with the value, the long tail's own errors look like wrong values.
        self.very_far = VERY_FAR if self.usual.max() <= 2 * self.usual.min() else np.inf
        # A point mass at either end is a cap, a true zero or a placeholder, and other rules report those.
        fewest = max(5, 0.01 * len(labels))
        self.point_masses = [end for end in self.ordered[[0, -1]] if np.sum(labels == end) >= fewest]
        issues = self.assess(scores, labels).issues
        self.rate = float(issues.mean())
        # A cause that the table lacks moves values one way. Typos go both ways, or far out of the range.
        above, others = np.mean(labels[issues] > predictions[issues]) if issues.any() else 0.5, labels[~issues]
        out_of_range = np.abs(labels[issues] - np.median(others)) > 2 * np.ptp(others)
        self.stands_out = bool(ONE_WAY < above < 1 - ONE_WAY or 2 * out_of_range.sum() >= issues.sum())

    def assess(self, scores: Floats, labels: Floats) -> Assessment:
        predictions = np.median(scores[:, 0], axis=0)
        # A row's residual is that of the model that comes nearest.
        far = np.abs(scores[:, 0] - labels).min(axis=0) / np.interp(predictions, self.centres, self.usual)
        out_of_order = np.abs(self._ranks(labels) - self._ranks(predictions)) >= FAR_IN_RANK
        issues = (far >= FAR) & (out_of_order | (far >= self.very_far)) & ~np.isin(labels, self.point_masses)
        suggestions = predictions.clip(self.ordered[0], self.ordered[-1])
        return Assessment(far / (far + FAR), suggestions, predictions, far >= FAR / 2, issues)

    def _ranks(self, values: Floats) -> Floats:
        below, through = np.searchsorted(self.ordered, values), np.searchsorted(self.ordered, values, "right")
        return (below + through) / (2 * len(self.ordered))
