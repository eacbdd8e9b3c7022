"""Nearest neighbours at a cost that grows with the rows, not with their pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from pandas import factorize
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from dataset_audit.stats.ranks import pairs_within
from dataset_audit.utils.arrays import Floats, Ints, Mask

LEAF_ROWS = 1_500
SPACING_RANK, WIDE_RANK = 10, 80


@dataclass(frozen=True)
class Neighbours:
    """For each row: its nearest candidate (-1 if none), the distance to it, to its tenth nearest, and to its 80th."""

    nearest: Ints
    distance: Floats
    spacing: Floats
    wide_spacing: Floats

    @property
    def closeness(self) -> Floats:
        """The nearest distance against the local spacing of rows: near 0 for a near duplicate, else near 1."""
        usable = np.isfinite(self.spacing) & (self.spacing > 0)
        return np.divide(self.distance, self.spacing, out=np.ones(len(usable)), where=usable)


def squared_distances(points: Floats, others: Floats) -> Floats:
    """By `[point, other]`, in the points' own precision: centre them first, and expect tiny errors around 0."""
    # With the norms as two more columns, one product gives the whole sum.
    own, other = (np.square(each).sum(axis=1, keepdims=True) for each in (points, others))
    left, right = np.hstack([points, own, np.ones_like(own)]), np.hstack([-2 * others, np.ones_like(other), other])
    squares: Floats = left @ right.T
    return squares


def find_neighbours(
    points: Floats, rng: np.random.Generator, candidates: Mask | None = None, leaf_rows: int = LEAF_ROWS
) -> Neighbours:
    """Search within the leaves of a random-projection tree. Close rows almost always share a leaf."""
    nearest = np.full(len(points), -1)
    distance, spacing, wide = np.full((3, len(points)), np.inf)
    for leaf in leaves(points, np.arange(len(points)), rng, leaf_rows):
        places = np.arange(len(leaf)) if candidates is None else np.flatnonzero(candidates[leaf])
        if len(places) < 2:
            continue
        local = points[leaf] - points[leaf].mean(axis=0)
        squares = squared_distances(local, local[places])
        squares[places, np.arange(len(places))] = np.inf
        nearest[leaf] = leaf[places[squares.argmin(axis=1)]]
        distance[leaf] = np.linalg.norm(points[leaf] - points[nearest[leaf]], axis=1)
        for rank, found in ((WIDE_RANK, wide), (SPACING_RANK, spacing)):
            squares.partition(last := min(rank, len(places) - 1) - 1, axis=1)
            squares = squares[:, : last + 1]
            found[leaf] = np.sqrt(np.maximum(squares[:, last], 0))
    return Neighbours(nearest, distance, spacing, wide)


def nearest_among(points: Floats, rows: Ints, count: int) -> Ints:
    """For these rows, the `count` nearest other points, in no order."""
    centred = points - points.mean(axis=0)
    squares = squared_distances(centred[rows], centred)
    squares[np.arange(len(rows)), rows] = np.inf
    return np.argpartition(squares, min(count, len(points) - 1) - 1, axis=1)[:, : min(count, len(points) - 1)]


def components(count: int, first: Ints, second: Ints) -> Ints:
    """Number the sets of rows that these edges join (connected components)."""

    edges = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return np.asarray(connected_components(edges, directed=False)[1], np.intp)


def leaves(points: Floats, rows: Ints, rng: np.random.Generator, leaf_rows: int) -> Iterator[Ints]:
    """The leaves of a random-projection tree."""
    if len(rows) <= leaf_rows:
        yield rows
        return
    # The line between two random rows tends to follow the data's widest directions.
    first, second = points[rng.choice(rows, 2, replace=False)]
    order = rows[np.argpartition(points[rows] @ (first - second), len(rows) // 2)]
    for half in np.array_split(order, 2):
        yield from leaves(points, half, rng, leaf_rows)


def joined(keys: Sequence[NDArray[Any]], edges: Sequence[tuple[Ints, Ints]] = ()) -> Ints:
    """One code for each set of rows that equal keys, or edges between positions, hold together."""

    # The values of the coarsest key are the nodes, which leaves few edges to follow.
    nodes, *others = sorted(
        (factorize(key, use_na_sentinel=False)[0] for key in keys), key=lambda codes: codes.max(initial=0)
    )
    first, second = np.concatenate(
        [np.empty((2, 0), np.intp), *edges, *(pairs_within(codes) for codes in others)], axis=1
    )
    return components(int(nodes.max(initial=-1) + 1), nodes[first], nodes[second])[nodes]
