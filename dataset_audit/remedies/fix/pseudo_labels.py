"""Predict the labels of unlabelled training rows, by self-training or by label propagation."""

import warnings
from contextlib import suppress

import numpy as np
from threadpoolctl import threadpool_limits
lazy from sklearn.ensemble import VotingClassifier
lazy from sklearn.semi_supervised import SelfTrainingClassifier

from dataset_audit.analysis.graph.collective import propagate, seeded
from dataset_audit.analysis.graph.graph import graph, why_propagation_fails
from dataset_audit.analysis.graph.spreading import edges_predict_labels, out_of_fold
from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import MODEL_ROWS
from dataset_audit.data.table import SAMPLE_ROWS
from dataset_audit.errors import AuditError
from dataset_audit.models.cross_validation import FEWEST_ROWS, cross_validate
from dataset_audit.models.encoding import Design, model_inputs
from dataset_audit.models.linear import blend_classes
from dataset_audit.models.probe import fit_predict
from dataset_audit.remedies.auditing import Audit
from dataset_audit.remedies.rows import Rows
from dataset_audit.rule import Skip
from dataset_audit.stats.ranks import one_hot
from dataset_audit.utils.arrays import Floats, Ints, Mask
lazy from dataset_audit.models.estimators import new_model

ROUNDS = 3
UNLABELLED = -1
# Added to a probability before its logarithm is taken.
FLOOR = 0.02


def self_train(audit: Audit, rows: Rows, labels: Floats, known: Ints, unlabelled: Ints, confidence: float) -> Floats:
    """The probability of each class for the rows at the positions `unlabelled`, learnt from those `known`.

    A linear and a boosted model vote, since either alone is too sure of itself.
    """

    data, rng = rows.data, rows.data.random("pseudo-labels")
    known, learnt_on = rng.permutation(known)[:SAMPLE_ROWS], rng.permutation(unlabelled)[:SAMPLE_ROWS]
    if len(known) < FEWEST_ROWS or not np.ptp(labels[known]):
        raise AuditError(f"--pseudo-label needs at least {FEWEST_ROWS} labelled rows, of two classes")
    if not (columns := audit.features()):
        raise AuditError("there are no features to learn from")
    design = Design.of(data, data.train.fetch(rows.ids[known]), columns)

    def matrices(positions: Ints) -> tuple[Floats, Floats]:
        unseen = Design.of(data, data.train.fetch(rows.ids[positions]), columns)
        return design.fitted(labels[known], len(data.label.classes), unseen)

    voters = [(name, new_model(name, classifies=True, seed=data.settings.seed)) for name in ("linear", "boosted")]
    model = SelfTrainingClassifier(VotingClassifier(voters, voting="soft"), threshold=confidence, max_iter=ROUNDS)
    targets = np.r_[labels[known], np.full(len(learnt_on), UNLABELLED)].astype(np.intp)
    probabilities = np.zeros((len(unlabelled), len(data.label.classes)))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        model.fit(np.vstack(matrices(learnt_on)), targets)
        for start in range(0, len(unlabelled), SAMPLE_ROWS):
            some = slice(start, start + SAMPLE_ROWS)
            probabilities[some, model.classes_] = model.predict_proba(matrices(unlabelled[some])[1])
    return probabilities


def why_not_propagate(data: Dataset) -> str | None:
    return why_propagation_fails(data) or (None if edges_predict_labels(data) else "they hardly predict the label")


def propagated(rows: Rows, labels: Floats, known: Ints, unlabelled: Ints) -> Floats:
    """The probability of each class for the rows at the positions `unlabelled`, from the labels of those `known`.

    Label propagation is wholly sure of a row that one label reaches. So it is tested on hidden labels, beside the
    probe of the features, and each is trusted as far as it proved right.
    """
    data, found = rows.data, graph(rows.data)
    classes, nodes = len(data.label.classes), found.places(rows.ids)
    given = np.full(len(found.ids), np.nan)
    given[nodes[known]] = labels[known]
    labelled = ~np.isnan(given)

    def evidence(seeds: Floats, shown: Mask) -> Floats:
        beliefs = np.log(propagate(found.adjacency, seeds, shown) + FLOOR)
        prior = np.broadcast_to(np.log(seeds[shown].mean(axis=0) + 1e-9), beliefs.shape)
        return np.stack([beliefs, np.log1p(found.adjacency @ seeds), prior], axis=1)

    seeds = seeded(given, labelled, classes)
    held_out = data.random("propagation").permutation(known)[:MODEL_ROWS]
    validated = list(out_of_fold(data, seeds, labelled, evidence)[nodes[held_out]].swapaxes(0, 1))
    predicted = list(evidence(seeds, labelled)[nodes[unlabelled]].swapaxes(0, 1))
    with suppress(Skip):
        probed = _probed(data, labels[held_out], rows.ids[held_out], rows.ids[unlabelled])
        validated, predicted = [*validated, np.log(probed[0] + FLOOR)], [*predicted, np.log(probed[1] + FLOOR)]
    return blend_classes(validated, seeds[nodes[held_out]], predicted)


def _probed(data: Dataset, labels: Floats, held_out: Ints, unlabelled: Ints) -> tuple[Floats, Floats]:
    sample, columns = data.train.fetch(held_out), non_leaking_features(data)
    validated, inputs = cross_validate(data, sample, columns), model_inputs(data, sample, columns)
    batches = map(data.train.fetch, np.array_split(unlabelled, len(unlabelled) // SAMPLE_ROWS + 1))
    classes, seed = len(data.label.classes), data.settings.seed
    parts = [
        fit_predict(inputs, one_hot(labels, classes), model_inputs(data, batch, columns), seed) for batch in batches
    ]
    return validated.predictions, np.concatenate(parts)
