"""How far a score moves with the luck of which rows it is measured on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dataset_audit.analysis.labels.predictions import model_predictions
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars
from dataset_audit.findings import METRIC_NAMES
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.stats.significance import Z_95, share_interval
from dataset_audit.stats.two_sample import intraclass_correlation
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats

# A margin that is fine enough to choose between models by.
ENOUGH = 0.03
WINSORISED_SHARE = 0.01


@dataclass(frozen=True)
class Margin:
    """A score measured on `rows` rows lies within `half_width` of the true one 19 times in 20.

    `robust_width` is that width with the most extreme rows winsorised, which one draw has and the next has not.
    """

    metric: str
    score: float
    half_width: float
    rows: float
    robust_width: float

    @property
    def rows_needed(self) -> float:
        """The rows for a margin of `ENOUGH`, to two figures."""
        return float(f"{self.rows * (self.half_width / ENOUGH) ** 2:.2g}")

    def chart(self, held_share: float = 1.0) -> Bars:
        """By the rows of the test set or, if that is a share of the table, by all its rows."""
        sizes = sorted(
            {self.rows, *(float(f"{size:.2g}") for size in np.geomspace(self.rows, self.rows_needed, 4)[1:])}
        )
        margins = tuple(self.half_width * math.sqrt(self.rows / max(size, 1)) for size in sizes)
        labels = tuple(words.counted(size / held_share, "test row" if held_share == 1 else "row") for size in sizes)
        return Bars(
            f"Margin of an {self.metric} of {self.score:.2f}", labels, {"margin": margins}, "value", marked=(0,)
        )


def score_margin(data: Dataset, sizes: Floats, source_rows: float = 1.0) -> Margin:
    """The margin on a test set with these rows of each class, or this one number of rows for regression.

    `source_rows` is the size of a row's source there, if whole sources are held out.
    """
    predicted, rows = model_predictions(data), float(sizes.sum())
    if len(sizes) > 2:
        # With more classes, accuracy is what people report, and it moves further than a mean of AUCs.
        predicted = replace(predicted, metric="accuracy")
    influences = predicted.influences
    variance = float(np.square(influences).sum()) * len(influences) / rows
    if predicted.metric == "auc":
        variance = np.square(influences) @ predicted.answers @ (predicted.answers.sum(axis=0) / np.maximum(sizes, 1))
    if source_rows > 1:
        units = dense_codes(data.groupings[0].keys(predicted.sample))
        variance *= 1 + (source_rows - 1) * intraclass_correlation(units, influences[:, None] * len(influences))
    half_width = Z_95 * math.sqrt(variance)
    if predicted.metric != "r2":
        # A near-perfect score hardly varies, but a few rows still cannot prove it.
        effective_rows = rows if predicted.metric == "accuracy" else 4 * max(float(sizes.min()), 1)
        low, high = share_interval(predicted.score * effective_rows, effective_rows)
        half_width = min(max(half_width, (high - low) / 2), 0.5)
    capped = np.minimum(np.abs(influences), np.quantile(np.abs(influences), 1 - WINSORISED_SHARE))
    kept = float(np.linalg.norm(capped) / (np.linalg.norm(influences) or 1)) if predicted.metric == "r2" else 1.0
    return Margin(METRIC_NAMES[predicted.metric], predicted.score, half_width, rows, half_width * kept)
