"""Resample a dataset's rows, and turn synthetic points back into cells."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import threadpool_limits

from dataset_audit.data.columns.tabular import Number
from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.remedies.resamplers import RANDOM_SAMPLERS, resample
from dataset_audit.remedies.rows import Rows
from dataset_audit.utils.arrays import Floats, Ints

# Every method but the random ones holds the rows in memory and compares each with many others.
MOST_ROWS = 200_000
MOST_ROWS_CONDENSED = 50_000
MOST_CELLS = 20_000_000
DIGITS_OF_SPREAD = 4


@dataclass(frozen=True, eq=False)
class NewRows:
    """Each new row is a copy of the row at one of `donors`, in rising order, but for its `numbers` that are not NaN."""

    donors: Ints
    numbers: Mapping[str, Floats] = field(default_factory=dict)


def resample_rows(rows: Rows, method: str, positions: Ints, labels: Ints) -> tuple[Ints, NewRows]:
    """Of the labelled rows at `positions`: the positions of those to keep, and the rows to add."""
    data = rows.data
    if method in RANDOM_SAMPLERS:
        found = resample(method, np.zeros((len(positions), 1)), labels, data.settings.seed)
        return positions[found.kept], NewRows(np.sort(positions[found.donors]))

    most = min(MOST_ROWS_CONDENSED if method == "condensed" else MOST_ROWS, MOST_CELLS // len(data.train.columns))
    if len(positions) > most:
        raise AuditError(
            f"--resample {method} takes at most {most:,} rows of this width, and there are {len(positions):,}; "
            "use --weights class, random-under or random-over, which have no limit"
        )
    if not data.features():
        raise AuditError("there are no features to compare rows by")
    columns, batch = list(map(data.column, data.features())), data.train.fetch(rows.ids[positions])
    blocks = [column.design(batch) for column in columns]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        found = resample(method, np.hstack(blocks), labels, data.settings.seed)
    order = np.argsort(found.donors, kind="stable")
    new = np.split(found.points[order], np.cumsum([block.shape[1] for block in blocks])[:-1], axis=1)
    numbers = {
        column.name: _rounded(data, column.name, column.from_design(block))
        for column, block in zip(columns, new, strict=True)
        if isinstance(column, Number) and column.type is ColumnType.NUMBER
    }
    return positions[found.kept], NewRows(positions[found.donors[order]], numbers)


def _rounded(data: Dataset, column: str, values: Floats) -> Floats:
    """Whole where the column is whole, and with no more digits than matter. A flag keeps its donor's value."""
    profile, sampled = data.train.profiles[column], data.sorted_values(column)
    if profile.distinct <= 2 or not len(sampled):
        return np.full(len(values), np.nan)
    steps = np.diff(np.unique(np.quantile(sampled, np.linspace(0, 1, 11))))
    spread = float(np.median(steps)) if len(steps) else profile.high - profile.low
    decimals = 0 if profile.whole else max(DIGITS_OF_SPREAD - math.floor(math.log10(spread or 1)), 0)
    return np.asarray(values.round(decimals).clip(profile.low, profile.high) + 0.0)
