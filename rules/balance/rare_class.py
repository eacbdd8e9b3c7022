from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.labels import multi_label
from dataset_audit.analysis.values.shares import RARE_ROWS, target_shares, usual_codes
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.multi_label import MultiLabel
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.utils import words


@rule(needs={Role.LABELS})
def rare_class(data: Dataset, *, fewest_rows: int = RARE_ROWS) -> Iterator[Finding]:
    """A class has too few rows to learn or to score.

    ## Why it matters
    A model cannot learn a class from a handful of rows, and a split leaves too few to score it on: with four test
    rows, one mistake moves its recall by 25 points. Weights and resampling add no information.

    ## How it is measured
    Classes with fewer than `fewest_rows` training rows are counted exactly, and so is each of several labels a row.
    Other spellings of a class count as that class. A table too small for two such classes is left to `small-sample`.

    ## What to do
    Collect more rows of these classes, merge them with related ones, or leave them out and say so.

    ## When to ignore it
    You learn from a few examples on purpose, with a pretrained model.
    """
    if isinstance(data.label, MultiLabel):
        yield from multi_label.rare_labels(data, data.label, fewest_rows)
        return
    label, levels = data.label, data.label.levels
    if levels is None:
        raise Skip("the target has no classes")
    classes = target_shares(data)
    if classes.rows.sum() < 2 * fewest_rows:
        raise Skip(f"fewer than {2 * fewest_rows} labelled rows")
    rare = classes.rows < fewest_rows
    if not rare.any():
        return
    rarest_first = np.flatnonzero(rare)[::-1]
    named = [f"{classes.names[index]} ({words.counted(classes.rows[index], 'row')})" for index in rarest_first]
    rare_codes = np.isin(privacy.names(data, levels), np.array(classes.names)[rare])[usual_codes(data, levels)]
    rows = data.train.matches(lambda batch: rare_codes[levels.codes(batch)])
    lacking = words.counted(float((fewest_rows - classes.rows[rare]).sum()), "more row")
    yield Finding(
        Severity.WARNING,
        f"{label.column} has {words.counted(int(rare.sum()), 'class', 'classes')} with under {fewest_rows} rows, "
        f"too few to learn or to score: {words.listed(named)}.",
        columns=(label.column,),
        rows_affected=rows.count,
        evidence=(classes.chart(f"Classes of {label.column}, marked if under {fewest_rows} rows", rare),),
        remedies=(Remedy(f"Collect at least {lacking}, merge rare classes with related ones, or leave them out."),),
        rows=data.flagged(rows.ids),
    )
