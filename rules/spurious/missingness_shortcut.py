from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis.experiments import without_columns
from dataset_audit.analysis.labels.charts import label_chart, outcome
from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import screening_sample
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.models.cross_validation import FEWEST_ROWS
from dataset_audit.remedies.steps import DropColumns
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.significance import ALPHA
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Ints, Mask

NOTED = 0.05
# Columns that share this much of their empty rows are empty for one cause.
TOGETHER = 0.8


@rule(needs={Role.TARGET})
def missingness_shortcut(data: Dataset, *, explained: float = 0.3) -> Iterator[Finding]:
    """Whether a cell is empty predicts the label.

    ## Why it matters
    A cell is often filled in because of the outcome: a lifeboat number, a reason for leaving. The model then reads
    the answer off the gap, which will not be there when it has to predict.

    ## How it is measured
    The label is predicted from emptiness alone. It is a warning when that explains `explained` of the label's
    variation, or when a sizeable set of rows, all filled or all empty, has one class only.

    ## What to do
    Check when the column is filled in. If that can be after the outcome, remove it.

    ## When to ignore it
    The cell is empty, or not, before the moment of prediction.
    """
    label = data.label
    sample = screening_sample(data)
    if len(sample) < FEWEST_ROWS:
        raise Skip(f"fewer than {FEWEST_ROWS} labelled rows")
    columns = [column for column in non_leaking_features(data) if data.train.profiles[column].nulls]
    columns = [column for column in columns if column not in data.settings.known]
    together: dict[bytes, list[str]] = {}
    for column in columns:
        together.setdefault(sample.nulls(column).tobytes(), []).append(column)
    scored, earlier = False, dict[str, Mask]()
    for group in together.values():
        empty = sample.nulls(group[0])
        found = label.association(empty.astype(np.intp), sample)
        is_strong = found.strength >= explained or (
            bool(label.classes) and _has_pure_group(empty, label.strata(sample))
        )
        if found.p > ALPHA / len(together) or not (is_strong or found.strength >= NOTED):
            continue
        cause = next(
            (name for name, rows in earlier.items() if (rows & empty).sum() >= TOGETHER * (rows | empty).sum()),
            group[0],
        )
        earlier.setdefault(cause, empty)
        damage = without_columns(data, group).impact("with it", "without it") if is_strong and not scored else None
        scored |= is_strong
        klass = _class_that_differs(data, sample, empty)
        for column in group:
            yield Finding(
                Severity.WARNING if is_strong else Severity.INFO,
                f"Whether {column} is empty predicts {label.column}: {_contrast(data, sample, empty, klass)}.",
                columns=(column,),
                rows_affected=data.train.profiles[column].nulls,
                basis=data.basis(sample),
                impact=damage,
                evidence=(label_chart(data, sample, empty.astype(np.intp), ("filled", "empty"), column, klass=klass),),
                remedies=(Remedy("If it is filled in after the outcome, remove it.", DropColumns(tuple(group))),),
                cause=f"empty {cause}",
                twin_of=None if column == group[0] else group[0],
            )


def _has_pure_group(empty: Mask, labels: Ints) -> bool:
    """The filled rows, or the empty ones, are all of one class, where chance would put many others among them."""
    totals = np.bincount(labels)
    for rows in (empty, ~empty):
        counts = np.bincount(labels[rows], minlength=len(totals))
        top = counts.argmax()
        others_expected = rows.sum() * (1 - totals[top] / len(labels))
        if counts[top] >= 0.1 * totals[top] and others_expected >= 20 + 50 * (rows.sum() - counts[top]):
            return True
    return False


def _class_that_differs(data: Dataset, sample: Batch, empty: Mask) -> int | None:
    if len(data.label.classes) <= 2:
        return None
    labels, classes = data.label.strata(sample), len(data.label.classes)
    shares = [np.bincount(labels[rows], minlength=classes) / rows.sum() for rows in (empty, ~empty)]
    return int(np.abs(shares[0] - shares[1]).argmax())


def _contrast(data: Dataset, sample: Batch, empty: Mask, klass: int | None) -> str:
    values, name, unit = outcome(data, sample, klass)
    means = float(values[empty].mean()), float(values[~empty].mean())
    if_empty, if_filled = map(words.percent if unit == "share" else words.number, means)
    return f"the {name} is {if_empty} where it is empty and {if_filled} where not"
