import calendar
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.drift.charts import time_chart
from dataset_audit.analysis.drift.features import Drift, column_drift, dated, drift_causes, phases
from dataset_audit.analysis.drift.new_levels import NewLevels, new_levels
from dataset_audit.analysis.drift.timeline import Shape
from dataset_audit.analysis.leakage.target import watched_columns
from dataset_audit.analysis.shift.binned import LARGE, MOST_LEVELS, source_columns
from dataset_audit.analysis.sources.detection import known_sources
from dataset_audit.analysis.sources.order import inflates_forward
from dataset_audit.analysis.sources.scenario import forward_split
from dataset_audit.analysis.values.calendar import restates_time
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars, Series
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.scan.grouping import Grouping
from dataset_audit.utils import words

MANY_NEW = 0.2
CYCLE_PARTS = 8
PHASE_NAMES = {
    "day": tuple(f"{hour:02}:00" for hour in range(24)),
    "week": tuple(calendar.day_abbr),
    "year": tuple(calendar.month_abbr[1:]),
}


@rule(needs={Role.TIME})
def temporal_drift(data: Dataset) -> Iterator[Finding]:
    """A feature or the target changes over time.

    ## Why it matters
    A model learns the past's ranges and rates. If they move, it goes stale, and a random split does not show it.
    A sudden change is often one of units, sensors or logging.

    ## How it is measured
    Each column's share of empty cells, and its values, levels or text lengths, are compared between every run of
    periods and the rest. A change must be beyond chance, with the rows of a source or period counted as correlated, and
    reach a Cohen's h of 0.2 (50% to 60%, a note) or 0.3 (50% to 65%, a warning). It is named a step, trend, season or
    burst by the shape that fits best, and a swing if none does. A season is a note, and so is a feature's swing, or its
    trend unless later rows are harder to predict. Levels and sources that first appear late are compared with chance.
    Counters and parts of the calendar are left out. What texts and vectors hold is followed by a linear model that
    learns, on other rows, to separate the periods.

    ## What to do
    Find out what happened at that time, and repair the column if the change is one of recording. Score the model on
    later rows than it learnt from.

    ## When to ignore it
    The change is understood, and the model is scored on a later period.
    """
    sample = dated(data)[0]
    target = () if data.target is None else (data.target.column,)
    columns = (*target, *watched_columns(data))
    found = {column: drift for column in columns if (drift := column_drift(data, column, len(columns)))}
    sources = known_sources(data) if found else data.groupings
    # With few levels, a new one shows as a step. With many, the turnover matters and not any one level's share.
    categories = [
        Grouping(column)
        for column in columns
        if data.type_of(column) is ColumnType.CATEGORY
        and (column not in found or data.train.profiles[column].distinct > 2 * MOST_LEVELS)
    ]
    groupings = {grouping.column: grouping for grouping in (*categories, *sources)}
    late_levels = {name: new for name in groupings if (new := new_levels(data, groupings[name], len(groupings)))}
    turnovers = {column for column, new in late_levels.items() if new.share - new.chance >= MANY_NEW}

    causes = drift_causes(data, found)
    for column in sorted(found.keys() - turnovers, key=lambda column: (-found[column].size, column)):
        if column in target or not (column in source_columns(data) or restates_time(data, sample, column)):
            yield replace(_drift_finding(data, column, found[column]), cause=f"drift {causes[column]}")
    for column, new in late_levels.items():
        is_source = column in source_columns(data)
        if is_source or ((column in turnovers or column not in found) and not restates_time(data, sample, column)):
            yield _new_level_finding(data, column, new, is_source=is_source, many=column in turnovers)


