"""Out-of-fold predictions of each row's label by several models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dataset_audit.analysis.graph.spreading import edges_predict_labels, spread_alone, spread_predictions
from dataset_audit.analysis.labels.predictions import model_predictions, supplied
from dataset_audit.analysis.leakage.target import non_leaking_features, non_leaking_predictions
from dataset_audit.data.columns import TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.models.cross_validation import Predicted, hold_out
from dataset_audit.models.encoding import points, quantile_encoded
from dataset_audit.models.linear import leave_one_out, rbf_features
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.association import association
from dataset_audit.stats.ranks import midranks
from dataset_audit.utils.arrays import Floats
from dataset_audit.utils.caching import memoised

MOST_COLUMNS = 40
LEVELS = 12
KNOTS = np.array([-1, 0, 0.2, 0.4, 0.6, 0.8], np.float32)
LANDMARKS = 200
# A column's weight in distances grows slowly with its association with the label. It is never nil: columns interact.
LEAST_WEIGHT, WEIGHT_POWER = 0.02, 0.35
# Added to a probability before its logarithm is taken: a few trees' votes cannot distinguish 1% from none.
PROBE_FLOOR, SHARE_FLOOR, OWN_FLOOR = 0.03, 0.1, 1e-4
# Puts a least-squares share on the scale of a log-probability.
SHARE_SCALE = 4
WINSOR_LIMIT = 2


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """`scores[model, class, row]` of the sampled rows, and how to `predict` other labelled rows alike.

    A score is on the scale of a log-probability. For regression there is one class, and the score is the value.
    """

    predicted: Predicted
    scores: Floats
    predict: Callable[[Batch], Floats]


@memoised
def out_of_fold_predictions(data: Dataset) -> OutOfFold:
    """The user's model if it gives probabilities or values. Else the probe, two smooth models and the graph."""
    own = None if data.settings.predictions is None else supplied(data)

    def scaled(predictions: Floats, floor: float) -> Floats:
        return np.log(predictions.T + floor) if data.label.classes else predictions.T

    def of_one_model(predicted: Predicted, predict: Callable[[Batch], Floats], floor: float) -> OutOfFold:
        scores = scaled(predicted.predictions, floor)[None]
        return OutOfFold(predicted, scores, lambda rows: scaled(predict(rows), floor)[None])

    if own and not own.names_classes:
        return of_one_model(model_predictions(data), own.of, OWN_FLOOR)
    spread = [partial(spread_predictions, data)] if edges_predict_labels(data) else []
    if spread and not non_leaking_features(data):
        return of_one_model(spread_alone(data), spread[0], PROBE_FLOOR)
    predicted, columns = non_leaking_predictions(data), non_leaking_features(data)
    designs = _designs(data, predicted)

    def stacked(rows: Batch, probed: Floats, fitted_on: Batch) -> Floats:
        smooth = (each[:, -len(rows) :] for design in designs for each in _smoothed(data, fitted_on, design(fitted_on)))
        from_graph = (scaled(propagate(rows), PROBE_FLOOR) for propagate in spread)
        return np.stack([scaled(probed, PROBE_FLOOR), *smooth, *from_graph])

    def predict(rows: Batch) -> Floats:
        # The smooth models learn from the new rows too, since that costs little more than predicting them.
        fitted_on = Batch.join([predicted.sample, rows])
        return stacked(rows, hold_out(data, predicted.sample, rows, columns).predictions, fitted_on)

    return OutOfFold(predicted, stacked(predicted.sample, predicted.predictions, predicted.sample), predict)


def _smoothed(data: Dataset, rows: Batch, design: Floats) -> list[Floats]:
    """A class's share is given twice: as it is, and by its logarithm, which separates the unlikely from the rare."""
    labels, classes = data.label.values(rows), len(data.label.classes)
    if not classes:
        # Single precision is twice as quick, but needs values near 1.
        values = labels[:, None] / labels.std()
        rough = leave_one_out(design, values)
        # Wrong values pull a least-squares fit far, so it is made again with them winsorised.
        limit = WINSOR_LIMIT * np.quantile(np.abs(values - rough), 0.8)
        return [labels.std() * leave_one_out(design, values.clip(rough - limit, rough + limit)).T]
    shares = leave_one_out(design, data.label.answers(rows)).T
    return [SHARE_SCALE * shares, np.log(shares.clip(0, 1) + SHARE_FLOOR)]


def _designs(data: Dataset, predicted: Predicted) -> list[Callable[[Batch], Floats]]:
    """An additive model, and an RBF model in which a column counts by its association with the label."""
    classes, sample = len(data.label.classes), predicted.sample
    labels = predicted.labels if classes else midranks(predicted.labels)

    def strength(column: str) -> float:
        codes = (quantile_encoded(data, sample, column).clip(-0.2, 1) * 10 + 2).astype(np.intp)
        return association(codes, labels, classes).strength

    strengths = {column: strength(column) for column in non_leaking_features(data) if data.type_of(column) in TABULAR}
    columns = sorted(strengths, key=lambda column: -strengths[column])[:MOST_COLUMNS]
    if not columns:
        return []
    most = max(strengths[columns[0]], 1e-3)
    scales = [(max(strengths[column], 0) / most + LEAST_WEIGHT) ** WEIGHT_POWER for column in columns]

    def scaled_points(rows: Batch) -> Floats:
        return np.hstack([points(data, rows, [name]) * scale for name, scale in zip(columns, scales, strict=True)])

    landmarks = scaled_points(sample.head(LANDMARKS))
    return [partial(_additive, data, columns), lambda rows: rbf_features(scaled_points(rows), landmarks)]


def _additive(data: Dataset, columns: list[str], rows: Batch) -> Floats:
    """A linear spline for each number, and a step for each common level."""
    blocks = []
    for column in columns:
        if rows.holds_strings(column):
            levels = data.binning(column, LEVELS)
            blocks.append((levels.codes(rows)[:, None] == np.arange(levels.size)) * np.float32(0.3))
        else:
            blocks.append(np.maximum(quantile_encoded(data, rows, column)[:, None] - KNOTS, 0))
    return np.concatenate(blocks, axis=1)
