"""What a model knows of a source that it meets again: the mean outcome of its training rows."""

import math

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.association import ENCODING_FOLDS, PRIOR_ROWS
from dataset_audit.utils.arrays import Floats, Ints

OUTPUTS = 8


def source_means(data: Dataset, grouping: Grouping, rows: Batch, until: float = math.inf) -> Floats:
    """Out-of-fold target encoding from all training rows up to a time, since a sample holds too few of each source."""
    sources, codes = np.unique(grouping.keys(rows), return_inverse=True)
    label, time = data.label, data.time if until < math.inf else None
    outputs = slice(-1, None) if len(label.classes) == 2 else slice(OUTPUTS)

    def tally(batch: Batch) -> Floats:
        """By source and fold, the rows and the sum of each output. The last line is that of all other sources."""
        batch = batch.take(label.known(batch) & (time is None or time.values(batch) <= until))
        keys = grouping.keys(batch)
        places = np.searchsorted(sources, keys)
        places[(np.append(sources, np.uint64(0))[places] != keys) | (keys == 0)] = len(sources)
        cells, size = places * ENCODING_FOLDS + _folds(batch), (len(sources) + 1) * ENCODING_FOLDS
        sums = [np.bincount(cells, each, size) for each in (None, *label.answers(batch)[:, outputs].T)]
        return np.stack(sums, axis=-1).astype(float).reshape(-1, ENCODING_FOLDS, len(sums))

    tallies = data.train.fold(tally)
    is_counted = (row_ids.table_of(rows.ids) == 0) & (time is None or time.values(rows) <= until)
    others = tallies.sum(axis=1)[codes] - tallies[codes, _folds(rows)] * is_counted[:, None]
    overall = tallies.sum(axis=(0, 1))
    deviations = others[:, 1:] - others[:, :1] * overall[1:] / max(overall[0], 1)
    return np.asarray(deviations / (others[:, :1] + PRIOR_ROWS), np.float32)


def _folds(batch: Batch) -> Ints:
    """Copies share a fold, so none is encoded by its own label."""
    return (batch.content % np.uint64(ENCODING_FOLDS)).astype(np.intp)
