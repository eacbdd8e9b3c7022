"""Copies too loose to stand out by distance alone: near neighbours that share their label, and inflate a score."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.duplicates.clusters import Radius, clusters_within
from dataset_audit.analysis.duplicates.exact import is_coarse
from dataset_audit.analysis.duplicates.near import find_near_duplicates, has_measurements
from dataset_audit.analysis.experiments import LEAST_GAP, LEAST_SEARCHED_GAP, HeldOut, Units
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import first_units
from dataset_audit.models.neighbours import SPACING_RANK, WIDE_RANK, Neighbours
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.metrics import unexplained
from dataset_audit.utils.arrays import Ints, Mask
from dataset_audit.utils.caching import memoised

RADII = (Radius(0.6), Radius(0.5, wide=True))
LEAST_EXCESS = 0.15
# What the label of a row's copy may leave unexplained of its own; that of a random row leaves 2.
MOST_UNEXPLAINED = 0.6
# A cluster with this share of the rows is a region, and holding it out would cost any table its score.
LARGEST_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class LooseCopies:
    radius: Radius
    near: Mask
    clusters: Ints
    experiment: HeldOut


@memoised
def loose_copies(data: Dataset) -> LooseCopies | None:
    found = find_near_duplicates(data)
    # Rows of a few levels each lie close by chance.
    if is_coarse(data) or not has_measurements(data):
        return None
    known = data.label.known(found.sample)
    answers = np.nan_to_num(data.label.answers(found.sample))
    for radius in (radius for radius in RADII if _stands_out(found.neighbours, radius)):
        near = found.neighbours.distance < radius.of(found.neighbours)
        paired = near & known & known[found.nearest]
        if not paired.any() or not unexplained(answers[paired], answers[found.nearest[paired]]) <= MOST_UNEXPLAINED:
            continue
        clusters = clusters_within(found.points, radius, data.random("copies"), found=found.neighbours)
        experiment = kept_together(data, found.sample, clusters, LEAST_SEARCHED_GAP)
        is_small = np.bincount(clusters).max() <= LARGEST_SHARE * len(clusters)
        if is_small and experiment.gap.inflates(least=LEAST_SEARCHED_GAP):
            return LooseCopies(radius, near, clusters, experiment)
    return None


def _stands_out(found: Neighbours, radius: Radius) -> bool:
    """More rows lie this close than in any even spread, whose dimension the other scale of distances gives."""
    known = np.isfinite(found.wide_spacing) & (found.spacing > 0)
    if not known.any():
        return False
    inner, outer = found.distance[known] / found.spacing[known], found.spacing[known] / found.wide_spacing[known]
    if radius.wide:
        return bool(np.median(outer) < 0.7 * np.median(inner))
    dimension = np.log(SPACING_RANK / WIDE_RANK) / np.log(min(float(np.median(outer)), 0.99))
    by_chance = 1 - (1 - radius.share**dimension) ** (SPACING_RANK - 1)
    return bool(np.mean(inner < radius.share) - by_chance >= LEAST_EXCESS)


def kept_together(data: Dataset, sample: Batch, clusters: Ints, least: float = LEAST_GAP) -> HeldOut:
    def draw(size: int) -> Units:
        rows = first_units(clusters, size)
        return Units(sample.take(rows), clusters[rows])

    return HeldOut(data, draw, least)
