"""Training rows whose label is probably wrong."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dataset_audit.analysis.labels.noise import Noise
from dataset_audit.analysis.labels.out_of_fold import OutOfFold, out_of_fold_predictions
from dataset_audit.analysis.labels.predictions import supplied
from dataset_audit.data.dataset import Dataset
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

LEAST_DOUBT = 0.6
# A suspect's features make its class this many times less likely than it is for any row.
AGAINST_PRIOR = 3
FEWEST_CLASS_ROWS = 20
MOST_OF_A_CLASS, MOST_ERRORS = 0.4, 0.55
# A wrong value misses by this many of the usual errors, and by this share of the target's order unless very far.
FAR, FAR_IN_RANK, VERY_FAR = 6, 0.2, 15
CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class LabelIssues:
    """Row ids, worst first, with a score from 0 to 1, and the given and the suggested label as the user would type it.

    `expected` is how many suspects the whole table holds: a count if `complete`, else an estimate from the `examined`
    rows. `rate` estimates the share of all labels that are wrong, also those that cannot be pointed out. It
    `stands_out` if it explains most of the models' errors; if not, the suspects may as well be real surprises.
    """

    ids: Ints
    scores: Floats
    suggestions: tuple[str, ...]
    given: tuple[str, ...]
    examined: int
    complete: bool
    expected: int
    rate: float
    stands_out: bool


class Detector(Protocol):
    """`rate` is 0 where the disagreements are no more than hard rows would give."""

    rate: float
    stands_out: bool

    def verdicts(self, scores: Floats, labels: Floats) -> tuple[Floats, Floats, Mask]:
        """For each row: its score, the likeliest label, and whether it is a suspect."""


@memoised
def label_issues(data: Dataset) -> LabelIssues:
    """The suspects of a sample or, where all rows were asked for, of the whole table."""
    heard, judge = out_of_fold_predictions(data), label_issue_detector(data)
    sample = heard.predicted.sample
    found = [_issues_of(data, judge, sample, heard.scores)]
    labelled = data.train.profiles[data.label.column].filled
    complete = len(sample) >= labelled
    if data.settings.all_rows and judge.rate and not complete:
        found += [_issues_of(data, judge, rows, heard.ask(rows)) for rows in _other_rows(data, sample)]
        complete = True
    ids, scores, likeliest, given = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-scores, kind="stable")
    return LabelIssues(
        ids[order],
        scores[order],
        _spelt(data, likeliest[order]),
        _spelt(data, given[order]),
        examined=labelled if complete else len(sample),
        complete=complete,
        expected=len(ids) if complete else _scaled_up(data, heard.predicted.labels, given),
        rate=judge.rate,
        stands_out=judge.stands_out,
    )


@memoised
def label_issue_detector(data: Dataset) -> Detector:
    heard = out_of_fold_predictions(data)
    return _ClassDetector(heard) if data.label.classes else _ValueDetector(heard)


class _ClassDetector:
    def __init__(self, heard: OutOfFold) -> None:
        labels = heard.predicted.labels.astype(np.intp)
        self.noise = Noise.fit(heard.scores, labels)
        truth = self.noise.truth(heard.scores)
        self.priors = truth.mean(axis=1)
        self.learnt = np.array([_is_learnt(chances, labels == klass) for klass, chances in enumerate(truth)])
        if self.learnt.sum() < 2:
            raise Skip("the features say too little about the label")
        self.rate = self.noise.rate
        doubted = np.bincount(labels, self.verdicts(heard.scores, heard.predicted.labels)[2]) / np.maximum(
            np.bincount(labels), 1
        )
        # Where much of one class is in doubt, that class may just have causes that the table lacks.
        self.stands_out = bool(
            self.rate >= MOST_ERRORS * np.mean(truth.argmax(axis=0) != labels) and doubted.max() <= MOST_OF_A_CLASS
        )

    def verdicts(self, scores: Floats, labels: Floats) -> tuple[Floats, Floats, Mask]:
        truth, classes = self.noise.truth(scores), labels.astype(np.intp)
        given = truth[classes, np.arange(len(classes))]
        doubt = self.noise.doubt(given)
        unlike_its_class = self.learnt[classes] & (given * AGAINST_PRIOR <= self.priors[classes])
        suspect = (doubt >= LEAST_DOUBT) & unlike_its_class & (truth.max(axis=0) >= 0.5)
        return doubt, truth.argmax(axis=0).astype(float), suspect & (self.rate > 0)


def _is_learnt(chances: Floats, members: Mask) -> bool:
    """Most of the rows that look most like the class are of it. Until then, a model doubts all of its rows."""
    size = int(members.sum())
    likest = np.argsort(-chances, kind="stable")[: max(FEWEST_CLASS_ROWS // 2, size // 8)]
    return size >= FEWEST_CLASS_ROWS and bool(members[likest].mean() >= 0.6)


class _ValueDetector:
    stands_out = True

    def __init__(self, heard: OutOfFold) -> None:
        labels, guesses = heard.predicted.labels, np.median(heard.scores[:, 0], axis=0)
        self.ordered = np.sort(labels)
        rank_misses = np.abs(self._ranks(labels) - self._ranks(guesses))
        if np.median(rank_misses) > FAR_IN_RANK:
            raise Skip("the features say too little about the label")
        # Errors often grow with the value, so each is weighed against those of rows with a like prediction.
        bands = np.array_split(np.argsort(guesses), int(np.clip(len(labels) // 150, 1, 10)))
        misses = np.abs(labels - guesses)
        self.centres = [np.median(guesses[band]) for band in bands]
        # Four in five normal errors lie within 1.28 standard deviations.
        usual = np.array([np.quantile(misses[band], 0.8) for band in bands]) / 1.28
        self.usual = np.maximum(usual, max(np.median(usual), 0.01 * labels.std()))
        # Where errors grow with the value, the long tail's own errors cannot be told from wrong values.
        self.very_far = VERY_FAR if self.usual.max() <= 2 * self.usual.min() else np.inf
        # A pile at either end is a cap, a true zero or a stand-in for no value, and other rules speak of those.
        self.piles = [end for end in self.ordered[[0, -1]] if np.sum(labels == end) >= max(5, 0.01 * len(labels))]
        self.rate = float(self.verdicts(heard.scores, labels)[2].mean())

    def verdicts(self, scores: Floats, labels: Floats) -> tuple[Floats, Floats, Mask]:
        guesses = np.median(scores[:, 0], axis=0)
        # The model that comes nearest speaks for the row.
        far = np.abs(scores[:, 0] - labels).min(axis=0) / np.interp(guesses, self.centres, self.usual)
        out_of_order = np.abs(self._ranks(labels) - self._ranks(guesses)) >= FAR_IN_RANK
        suspect = (far >= FAR) & (out_of_order | (far >= self.very_far)) & ~np.isin(labels, self.piles)
        return far / (far + FAR), guesses.clip(self.ordered[0], self.ordered[-1]), suspect

    def _ranks(self, values: Floats) -> Floats:
        below, through = np.searchsorted(self.ordered, values), np.searchsorted(self.ordered, values, "right")
        return (below + through) / (2 * len(self.ordered))


def _issues_of(data: Dataset, judge: Detector, rows: Batch, scores: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    labels = data.label.values(rows)
    doubts, likeliest, suspect = judge.verdicts(scores, labels)
    if data.settings.predictions is not None and supplied(data).names_classes:
        # Bare classes cannot rank rows, so the probe does; but the user's model must disagree with the label too.
        likeliest = supplied(data).of(rows).argmax(axis=1).astype(float)
        suspect &= likeliest != labels
    return rows.ids[suspect], doubts[suspect], likeliest[suspect], labels[suspect]


def _other_rows(data: Dataset, sample: Batch) -> Iterator[Batch]:
    """The labelled training rows outside the sample, a bounded number at a time."""
    label = data.label
    labelled = np.concatenate(data.train.fold(lambda batch: [batch.ids[~np.isnan(label.values(batch))]]))
    ids = np.setdiff1d(labelled, sample.ids, assume_unique=True)
    step = CELLS_AT_ONCE // max(len(data.train.columns), len(label.classes), 80)
    for start in range(0, len(ids), step):
        yield data.train.fetch(ids[start : start + step])


def _scaled_up(data: Dataset, sampled: Floats, suspected: Floats) -> int:
    """The sample holds more than their share of rare classes, so each class is scaled by itself."""
    counts = data.label.counts
    if not len(counts):
        return round(len(suspected) * data.train.profiles[data.label.column].filled / len(sampled))
    drawn = np.bincount(sampled.astype(np.intp), minlength=len(counts))
    return round(float((counts / np.maximum(drawn, 1))[suspected.astype(np.intp)].sum()))


def _spelt(data: Dataset, labels: Floats) -> tuple[str, ...]:
    if classes := data.label.classes:
        return tuple(classes[int(klass)] for klass in labels)
    whole = data.train.profiles[data.label.column].whole
    return tuple(words.level(round(value) if whole else float(f"{value:.6g}")) for value in labels.tolist())
