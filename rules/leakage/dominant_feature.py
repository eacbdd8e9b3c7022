from collections.abc import Iterator
from functools import partial

from dataset_audit.analysis.experiments import without_columns
from dataset_audit.analysis.labels.charts import column_chart
from dataset_audit.analysis.leakage.labels import by_label
from dataset_audit.analysis.leakage.leak import leak_sample
from dataset_audit.analysis.leakage.target import find_leakage
from dataset_audit.analysis.sources.detection import known_sources
from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import DeclareKnown, DropColumns
from dataset_audit.rule import Role, rule
from dataset_audit.utils import words


@rule(needs={Role.LABELS})
def dominant_feature(data: Dataset) -> Iterator[Finding]:
    """The score rests on one column, or on a few that stand in for each other.

    ## Why it matters
    If that column is not known at the moment of prediction, the score will not hold. Numbers cannot always tell: the
    length of a call predicts a sale as well as smoking predicts a medical bill, but only one is known in advance.

    ## How it is measured
    With the leaks of `target-leakage` left out, a probe is fitted again and again, each time without its most important
    column. Up to three columns carry the score if a third of what it explains goes with them, or its error triples.
    That is a note, and a question. It is a warning if the column also shares a telling word with the target's name,
    and the probe explains at least 65% of the target's variation.
    Lags of the target, and columns that name a source, are not asked about.

    ## What to do
    Find out when the column is filled in. If that is after the moment of prediction, remove it.

    ## When to ignore it
    It is known by then. Say so with `--known`.
    """
    sources = {column for grouping in known_sources(data) for column in grouping.columns}
    found = (finding for each in by_label(data) for finding in _dominant(each, sources))
    # Labels that rest on the same columns are asked about once.
    yield from {finding.columns: finding for finding in sorted(found, key=lambda each: each.severity.rank)}.values()


def _dominant(data: Dataset, sources: set[str]) -> Iterator[Finding]:
    for found in (each for each in find_leakage(data).dominant if each.suspect or not sources & {*each.columns}):
        names, target, is_one = words.listed(found.columns), data.label.column, len(found.columns) == 1
        it = "it" if is_one else "them"
        reason = ", which shares a word with its name" if found.suspect else ""
        remove = Remedy(f"If not, remove {names}.", DropColumns(found.columns) if found.suspect else None)
        yield Finding(
            Severity.WARNING if found.suspect else Severity.INFO,
            f"The score for {target} rests on {names}{reason}. "
            f"{'Is it' if is_one else 'Are they'} known at the moment of prediction?",
            columns=found.columns,
            rows_affected=data.train.rows,
            basis="sampled",
            measure=partial(without_columns(data, found.columns).impact, f"with {it}", f"without {it}"),
            evidence=(column_chart(data, leak_sample(data), found.columns[0]),),
            remedies=(remove, Remedy("If so, say so.", DeclareKnown(found.columns))),
        )
