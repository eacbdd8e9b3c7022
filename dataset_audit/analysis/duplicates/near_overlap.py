"""Held-out rows that lie much closer to a training row than training rows lie to each other."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from dataset_audit.analysis.duplicates.exact import is_coarse
from dataset_audit.analysis.duplicates.near import NEAR, NearDuplicates, find_near_duplicates, rare_classes
from dataset_audit.analysis.duplicates.near_contents import (
    NearDuplicateContents,
    find_near_duplicate_contents,
    identifying_contents,
)
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.rule import Skip
from dataset_audit.stats.significance import critical_z, share_gap_z
from dataset_audit.utils.arrays import Mask
from dataset_audit.utils.caching import memoised


@dataclass(frozen=True, eq=False)
class NearOverlap:
    """`near` marks the rows of `found` that have a near duplicate in train. All are of `klass`, if that is given."""

    found: NearDuplicates
    near: Mask
    klass: int | None = None

    @property
    def held_out_share(self) -> float:
        return float(self.near[~self.found.trained].mean())

    @property
    def training_share(self) -> float:
        return float(self.near[self.found.trained].mean())

    @property
    def excess(self) -> float:
        is_of_images = isinstance(self.found, NearDuplicateContents) and self.found.of_images
        return self.held_out_share - (0 if is_of_images else self.training_share)

    def exceeds(self, z: float) -> bool:
        held, usual = self.near[~self.found.trained], self.near[self.found.trained]
        is_significant = held.any() and share_gap_z(int(held.sum()), len(held), int(usual.sum()), len(usual)) >= z
        return bool(is_significant) and self.held_out_share >= 1.5 * self.training_share


@memoised
def near_overlap(data: Dataset, table: Table, seen: Table | None = None) -> NearOverlap | None:
    """The search that finds the largest share of copies, if any finds more than chance explains."""
    found: list[NearOverlap] = []
    with suppress(Skip):
        found += _among_all_rows(data, table, seen)
    for klass in () if is_coarse(data) else rare_classes(data):
        with suppress(Skip):
            points = find_near_duplicates(data, table, klass, seen)
            found += [each for each in [NearOverlap(points, points.near, klass)] if each.exceeds(critical_z(2))]
    # A class is singled out only if it has far more than its share.
    return max(found, key=lambda each: each.held_out_share / (1 if each.klass is None else 3), default=None)


def _among_all_rows(data: Dataset, table: Table, seen: Table | None) -> Iterator[NearOverlap]:
    if identifying_contents(data):
        texts = find_near_duplicate_contents(data, table, seen) if seen else find_near_duplicate_contents(data, table)
        found = NearOverlap(texts, texts.near)
        # Two images are never copies by chance, however many train has of its own.
        if found.exceeds(critical_z()) or (texts.of_images and (texts.near & ~texts.trained).any()):
            yield found
            return
    if not is_coarse(data):
        points = find_near_duplicates(data, table, None, seen)
        # Where training rows lie close together too, copies stand out only among the very closest.
        for near in (points.near, points.closeness < NEAR / 2):
            if (found := NearOverlap(points, near)).exceeds(critical_z(2)):
                yield found
                return
