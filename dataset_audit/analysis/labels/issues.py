"""Training rows whose label is probably wrong.

As in confident learning, a label is an issue where out-of-fold predictions contradict it with confidence. Errors that
are systematic, and those of a class that may have causes which the table lacks, are set aside first.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.labels.detectors import ClassDetector, ValueDetector
from dataset_audit.analysis.labels.out_of_fold import out_of_fold_predictions
from dataset_audit.analysis.labels.predictions import supplied
from dataset_audit.analysis.labels.systematic import Errors, peers, systematic
from dataset_audit.data.dataset import Dataset
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

Detector = ClassDetector | ValueDetector

CELLS_PREDICTED, BYTES_SEARCHED = 4_000_000, 200_000_000
# Slices are never outlined exactly, so this few issues beside many systematic errors are taken to be more of those.
EDGE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class LabelIssues:
    """Row ids, worst first, with a score from 0 to 1, and the given and the suggested label as the user would type it.

    `expected` is how many issues the whole table holds: a count if `complete`, else an estimate from the `examined`
    rows. The noise `stands_out` if it explains most of the models' errors. `systematic` and `undecided` count the rows
    that are contradicted but are no issues: their errors cluster, or their class may have causes that the table lacks.
    """

    ids: Ints
    scores: Floats
    suggestions: tuple[str, ...]
    given: tuple[str, ...]
    examined: int
    complete: bool
    expected: int
    stands_out: bool
    systematic: int
    undecided: int


@dataclass(frozen=True, eq=False)
class _Candidates:
    """Contradicted rows with their out-of-fold scores, and the ids of all rows in slices of systematic errors."""

    rows: Batch
    scores: Floats
    in_slices: Ints


@memoised
def label_issues(data: Dataset) -> LabelIssues:
    """The issues of a sample or, where all rows were asked for, of the whole table."""
    predictions, fit = out_of_fold_predictions(data), ClassDetector if data.label.classes else ValueDetector
    sample, labels = predictions.predicted.sample, predictions.predicted.labels
    detector = fit(predictions.scores, labels)
    if not detector.is_informed:
        raise Skip("the features say too little about the label")
    labelled = data.train.profiles[data.label.column].filled
    whole_table = data.settings.all_rows and detector.rate > 0 and len(sample) < labelled
    parts = list(_table_candidates(data, detector)) if whole_table else [_sample_candidates(data, detector)]
    rows, scores = Batch.join([part.rows for part in parts]), np.concatenate([part.scores for part in parts], axis=2)
    given, in_slices = data.label.values(rows), np.concatenate([part.in_slices for part in parts])

    def without(aside: Mask) -> Detector:
        """What is set aside had raised the rate of noise, so the detector is fitted again."""
        return fit(predictions.scores[:, :, ~aside], labels[~aside]) if aside.any() and not aside.all() else detector

    sliced, clustered = np.isin(sample.ids, in_slices), np.isin(rows.ids, in_slices)
    unsliced = without(sliced)
    classes = [*detector.undecided_classes, *unsliced.undecided_classes]
    undecided = np.isin(given, classes) & ~clustered
    detector = without(sliced | np.isin(labels, classes)) if classes else unsliced

    found = detector.assess(scores, given)
    issues, suggestions = found.issues & ~clustered & ~undecided, found.suggestions
    if data.settings.predictions is not None and supplied(data).names_classes:
        # Bare classes cannot rank rows, so the probe does; but the user's model must disagree with the label too.
        suggestions = supplied(data).of(rows).argmax(axis=1).astype(float)
        issues &= suggestions != given
    if issues.sum() < EDGE_SHARE * clustered.sum():
        issues, clustered = np.zeros_like(issues), clustered | issues
    order = np.flatnonzero(issues)[np.argsort(-found.scores[issues], kind="stable")]
    complete = whole_table or len(sample) >= labelled

    def in_table(chosen: Mask) -> int:
        return int(chosen.sum()) if complete else _scaled_up(data, predictions.predicted.labels, given[chosen])

    return LabelIssues(
        rows.ids[order],
        found.scores[order],
        _formatted(data, suggestions[order]),
        _formatted(data, given[order]),
        examined=labelled if complete else len(sample),
        complete=complete,
        expected=in_table(issues),
        stands_out=detector.stands_out,
        systematic=in_table(clustered),
        undecided=in_table(undecided),
    )


def _sample_candidates(data: Dataset, detector: Detector) -> _Candidates:
    predictions = out_of_fold_predictions(data)
    rows, scores = predictions.predicted.sample, predictions.scores
    issues = detector.assess(scores, predictions.predicted.labels).issues
    if issues.any() and len(rows) < data.train.rows and len(more := peers(data, rows, issues)):
        rows, scores = Batch.join([rows, more]), np.concatenate([scores, predictions.predict(more)], axis=2)
    return _candidates(data, detector, rows, scores, np.arange(len(rows)) < len(issues))


def _table_candidates(data: Dataset, detector: Detector) -> Iterator[_Candidates]:
    """All labelled training rows, a bounded number at a time."""
    label, predictions = data.label, out_of_fold_predictions(data)
    sample = predictions.predicted.sample
    row_bytes = (sample.nbytes + predictions.scores.nbytes) // len(sample)
    step = CELLS_PREDICTED // max(len(data.train.columns), len(label.classes), 80)
    labelled = np.concatenate(data.train.fold(lambda batch: [batch.ids[label.known(batch)]]))
    for ids in np.array_split(labelled, len(labelled) * row_bytes // BYTES_SEARCHED + 1):
        sampled, others = np.isin(sample.ids, ids), np.setdiff1d(ids, sample.ids, assume_unique=True)
        batches = [data.train.fetch(others[start : start + step]) for start in range(0, len(others), step)]
        scores = np.concatenate([predictions.scores[:, :, sampled], *map(predictions.predict, batches)], axis=2)
        yield _candidates(data, detector, Batch.join([sample.take(sampled), *batches]), scores, np.ones(len(ids), bool))


def _candidates(data: Dataset, detector: Detector, rows: Batch, scores: Floats, reference: Mask) -> _Candidates:
    found = detector.assess(scores, data.label.values(rows))
    issues, inside = found.issues & reference, np.zeros(len(rows), bool)
    if issues.any():
        classes = found.suggestions.astype(np.intp) if data.label.classes else np.zeros(len(rows), np.intp)
        inside = systematic(data, rows, Errors(found.wrong, found.confidence, classes, reference))
    return _Candidates(rows.take(issues), scores[:, :, issues], rows.ids[inside])


def _scaled_up(data: Dataset, sampled: Floats, given: Floats) -> int:
    """The sample holds more than their share of rare classes, so each class is scaled by itself."""
    counts = data.label.counts
    if not len(counts):
        return round(len(given) * data.train.profiles[data.label.column].filled / len(sampled))
    drawn = np.bincount(sampled.astype(np.intp), minlength=len(counts))
    return round(float((counts / np.maximum(drawn, 1))[given.astype(np.intp)].sum()))


def _formatted(data: Dataset, labels: Floats) -> tuple[str, ...]:
    if classes := data.label.classes:
        return tuple(classes[int(klass)] for klass in labels)
    whole = data.train.profiles[data.label.column].whole
    return tuple(words.level(round(value) if whole else float(f"{value:.6g}")) for value in labels.tolist())
