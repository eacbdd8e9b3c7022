from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.experiments import FEWEST_SCORED, with_units_held_out
from dataset_audit.analysis.leakage.time import STRAY_SHARE, late_training_rows
from dataset_audit.analysis.leakage.unchecked import unchecked_rows
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.evidence import Series
from dataset_audit.findings import Finding, Impact, Remedy, Severity
from dataset_audit.models.cross_validation import learning_sample
from dataset_audit.remedies.steps import Split
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.scan.binning import Ranges
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils import words

PAST_SHARE = 0.7


@rule(needs={Role.TIME})
def time_leakage(data: Dataset) -> Iterator[Finding]:
    """A model is trained on rows from later than those that it is scored on.

    ## Why it matters
    In use, a model knows only the past. A split that mixes periods lets it see each test row's surroundings, and
    hides how fast it goes stale.

    ## How it is measured
    Training rows later than the first held-out row are counted exactly; ties are not counted. The last 30% of the
    training rows are predicted twice: from a random split, and from the earlier rows alone. From a single file, only
    a clear gap between the two is reported.
    A declared time that a held-out table lacks, or leaves empty, cannot be checked. That is a warning from 5% of the
    table's rows, and an error from half.

    ## What to do
    Split by time, with a gap if labels take a while to settle. Give every held-out row its time.

    ## When to ignore it
    The model will fill in rows from the same period, and not predict later ones.
    """
    time = data.time.column
    remedies = (Remedy(f"Split by {time}, so that every test row is later.", Split(time=time)),)
    if data.settings.time:
        yield from unchecked_rows(data, time, "time")
    tables = [table for table in data.held_out if table.profiles[time].filled]
    if not tables:
        damage, matters = _forward_gap(data)
        if matters:
            yield Finding(
                Severity.WARNING,
                "A random split would score a model on periods that it has seen; later rows are harder.",
                columns=(time,),
                rows_affected=data.train.rows,
                basis="sampled",
                impact=damage,
                remedies=remedies,
            )
    for table in tables:
        late, interleaved = late_training_rows(data, table)
        if not late.count:
            continue
        damage, matters = None, False
        if interleaved >= STRAY_SHARE:
            with suppress(Skip):
                damage, matters = _forward_gap(data)
        # An inferred date may be just an attribute of the row, so it needs measured harm.
        warned = interleaved >= STRAY_SHARE and (matters or time not in data.roles.inferred)
        yield Finding(
            Severity.WARNING if warned else Severity.INFO,
            f"{words.counted(late.count, 'training row')} ({words.percent(late.count / data.train.rows)}) lie after "
            f"the first {table.name} row, whose {time} is {privacy.formatter(data, time)(table.profiles[time].low)}.",
            columns=(time,),
            subject=table.name,
            rows_affected=late.count,
            impact=damage,
            evidence=(_timeline(data, table, time),),
            remedies=remedies,
            rows=data.flagged(late.ids),
        )


def _forward_gap(data: Dataset) -> tuple[Impact | None, bool]:
    sample = learning_sample(data)
    times = data.time.values(sample)
    known = times[np.isfinite(times)]
    cut = np.quantile(known, PAST_SHARE, method="lower") if len(known) else np.nan
    if (times > cut).sum() < FEWEST_SCORED:
        raise Skip("too few rows after the first period")
    dated = ~np.isnan(times)
    gap = with_units_held_out(data, sample if dated.all() else sample.take(dated), times[dated] > cut)
    return gap.impact("on a random split", "forward in time"), gap.inflates(z=critical_z())


def _timeline(data: Dataset, table: Table, time: str) -> Series:
    tables = (data.train, table)
    low, high = min(each.profiles[time].low for each in tables), max(each.profiles[time].high for each in tables)
    steps = np.linspace(low, high, 25)
    periods = Ranges(time, steps[1:-1], high, discrete=False)
    lines = {each.name: tuple((each.tally(periods)[:-1] / each.rows).tolist()) for each in tables}
    labels = tuple(map(privacy.formatter(data, time), steps[:-1]))
    return Series(f"Share of each table's rows over {time}", labels, lines, "share")
