"""One trait that follows what texts or vectors are about, so that its drift is judged like any other."""

from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis.shift.binned import Aspect, BinnedColumn
from dataset_audit.data.columns import TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.models.encoding import model_inputs
from dataset_audit.models.linear import design, ridge
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import midranks
from dataset_audit.utils.arrays import Floats

MOST_ROWS, FEWEST_ROWS = 6_000, 150
PERIODS = 8


def binned_content(data: Dataset, sample: Batch, times: Floats, column: str) -> Iterator[BinnedColumn]:
    """A third of the rows teach a linear model what tells the periods apart most; only the others have a say."""
    if data.type_of(column) in TABULAR or column not in data.features():
        return
    rows = np.flatnonzero(~sample.nulls(column))[:MOST_ROWS]
    if len(rows) < FEWEST_ROWS:
        return
    taught, inputs = len(rows) // 3, model_inputs(data, sample.take(rows), [column])
    matrix = design(inputs.ngrams, inputs.vectors, taught)
    periods = (midranks(times[rows[:taught]]) * PERIODS).astype(np.intp)
    guesses = ridge(matrix[:taught], np.eye(PERIODS)[periods], matrix[taught:])
    contrast = np.linalg.eigh(np.cov(guesses.T))[1][:, -1]
    scores = guesses @ (contrast if contrast[periods.min()] < 0 else -contrast)
    codes = np.full(len(sample), -1)
    codes[rows[taught:]] = scores > np.quantile(scores, [0.05, 0.95]).mean()
    yield BinnedColumn(column, Aspect.LEVEL, codes, ("early content", "new content", "(other)"))
