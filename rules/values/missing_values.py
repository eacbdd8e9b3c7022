from collections.abc import Iterator

from dataset_audit.analysis.values.contents import empty_cells, empty_rows, used_columns
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import DropColumns
from dataset_audit.rule import rule
from dataset_audit.stats.significance import critical_z, share_gap_z
from dataset_audit.utils import words

MOSTLY_EMPTY = 0.9
COLUMNS_WITH_ROWS = 50
NEEDED_FOR = {"time": "placed in time", "group": "kept with their source", "weight": "weighted"}


@rule()
def missing_values(data: Dataset, *, warning_share: float = 0.01) -> Iterator[Finding]:
    """A column has empty cells.

    ## Why it matters
    Many models refuse them, and dropping their rows changes who is in the data. A pipeline built on a full column
    fails, or guesses, when the test set has gaps.

    ## How it is measured
    Nulls are counted in all rows. They are a note, but a warning from `warning_share` of the rows where only a
    held-out table has them (beyond chance), or where they are in a declared time, source or weight column.

    ## What to do
    Impute inside the training pipeline, so that the fill values come from training rows alone, or use a model that
    takes nulls. Add a flag if being empty means something.

    ## When to ignore it
    The model handles nulls, and they will be as common in use.
    """
    columns = [column for column in used_columns(data) if column != data.roles.target]
    found = 0
    for column in sorted(columns, key=lambda column: -data.train.profiles[column].nulls):
        # A column with no values at all is left to constant-column and schema-mismatch.
        tables = [table for table in data.tables if 0 < empty_cells(table, column) < table.rows]
        if not tables or not data.train.profiles[column].filled:
            continue
        table, count = tables[0], empty_cells(tables[0], column)
        role = data.roles.of[column]
        is_needed = role in NEEDED_FOR and column not in data.roles.inferred
        is_new = share_gap_z(count, table.rows, 0, data.train.rows) > critical_z(len(columns))
        matters = is_needed or (table is not data.train and is_new and count >= 5)
        found += 1
        # Listing rows takes a pass for each column.
        lists_rows = found <= COLUMNS_WITH_ROWS or data.settings.all_rows
        yield Finding(
            Severity.WARNING if matters and count >= warning_share * table.rows else Severity.INFO,
            _message(data, tables, column) + (f" These rows cannot be {NEEDED_FOR[role]}." if is_needed else ""),
            columns=(column,),
            dataset=table.name,
            rows_affected=count,
            remedies=_remedies(column, is_needed, table is data.train and count >= MOSTLY_EMPTY * table.rows),
            rows=data.flagged(empty_rows(table, column)) if lists_rows else (),
        )


def _message(data: Dataset, tables: list[Table], column: str) -> str:
    shares = [
        words.out_of(empty_cells(table, column), table.rows, f"{table.name} row" if data.held_out else "row")
        for table in tables
    ]
    return f"Empty in {words.listed(shares)}{'' if data.train in tables else ', but never in train'}."


def _remedies(column: str, is_needed: bool, is_mostly_empty: bool) -> tuple[Remedy, ...]:
    if is_needed:
        return (Remedy("Fill in these cells from the original records, or remove their rows."),)
    impute = Remedy("Impute inside the training pipeline, or use a model that takes nulls.")
    drop = Remedy("Drop the column, unless being filled means something.", DropColumns((column,)))
    return (impute, drop) if is_mostly_empty else (impute,)
