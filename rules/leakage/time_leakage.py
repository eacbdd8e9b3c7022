from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.analysis.leakage.time import STRAY_SHARE, late_training_rows
from dataset_audit.analysis.leakage.unchecked import unchecked_rows
from dataset_audit.analysis.sources.detection import LIKELY_Z
from dataset_audit.analysis.sources.order import block_gap, forward_gap, has_runs, inflates_forward, inflates_in_runs
from dataset_audit.analysis.sources.scenario import scenario
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import MODEL_ROWS
from dataset_audit.data.table import Table
from dataset_audit.evidence import Band, Bars, Series
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.models.cross_validation import hold_out
from dataset_audit.remedies.steps import Split
from dataset_audit.rule import Skip, rule
from dataset_audit.scan.binning import Ranges
from dataset_audit.utils import words

_WHEN = "on a random split", "forward in time"
_IN_BLOCKS = "on a random split", "on unseen blocks of the file"
_BLOCKS = Remedy("Split in whole blocks of adjacent rows, and do not shuffle before that.", Split())


@rule()
def time_leakage(data: Dataset) -> Iterator[Finding]:
    """A model is trained on rows from later than those that it is scored on.

    ## Why it matters
    In use, a model knows only the past. A split that mixes periods lets it see each test row's surroundings, and
    hides how fast it goes stale.

    ## How it is measured
    Training rows later than the first held-out row are counted exactly; ties are not counted. The last 30% of the
    training rows are predicted twice: from a random split, with the time among the features, and from the earlier rows
    alone. From a single file, only a clear gap between the two is reported. A large table is sampled in runs, so that
    rows keep their neighbours.

    A file with no time column is a series all the same if its adjacent rows are alike. It is then scored at random and
    with whole blocks held out. Losing 0.1 of the target's variation is a warning, and so is 0.05 where that adds a
    third to the error, unless a given test set scores as the blocks do.

    A declared time that a held-out table lacks, or leaves empty, cannot be checked. That is a warning from 5% of the
    table's rows, and an error from half.

    ## What to do
    Split by time, with a gap if labels take a while to settle, or else in blocks. Never shuffle before splitting.
    Give every held-out row its time.

    ## When to ignore it
    The model will fill in rows from the same period, and not predict later ones. Say so with
    `--scenario same` or `new-sources`.
    """
    for finding in _runs(data) if data.target and has_runs(data) else _in_time(data):
        is_excused = data.settings.scenario in ("same", "new-sources") and finding.subject != "unchecked"
        yield replace(finding, severity=Severity.INFO) if is_excused else finding


def _in_time(data: Dataset) -> Iterator[Finding]:
    time = data.time.column
    remedies = (Remedy(f"Split by {time}, so that every test row is later.", Split(time=time)),)
    if data.settings.time:
        yield from unchecked_rows(data, time, "time")
    tables = [table for table in data.held_out if table.profiles[time].filled]
    if not tables and forward_gap(data).gap.inflates(LIKELY_Z):
        warned = inflates_forward(data)
        doubt = "later rows are harder." if warned else "later rows may be harder, but the data cannot tell for sure."
        yield Finding(
            Severity.WARNING if warned else Severity.INFO,
            f"A random split would score a model on periods that it has seen; {doubt}",
            columns=(time,),
            rows_affected=data.train.rows,
            basis="sampled",
            impact=forward_gap(data).impact(*_WHEN),
            remedies=remedies,
            cause=f"drift {data.label.column}",
        )
    for table in tables:
        late, interleaved = late_training_rows(data, table)
        if not late.count:
            continue
        damage, matters = None, False
        if interleaved >= STRAY_SHARE:
            with suppress(Skip):
                matters, damage = inflates_forward(data), forward_gap(data).impact(*_WHEN)
        # An inferred date may be just an attribute of the row, so it needs measured harm.
        warned = interleaved >= STRAY_SHARE and (matters or scenario(data).time is not None)
        yield Finding(
            Severity.WARNING if warned else Severity.INFO,
            f"{words.counted(late.count, 'training row')} ({words.percent(late.count / data.train.rows)}) lie after "
            f"the first {table.name} row, whose {time} is {privacy.formatter(data, time)(table.profiles[time].low)}.",
            columns=(time,),
            subject=table.name,
            rows_affected=late.count,
            impact=damage,
            evidence=(_timeline(data, table, time), _late(data, table, late.count)),
            remedies=remedies,
            rows=data.flagged(late.ids),
        )


def _runs(data: Dataset) -> Iterator[Finding]:
    experiment = block_gap(data)
    if not inflates_in_runs(data):
        if experiment.gap.inflates(LIKELY_Z):
            message = "Adjacent rows are alike, and a random split may gain a little from that."
            if not experiment.gap.inflates():
                message = "Adjacent rows are alike, and the data cannot tell for sure what a random split gains by it."
            impact = experiment.impact(*_IN_BLOCKS)
            yield Finding(Severity.INFO, message, subject="runs", basis="sampled", impact=impact, remedies=(_BLOCKS,))
        return
    message = (
        "Adjacent rows are alike, as in a recording or a file listed by source, so a random split would "
        "score a model on its own neighbours."
    )
    for table in (table for table in data.held_out if table.profiles[data.label.column].filled):
        (random, blocked), test = experiment.predictions(), data.label.labelled(table.sample).head(MODEL_ROWS)
        if (
            not hold_out(data, random.sample, test, non_leaking_features(data)).score
            > (random.score + blocked.score) / 2
        ):
            return
        message = f"Adjacent rows are alike, as in a recording, and {table.name} scores as if it lay among them."
    yield Finding(
        Severity.WARNING,
        message,
        subject="runs",
        rows_affected=data.train.rows,
        basis="sampled",
        impact=experiment.impact(*_IN_BLOCKS),
        remedies=(_BLOCKS,),
    )


def _timeline(data: Dataset, table: Table, time: str) -> Series:
    tables = (data.train, table)
    low, high = min(each.profiles[time].low for each in tables), max(each.profiles[time].high for each in tables)
    steps = np.linspace(low, high, 25)
    periods = Ranges(time, steps[1:-1], high, discrete=False)
    lines = {each.name: tuple((each.tally(periods)[:-1] / each.rows).tolist()) for each in tables}
    labels = tuple(map(privacy.formatter(data, time), steps[:-1]))
    first = table.profiles[time].low
    band = Band(24 * (first - low) / (high - low or 1.0), 24.0, f"from {privacy.formatter(data, time)(first)} on")
    title = f"Share of each table's rows over {time}"
    return Series(title, labels, lines, "share", edges=tuple(map(float, range(25))), bands=(band,))


def _late(data: Dataset, table: Table, late: int) -> Bars:
    counts = {"rows": (float(late), float(data.train.rows - late))}
    return Bars("Training rows", (f"after the first {table.name} row", "the others"), counts, marked=(0,))
