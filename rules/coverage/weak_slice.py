from collections.abc import Iterator
from itertools import islice

import numpy as np
lazy from scipy.special import log_ndtr

from dataset_audit.analysis.labels.predictions import model_predictions
from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.analysis.slices.charts import mean_chart
from dataset_audit.analysis.slices.regions import Region, Space, most_promising, searchable
from dataset_audit.analysis.slices.search import Slice, find_slices, inside
from dataset_audit.analysis.values.contents import with_rows
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.models.cross_validation import Predicted, hold_out
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.stats.association import association, group_means
from dataset_audit.stats.metrics import unexplained
from dataset_audit.stats.ranks import midranks
from dataset_audit.stats.significance import Z_95
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Mask

FEWEST_ROWS = 200
FEWEST_SLICE_ROWS = 30
SEARCH_ROWS = 9_000
LEAST_SHARE, MOST_SHARE = 0.02, 0.4
PREDICTION_BANDS = 8
ORDINARY_ROWS = 1_500
SLICES_PROBED = 2
LOST_SKILL = 2.5


@rule(needs={Role.TARGET})
def weak_slice(data: Dataset, *, info_ratio: float = 2.0, warning_ratio: float = 3.0) -> Iterator[Finding]:
    """Out-of-sample error concentrates in a readable slice of the rows.

    ## Why it matters
    An overall score hides a slice where the model fails. Its labels may be noisy, it may follow other patterns, or the
    features may lack what decides it.

    ## How it is measured
    By your `--predictions`, or else by a probe. Slices on one to three columns, of 2% to 40% of the rows, are sought on
    two thirds of the rows and confirmed on the rest. The error is the Brier score or, for regression, the absolute
    error, and must be `info_ratio` times that of the other rows; it is a warning if even its lower bound reaches
    `warning_ratio`. Rows near a class boundary, or with large predictions, are hard in any table, so the slice must
    also be worse than those. Columns that name people are never searched.

    ## What to do
    Check the slice's labels first. If they are right, collect more such rows, or a feature that separates them.

    ## When to ignore it
    The outcome really is less predictable there, and you report the slice's score.
    """
    predicted = model_predictions(data)
    predicted = predicted.take(np.arange(len(predicted.labels)) < SEARCH_ROWS)
    if len(predicted.labels) < FEWEST_ROWS:
        raise Skip(f"fewer than {FEWEST_ROWS} labelled rows")
    if not predicted.unexplained < 0.95:
        raise Skip("the predictions are no better than guessing")
    errors, adjusted = _errors(predicted)
    if not adjusted.std():
        return
    space = _space(data, predicted, adjusted)

    def neg_log_p(slice_: Slice, rows: Mask) -> float:
        return _welch_neg_log_p(adjusted[rows], inside(space.axes, slice_)[rows])

    def ratio(within: Mask) -> float:
        return float(errors[within].mean() / max(errors[~within].mean(), errors.mean() / 1000))

    def is_weak(slice_: Slice) -> bool:
        within = inside(space.axes, slice_)
        sizeable = within.sum() >= FEWEST_SLICE_ROWS and LEAST_SHARE <= within.mean() <= MOST_SHARE
        return bool(sizeable and ratio(within) >= min(info_ratio, warning_ratio))

    # The log-likelihood of a mean that is higher by half a standard deviation.
    gains = (adjusted - adjusted.mean()) / adjusted.std() / 2 - 1 / 8
    weak = filter(is_weak, find_slices(space.axes, gains, neg_log_p))
    for slice_ in islice(space.non_overlapping(weak, np.ones(len(gains), bool)), SLICES_PROBED):
        within = inside(space.axes, slice_)
        excess = min(ratio(within), _beyond_ordinary(data, predicted, adjusted, within))
        if excess >= min(info_ratio, warning_ratio):
            # The worst of many slices was chosen, so only the lower bound of its error makes a warning.
            doubt = Z_95 * errors[within].std() / errors[within].mean() / within.sum() ** 0.5
            serious = excess * (1 - doubt) >= warning_ratio and (
                predicted.metric == "r2" or _loses_skill(predicted, within)
            )
            severity = Severity.WARNING if serious else Severity.INFO
            yield _finding(data, predicted, errors, space.region(slice_), severity)


