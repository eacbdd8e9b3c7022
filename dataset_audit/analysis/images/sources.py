"""Images from one source: those whose names share a stem, or bursts of like frames."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dataset_audit.analysis.images.copies import copy_sets, gallery, image_copies
from dataset_audit.analysis.images.matching import descriptors
from dataset_audit.data.dataset import Dataset
from dataset_audit.models.neighbours import joined
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.scan.hashing import mix_bits
from dataset_audit.stats.metrics import auc
from dataset_audit.stats.ranks import dense_codes, pairs_within, place_among_equals
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask
from dataset_audit.utils.caching import memoised

FEWEST_SOURCES, FEWEST_PAIRS, PAIRS = 8, 30, 3_000
# A few large groups, such as the planes of a scan, must not speak for many small ones.
PAIRS_A_SOURCE = 5
# How often two images of one source must be more alike than two others of their class.
LEAST_AUC = 0.7
# Adjacent frames are one burst if they are this many deviations more alike than other pairs, and at least this much.
DEVIATIONS, LEAST_ALIKE = 3.0, 0.7
# The share of the rows that sources must join to an earlier one.
LEAST_JOINED = 0.1
MOST_FRAMES_SKIPPED = 30
# What stays of a name without its last number, and then without all that follows its first number or word.
_LAST_NUMBER = re.compile(r"(?s)(.*?)(\d{1,15})\D*$")
_STEMS = (_LAST_NUMBER, re.compile(r"(\D*\d+)"), re.compile(r"([^\W_]+)"))


@dataclass(frozen=True)
class ImageSources(Grouping):
    """No cell holds their names, so each row's source is looked up. `kind` says how they were found."""

    kind: str = ""
    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64), compare=False, repr=False)
    codes: Ints = field(default_factory=lambda: np.empty(0, np.intp), compare=False, repr=False)

    def keys(self, batch: Batch) -> Hashes:
        places = np.searchsorted(self.ids, batch.ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[places] == batch.ids, mix_bits(self.codes[places].astype(np.uint64) + np.uint64(1)), 0)


@memoised
def image_sources(data: Dataset) -> ImageSources | None:
    if (column := data.roles.image) is None or len((images := gallery(data)).ids) < 2 * FEWEST_PAIRS:
        return None
    label = data.target if data.target and data.target.classes else None

    def named(batch: Batch) -> tuple[Ints, list[str], Ints]:
        classes = label.strata(batch) if label else np.zeros(len(batch), np.intp)
        return batch.ids, batch.strings(column).fill_null("").to_pylist(), classes

    parts = list(data.runner.map(named, [table.name for table in data.tables]))
    ids, classes = (np.concatenate([part[place] for part in parts]) for place in (0, 2))
    order = np.argsort(ids)[np.searchsorted(np.sort(ids), images.ids)]
    paths = np.array([name.replace("\\", "/") for part in parts for name in part[1]], object)[order]
    search = _Search(data, descriptors(images.thumbnails)[images.distinct], classes[order], copy_sets(data, images.ids))
    folders, _, names = zip(*(path.rpartition("/") for path in paths), strict=True)
    names = tuple(name.rpartition(".")[0] or name for name in names)
    stems = [np.array([found[1] if (found := stem.match(name)) else name for name in names], object) for stem in _STEMS]
    for kind, keys in (
        *(("the stems of the images' names", each) for each in stems),
        ("the images' folders", np.array([folder.rpartition("/")[2] for folder in folders], object)),
    ):
        if search.are_sources(codes := search.by_class(keys)):
            return ImageSources(column, kind=kind, ids=images.ids, codes=codes)
    numbers = np.array([int(found[2]) if (found := _LAST_NUMBER.match(name)) else -1 for name in names])
    bursts = search.bursts(search.by_class(stems[0]), numbers, image_copies(data).scenes[images.distinct])
    return (
        None
        if bursts is None
        else ImageSources(column, kind="frames of nearly the same view", ids=images.ids, codes=bursts)
    )


class _Search:
    """Copies are alike whatever their names, and so are no evidence."""

    def __init__(self, data: Dataset, points: Floats, classes: Ints, copies: Ints) -> None:
        self._points, self._classes, self._copies = points, classes, copies
        order = data.random("strangers").permutation(len(points))
        first, second = (order[rows[:PAIRS]] for rows in pairs_within(classes[order]))
        self._strangers = first, second

    def by_class(self, names: NDArray[np.object_]) -> Ints:
        """Classes often number their files alike, so a name is one source only within a class."""
        return dense_codes(pd.factorize(names)[0] * (self._classes.max() + 1) + self._classes)

    def are_sources(self, codes: Ints) -> bool:
        sizes = np.bincount(codes)
        is_many = np.count_nonzero(sizes > 1) >= max(FEWEST_SOURCES, 2 * len(np.unique(self._classes)))
        if not is_many or len(sizes) > (1 - LEAST_JOINED) * len(codes) or sizes.max() > len(codes) / 4:
            return False
        first, second = pairs_within(codes)
        pairs = np.flatnonzero(self._copies[first] != self._copies[second])
        pairs = pairs[place_among_equals(codes[first[pairs]]) < PAIRS_A_SOURCE][:PAIRS]
        same = self._alike(first[pairs], second[pairs])
        others = self._alike(*self._strangers)[codes[self._strangers[0]] != codes[self._strangers[1]]]
        scores = np.r_[same, others]
        return len(same) >= FEWEST_PAIRS and auc(np.arange(len(scores)) < len(same), scores) >= LEAST_AUC

    def bursts(self, stems: Ints, numbers: Ints, scenes: Ints) -> Ints | None:
        """Frames of one scene, and like ones that are numbered in a row."""
        order = np.lexsort([numbers, stems])
        first, second = order[:-1], order[1:]
        # Some of the other pairs share a burst too, so only the lower half shows how they spread.
        low, usual = np.quantile(np.arctanh(0.999 * np.r_[0, self._alike(*self._strangers)]), [0.16, 0.5])
        least = max(float(np.tanh(usual + DEVIATIONS * (usual - low))), LEAST_ALIKE)
        follows: Mask = (
            (stems[first] == stems[second])
            & (numbers[first] >= 0)
            & (numbers[second] - numbers[first] <= MOST_FRAMES_SKIPPED)
        )
        adjacent = follows & (self._alike(first, second) > least)
        codes = joined([scenes], [(first[adjacent], second[adjacent])])
        beyond_copies = self._copies.max() - codes.max()
        return codes if beyond_copies >= max(LEAST_JOINED * len(codes), FEWEST_PAIRS) else None

    def _alike(self, first: Ints, second: Ints) -> Floats:
        return np.asarray((self._points[first] * self._points[second]).sum(axis=1))
