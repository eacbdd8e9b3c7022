from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis.labels.score_margin import ENOUGH, score_margin
from dataset_audit.analysis.sources.scenario import scenario
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.group_counts import group_counts
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import Split
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.stats.folds import TEST_SIZE
from dataset_audit.utils import words

NOTABLE, WIDE = 0.05, 0.15


@rule(needs={Role.TARGET})
def unstable_split(data: Dataset) -> Iterator[Finding]:
    """The score depends much on which rows a random split holds out.

    ## Why it matters
    Where one seed gives 0.70 and the next 0.85, a single split cannot compare two models, and trying seeds finds a
    score that nobody can repeat.

    ## How it is measured
    From how the errors of out-of-sample predictions vary, the range is worked out in which 19 of 20 random splits
    would score, if each held out a fifth of the rows or of the declared sources. It is a note from ±0.05 and a
    warning from ±0.15, or twice these for R². A range that only the most extreme 1% of rows make so wide stays a
    note. Given a labelled test set, `small-test-set` checks that instead.

    ## What to do
    Cross-validate, and report the spread with the mean.

    ## When to ignore it
    You cross-validate already.
    """
    label = data.label
    if any(table.profiles[label.column].filled for table in data.held_out):
        raise Skip("the split is given")
    if data.groupings and not scenario(data).sources:
        raise Skip("the model will meet its sources again")
    rows = data.train.profiles[label.column].filled
    source_rows = 1.0
    if data.groupings:
        counts = group_counts(data, data.groupings[0])
        source_rows = counts.rows[0] / counts.sources[0]
    margin = score_margin(data, TEST_SIZE * (label.counts if label.classes else np.array([rows])), source_rows)
    # From useless to perfect, R² runs twice as far as AUC.
    scale = 1 if label.classes else 2
    if margin.half_width < scale * NOTABLE:
        return
    yield Finding(
        Severity.WARNING if margin.robust_width >= scale * WIDE else Severity.INFO,
        f"The {margin.metric} of about {margin.score:.2f} moves by ±{margin.half_width:.2f} with the fifth of the "
        f"{'sources' if data.groupings else 'rows'} that a split holds out; about "
        f"{words.counted(margin.rows_needed / TEST_SIZE, 'row')} in all would hold it to ±{ENOUGH}.",
        rows_affected=rows,
        size=5 * margin.robust_width / scale,
        basis="sampled",
        evidence=(margin.chart(TEST_SIZE),),
        remedies=(Remedy("Cross-validate, and report the spread with the mean.", Split(folds=5)),),
    )
