"""The images of all tables, and which of them are copies of each other."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.images import matching
from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.io.images.thumbnails import SIDE
from dataset_audit.models.neighbours import components
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

MOST_IMAGES = 2_000_000


@dataclass(frozen=True, eq=False)
class Gallery:
    """Every readable image, in the order of `ids`. `distinct` gives each one's place among the `thumbnails`."""

    ids: Ints
    distinct: Ints
    thumbnails: matching.Thumbnails

    def places(self, ids: Ints) -> Ints:
        """Among the thumbnails; -1 for a row that has none."""
        found = np.searchsorted(self.ids, ids)
        return np.asarray(np.where(np.append(self.ids, -1)[found] == ids, np.append(self.distinct, -1)[found], -1))


@dataclass(frozen=True, eq=False)
class Copies:
    """Pairs of places among the thumbnails, with their similarity, and one number for each set of copies.

    `scenes` also join those that are nearly the same view, as the slices of a scan are.
    """

    first: Ints
    second: Ints
    similarity: Floats
    clusters: Ints
    scenes: Ints


@memoised
def gallery(data: Dataset) -> Gallery:
    if (rows := sum(table.rows for table in data.tables)) > MOST_IMAGES:
        raise AuditError(f"{rows:,} images are more than the limit of {MOST_IMAGES:,}; audit a part of them")
    names = [table.name for table in data.tables]
    heads = data.runner.map(
        lambda batch: (batch.ids, batch.thumbnails()[["key", "state"]].astype([("key", "u8"), ("state", "u8")])), names
    )
    ids, records = map(np.concatenate, zip(*heads, strict=True))
    is_sound = records["state"] == 0
    # In the order of their hashes, so that no result depends on that of the files.
    places = np.full(len(ids), -1)
    keys, places[is_sound] = np.unique(records["key"][is_sound], return_inverse=True)
    thumbnails, start = np.zeros((len(keys) + 1, SIDE, SIDE), np.uint8), 0
    for grey in data.runner.map(lambda batch: batch.thumbnails()["grey"].copy(), names):
        thumbnails[places[start : start + len(grey)]] = grey
        start += len(grey)
    order = np.flatnonzero(is_sound)[np.argsort(ids[is_sound])]
    return Gallery(ids[order], places[order], thumbnails[:-1])


@memoised
def image_copies(data: Dataset) -> Copies:
    thumbnails = gallery(data).thumbnails
    first, second, similarity, is_copy = matching.like_pairs(thumbnails, data.random("images"))
    clusters, scenes = (
        components(len(thumbnails), first[is_copy], second[is_copy]),
        components(len(thumbnails), first, second),
    )
    return Copies(first[is_copy], second[is_copy], similarity[is_copy], clusters, scenes)


def nearest_copies(data: Dataset, ids: Ints, is_candidate: Mask) -> tuple[Ints, Floats]:
    """For each of these rows, the place in `ids` of its likest other row among the candidates, or -1.

    A copy of a copy counts too.
    """
    copies, places = image_copies(data), gallery(data).places(ids)
    rows, offered = np.flatnonzero(places >= 0), np.flatnonzero(is_candidate & (places >= 0))
    # Each gives the rows a group or a thumbnail to look in, that of each candidate, and the similarity of a match.
    partner, score = np.arange(len(copies.clusters)), np.zeros(len(copies.clusters))
    these, those, alike = (
        np.r_[copies.first, copies.second],
        np.r_[copies.second, copies.first],
        np.tile(copies.similarity, 2),
    )
    order = np.flatnonzero(np.isin(those, places[offered]))
    order = order[np.argsort(alike[order])]
    partner[these[order]], score[these[order]] = those[order], alike[order]
    searches = (
        (copies.clusters[places[rows]], copies.clusters[places[offered]], np.full(len(rows), matching.LIKELY)),
        (partner[places[rows]], places[offered], score[places[rows]]),
        (places[rows], places[offered], np.ones(len(rows))),
    )
    nearest, similarity = np.full(len(ids), -1), np.zeros(len(ids))
    for wanted, own, scores in searches:
        # The last candidate of a group may be the row itself, so the first is tried too.
        for step in (1, -1):
            one = np.full(len(partner), -1)
            one[own[::step]] = offered[::step]
            found = (one[wanted] >= 0) & (one[wanted] != rows)
            nearest[rows[found]], similarity[rows[found]] = one[wanted][found], scores[found]
    return nearest, similarity


def copy_sets(data: Dataset, ids: Ints) -> Ints:
    """One code for each set of these rows that are copies of each other."""
    places = gallery(data).places(ids)
    return dense_codes(
        np.where(places >= 0, np.append(image_copies(data).clusters, 0)[places], -1 - np.arange(len(ids)))
    )
