"""A declared source or time that some rows do not give, so that a leak through it cannot be checked."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.io.types.strings import NULL_WORDS, PLACEHOLDERS
from dataset_audit.scan.batch import Batch
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Mask

# A few gaps are ordinary missing values; with this share of them, a leak could hide in the rows that were not checked.
WARNING_SHARE, ERROR_SHARE = 0.05, 0.5
# Among a few sources NA may be a region. Among this many it is how a tool writes an empty cell.
MANY_SOURCES = 20


def unchecked_rows(data: Dataset, column: str, what: str) -> Iterator[Finding]:
    for table in data.tables if data.held_out else ():
        rows = table.matches(_lacking(data, column))
        share = rows.count / table.rows
        if share >= (ERROR_SHARE if table is data.train else WARNING_SHARE):
            yield Finding(
                Severity.ERROR if share >= ERROR_SHARE else Severity.WARNING,
                f"{column} is declared as the {what}, but {_state(data, table, column, rows.count)}, so a leak "
                "from train could not be ruled out.",
                columns=(column,),
                subject="unchecked",
                dataset=table.name,
                rows_affected=rows.count,
                remedies=(Remedy(f"Give every {table.name} row its {column}, written alike in all tables."),),
                rows=data.flagged(rows.ids),
            )


def _lacking(data: Dataset, column: str) -> Callable[[Batch], Mask]:
    if not data.train.sample.holds_strings(column):
        return lambda batch: batch.nulls(column)
    pattern = next((grouping.pattern for grouping in data.groupings if grouping.column == column), None)
    blanks = {*NULL_WORDS, *PLACEHOLDERS, "None"} if data.train.profiles[column].distinct >= MANY_SOURCES else set()

    def names_none(name: str) -> bool:
        return name in blanks or (pattern is not None and not re.search(pattern, name))

    return lambda batch: batch.by_level(
        column, lambda names: np.array([*map(names_none, names.to_pylist())], bool), True
    )


def _state(data: Dataset, table: Table, column: str, count: int) -> str:
    if column not in table.columns:
        return f"{table.name} has no such column"
    fitting = " that --group-pattern finds" if data.settings.group_pattern and column == data.settings.group[0] else ""
    return f"{words.out_of(count, table.rows, f'{table.name} row')} have none{fitting}"
