"""The shape of a graph: its adjacency matrix, each node's centrality, and its communities."""

import numpy as np
lazy from scipy.sparse import csr_array, diags_array
lazy from scipy.sparse.csgraph import connected_components

from dataset_audit.models.tokens import Sparse
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils.arrays import Floats, Ints

PAGERANK_STEPS = 40
DAMPING = 0.85
WEDGES_TRIED = 20
LEVELS, MOVES = 6, 24


def adjacency_matrix(count: int, first: Ints, second: Ints) -> Sparse:
    """1 for each pair of different nodes that an edge joins, in either direction."""

    apart = first != second
    adjacency = csr_array((np.ones(apart.sum(), bool), (first[apart], second[apart])), shape=(count, count))
    return (adjacency + adjacency.T).astype(np.float32)


def degrees(adjacency: Sparse) -> Ints:
    counts: Ints = np.diff(adjacency.indptr)
    return counts


def pagerank(adjacency: Sparse) -> Floats:
    """Scaled so that the mean is 1."""
    ranks, counts = np.ones(adjacency.shape[0]), degrees(adjacency)
    for _ in range(PAGERANK_STEPS):
        ranks = DAMPING * (adjacency @ (ranks / np.maximum(counts, 1)))
        ranks += 1 - ranks.mean()
    return ranks


def clustering(adjacency: Sparse, rng: np.random.Generator) -> Floats:
    """The local clustering coefficient, by wedge sampling: a hub has too many pairs of neighbours to try all."""
    counts, closed = degrees(adjacency), np.zeros(adjacency.shape[0])
    nodes = np.flatnonzero(counts > 1)
    for _ in range(WEDGES_TRIED if len(nodes) else 0):
        first = rng.integers(counts[nodes])
        second = (first + rng.integers(1, counts[nodes])) % counts[nodes]
        starts = adjacency.indptr[nodes]
        closed[nodes] += adjacency[adjacency.indices[starts + first], adjacency.indices[starts + second]]
    return closed / WEDGES_TRIED


def communities(adjacency: Sparse, sizes: Floats, whole: float, largest: float, rng: np.random.Generator) -> Ints:
    """Number the components. One whose `sizes` add up to over `whole` is cut into parts of up to `largest`."""

    parts = connected_components(adjacency, directed=False)[1].astype(np.intp)
    large = np.flatnonzero(np.bincount(parts, sizes)[parts] > whole)
    if len(large):
        parts[large] = len(parts) + _merged(adjacency[large][:, large], sizes[large], largest, rng)
    return dense_codes(parts)


def contracted(adjacency: Sparse, groups: Ints) -> Sparse:
    """The graph in which nodes with equal `groups` are one node, and their edges add up."""
    members = _membership(groups, int(groups.max()) + 1)
    return (members.T @ adjacency @ members).tocsr()


def _merged(adjacency: Sparse, sizes: Floats, largest: float, rng: np.random.Generator) -> Ints:
    """Louvain's method: nodes gather into communities, which are the nodes of the next level."""
    groups: Ints = np.arange(len(sizes))
    for _ in range(LEVELS):
        moved = _gathered(adjacency, sizes, largest, rng)
        if moved.max() + 1 == len(sizes):
            break
        groups, adjacency, sizes = moved[groups], contracted(adjacency, moved), np.bincount(moved, sizes).astype(float)
    return groups


def _gathered(adjacency: Sparse, sizes: Floats, largest: float, rng: np.random.Generator) -> Ints:
    """In each round, half of the nodes join the neighbouring community that most raises modularity and has room."""

    count, volumes = len(sizes), adjacency.sum(axis=1, dtype=float) + 1e-9
    others, groups = (adjacency - diags_array(adjacency.diagonal())).tocsr(), np.arange(count)
    for _ in range(MOVES):
        active = np.flatnonzero(rng.random(count) < 0.5)
        weights = (others[active] @ _membership(groups, count)).tocoo()
        nodes, choices = active[weights.row], weights.col
        is_move = choices != groups[nodes]
        rivals = np.bincount(groups, volumes, count)[choices] - ~is_move * volumes[nodes]
        gains = weights.data - volumes[nodes] * rivals / volumes.sum() + rng.random(len(nodes)) * 1e-6
        room = largest - np.bincount(groups, sizes, count)
        gains[is_move & (sizes[nodes] > room[choices])] = 0
        best = np.zeros(count)
        np.maximum.at(best, nodes, gains)
        moves = np.flatnonzero(is_move & (gains > 0) & (gains == best[nodes]))
        moves = moves[np.argsort(choices[moves], kind="stable")]
        nodes, choices = nodes[moves], choices[moves]
        arrived = np.cumsum(sizes[nodes])
        admitted = arrived - (arrived - sizes[nodes])[np.searchsorted(choices, choices)] <= room[choices]
        groups[nodes[admitted]] = choices[admitted]
    return dense_codes(groups)


def _membership(groups: Ints, count: int) -> Sparse:

    return csr_array((np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1)), shape=(len(groups), count))