def _drift_finding(data: Dataset, column: str, drift: Drift) -> Finding:
    times = dated(data)[1].times
    format_time, statistic = data.time.format, drift.statistic
    base, moved = statistic.format(drift.base), statistic.format(drift.moved)
    first, last = format_time(float(times[drift.moved].min())), format_time(float(times[drift.moved].max()))
    verb = "rises" if statistic.compute(drift.moved) > statistic.compute(drift.base) else "falls"
    turn = last if times[drift.moved].min() == times.min() else first
    check = f"Find out what changed at {turn}; if it was the recording of {column}, repair the column."
    chart = _chart(data, column, drift)
    if drift.shape is Shape.STEP:
        message = f"changes in a step at {first}: its {statistic.name} {verb} from {base} to {moved}"
    elif drift.shape is Shape.TREND:
        message = f"follows a trend from {format_time(drift.since)}: its {statistic.name} {verb} from {base} to {moved}"
        check = f"Expect later rows to go further: retrain often, or express {column} relative to its recent level."
    elif isinstance(chart, Bars):
        (values,) = chart.series.values()
        low, high = (statistic.said(end(filter(np.isfinite, values))) for end in (min, max))
        length = _cycle_name(data, drift) or data.time.format_length(drift.cycle)
        message = f"has a season that repeats every {length}: its {statistic.name} moves between {low} and {high}"
        check = "Let the training rows and the test rows each cover whole cycles."
    else:
        shape = "has a burst" if drift.shape is Shape.BURST else "swings over time, most"
        message = f"{shape} from {first} to {last}: its {statistic.name} is {moved} then, and {base} at other times"
    cyclic = drift.shape is Shape.SEASON
    is_private = statistic.unit == "value" and privacy.is_identifying(data, column)
    # A feature that wanders and comes back, as the weather does, has shown its whole range to the model.
    is_gradual = drift.shape is Shape.SWING or (drift.shape is Shape.TREND and not _costs_score(data))
    passing = cyclic or not drift.sure or (is_gradual and column != data.roles.target)
    return Finding(
        Severity.WARNING if drift.size >= LARGE and not passing else Severity.INFO,
        f"{column} {message}." + ("" if drift.sure or cyclic else " So slow a series could wander that far by chance."),
        (column,),
        rows_affected=None if cyclic else round(drift.moved.sum() * data.train.rows / len(data.train.sample)),
        size=drift.size,
        basis=data.basis(data.train.sample),
        evidence=() if is_private else (chart,),
        remedies=(Remedy(check), *(() if cyclic else forward_split(data))),
    )


def _costs_score(data: Dataset) -> bool:
    """Later rows are harder to predict, or there is no score to tell by."""
    try:
        return data.target is None or inflates_forward(data)
    except Skip:
        return True


def _cycle_name(data: Dataset, drift: Drift) -> str | None:
    return next((name for name, length in dated(data)[1].cycles.items() if length == drift.cycle), None)


def _season_chart(data: Dataset, column: str, drift: Drift) -> Bars:
    timeline, statistic, cycle = dated(data)[1], drift.statistic, _cycle_name(data, drift)
    if cycle:
        codes, names = phases(timeline, cycle), PHASE_NAMES[cycle]
    else:
        codes = ((timeline.times - timeline.times.min()) % drift.cycle * CYCLE_PARTS // drift.cycle).astype(
            np.intp
        ) % CYCLE_PARTS
        names = tuple(f"part {part + 1} of {CYCLE_PARTS}" for part in range(CYCLE_PARTS))
    name = f"{statistic.name} in {column}"
    used = np.unique(codes).tolist()
    bars = {name: tuple(statistic.compute(codes == code) for code in used)}
    length = f"the {cycle}" if cycle else f"each {data.time.format_length(drift.cycle)}"
    title = f"{name[0].upper()}{name[1:]}, through {length}"
    return Bars(title, tuple(names[code] for code in used), bars, statistic.unit, ordered=True)


def _chart(data: Dataset, column: str, drift: Drift) -> Series | Bars:
    if drift.shape is Shape.SEASON:
        return _season_chart(data, column, drift)
    timeline, statistic = dated(data)[1], drift.statistic
    base, moved = statistic.compute(drift.base), statistic.compute(drift.moved)
    levels = {
        Shape.STEP: {"before": base, "after": moved},
        Shape.TREND: {"at first": base, "in the end": moved},
    }.get(drift.shape, {"then": moved, "at other times": base})
    times = timeline.times[drift.moved]
    periods = [(drift.since if drift.shape is Shape.TREND else float(times.min()), float(times.max()))]
    chart = time_chart(
        data, f"{statistic.name} in {column}", timeline.times, statistic.compute, statistic.unit, periods
    )
    return replace(chart, references=levels)


def _new_level_finding(data: Dataset, column: str, new: NewLevels, *, is_source: bool, many: bool) -> Finding:
    noun, cut = "source" if is_source else "level", data.time.format(new.cut)
    advice = "Score the model on sources" if is_source else "Give the model a way to treat levels"
    name = f"share of rows with a new {column}"
    chart = time_chart(
        data, name, new.times, lambda rows: new.is_new[rows].mean(), "share", [(new.cut, float(new.times.max()))]
    )
    chart = replace(chart, references={f"from {cut} on": new.share, "by chance": round(new.chance, 3)})
    return Finding(
        Severity.WARNING if many and not is_source else Severity.INFO,
        f"New {noun}s of {column} keep appearing: {words.percent(new.share)} of the rows from {cut} on have one that "
        f"no earlier row has, against {words.percent(round(new.chance, 3))} by chance.",
        (column,),
        basis=data.basis(data.train.sample),
        evidence=(chart,),
        remedies=(Remedy(f"{advice} that it has not seen."), *forward_split(data)),
    )
