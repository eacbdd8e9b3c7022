from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.experiments import Experiment, without_columns
from dataset_audit.analysis.labels.charts import label_chart
from dataset_audit.analysis.leakage.target import Kind, Leak, find_leaks, non_leaking_predictions
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars, Grid
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.models.cross_validation import cross_validate_inputs
from dataset_audit.models.probe import Inputs
from dataset_audit.remedies.steps import DropColumns
from dataset_audit.rule import Role, rule
from dataset_audit.scan.binning import Ranges
from dataset_audit.stats.ranks import midranks
from dataset_audit.utils import words

LEAKS_SCORED = 3


@rule(needs={Role.TARGET})
def target_leakage(data: Dataset) -> Iterator[Finding]:
    """A column, or a few together, restates the target.

    ## Why it matters
    A column that is filled in after the outcome, or that the target is computed from, gives a near-perfect score
    that the model cannot repeat when it has to predict.

    ## How it is measured
    Each column is tried alone: by its levels, by a few thresholds, and by whether it is empty or zero. Two to four
    columns are tried as a sum, difference, product, ratio or lookup table. A candidate must leave almost none of the
    target unexplained, and be an exact restatement or far ahead of all the other features together.

    ## What to do
    Check whether the column is known at the moment of prediction. If it is not, remove it.

    ## When to ignore it
    The column really is known in advance, and the task is simply that easy.
    """
    leaks = sorted(find_leaks(data), key=lambda leak: leak.unexplained)
    for place, leak in enumerate(leaks):
        dropped = tuple(column for column in leak.columns if column != data.roles.time)
        it = "it" if len(leak.columns) == 1 else "them"
        advice = f"Remove {words.listed(dropped)} unless known at the moment of prediction."
        yield Finding(
            Severity.ERROR if leak.certain else Severity.WARNING,
            _message(data, leak),
            columns=leak.columns,
            rows_affected=data.train.rows,
            basis=data.basis(leak.sample),
            impact=_experiment(data, leak).impact(f"with {it}", f"without {it}") if place < LEAKS_SCORED else None,
            evidence=(_chart(data, leak),),
            remedies=(Remedy(advice, DropColumns(dropped)),),
        )


def _message(data: Dataset, leak: Leak) -> str:
    target, names = data.label.column, words.listed(leak.columns)
    if leak.kind is Kind.BANDS:
        return f"{names} is cut from {target}: each of its levels holds one range of the target."
    cause = {
        Kind.EMPTINESS: f"Whether {names} is empty",
        Kind.ZERO: f"Whether {names} is zero",
        Kind.FORMULA: leak.formula,
        Kind.LOOKUP: f"The combination of {names}",
    }.get(leak.kind, names)
    if leak.unexplained < 1e-6:
        return f"{cause} gives {target} exactly."
    return f"{cause} gives {target} away: it explains {words.percent(1 - leak.unexplained)} of its variation."


def _experiment(data: Dataset, leak: Leak) -> Experiment:
    if leak.kind is not Kind.FORMULA:
        return without_columns(data, leak.columns)
    # Trees this small would not find the formula, but a tuned model will.
    ranks = Inputs(np.nan_to_num(midranks(leak.values.astype(float)), nan=-1)[:, None])
    return Experiment(lambda: (cross_validate_inputs(data, leak.sample, ranks), non_leaking_predictions(data)))


def _chart(data: Dataset, leak: Leak) -> Bars | Grid:
    sample, column = leak.sample, leak.columns[0]
    if leak.kind in (Kind.MEASUREMENT, Kind.FORMULA):
        values = leak.values.astype(float)
        # A formula's values give away those of its terms.
        hidden = [name for name in leak.columns if not privacy.may_show(data, name, 0.0)]
        format_value = words.number if leak.formula and not hidden else privacy.formatter(data, (*hidden, column)[0])
        ranges = Ranges.quantiles(column, np.sort(values[np.isfinite(values)]), 12, format_value)
        return label_chart(data, sample, ranges.of(values), ranges.labels, leak.formula or column, ordered=True)
    _, firsts, codes = np.unique(leak.values, return_index=True, return_inverse=True)
    if names := {Kind.EMPTINESS: ("filled", "empty"), Kind.ZERO: ("not zero", "zero")}.get(leak.kind):
        return label_chart(data, sample, codes, names, column)
    binnings = [data.binning(name, 1_500) for name in leak.columns]
    levels = [np.array(privacy.names(data, binning))[binning.codes(sample)[firsts]] for binning in binnings]
    return label_chart(data, sample, codes, list(map(", ".join, zip(*levels, strict=True))), ", ".join(leak.columns))
