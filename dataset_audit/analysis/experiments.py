"""The three experiments behind every impact: without these columns, with these units held out, on these rows."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from dataset_audit.analysis.leakage.target import non_leaking_features, non_leaking_predictions
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Interval
from dataset_audit.findings import Impact
from dataset_audit.models.cross_validation import Predicted, cross_validate, hold_out, learning_sample, validated
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.metrics import jackknife_error
from dataset_audit.stats.significance import Z_95
from dataset_audit.utils.arrays import Hashes, Ints, Mask
from dataset_audit.utils.caching import memoised

FEWEST_SCORED = 30


class Experiment:
    """The probe's predictions as the data stands, and with a fault taken out. They are fitted on first use."""

    def __init__(self, run: Callable[[], tuple[Predicted, Predicted]]) -> None:
        self._run = run

    @memoised
    def predictions(self) -> tuple[Predicted, Predicted]:
        return self._run()

    def impact(self, apparent_when: str, corrected_when: str) -> Impact | None:
        """Both scores, or None where the data cannot give them."""
        try:
            apparent, corrected = self.predictions()
        except Skip:
            return None
        if math.isnan(apparent.score) or math.isnan(corrected.score):
            return None
        scores = round(apparent.score, 4), round(corrected.score, 4)
        intervals = _rounded(apparent.interval), _rounded(corrected.interval)
        return Impact(apparent.metric, *scores, apparent_when, corrected_when, *intervals)

    def inflates(self, *, least_gap: float = 0.05, z: float = Z_95) -> bool:
        """The two predictions of the same rows score apart by more than chance, and by enough to matter.

        Near a perfect score, a gap matters if it doubles what is left to gain.
        """
        apparent, corrected = self.predictions()
        # Folds of unlike labels push a useless model's AUC below a half, which is no loss.
        gap = apparent.score - (max(corrected.score, 0.5) if apparent.metric == "auc" else corrected.score)
        if gap < min(least_gap, max(1 - apparent.score, 0.2 * least_gap)):
            return False
        error = jackknife_error(lambda rows: apparent.score_of(rows) - corrected.score_of(rows), corrected.units)
        # R² has no floor, so its collapse can be plain and still have a wide error.
        return gap > z * error or (apparent.metric == "r2" and corrected.score < 0 and apparent.score > 0.5)


def without_columns(data: Dataset, columns: Sequence[str]) -> Experiment:
    """Cross-validation with these columns beside the features that do not leak, and without them."""

    def run() -> tuple[Predicted, Predicted]:
        honest = non_leaking_features(data)
        others = tuple(column for column in honest if column not in columns)
        return validated(data, tuple(dict.fromkeys([*honest, *columns]))), validated(data, others)

    return Experiment(run)


def with_units_held_out(data: Dataset, sample: Batch, units: Hashes | Ints | Mask) -> Experiment:
    """Random folds, and folds that keep rows of equal `units` together. A mask names the one fold to hold out."""

    def run() -> tuple[Predicted, Predicted]:
        known, columns = data.label.known(sample), non_leaking_features(data)
        rows, own = data.label.labelled(sample), units[known]
        random = non_leaking_predictions(data) if rows is learning_sample(data) else cross_validate(data, rows, columns)
        if own.dtype != bool:
            return random, cross_validate(data, rows, columns, own.astype(np.uint64))
        held = own.astype(bool)
        return random.take(held), hold_out(data, rows.take(~held), rows.take(held), columns)

    return Experiment(run)


def on_rows(data: Dataset, train: Batch, test: Batch, apparent: Mask, corrected: Mask) -> Experiment:
    """One fit on `train`, scored on two sets of the rows of `test`."""

    def run() -> tuple[Predicted, Predicted]:
        known = data.label.known(test)
        if (known & corrected).sum() < FEWEST_SCORED:
            raise Skip("too few rows to score")
        scored = hold_out(data, data.label.labelled(train), test.take(known), non_leaking_features(data))
        return scored.take(apparent[known]), scored.take(corrected[known])

    return Experiment(run)


def _rounded(interval: Interval | None) -> Interval | None:
    return interval and (round(interval[0], 4), round(interval[1], 4))
