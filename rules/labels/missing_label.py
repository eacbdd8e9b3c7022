from collections.abc import Iterator

from dataset_audit.analysis.values.contents import empty_cells, empty_rows, with_rows
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Matches
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import PseudoLabel
from dataset_audit.rule import Role, rule
from dataset_audit.utils import words


@rule(needs={Role.TARGET})
def missing_label(data: Dataset) -> Iterator[Finding]:
    """Some rows have no label.

    ## Why it matters
    Training stops at an empty label, or learns it as a class of its own. If the unlabelled rows differ from the
    others, dropping them skews both the model and its score.

    ## How it is measured
    Empty target cells are counted in all rows, and so are placeholder labels: -1, 999, "?" or "unlabeled" beside the
    real classes, or in every row of a held-out table. Beside 0 and 1 alone, -1 counts only in up to 2% of the training
    rows. It is an error when no training row has a label. A held-out table without any labels is normal.

    ## What to do
    Label the rows or leave them out. Where there are many, a model can label those of which it is sure; never do
    that to test rows.

    ## When to ignore it
    The rows are meant for semi-supervised learning, or are the ones to be predicted. If the supposed placeholder is a
    class, pass `--types COL=category`.
    """
    assert data.target is not None
    column = data.target.column
    for table in data.tables:
        count = empty_cells(table, column)
        if not count or (table is not data.train and count == table.rows):
            continue
        remedies = [Remedy("Label these rows, or leave them out.")]
        if table is data.train and len(data.target.classes) > 1:
            remedies.append(Remedy("Let a model label the rows that it is sure of.", PseudoLabel(0.9)))
        severity = Severity.ERROR if count == table.rows else Severity.WARNING
        message = f"{words.out_of(count, table.rows, f'{table.name} row')} {'has' if count == 1 else 'have'} no label."
        finding = Finding(severity, message, (column,), remedies=tuple(remedies))
        yield with_rows(finding, data, table, Matches(count, empty_rows(table, column)))
