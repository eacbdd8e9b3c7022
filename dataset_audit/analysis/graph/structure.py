"""The shape of a graph: its links as a sparse matrix, each node's standing, and its communities."""

import numpy as np

from dataset_audit.models.tokens import Sparse
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils.arrays import Floats, Ints

PAGERANK_STEPS = 40
DAMPING = 0.85
WEDGES_TRIED = 20
LEVELS, MOVES = 6, 24


def adjacency(count: int, first: Ints, second: Ints) -> Sparse:
    """1 for each pair of different nodes that an edge joins, in either direction."""
    from scipy.sparse import csr_array

    apart = first != second
    links = csr_array((np.ones(apart.sum(), bool), (first[apart], second[apart])), shape=(count, count))
    return (links + links.T).astype(np.float32)


def degrees(links: Sparse) -> Ints:
    counts: Ints = np.diff(links.indptr)
    return counts


def pagerank(links: Sparse) -> Floats:
    """Scaled so that the mean is 1."""
    ranks, counts = np.ones(links.shape[0]), degrees(links)
    for _ in range(PAGERANK_STEPS):
        ranks = DAMPING * (links @ (ranks / np.maximum(counts, 1)))
        ranks += 1 - ranks.mean()
    return ranks


def clustering(links: Sparse, rng: np.random.Generator) -> Floats:
    """The share of pairs of a node's neighbours that are linked, from a few drawn pairs: a hub has too many."""
    counts, closed = degrees(links), np.zeros(links.shape[0])
    nodes = np.flatnonzero(counts > 1)
    for _ in range(WEDGES_TRIED if len(nodes) else 0):
        first = rng.integers(counts[nodes])
        second = (first + rng.integers(1, counts[nodes])) % counts[nodes]
        starts = links.indptr[nodes]
        closed[nodes] += links[links.indices[starts + first], links.indices[starts + second]]
    return closed / WEDGES_TRIED


def communities(links: Sparse, sizes: Floats, whole: float, largest: float, rng: np.random.Generator) -> Ints:
    """Number the components. One whose `sizes` add up to over `whole` is cut into parts of up to `largest`."""
    from scipy.sparse.csgraph import connected_components

    parts = connected_components(links, directed=False)[1].astype(np.intp)
    large = np.flatnonzero(np.bincount(parts, sizes)[parts] > whole)
    if len(large):
        parts[large] = len(parts) + _merged(links[large][:, large], sizes[large], largest, rng)
    return dense_codes(parts)


def contracted(links: Sparse, homes: Ints) -> Sparse:
    """The graph in which nodes with equal `homes` are one node, and their links add up."""
    members = _membership(homes, int(homes.max()) + 1)
    return (members.T @ links @ members).tocsr()


def _merged(links: Sparse, sizes: Floats, largest: float, rng: np.random.Generator) -> Ints:
    """Louvain's method: nodes gather into communities, which are the nodes of the next level."""
    homes = np.arange(len(sizes))
    for _ in range(LEVELS):
        moved = _gathered(links, sizes, largest, rng)
        if moved.max() + 1 == len(sizes):
            break
        homes, links, sizes = moved[homes], contracted(links, moved), np.bincount(moved, sizes).astype(float)
    return homes


def _gathered(links: Sparse, sizes: Floats, largest: float, rng: np.random.Generator) -> Ints:
    """In each round, half of the nodes join the neighbouring community that most raises modularity and has room."""
    from scipy.sparse import diags_array

    count, volumes = len(sizes), links.sum(axis=1, dtype=float) + 1e-9
    others, homes = (links - diags_array(links.diagonal())).tocsr(), np.arange(count)
    for _ in range(MOVES):
        active = np.flatnonzero(rng.random(count) < 0.5)
        ties = (others[active] @ _membership(homes, count)).tocoo()
        nodes, choices = active[ties.row], ties.col
        away = choices != homes[nodes]
        rivals = np.bincount(homes, volumes, count)[choices] - ~away * volumes[nodes]
        gains = ties.data - volumes[nodes] * rivals / volumes.sum() + rng.random(len(nodes)) * 1e-6
        room = largest - np.bincount(homes, sizes, count)
        gains[away & (sizes[nodes] > room[choices])] = 0
        best = np.zeros(count)
        np.maximum.at(best, nodes, gains)
        moves = np.flatnonzero(away & (gains > 0) & (gains == best[nodes]))
        moves = moves[np.argsort(choices[moves], kind="stable")]
        nodes, choices = nodes[moves], choices[moves]
        arrived = np.cumsum(sizes[nodes])
        admitted = arrived - (arrived - sizes[nodes])[np.searchsorted(choices, choices)] <= room[choices]
        homes[nodes[admitted]] = choices[admitted]
    return dense_codes(homes)


def _membership(homes: Ints, count: int) -> Sparse:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(homes), np.float32), homes, np.arange(len(homes) + 1)), shape=(len(homes), count))
