from collections.abc import Iterator
from contextlib import suppress

from dataset_audit.analysis.experiments import Experiment
from dataset_audit.analysis.leakage.time import is_forward
from dataset_audit.analysis.leakage.unchecked import unchecked_rows
from dataset_audit.analysis.sources.detection import (
    LIKELY_Z,
    hidden_source,
    is_identified,
    source_correlation,
    source_gap,
)
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.group_counts import group_counts
from dataset_audit.data.table import Table
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import Split
from dataset_audit.rule import Skip, rule
from dataset_audit.scan.grouping import Grouping
from dataset_audit.scan.row_ids import TABLES
from dataset_audit.utils import words

# The target is one column, so its intraclass correlation is the noisier.
LEAST_FEATURE_CORRELATION, LEAST_TARGET_CORRELATION = 0.04, 0.1
_WHEN = "on a random split", "on unseen sources"


@rule()
def source_leakage(data: Dataset) -> Iterator[Finding]:
    """Rows of one patient, device or customer appear in both train and test.

    ## Why it matters
    A model that has seen a source recognises it, and is scored on memory. On new sources it can do far worse.

    ## How it is measured
    Held-out rows whose source also appears in train are counted exactly. A probe is validated at random and with
    whole sources held out, and the gap is the damage. Without `--group`, sources are looked for among category and
    whole-number columns and the stems of ids: they must be many, of comparable size, named rather than measured,
    and cost a clear part of the score.
    A declared source that a held-out table lacks, or leaves empty, cannot be checked. That is a warning from 5% of
    the table's rows, and an error from half.

    ## What to do
    Split and cross-validate by source. Give every held-out row its source.

    ## When to ignore it
    The model will only ever meet the sources that it was trained on.
    """
    for grouping in data.groupings:
        yield from unchecked_rows(data, grouping.column, "source")
    for grouping in data.groupings or filter(None, [hidden_source(data)]):
        tables = [table for table in data.held_out if table.profiles[grouping.column].filled]
        if not tables:
            yield _within(data, grouping)
        for table in tables:
            if group_counts(data, grouping).shared_rows[TABLES.index(table.name)]:
                yield _across(data, grouping, table)


def _within(data: Dataset, grouping: Grouping) -> Finding:
    counts, gap = group_counts(data, grouping), _gap(data, grouping)
    named = " (the stem of its values)" if grouping.pattern and grouping not in data.groupings else ""
    message = f"{words.counted(counts.rows[0], 'row')} come from {words.counted(counts.sources[0], 'source')}{named}"
    harmful = gap is not None and gap.inflates(z=LIKELY_Z)
    if (harmful or data.target is None) and is_identified(data, grouping):
        message += ", and the other columns identify the source."
    elif harmful:
        message += ", and a model learns each source's own outcome."
    else:
        message += "; a random split would mix them" + (", at little cost to the score." if data.target else ".")
    return Finding(
        Severity.WARNING if harmful else Severity.INFO,
        message,
        columns=(grouping.column,),
        rows_affected=int(counts.rows[0]),
        basis="sampled" if gap else "exact",
        impact=gap.impact(*_WHEN) if gap else None,
        remedies=(_remedy(grouping),),
    )


def _across(data: Dataset, grouping: Grouping, table: Table) -> Finding:
    counts, place = group_counts(data, grouping), TABLES.index(table.name)
    shared, forward, gap = int(counts.shared_rows[place]), is_forward(data, table), _gap(data, grouping)
    sources = words.counted(counts.shared_sources[place], "source")
    message = f"{words.out_of(shared, table.rows, f'{table.name} row')} come from {sources} that train also holds."
    if forward:
        message += " The split is forward in time, so the score holds for known sources but says little of new ones."
    shares = {table.name: (float(shared), float(table.rows - shared))}
    return Finding(
        Severity.ERROR if grouping in data.groupings and not forward else Severity.WARNING,
        message,
        columns=(grouping.column,),
        dataset=table.name,
        rows_affected=shared,
        impact=gap.impact(*_WHEN) if gap else None,
        evidence=(Bars(f"Rows of {table.name}", ("source seen in train", "new source"), shares, marked=(0,)),),
        remedies=(_remedy(grouping),),
    )


def _gap(data: Dataset, grouping: Grouping) -> Experiment | None:
    """The probes' scores, unless rows of one source are plainly no more alike than any others."""
    with suppress(Skip):
        found = source_correlation(data, grouping)
        if found is None or found.features >= LEAST_FEATURE_CORRELATION or found.target >= LEAST_TARGET_CORRELATION:
            source_gap(data, grouping).predictions()
            return source_gap(data, grouping)
    return None


def _remedy(grouping: Grouping) -> Remedy:
    split = Split((grouping.column,), grouping.pattern)
    return Remedy(f"Split by {grouping.column}, so that no source is on both sides.", split)
