from collections import Counter
from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.graph.spreading import edges_predict_labels
from dataset_audit.analysis.labels.issues import LabelIssues, label_issues
from dataset_audit.analysis.values.contents import count_chart
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import DropLabelIssues, Relabel
from dataset_audit.rule import Role, rule
from dataset_audit.utils import words

MOST_BARS = 10
# A warning needs this share of all rows, and this many rows in hand, to be issues.
WARNING_SHARE, WARNING_ROWS = 0.02, 10
# Models of fewer rows are too often sure and wrong.
WARNING_TABLE = 300
NOTED_ROWS = 10


@rule(needs={Role.TARGET})
def label_noise(data: Dataset) -> Iterator[Finding]:
    """Some rows' labels are probably wrong.

    ## Why it matters
    Wrong labels blur what a model learns and cap the score that it can show. In a test set they can make the worse
    model win.

    ## How it is measured
    As in confident learning, each sampled row is predicted by three models that have not seen it, or by yours with
    `--predictions`. Rows near the border between classes are hard, not wrong, so a rate of wrong labels is estimated
    from the errors far from it, and must be beyond chance. A row is listed if its label is more likely wrong than
    right, and its features speak strongly against its class. For regression, every model must miss it by six times
    the usual error. Wrong classes are a warning from 2% of the rows, if they explain most of the models' errors.
    With `--flagged`, every row is examined. With `--edges`, labels propagated from a row's neighbours count too.

    Two kinds of row get only a note, and are neither listed nor repaired. Errors that cluster in a level of a column, a
    source, a period or a region of the features show a pattern that the models missed. And a class may have causes that
    the table lacks: its rows are left alone if over 40% are contradicted, or if it is small and gains rows faster than
    the large classes do. For a class under a tenth of the rows, the rates must be shown to be alike.

    ## What to do
    Check the worst rows against the original records. Correct or drop the rest only if those prove wrong, and
    never in a test set.

    ## When to ignore it
    The label depends on things that the table does not hold, so that unlikely outcomes are real.
    """
    issues = label_issues(data)
    if len(issues.ids):
        yield _listed(data, issues)
    elif max(issues.systematic, issues.undecided) >= NOTED_ROWS:
        rows = words.counted(issues.systematic + issues.undecided, "row")
        yield Finding(
            Severity.INFO,
            f"Could not tell whether {data.label.column} is wrong in {'' if issues.complete else 'about '}{rows} "
            f"that the features speak against: {_why_set_aside(issues)}.",
            (data.label.column,),
            basis="exact" if issues.complete else "sampled",
            remedies=(Remedy("Look for a missing feature, and leave these labels as they are."),),
        )


def _why_set_aside(issues: LabelIssues) -> str:
    if issues.systematic >= issues.undecided:
        return "they cluster by a level, a period or a region, which may follow a pattern of its own"
    return "their class may have causes that the table lacks"


def _listed(data: Dataset, issues: LabelIssues) -> Finding:
    label = data.label
    share = issues.expected / data.train.profiles[label.column].filled
    count = f"{'' if issues.complete else 'About '}{words.counted(issues.expected, 'row')} ({words.percent(share)})"
    has = "has" if issues.expected == 1 else "have"
    if label.classes:
        edges = " and edges" if data.settings.predictions is None and edges_predict_labels(data) else ""
        message = f"{count} {has} a label in {label.column} that the features{edges} speak strongly against"
        message += f"{_commonest(data, issues)}."
    else:
        message = f"{count} {has} a value of {label.column} far from that of any similar row."
    if not issues.stands_out:
        message += " They may be wrong labels, or outcomes that the features cannot predict."
    if (aside := issues.systematic + issues.undecided) >= NOTED_ROWS:
        message += f" Another {words.counted(aside, 'row')} are left out: {_why_set_aside(issues)}."
    review = Remedy(
        "Check the worst rows against the original records; --flagged FILE lists them all, with suggested labels."
    )
    repairs = (
        Remedy("If those are wrong, drop these rows.", DropLabelIssues()),
        Remedy("Or give them the suggested labels.", Relabel()),
    )
    # A value that the features cannot predict looks just like a wrong one, so only classes earn a warning.
    many = bool(label.classes) and share >= WARNING_SHARE and len(issues.ids) >= WARNING_ROWS
    many = many and issues.examined >= WARNING_TABLE
    return Finding(
        Severity.WARNING if many and issues.stands_out else Severity.INFO,
        message,
        (label.column,),
        rows_affected=issues.expected,
        basis="exact" if issues.complete else "sampled",
        evidence=(_chart(data, issues),),
        remedies=(review, *(repairs if issues.stands_out else ())),
        rows=data.flagged(issues.ids, issues.scores, _shown(data, issues.suggestions)),
    )


def _shown(data: Dataset, labels: tuple[str, ...]) -> list[str]:
    names = dict(zip(data.label.classes, privacy.class_names(data), strict=True))
    return [names.get(label, label) for label in labels]


def _swaps(data: Dataset, issues: LabelIssues) -> list[tuple[tuple[str, str], int]]:
    pairs = zip(_shown(data, issues.given), _shown(data, issues.suggestions), strict=True)
    return Counter(pairs).most_common()


def _commonest(data: Dataset, issues: LabelIssues) -> str:
    (given, suggested), rows = _swaps(data, issues)[0]
    if rows < max(3, 0.2 * len(issues.ids)):
        return ""
    return f'; most often it is "{given}" where similar rows are "{suggested}"'


def _chart(data: Dataset, issues: LabelIssues) -> Bars:
    title = f"Label issues among {'' if issues.complete else 'a sample of '}{words.counted(issues.examined, 'row')}"
    if data.label.classes:
        swaps = {f"{given} → {suggested}": rows for (given, suggested), rows in _swaps(data, issues)[:MOST_BARS]}
        if rest := _swaps(data, issues)[MOST_BARS:]:
            swaps[words.counted(len(rest), "other pair")] = sum(rows for _, rows in rest)
        return count_chart(f"{title}, by given and suggested label", swaps)
    above = np.array(issues.given, float) > np.array(issues.suggestions, float)
    return count_chart(
        title, {"far below similar rows": int((~above).sum()), "far above similar rows": int(above.sum())}
    )
