"""What the cells of a column hold in each table, and the rows that hold it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Matches, Table
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding
from dataset_audit.io.types.survey import DATES, NUMBERS, WORDS, ColumnSurvey, Kind
from dataset_audit.rule import Skip
from dataset_audit.scan.binning import Levels
from dataset_audit.utils.arrays import Ints

FEWEST_CELLS = 5
CONTENTS = {"numbers": NUMBERS, "dates": DATES, "words": WORDS, "lists of numbers": (Kind.VECTOR,)}


def used_columns(data: Dataset) -> tuple[str, ...]:
    """The columns whose values reach a model or decide a split."""
    return data.roles.having("feature", "subgroup", "target", "time", "group", "weight")


def labelled_held_out(data: Dataset) -> list[Table]:
    if tables := [table for table in data.held_out if table.profiles[data.label.column].filled]:
        return tables
    raise Skip("the test set has no labels")


def empty_cells(table: Table, column: str) -> int:
    """The nulls, without the cells that became null by not fitting their type."""
    return table.profiles[column].nulls - table.survey[column].unread


def rows_with(table: Table, column: str, values: tuple[str | float, ...]) -> Matches:
    levels = Levels(column, values)
    return table.matches(lambda batch: levels.codes(batch) < len(values))


def with_rows(finding: Finding, data: Dataset, table: Table, rows: Matches) -> Finding:
    """The finding, about these rows of a table."""
    return replace(finding, dataset=table.name, rows_affected=rows.count, rows=data.flagged(rows.ids))


def count_chart(title: str, rows: Mapping[str, int]) -> Bars:
    return Bars(title, tuple(rows), {"rows": tuple(map(float, rows.values()))})


def empty_rows(table: Table, column: str) -> Ints:
    """The ids of the first rows that `empty_cells` counts."""
    survey = table.survey[column]
    unread = [cells for cells in (survey.unparsed, *survey.placeholders.values()) if cells.count]
    known = np.array([row for cells in unread for row in cells.rows], np.int64)
    # Only the first unparsed are recorded; past them, a null may be one.
    last = min((cells.rows[-1] for cells in unread if cells.count > len(cells.rows)), default=np.iinfo(np.int64).max)
    return table.matches(lambda batch: batch.nulls(column) & (batch.ids <= last) & ~np.isin(batch.ids, known)).ids


def clashing_contents(data: Dataset, table: Table, column: str) -> tuple[str, str] | None:
    """What a column holds in train and in a held-out table, where these are plainly different things."""
    ours, theirs = _content(data.train.survey[column]), _content(table.survey[column])
    if ours is None or theirs is None or ours == theirs or column in data.settings.types:
        return None
    return ours, theirs


def _content(survey: ColumnSurvey) -> str | None:
    counts = {name: survey.count(*kinds) for name, kinds in CONTENTS.items()}
    name = max(counts, key=lambda name: counts[name])
    if counts[name] < max(FEWEST_CELLS, 0.9 * sum(counts.values())):
        return None
    return f"lists of {min(survey.lengths):,} numbers" if len(survey.lengths) == 1 else name