def _errors(predicted: Predicted) -> tuple[Floats, Floats]:
    """Each row's error, and that error adjusted for how hard the prediction shows the row to be."""
    if predicted.metric != "r2":
        return predicted.errors, predicted.errors - 0.7 * _expected_brier(predicted)
    errors = np.sqrt(predicted.errors)
    # A few wild rows are outliers, not a slice.
    capped = np.minimum(errors, np.quantile(errors, 0.98))
    bands = (midranks(predicted.predictions[:, 0]) * PREDICTION_BANDS).astype(np.intp)
    usual = group_means(bands, capped[:, None])[bands, 0]
    return errors, np.divide(capped, usual, out=np.ones(len(usual)), where=usual > 0)


def _expected_brier(predicted: Predicted) -> Floats:
    """The Brier score that each prediction expects of itself."""
    expected: Floats = 1 - np.square(predicted.predictions).sum(axis=1)
    return expected


def _space(data: Dataset, predicted: Predicted, adjusted: Floats) -> Space:
    def priority(column: str) -> float:
        codes = data.codes(model_predictions(data).sample, column)[: len(adjusted)]
        return -association(codes, adjusted, 0).unexplained

    unseen_subgroups = (column for column in data.settings.subgroup if data.roles.of[column] == "excluded")
    columns = searchable(data, dict.fromkeys([*non_leaking_features(data), *unseen_subgroups]))
    if not columns:
        raise Skip("no number or category features")
    return Space.of(data, predicted.sample, most_promising(columns, priority))


def _welch_neg_log_p(values: Floats, within: Mask) -> float:
    """From Welch's test that the values inside are higher, which allows for their greater spread."""

    if min(within.sum(), (~within).sum()) < FEWEST_SLICE_ROWS / 6:
        return 0.0
    spread = max(values[within].var(), values.var())
    error = np.sqrt(spread / within.sum() + values[~within].var() / (~within).sum())
    return -float(log_ndtr((values[~within].mean() - values[within].mean()) / error)) if error else 0.0


def _beyond_ordinary(data: Dataset, predicted: Predicted, adjusted: Floats, within: Mask) -> float:
    """The slice's error against what the rest of the table leads one to expect of such rows.

    A probe fitted outside the slice is unsure of rows near a class boundary, but sure and wrong in a weak slice.
    """
    if predicted.metric == "r2":
        return float(adjusted[within].mean() / max(float(adjusted[~within].mean()), 0.001))
    ordinary = predicted.sample.take(~within).head(ORDINARY_ROWS)
    try:
        fitted_outside = hold_out(data, ordinary, predicted.sample.take(within), non_leaking_features(data))
    except Skip:
        return 0.0
    error = max(fitted_outside.errors.mean(), predicted.errors[within].mean())
    return float(error / max(float(_expected_brier(fitted_outside).mean()), 0.001))


def _loses_skill(predicted: Predicted, within: Mask) -> bool:
    """The error is not just that of more evenly mixed classes: far less of the label is explained than elsewhere."""
    inner, outer = (unexplained(predicted.answers[rows], predicted.predictions[rows]) for rows in (within, ~within))
    return not inner < LOST_SKILL * outer


def _finding(data: Dataset, predicted: Predicted, errors: Floats, region: Region, severity: Severity) -> Finding:
    within, rows = region.holds(predicted.sample), data.train.matches(region.holds)
    model = "a quick model" if data.settings.predictions is None else "your model"
    name = "mean absolute error" if predicted.metric == "r2" else "Brier score"
    inner, outer = float(errors[within].mean()), float(errors[~within].mean())
    message = (
        f"Where {region} ({words.counted(rows.count, 'row')}), {model} has a {name} of {inner:.3g}, "
        f"against {outer:.3g} elsewhere."
    )
    remedy = Remedy(
        f"Check the labels where {region}. If they are right, collect about {words.counted(rows.count, 'more row')} "
        "there, to double the slice, or a feature that explains it."
    )
    sizes = {name: (float(rows.count), float(data.train.rows - rows.count))}
    both = Bars(f"The {name}", ("in the slice", "elsewhere"), {name: (inner, outer)}, "value", (0,), sizes=sizes)
    basis, charts = data.basis(predicted.sample), (both, mean_chart(region, name, predicted.sample, errors))
    finding = Finding(severity, message, region.columns, basis=basis, evidence=charts, remedies=(remedy,))
    return with_rows(finding, data, data.train, rows)
