from collections.abc import Iterator
from contextlib import suppress

from dataset_audit.analysis.experiments import LEAST_SEARCHED_GAP, HeldOut
from dataset_audit.analysis.images.sources import ImageSources
from dataset_audit.analysis.leakage.time import is_forward
from dataset_audit.analysis.leakage.unchecked import unchecked_rows
from dataset_audit.analysis.sources.detection import (
    LIKELY_Z,
    closed_categories,
    hidden_source,
    is_identified,
    named_sources,
    source_gap,
)
from dataset_audit.analysis.sources.scenario import scenario
from dataset_audit.data.columns import TABULAR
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

# So few rows cannot move a score, and may share an inferred source by chance.
FEW_SHARED = 0.01
_WHEN = "on a random split", "on unseen sources"


@rule()
def source_leakage(data: Dataset) -> Iterator[Finding]:
    """Rows of one patient, device or customer appear in both train and test.

    ## Why it matters
    A model that has seen a source recognises it, and is scored on memory. On new sources it can do far worse.

    ## How it is measured
    Held-out rows whose source also appears in train are counted exactly, and so are test rows whose source is in the
    validation set. A probe is validated at random and with whole sources held out, on a sample that keeps sources and
    rare classes, and the gap is the damage. Where its interval leaves doubt, it is measured again on three times the
    rows or folds. A cost is called little only if its upper bound is.

    Without `--group`, sources are looked for in single columns, numbers by which the file is listed, the stems of ids,
    passages that texts share, pairs of columns, and attributes whose joint value repeats far beyond chance. They must
    be many, of comparable size, and cost 0.05 of the target's variation; 0.15 if nothing but repeats and labels
    suggests them. A closed set of levels with 50 or more rows each (states, the stores of a panel) is a category, and
    only noted, unless it is named as people are. A given split that shares sources is an error if they are declared or
    cost 0.15. It is a note if the scenario is one in which the model meets them again, or if they are inferred and
    under 1% of its rows share them.

    Images whose names share a stem or a folder are one source if they are more alike than others of their class, and
    so are bursts: frames of nearly one view, and like ones that are numbered in a row.

    A declared source that a held-out table lacks, or leaves empty, cannot be checked. That is a warning from 5% of
    the table's rows, and an error from half.

    ## What to do
    Split and cross-validate by source. Give every held-out row its source.

    ## When to ignore it
    The model will only ever meet the sources that it was trained on. Say so with `--scenario same` or `future`.
    """
    for grouping in data.groupings:
        yield from unchecked_rows(data, grouping.column, "source")
    sources = scenario(data).sources or data.groupings or tuple(filter(None, [hidden_source(data)]))
    for grouping in dict.fromkeys([*data.groupings, *sources]):
        tables = [table for table in data.held_out if table.profiles[grouping.column].filled]
        if not tables:
            yield _within(data, grouping)
        for table in tables:
            if group_counts(data, grouping).shared_rows[TABLES.index(table.name)]:
                yield _across(data, grouping, table)
        if grouping in scenario(data).sources and (shared := group_counts(data, grouping).validated):
            yield Finding(
                Severity.WARNING,
                f"{words.out_of(shared, tables[0].rows, 'test row')} come from sources that valid also holds, so a "
                "model is tuned on the sources that it is tested on.",
                grouping.columns,
                "valid",
                "test",
                shared,
                remedies=(_remedy(data, grouping),),
            )
    if not sources:
        if not data.held_out:
            yield from (_within(data, grouping) for grouping in named_sources(data)[:1])
        for grouping in closed_categories(data)[:1]:
            levels = words.counted(data.train.profiles[grouping.column].distinct, "level")
            yield Finding(
                Severity.INFO,
                f"{grouping.column} is taken for a category, since its {levels} have many rows each. The score holds "
                "for these levels, and says little of new ones.",
                columns=grouping.columns,
                subject="category",
                basis="sampled",
                remedies=(Remedy("If the model will meet new levels, split by it.", Split(grouping.columns)),),
            )


