"""Probes of the target, and their scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import learning_sample
from dataset_audit.evidence import Interval
from dataset_audit.findings import Metric
from dataset_audit.models.encoding import model_inputs
from dataset_audit.models.probe import Inputs, cross_predict, fit_predict
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.stats import metrics
from dataset_audit.stats.folds import assign_folds
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.stats.significance import Z_95
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask
from dataset_audit.utils.caching import memoised

FEWEST_ROWS = 50
MOST_CLASSES = 500
SMALL_TABLE = 1_000


@dataclass(frozen=True, eq=False)
class Predicted:
    """Out-of-sample predictions for some labelled rows: one column a class, or a single one for regression.

    Rows of one `unit` are not independent, which widens intervals.
    """

    sample: Batch
    answers: Floats
    predictions: Floats
    metric: Metric
    units: Ints

    @cached_property
    def labels(self) -> Floats:
        """Each row's class number or value."""
        return self.answers[:, 0] if self.metric == "r2" else self.answers.argmax(axis=1).astype(float)

    @cached_property
    def score(self) -> float:
        return metrics.score(self.metric, self.answers, self.predictions)

    @property
    def unexplained(self) -> float:
        return metrics.unexplained(self.answers, self.predictions)

    @property
    def errors(self) -> Floats:
        return metrics.squared_errors(self.answers, self.predictions)

    @cached_property
    def influences(self) -> Floats:
        return metrics.influences(self.metric, self.answers, self.predictions)

    @property
    def interval(self) -> Interval | None:
        half_width = Z_95 * metrics.clustered_error(self.influences, self.units)
        floor = -math.inf if self.metric == "r2" else 0.0
        return (
            (max(self.score - half_width, floor), min(self.score + half_width, 1.0))
            if math.isfinite(half_width)
            else None
        )

    def take(self, rows: Mask) -> Predicted:
        taken = self.sample.take(rows)
        return replace(
            self, sample=taken, answers=self.answers[rows], predictions=self.predictions[rows], units=self.units[rows]
        )


def cross_validate(
    data: Dataset, sample: Batch, columns: Sequence[str], units: Hashes | Ints | None = None, repeats: int = 1
) -> Predicted:
    """Predict each labelled row of a sample from the others. Rows with equal `units` are held out together."""
    return cross_validate_inputs(data, sample, model_inputs(data, sample, columns), units, repeats)


def cross_validate_inputs(
    data: Dataset, sample: Batch, inputs: Inputs, units: Hashes | Ints | None = None, repeats: int = 1
) -> Predicted:
    answers = _learnable_answers(data, sample)
    codes = np.arange(len(sample)) if units is None else dense_codes(units)
    count = min(5 if len(sample) < SMALL_TABLE else 3, int(codes.max()) + 1)
    if count < 2:
        raise Skip("all rows come from one source")
    rng, strata = data.random("folds"), data.label.strata(sample)
    folds = (assign_folds(codes, strata, [1 / count] * count, rng) for _ in range(repeats))
    seed, jobs = data.settings.seed, data.settings.jobs
    predictions = np.mean([cross_predict(inputs, answers, each, seed, jobs) for each in folds], axis=0)
    return Predicted(sample, answers, predictions, data.label.metric, codes)


def hold_out(data: Dataset, train: Batch, unseen: Batch, columns: Sequence[str]) -> Predicted:
    """Fit on some labelled rows and predict others."""
    return hold_out_inputs(data, train, model_inputs(data, train, columns), unseen, model_inputs(data, unseen, columns))


def hold_out_inputs(data: Dataset, train: Batch, known: Inputs, unseen: Batch, new: Inputs) -> Predicted:
    answers = _learnable_answers(data, train)
    if not len(unseen):
        raise Skip("no labelled rows to score")
    predictions = fit_predict(known, answers, new, data.settings.seed)
    return Predicted(unseen, data.label.answers(unseen), predictions, data.label.metric, np.arange(len(unseen)))


@memoised
def validated(data: Dataset, columns: tuple[str, ...]) -> Predicted:
    """Random cross-validation of the learning sample on these columns."""
    return cross_validate(data, learning_sample(data), columns)


def _learnable_answers(data: Dataset, sample: Batch) -> Floats:
    if len(sample) < FEWEST_ROWS:
        raise Skip(f"fewer than {FEWEST_ROWS} labelled rows")
    if len(data.label.counts) > MOST_CLASSES:
        raise Skip(f"more than {MOST_CLASSES} classes")
    answers = data.label.answers(sample)
    if (answers == answers[0]).all():
        raise Skip("the sampled rows all have one label")
    return answers
