from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis.graph.spreading import edges_predict_labels
from dataset_audit.analysis.labels.issues import LabelIssues, label_issues
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import (
    DropLabelIssues,
    Relabel,
)
from dataset_audit.rule import Role, rule
from dataset_audit.utils import words

MOST_BARS = 10
# A warning needs this share of all rows, and this many rows in hand, to be suspects.
WARNING_SHARE, WARNING_ROWS = 0.02, 10
# Models of fewer rows are too often sure and wrong.
WARNING_TABLE = 300


@rule(needs={Role.TARGET})
def label_noise(data: Dataset) -> Iterator[Finding]:
    """Some rows' labels are probably wrong.

    ## Why it matters
    Wrong labels blur what a model learns and cap the score that it can show. In a test set they can make the worse
    model win.

    ## How it is measured
    Each sampled row is predicted by three models that have not seen it, or by yours with `--predictions`. Rows near
    the border between classes are hard, not wrong, so a rate of wrong labels is estimated from the disagreements far
    from it, and must be beyond chance. A row is listed if its label is more likely wrong than right, and its features
    speak strongly against its class, however rare that is. For regression, every model must miss it by six times
    the usual error. Wrong classes are a warning from 2% of the rows, if they explain most of the models' errors.
    With `--flagged`, every row is judged. With `--edges`, labels spread from a row's neighbours have a say too.

    ## What to do
    Check the worst rows at their source. Correct or drop the rest only if those prove wrong, and never in a test set.

    ## When to ignore it
    The label depends on things that the table does not hold, so that surprises are real outcomes.
    """
    suspects = label_issues(data)
    if not len(suspects.ids):
        return
    label = data.label
    share = suspects.expected / data.train.profiles[label.column].filled
    count = f"{'' if suspects.complete else 'About '}{words.counted(suspects.expected, 'row')} ({words.percent(share)})"
    has = "has" if suspects.expected == 1 else "have"
    if label.classes:
        heard = "features and links" if data.settings.predictions is None and edges_predict_labels(data) else "features"
        message = (
            f"{count} {has} a label in {label.column} that the {heard} speak strongly against{_commonest(suspects)}."
        )
    else:
        message = f"{count} {has} a value of {label.column} far from that of any like row."
    if not suspects.stands_out:
        message += " They may be wrong labels, or outcomes that the features cannot foresee."
    review = Remedy("Check the worst rows at their source; --flagged FILE lists them all, with suggested labels.")
    repairs = (
        Remedy("If those are wrong, drop the suspects.", DropLabelIssues()),
        Remedy("Or give them the suggested labels.", Relabel()),
    )
    # A value that the features cannot foresee looks just like a wrong one, so only classes earn a warning.
    many = bool(label.classes) and share >= WARNING_SHARE and len(suspects.ids) >= WARNING_ROWS
    many = many and suspects.examined >= WARNING_TABLE and not _only_rare_events(data, suspects)
    yield Finding(
        Severity.WARNING if many and suspects.stands_out else Severity.INFO,
        message,
        (label.column,),
        rows_affected=suspects.expected,
        basis="exact" if suspects.complete else "sampled",
        evidence=(_swap_chart(suspects) if label.classes else _miss_chart(suspects),),
        remedies=(review, *(repairs if suspects.stands_out else ())),
        rows=data.flagged(suspects.ids, suspects.scores, suspects.suggestions),
    )


def _only_rare_events(data: Dataset, suspects: LabelIssues) -> bool:
    """Slips go both ways. Surprises that are all of the rarer of two classes are more likely events by chance."""
    label = data.label
    if len(label.classes) != 2:
        return False
    due = len(suspects.ids) * label.counts[1] / label.counts.sum()
    return bool(due >= 5 and sum(given == label.classes[0] for given in suspects.given) < due / 4)


def _swaps(suspects: LabelIssues) -> list[tuple[tuple[str, str], int]]:
    return Counter(zip(suspects.given, suspects.suggestions, strict=True)).most_common(MOST_BARS)


def _commonest(suspects: LabelIssues) -> str:
    (given, suggested), rows = _swaps(suspects)[0]
    if rows < max(3, 0.2 * len(suspects.ids)):
        return ""
    return f'; most often it is "{given}" where like rows are "{suggested}"'


def _swap_chart(suspects: LabelIssues) -> Bars:
    swaps = _swaps(suspects)
    return Bars(
        f"Suspects among {words.counted(suspects.examined, 'row')}, by given and suggested label",
        tuple(f"{given} → {suggested}" for (given, suggested), _ in swaps),
        {"rows": tuple(float(rows) for _, rows in swaps)},
    )


def _miss_chart(suspects: LabelIssues) -> Bars:
    above = np.array(suspects.given, float) > np.array(suspects.suggestions, float)
    return Bars(
        f"Suspects among {words.counted(suspects.examined, 'row')}",
        ("far below like rows", "far above like rows"),
        {"rows": (float((~above).sum()), float(above.sum()))},
    )
