from collections.abc import Iterator

from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import DropColumns
from dataset_audit.rule import rule

# A few lines of one column are more likely an error message or a config than data.
FEWEST_LINES = 20


@rule()
def constant_column(data: Dataset) -> Iterator[Finding]:
    """A column has the same value in every training row, or none.

    ## Why it matters
    A model learns nothing from it, and scaling it divides by zero. It often shows that a join or an export went
    wrong. A constant target leaves nothing to learn at all.

    ## How it is measured
    Distinct values are counted in all training rows, with null as a value. It is an error in the target. A table of one
    row is an error too, as are under 20 rows of one column, since nothing can be checked.

    ## What to do
    Check how the column was made, then drop it.

    ## When to ignore it
    The table is one slice of a larger one, in which the column does vary.
    """
    rows = data.train.rows
    if rows < 2 or (rows < FEWEST_LINES and len(data.train.columns) == 1):
        size = "one row" if rows < 2 else f"{rows} rows of one column"
        message = f"The table has only {size}: nothing can be learnt or checked."
        yield Finding(Severity.ERROR, message, remedies=(Remedy("Check the query or export that made the table."),))
        return
    if data.target and (labels := data.train.profiles[data.target.column]).distinct == 1:
        message = f"The target has the same value in all {labels.filled:,} labelled rows, so there is nothing to learn."
        remedy = Remedy("Check the filter or join that made the table, and that this column is the target.")
        yield Finding(Severity.ERROR, message, (data.target.column,), rows_affected=labels.filled, remedies=(remedy,))
    for column in data.roles.having("feature", "subgroup"):
        profile = data.train.profiles[column]
        if profile.varies or data.train.survey[column].unread:
            continue
        varying = [table.name for table in data.held_out if table.profiles[column].distinct > profile.distinct]
        state = "The same value" if profile.filled else "Empty"
        message = f"{state} in all {rows:,} training rows{f', though not in {varying[0]}' if varying else ''}."
        remedy = Remedy("Drop the column.", DropColumns((column,)))
        yield Finding(Severity.INFO, message, (column,), rows_affected=rows, remedies=(remedy,))
