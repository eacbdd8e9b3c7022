"""Count a table into a profile. It holds no row, and no value that a report may not show."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.values.calendar import restates_time
from dataset_audit.analysis.versions.importance import importances
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.opening import open_dataset
from dataset_audit.data.reference import ColumnProfile, TableProfile, read_profile
from dataset_audit.data.roles import is_named_as_period
from dataset_audit.data.table import Table
from dataset_audit.errors import AuditError
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Binning, Levels
from dataset_audit.utils.arrays import Floats
from dataset_audit.utils.caching import memoised

RANGES, LEVELS = 20, 50
TARGET_RANGES, TARGET_CLASSES = 4, 10
ROWS_PER_RANGE = 20


def profile_of(data: Dataset) -> TableProfile:
    """Of the training rows. `--examples` does not apply, since a profile is made to be committed."""
    if data.settings.examples:
        data = replace(data, settings=replace(data.settings, examples=0))
    used = data.roles.having("feature", "subgroup", "target")
    binnings = {name: found for name in used if (found := binning_of(data, name))}
    target, outcomes = data.target, outcomes_of(data)
    tallies, zeros, columns = tallied(data.train, binnings, outcomes), zero_counts(data, data.train), {}
    for name in data.train.columns:
        is_target = name == data.roles.target
        importance = 1.0 if is_target else importances(data).get(name, 0.0) if target else 0.0
        column = ColumnProfile(data.type_of(name), name in used, data.train.profiles[name].nulls, 0, importance)
        if (tally := tallies.get(name)) is not None:
            counts = tally.sum(axis=1)
            # The outcomes of a few rows would be those rows' own.
            by_target = None if is_target or outcomes is None else tally * (counts >= privacy.SHARED_BY)[:, None]
            column = replace(
                column, zeros=zeros.get(name, 0), binning=binnings[name], counts=counts, by_target=by_target
            )
        columns[name] = column
    return TableProfile(data.train.rows, columns, data.roles.target, target.task if target else None, outcomes)


@memoised
def reference_profile(data: Dataset) -> TableProfile:
    """That which `--reference` names, or that of the table which it names."""
    given = data.settings.reference
    if found := read_profile(given):
        return found
    settings = replace(data.settings, reference=None, predictions=None, edges=None, scheduler=None)
    try:
        with open_dataset(given, None, settings) as earlier:
            return profile_of(earlier)
    except AuditError as error:
        raise AuditError(f"the reference is neither a profile nor a table like this one: {error}") from None


def binning_of(data: Dataset, name: str, ranges: int = RANGES, levels: int = LEVELS) -> Binning | None:
    """None for what may not be shown, and for counters and parts of the calendar, which move on in every version."""
    kind, sample, is_target = data.type_of(name), data.train.sample, name == data.roles.target
    is_period = is_named_as_period(name)
    if privacy.is_identifying(data, name) or (not is_target and (is_period or restates_time(data, sample, name))):
        return None
    if is_target and data.target and data.target.levels:
        values = data.target.levels.values[:levels]
    elif kind is ColumnType.CATEGORY:
        values = Levels.commonest(sample, name, levels).values
    else:
        return (
            data.binning(name, min(ranges, max(len(sample) // ROWS_PER_RANGE, 2)))
            if kind is ColumnType.NUMBER
            else None
        )
    # Sorted, so that a diff of two profiles shows no mere change of rank.
    return Levels(name, tuple(sorted(value for value in values if privacy.may_show(data, name, value))))


def outcomes_of(data: Dataset) -> Binning | None:
    return binning_of(data, data.target.column, TARGET_RANGES, TARGET_CLASSES) if data.target else None


def tallied(table: Table, binnings: Mapping[str, Binning], outcomes: Binning | None) -> dict[str, Floats]:
    """For each column, the rows of each code and outcome. Without outcomes, all rows have the same one."""
    each, width = list(binnings.values()), outcomes.size if outcomes else 1

    def count(batch: Batch) -> list[Floats]:
        labels = outcomes.codes(batch) if outcomes else 0
        return [
            np.bincount(one.codes(batch) * width + labels, minlength=one.size * width).astype(float) for one in each
        ]

    totals = table.fold(count, lambda first, second: list(map(np.add, first, second, strict=True)))
    return {name: total.reshape(-1, width) for name, total in zip(binnings, totals, strict=True)}


def zero_counts(data: Dataset, table: Table) -> dict[str, int]:
    names = [name for name in table.columns if data.type_of(name) is ColumnType.NUMBER]
    counts = table.fold(lambda batch: np.array([np.count_nonzero(batch.numbers(name) == 0) for name in names], int))
    return dict(zip(names, counts.tolist(), strict=True))
