"""A declared source or time that a held-out table does not give, so that a leak through it cannot be checked."""

from collections.abc import Iterator

from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.utils import words

# A few gaps are ordinary missing values; with this share of them, a leak could hide in the rows that were not checked.
WARNING_SHARE, ERROR_SHARE = 0.05, 0.5


def unchecked_rows(data: Dataset, column: str, what: str) -> Iterator[Finding]:
    for table in data.held_out:
        share = (nulls := table.profiles[column].nulls) / table.rows
        if share >= WARNING_SHARE:
            state = f"{table.name} has no such column"
            if column in table.columns:
                state = f"{words.out_of(nulls, table.rows, f'{table.name} row')} have none"
            yield Finding(
                Severity.ERROR if share >= ERROR_SHARE else Severity.WARNING,
                f"{column} is declared as the {what}, but {state}, so a leak from train could not be ruled out.",
                columns=(column,),
                subject="unchecked",
                dataset=table.name,
                rows_affected=nulls,
                remedies=(Remedy(f"Give every {table.name} row its {column}."),),
                rows=data.flagged(table.matches(lambda batch: batch.nulls(column)).ids),
            )