def _within(data: Dataset, grouping: Grouping) -> Finding:
    counts, experiment = group_counts(data, grouping), _experiment(data, grouping)
    message = f"{words.counted(counts.rows[0], 'row')} come from {_sources(data, grouping, counts.sources[0])}"
    is_met_anew = grouping in scenario(data).sources
    harmful = experiment is not None and experiment.gap.inflates(LIKELY_Z)
    if data.lacks_embeddings:
        # No probe can price it, and a vision model does recognise a scene or a person.
        harmful, message = True, message + "; a random split would mix them."
    elif (harmful or data.target is None) and is_identified(data, grouping):
        message += ", and the other columns identify the source."
    elif harmful:
        message += ", and a model learns each source's own outcome."
    elif experiment is not None and experiment.gap.is_small:
        message += "; a random split would mix them, at little cost to the score."
    else:
        message += "; a random split would mix them" + (
            ", and the data cannot tell what that costs." if data.target else "."
        )
    return Finding(
        Severity.WARNING if harmful and (is_met_anew or not data.settings.scenario) else Severity.INFO,
        message + ("" if is_met_anew or not harmful else _meets_them_again(data)),
        columns=grouping.columns,
        rows_affected=int(counts.rows[0]),
        basis="sampled" if experiment else "exact",
        impact=experiment.impact(*_WHEN) if experiment else None,
        remedies=(_remedy(data, grouping),),
    )


def _sources(data: Dataset, grouping: Grouping, count: int) -> str:
    sources = words.counted(count, "source")
    if isinstance(grouping, ImageSources):
        return f"{sources} ({grouping.kind})"
    if grouping.others:
        return f"{sources} (the combinations of {words.listed(grouping.columns)})"
    if grouping.pattern is None or grouping in data.groupings:
        return sources
    is_text = data.type_of(grouping.column) not in TABULAR
    return f"{sources} ({'a passage that texts share' if is_text else 'the stem of its values'})"


def _across(data: Dataset, grouping: Grouping, table: Table) -> Finding:
    counts, place = group_counts(data, grouping), TABLES.index(table.name)
    shared, forward = int(counts.shared_rows[place]), is_forward(data, table)
    sources = _sources(data, grouping, counts.shared_sources[place])
    message = f"{words.out_of(shared, table.rows, f'{table.name} row')} come from {sources} that train also holds."
    severity = Severity.ERROR if grouping in data.groupings and not forward else Severity.WARNING
    if grouping not in scenario(data).sources:
        severity, message = Severity.INFO, message + _meets_them_again(data)
    elif forward:
        message += " The split is forward in time, so the score holds for known sources but says little of new ones."
    elif grouping not in data.groupings and shared < FEW_SHARED * table.rows:
        severity = Severity.INFO
    elif (
        severity is Severity.WARNING
        and (cost := _experiment(data, grouping))
        and cost.gap.inflates(least=LEAST_SEARCHED_GAP)
    ):
        severity = Severity.ERROR
    shares = {table.name: (float(shared), float(table.rows - shared))}
    return Finding(
        severity,
        message,
        columns=grouping.columns,
        dataset=table.name,
        rows_affected=shared,
        measure=lambda: found.impact(*_WHEN) if (found := _experiment(data, grouping)) else None,
        evidence=(Bars(f"Rows of {table.name}", ("source seen in train", "new source"), shares, marked=(0,)),),
        remedies=(_remedy(data, grouping),),
    )


def _experiment(data: Dataset, grouping: Grouping) -> HeldOut | None:
    with suppress(Skip):
        if data.label and source_gap(data, grouping).predictions():
            return source_gap(data, grouping)
    return None


def _meets_them_again(data: Dataset) -> str:
    return f" Under the scenario `{scenario(data).name}`, the model will meet these sources again."


def _remedy(data: Dataset, grouping: Grouping) -> Remedy:
    if isinstance(grouping, ImageSources):
        return Remedy("Split so that no source is on both sides.", Split())
    if grouping in scenario(data).sources or not (scenario(data).time or data.settings.scenario):
        split = Split((grouping.name,), grouping.pattern)
        return Remedy(f"Split by {grouping.name}, so that no source is on both sides.", split)
    advice = "If it will meet new ones, pass --scenario new-sources."
    if data.held_out or not scenario(data).time:
        return Remedy(advice)
    return Remedy(
        f"Split by {scenario(data).time}, so that it knows only their past. {advice}", Split(time=scenario(data).time)
    )
