"""What `split` and `fix` do with a graph: keep linked rows together, and carry labels along the links."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dataset_audit.analysis.graph.collective import propagate, seeded
from dataset_audit.analysis.graph.graph import graph, propagation_doubt
from dataset_audit.analysis.graph.spreading import edges_predict_labels, out_of_fold
from dataset_audit.analysis.graph.structure import communities, contracted
from dataset_audit.analysis.leakage.target import honest_features
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import SAMPLE_ROWS
from dataset_audit.models.cross_validation import MODEL_ROWS, cross_validate
from dataset_audit.models.encoding import model_inputs
from dataset_audit.models.linear import blend_classes
from dataset_audit.models.probe import fit_predict
from dataset_audit.models.tokens import Sparse
from dataset_audit.remedies.rows import Rows
from dataset_audit.remedies.split.constraints import TEST, TRAIN, Constraints, joined
from dataset_audit.rule import Skip
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask

# Shares of the rows. A larger component is cut into communities, small enough to even out the sides and their labels.
WHOLE_COMPONENT, LARGEST_COMMUNITY = 0.2, 0.04
# Added to a probability before its logarithm is taken.
FLOOR = 0.02


def keeping_links(rows: Rows, constraints: Constraints) -> tuple[Constraints, str]:
    """The constraints with the graph's components or communities held together too, and what to tell the user."""
    if constraints.times is not None:
        return constraints, "The order of time comes first, so linked rows may fall on both sides."
    units = joined([constraints.copies, *constraints.sources])
    sizes = np.bincount(units).astype(float)
    if sizes.max() > len(rows) / 2:
        return constraints, "The sources come first, so linked rows may fall on both sides."
    limits = WHOLE_COMPONENT * len(rows), LARGEST_COMMUNITY * len(rows)
    found = communities(contracted(_links(rows), units), sizes, *limits, rows.data.random("communities"))
    kept = words.counted(int(found.max()) + 1, "component or community", "components or communities")
    return replace(constraints, copies=found[units]), f"Linked rows stay together, in {kept} of the graph."


def edges_cut(rows: Rows, folds: Sequence[Ints]) -> str:
    links = _links(rows)
    cut = float(np.mean([(links @ (sides == TRAIN))[sides == TEST].sum(dtype=float) for sides in folds]))
    total, who = links.nnz // 2, "The split" if len(folds) == 1 else "On average, a fold"
    return f"{who} cuts {cut:,.0f} of {words.counted(total, 'edge')} ({words.percent(cut / max(total, 1))})."


def why_not_propagate(data: Dataset) -> str | None:
    return propagation_doubt(data) or (
        None if edges_predict_labels(data) else "the links say too little about the label"
    )


def propagated(rows: Rows, labels: Floats, known: Ints, asked: Ints) -> Floats:
    """The probability of each class for the rows at the positions `asked`, from the labels of those `known`.

    Propagation is wholly sure of a row that one label reaches. So it is tried on hidden labels, beside the probe of
    the features, and each is trusted as far as it proved right.
    """
    data, found = rows.data, graph(rows.data)
    classes, places = len(data.label.classes), found.places(rows.ids)
    given = np.full(len(found.ids), np.nan)
    given[places[known]] = labels[known]
    taught = ~np.isnan(given)

    def evidence(seeds: Floats, shown: Mask) -> Floats:
        beliefs = np.log(propagate(found.adjacency, seeds, shown) + FLOOR)
        usual = np.broadcast_to(np.log(seeds[shown].mean(axis=0) + 1e-9), beliefs.shape)
        return np.stack([beliefs, np.log1p(found.adjacency @ seeds), usual], axis=1)

    seeds = seeded(given, taught, classes)
    trial = data.random("propagation").permutation(known)[:MODEL_ROWS]
    tried = list(out_of_fold(data, seeds, taught, evidence)[places[trial]].swapaxes(0, 1))
    heard = list(evidence(seeds, taught)[places[asked]].swapaxes(0, 1))
    with suppress(Skip):
        probed = _probed(data, labels[trial], rows.ids[trial], rows.ids[asked])
        tried, heard = [*tried, np.log(probed[0] + FLOOR)], [*heard, np.log(probed[1] + FLOOR)]
    return blend_classes(tried, seeds[places[trial]], heard)


def _probed(data: Dataset, labels: Floats, trial: Ints, asked: Ints) -> tuple[Floats, Floats]:
    sample, columns = data.train.fetch(trial), honest_features(data)
    tried, inputs = cross_validate(data, sample, columns), model_inputs(data, sample, columns)
    batches = map(data.train.fetch, np.array_split(asked, len(asked) // SAMPLE_ROWS + 1))
    classes, seed = len(data.label.classes), data.settings.seed
    parts = [fit_predict(inputs, labels, model_inputs(data, batch, columns), classes, seed) for batch in batches]
    return tried.predictions, np.concatenate(parts)


def _links(rows: Rows) -> Sparse:
    found = graph(rows.data)
    places = found.places(rows.ids)
    return found.adjacency[places][:, places]
