"""Out-of-fold predictions of each row's label from its neighbours in the graph."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from dataset_audit.analysis.graph.collective import seeded, spread_labels
from dataset_audit.analysis.graph.graph import MOST_CELLS, graph, homophily
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import learning_sample
from dataset_audit.models.cross_validation import Predicted
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.utils.arrays import Floats, Mask
from dataset_audit.utils.caching import memoised

# Edges x classes x folds. A small graph can afford to hide fewer labels at a time.
WORK = 40_000_000
FEWEST_FOLDS, MOST_FOLDS = 3, 10


def edges_predict_labels(data: Dataset) -> bool:
    """There is a graph, its linked rows agree beyond chance, and its beliefs fit in memory."""
    with suppress(Skip):
        if data.settings.edges is not None:
            return homophily(data).matters and len(graph(data).ids) * len(data.label.classes) <= MOST_CELLS
    return False


def spread_predictions(data: Dataset, rows: Batch) -> Floats:
    """Label spreading's prediction for some labelled training rows: one column a class, or a single value."""
    return np.asarray(_spread(data)[graph(data).places(rows.ids)])


def spread_alone(data: Dataset) -> Predicted:
    """Replaces the probe where a table has edges but no features."""
    sample, label = learning_sample(data), data.label
    return Predicted(
        sample, label.answers(sample), spread_predictions(data, sample), label.metric, np.arange(len(sample))
    )


def out_of_fold(data: Dataset, seeds: Floats, known: Mask, predict: Callable[[Floats, Mask], Floats]) -> Floats:
    """Hide the known labels a fold at a time, and keep what `predict` makes of each from the seeds that remain."""
    count = int(np.clip(WORK // ((graph(data).adjacency.nnz + 1) * seeds.shape[1]), FEWEST_FOLDS, MOST_FOLDS))
    folds = np.full(len(known), -1)
    folds[known] = data.random("hidden labels").permutation(known.sum()) % count
    kept = np.empty(0)
    for fold in range(count):
        hidden = folds == fold
        predicted = predict(seeds * ~hidden[:, None], known & ~hidden)
        kept = kept if fold else np.zeros_like(predicted)
        kept[hidden] = predicted[hidden]
    return kept


@memoised
def _spread(data: Dataset) -> Floats:
    found = graph(data)
    seeds = seeded(found.labels, found.labelled_train, len(data.label.classes))
    return out_of_fold(data, seeds, found.labelled_train, partial(spread_labels, found.adjacency))
