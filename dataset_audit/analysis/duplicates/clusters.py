"""Clusters of rows that lie much closer to each other than to the rest."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.models.neighbours import LEAF_ROWS, Neighbours, components, find_neighbours
from dataset_audit.stats.ranks import first_of_each
from dataset_audit.utils.arrays import Floats, Ints

SEARCHES = 4


@dataclass(frozen=True)
class Radius:
    """A share of the distance to a row's tenth nearest neighbour or, for `wide` clusters of many copies, its 80th."""

    share: float
    wide: bool = False

    def of(self, found: Neighbours) -> Floats:
        spacing = found.wide_spacing if self.wide else found.spacing
        return np.where(np.isfinite(spacing), self.share * spacing, 0.0)


def clusters_within(
    points: Floats,
    radius: Radius,
    rng: np.random.Generator,
    leaf_rows: int = LEAF_ROWS,
    found: Neighbours | None = None,
) -> Ints:
    """Each search joins a row to its nearest neighbour alone, and misses a few. The next merges those clusters."""
    found = found or find_neighbours(points, rng, leaf_rows=leaf_rows)
    clusters: Ints = np.arange(len(points))
    heads, reach = clusters, radius.of(found)
    for search in range(SEARCHES):
        if search:
            heads = first_of_each(clusters)
            found = find_neighbours(points[heads], rng, leaf_rows=leaf_rows)
        if not (near := found.distance < reach[heads]).any():
            break
        clusters = components(len(heads), clusters[heads[near]], clusters[heads[found.nearest[near]]])[clusters]
    return clusters
