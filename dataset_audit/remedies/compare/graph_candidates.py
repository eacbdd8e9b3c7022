"""What `compare --edges` tries: the features alone, and five ways to use the links."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dataset_audit.analysis.graph import collective, structure
from dataset_audit.analysis.graph.graph import MOST_CELLS, Graph, graph
from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.models.tokens import Sparse
from dataset_audit.remedies.compare.candidates import NOTHING, Candidate, Fold, fit
from dataset_audit.remedies.compare.metrics import Answers
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

MODEL = "graph"
GRAPH_NOTE = (
    f'The splits ignore the links, to show what they give away. "{MODEL}" with "{NOTHING}" is a linear model of the '
    "features alone."
)


def graph_candidates(data: Dataset) -> list[Candidate]:
    found = graph(data)
    if len(found.ids) * len(data.label.classes) > MOST_CELLS:
        raise AuditError(f"compare --edges takes up to {MOST_CELLS:,} rows times classes")
    links = found.adjacency
    measures = np.c_[
        np.log1p(structure.degrees(links)),
        np.log(structure.pagerank(links)),
        structure.clustering(links, data.random("clustering")),
    ]
    standard = (measures - measures.mean(axis=0)) / np.maximum(measures.std(axis=0), 1e-9)
    ways: dict[str, Callable[[_Placed], Answers]] = {
        NOTHING: _features_alone,
        "graph-measures": partial(_with_measures, measures=standard),
        "label-propagation": _label_propagation,
        "relational-neighbour": _relational_neighbour,
        "iterative-classification": _iterative_classification,
    }
    # Beliefs are about classes.
    ways |= {"belief-propagation": _belief_propagation} if data.label.classes else {}
    return [Candidate(MODEL, name, partial(_answer, found, way)) for name, way in ways.items()]


def _answer(found: Graph, way: Callable[[_Placed], Answers], fold: Fold) -> Answers:
    return way(_placed(fold, found))


@dataclass(frozen=True, eq=False)
class _Placed:
    """A fold's rows as nodes. `seeds` holds the labels of the `known` nodes, and no others."""

    fold: Fold
    adjacency: Sparse
    train: Ints
    test: Ints
    known: Mask
    seeds: Floats

    def fitted(self, extra: Floats) -> Answers:
        """A linear model of the features and of some numbers for each node."""
        fold = self.fold
        known, unseen = np.c_[fold.matrix, extra[self.train]], np.c_[fold.unseen, extra[self.test]]
        return fit(fold, "linear", known, fold.labels, unseen)

    def first_guess(self) -> Floats:
        """For the test rows, what their features say; for all other nodes, the usual label."""
        guess = np.tile(self.seeds[self.known].mean(axis=0), (len(self.known), 1))
        guess[self.test] = _features_alone(self).scores
        return guess

    def answers(self, beliefs: Floats) -> Answers:
        scores = beliefs[self.test].astype(float)
        if not self.fold.classes:
            return Answers(scores[:, 0], scores, are_probabilities=False)
        return Answers(scores.argmax(axis=1), scores, are_probabilities=True)


@memoised
def _placed(fold: Fold, found: Graph) -> _Placed:
    train, test = found.places(fold.train_ids), found.places(fold.test_ids)
    known = np.zeros(len(found.ids), bool)
    # A sample of a large graph holds few of a row's neighbours, so the other rows are split at random too.
    if not fold.constraints.sources and fold.constraints.times is None:
        draws = np.random.default_rng(fold.seed).random(len(known))
        known = found.taught & (draws < len(train) / (len(train) + len(test)))
    known[train], known[test] = True, False
    return _Placed(fold, found.adjacency, train, test, known, collective.seeded(found.labels, known, fold.classes))


@memoised
def _features_alone(placed: _Placed) -> Answers:
    return placed.fitted(np.empty((len(placed.known), 0)))


def _with_measures(placed: _Placed, measures: Floats) -> Answers:
    return placed.fitted(measures)


def _label_propagation(placed: _Placed) -> Answers:
    return placed.answers(collective.propagate(placed.adjacency, placed.seeds, placed.known))


def _relational_neighbour(placed: _Placed) -> Answers:
    return placed.answers(collective.neighbour_vote(placed.adjacency, placed.seeds, placed.known))


def _iterative_classification(placed: _Placed) -> Answers:
    def predict(votes: Floats) -> Floats:
        # Scaled like the features, or the model's penalty would mute them.
        votes[placed.test] = placed.fitted((votes - votes.mean(axis=0)) / (votes.std(axis=0) + 1e-9)).scores
        return votes

    guess = placed.first_guess()
    return placed.answers(collective.classify_iteratively(placed.adjacency, placed.seeds, placed.known, guess, predict))


def _belief_propagation(placed: _Placed) -> Answers:
    return placed.answers(
        collective.propagate_beliefs(placed.adjacency, placed.seeds, placed.known, placed.first_guess())
    )
