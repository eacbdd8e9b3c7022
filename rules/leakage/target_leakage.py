from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.experiments import without_columns
from dataset_audit.analysis.labels.charts import column_chart, label_chart
from dataset_audit.analysis.leakage.labels import by_label
from dataset_audit.analysis.leakage.leak import Kind, Leak, leak_sample
from dataset_audit.analysis.leakage.target import find_leakage
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars, Grid
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import DeclareKnown, DropColumns
from dataset_audit.rule import Role, rule
from dataset_audit.scan.binning import Ranges
from dataset_audit.utils import words


@rule(needs={Role.LABELS})
def target_leakage(data: Dataset) -> Iterator[Finding]:
    """A column, or a few together, gives the target away.

    ## Why it matters
    A column that is filled in after the outcome, or computed from it, gives a score that the model cannot repeat when
    it has to predict.

    ## How it is measured
    A probe is fitted again and again, each time without its most important column. That shows which columns carry a
    near-perfect score, also where several hide each other. Exact checks say how:

    - One column by its values, of any type and number, by a few thresholds, or by whether it is empty or zero.
    - Any number of flags that each imply one class, a lookup table, or a formula with sums, ratios and powers.
      A total counts even with a fee that the table lacks. Of a price per area and the area, only the first is blamed
      if its name or its rounding shows that it was computed last.
    - A few values that each hold one class, as after imputing by class, and settle a tenth of the target.
    - A target encoding, which fits the noise of the very labels that it was made from.
    - A window over the target's series that reaches the row itself or later ones. A lag is no leak.

    Unless it is an exact copy, a leak must be far ahead of all other features together. Honest measurements can come
    close, so under 99.5% they count only if they are few and far ahead, or share a word with the target's name. A
    column that gives the label because it names a source is left to `source-leakage`. A near-perfect score is an error.
    Of several labels a row, each is searched by itself: of the fifty commonest, the ten that are best predicted and any
    that is predicted about perfectly.

    ## What to do
    Check whether the column is known at the moment of prediction. If it is not, remove it.

    ## When to ignore it
    The column really is known in advance, and the task is simply that easy. Say so with `--known`.
    """
    for each in by_label(data):
        yield from (replace(finding, subject="" if each is data else each.label.column) for finding in _leaks(each))


def _leaks(data: Dataset) -> Iterator[Finding]:
    leaks = sorted(find_leakage(data).leaks, key=lambda leak: (not leak.certain, leak.unexplained))
    columns = [column for leak in leaks for column in leak.columns if column != data.roles.time]
    # One score for them all, since without one leak the next would keep it as high.
    it = "it" if len(columns) == 1 else "them" if len(leaks) == 1 else "all leaks"
    measure = partial(without_columns(data, columns).impact, f"with {it}", f"without {it}")
    for leak in leaks:
        dropped = tuple(column for column in leak.columns if column != data.roles.time)
        advice = f"Remove {words.listed(dropped)} unless known at the moment of prediction."
        yield Finding(
            Severity.ERROR if leak.certain else Severity.WARNING,
            _message(data, leak),
            columns=leak.columns,
            rows_affected=data.train.rows,
            basis=data.basis(leak_sample(data)),
            measure=measure,
            evidence=(_chart(data, leak),),
            remedies=(
                Remedy(advice, DropColumns((*dropped, *leak.beside))),
                Remedy("If it is known then, say so.", DeclareKnown(dropped)),
            ),
            cause=f"leak {min(*leak.columns, *leak.beside, key=str)}" if leak.beside else "",
        )


def _message(data: Dataset, leak: Leak) -> str:
    target, names, share = data.label.column, words.listed(leak.columns), words.percent(1 - leak.unexplained)
    match leak.kind:
        case Kind.BANDS:
            return f"{names} is cut from {target}: each of its levels holds one range of the target."
        case Kind.ENCODING:
            return f"{names} is a target encoding: it was computed from the {target} {leak.detail}."
        case Kind.LOOK_AHEAD:
            return f"{names} looks ahead: it is computed from the {target} of nearby rows, {leak.detail}."
        case Kind.SETTLED if leak.values is not None:
            rows = words.percent(np.count_nonzero(leak.values) / len(leak_sample(data)))
            return f"{names} settles {target} in {rows} of the sampled rows: it has {leak.detail} with one class only."
        case Kind.MODEL if leak.beside:
            return f"{names}, with {words.listed(leak.beside)}, carries a model that explains {share} of {target}."
        case Kind.MODEL:
            return f"{names} carries a model that explains {share} of {target}."
    cause = {
        Kind.EMPTINESS: f"Whether {names} is empty",
        Kind.ZERO: f"Whether {names} is zero",
        Kind.FORMULA: leak.detail,
        Kind.LOOKUP: f"The combination of {names}",
        Kind.FLAGS: f"Which of the flags {names} is set",
    }.get(leak.kind, names)
    if leak.unexplained < 1e-6:
        return f"{cause} gives {target} exactly."
    return f"{cause} gives {target} away: it explains {share} of its variation."


def _chart(data: Dataset, leak: Leak) -> Bars | Grid:
    sample, column = leak_sample(data), leak.columns[0]
    if leak.values is None or leak.kind is Kind.MEASUREMENT:
        return column_chart(data, sample, column)
    if leak.kind is Kind.FORMULA:
        values = leak.values.astype(float)
        # A formula's values give away those of its terms.
        hidden = [name for name in leak.columns if not privacy.may_show(data, name, 0.0)]
        format_value = privacy.formatter(data, hidden[0]) if hidden else words.number
        ranges = Ranges.quantiles(column, np.sort(values[np.isfinite(values)]), 12, format_value)
        return label_chart(data, sample, ranges.of(values), ranges.labels, leak.detail, ordered=True)
    codes = leak.values.astype(np.intp)
    if names := {Kind.EMPTINESS: ("filled", "empty"), Kind.ZERO: ("not zero", "zero")}.get(leak.kind):
        return label_chart(data, sample, codes, names, column)
    if leak.kind in (Kind.FLAGS, Kind.SETTLED):
        implied = ("the other rows", *(f"implies {name}" for name in privacy.class_names(data)))
        return label_chart(data, sample, codes, implied, words.listed(leak.columns, 3))
    _, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
    binnings = [data.binning(name, 1_500) for name in leak.columns]
    levels = [np.array(privacy.names(data, binning))[binning.codes(sample)[firsts]] for binning in binnings]
    return label_chart(data, sample, codes, list(map(", ".join, zip(*levels, strict=True))), ", ".join(leak.columns))
