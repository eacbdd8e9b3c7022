"""Collective classification: ways to label a graph's nodes from their neighbours.

`seeds` has a row for each node: one-hot for a class, or the value for regression, and zeros where `known` is false.
"""

from collections.abc import Callable

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.special import softmax

from dataset_audit.analysis.graph.structure import degrees
from dataset_audit.models.tokens import Sparse
from dataset_audit.utils.arrays import Floats, Mask

MOST_STEPS = 30
TOLERANCE = 1e-3
# How much of a node's label comes from its neighbours when labels are spread.
SPREAD = 0.8
SPREADING_STEPS = 10
CLASSIFICATION_ROUNDS = 3
BELIEF_ROUNDS = 10


def seeded(labels: Floats, known: Mask, classes: int) -> Floats:
    seeds = labels[:, None] == np.arange(classes) if classes else labels[:, None]
    return np.where(known[:, None], seeds, 0).astype(np.float32 if classes else float)


def neighbour_vote(adjacency: Sparse, seeds: Floats, known: Mask) -> Floats:
    """The relational-neighbour classifier: the mean label of a node's labelled neighbours, or else of all nodes."""
    # A sliver of the overall mean breaks ties, and answers for a node without labelled neighbours.
    votes: Floats = (adjacency @ seeds + 0.01 * seeds[known].mean(axis=0)) / (adjacency @ known + 0.01)[:, None]
    return votes


def propagate(adjacency: Sparse, seeds: Floats, known: Mask) -> Floats:
    """Label propagation: known labels stay, and every other node takes the mean of its neighbours until all settle."""
    unknown = np.flatnonzero(~known)
    rows, counts = adjacency[unknown], np.maximum(degrees(adjacency)[unknown], 1).astype(np.float32)[:, None]
    state = np.c_[seeds, known].astype(seeds.dtype)
    for _ in range(MOST_STEPS):
        earlier = state[unknown, -1]
        state[unknown] = rows @ state / counts
        if np.abs(state[unknown, -1] - earlier).max(initial=0) < TOLERANCE:
            break
    return _arrived(state, seeds[known])


def spread_labels(adjacency: Sparse, seeds: Floats, known: Mask) -> Floats:
    """Label spreading: as propagation, but a known label gives way to its neighbours', and a hub counts for less."""
    scale = 1 / np.sqrt(np.maximum(degrees(adjacency), 1), dtype=np.float32)[:, None]
    state = given = np.c_[seeds, known].astype(seeds.dtype)
    for _ in range(SPREADING_STEPS):
        state = SPREAD * scale * (adjacency @ (scale * state)) + (1 - SPREAD) * given
    return _arrived(state, seeds[known])


def classify_iteratively(
    adjacency: Sparse, seeds: Floats, known: Mask, first_guess: Floats, predict: Callable[[Floats], Floats]
) -> Floats:
    """Iterative classification: `predict` each node from its neighbours' labels, guessed ones included."""
    state = np.where(known[:, None], seeds, first_guess)
    for _ in range(CLASSIFICATION_ROUNDS):
        state[~known] = predict(neighbour_vote(adjacency, state, np.ones(len(known), bool)))[~known]
    return state


def propagate_beliefs(adjacency: Sparse, seeds: Floats, known: Mask, priors: Floats) -> Floats:
    """Loopy belief propagation, with how classes attract each other counted on the edges between known nodes."""

    pairs = seeds.T @ (adjacency @ seeds) + 1
    affinity = pairs / np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) * pairs.sum()
    # Messages from known nodes never change, so only those between the others are updated.
    own = np.log(priors[~known] + 1e-3) + adjacency[~known] @ (seeds @ np.log(affinity))
    inner = adjacency[~known][:, ~known].sorted_indices().tocoo()
    back = np.lexsort([inner.row, inner.col])
    inbox = csr_array((np.ones(inner.nnz), (inner.col, np.arange(inner.nnz))), shape=(len(own), inner.nnz))
    messages = np.zeros((inner.nnz, seeds.shape[1]))
    for _ in range(BELIEF_ROUNDS):
        senders = softmax((own + inbox @ messages)[inner.row] - messages[back], axis=1)
        messages = (messages + np.log(senders @ affinity)) / 2
    beliefs = seeds.astype(float)
    beliefs[~known] = softmax(own + inbox @ messages, axis=1)
    return beliefs


def _arrived(state: Floats, given: Floats) -> Floats:
    """The last column is how much label has reached each node. Where hardly any has, the mean label is used."""
    labels: Floats = (state[:, :-1] + TOLERANCE * given.mean(axis=0)) / (state[:, -1:] + TOLERANCE)
    return labels
