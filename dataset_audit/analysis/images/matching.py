"""Whether two thumbnails show one picture, though resized, recompressed, brightened, cropped or mirrored.

A few low frequencies of the DCT propose pairs. Then their fine detail must agree, once they are aligned.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dataset_audit.io.images.thumbnails import SIDE
from dataset_audit.models.neighbours import leaves
from dataset_audit.utils.arrays import Floats, Ints, Mask

Thumbnails = NDArray[np.uint8]

FREQUENCIES, LEAF_ROWS, TREES, CANDIDATES, USUAL_RANK = 7, 4_000, 3, 3, 12
# Each image is looked for as it is, mirrored, and cropped.
ZOOMS = (1, -1, 0.9, 0.81)
LEAST_PROPOSED = 0.7
# The correlation of fine detail that makes a copy. Less does if the two stand out from their neighbours. The next
# slice of a scan reaches only `ALIKE`.
SURE, LIKELY, ALIKE = 0.985, 0.965, 0.9
STANDS_OUT = 0.6
# No spot of a copy may differ by more than this share of the picture's mean detail, as where a digit is another.
MOST_LOCAL, SPOT = 1.0, 1.5
# Alignment leaves out a margin, and so allows for a crop of an eighth on each side.
MARGIN = 5
FINE, COARSE = 0.7, 2.2
# Detail of fewer levels of grey than this may be noise.
FAINT = 3
PAIRS_AT_ONCE = 500
_INNER = slice(MARGIN, SIDE - MARGIN)
_PLACES = np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2


def descriptors(thumbnails: Thumbnails, zoom: float = 1.0) -> Floats:
    """Unit vectors, whose dot product is high for like layouts. That of a blank image is zero.

    They describe the middle `zoom` of each side, which is mirrored if that is negative.
    """
    steps = np.arange(FREQUENCIES)
    cosines = np.cos(np.pi * steps[:, None] * (np.arange(SIDE) + 0.5) / SIDE).astype(np.float32)
    down, across = cosines @ _interpolation(np.array([abs(zoom), zoom], np.float32), np.zeros(2, np.float32))
    # In photographs the lowest frequencies would drown the others.
    weights = np.sqrt(np.hypot(*np.meshgrid(steps, steps))).astype(np.float32)
    parts: list[Floats] = [np.empty((0, FREQUENCIES**2), np.float32)]
    for start in range(0, len(thumbnails), 5_000):
        some = thumbnails[start : start + 5_000].astype(np.float32)
        found = ((down @ some @ across.T) * weights).reshape(len(some), -1)
        parts.append(_unit(found) * (some.std(axis=(1, 2)) > 2)[:, None])
    return np.concatenate(parts)


def like_pairs(thumbnails: Thumbnails, rng: np.random.Generator) -> tuple[Ints, Ints, Floats, Mask]:
    """Pairs of positions, the correlation of their detail, and whether they are copies or merely alike."""
    first, second, zooms, stands_out = _proposed(np.concatenate([descriptors(thumbnails, each) for each in ZOOMS]), rng)
    scores = np.zeros(len(first))
    for some in np.array_split(np.arange(len(first)), len(first) // PAIRS_AT_ONCE + 1) if len(first) else ():
        these, those = (thumbnails[each[some]].astype(np.float32) for each in (first, second))
        those[zooms[some] < 0] = those[zooms[some] < 0, :, ::-1]
        scores[some] = _agreement(_detail(these), _detail(those))
        if (rows := (scores[some] < SURE) & stands_out[some]).any():
            warps = _warps(those[rows], these[rows], np.abs(zooms[some[rows]]))
            fitted = (_detail(each)[:, _INNER, _INNER] for each in (these[rows], _warped(those[rows], warps)))
            scores[some[rows]] = np.maximum(scores[some[rows]], _agreement(*fitted))
    is_copy = scores >= np.where(stands_out, LIKELY, SURE)
    kept = is_copy | (stands_out & (scores >= ALIKE))
    return first[kept], second[kept], scores[kept], is_copy[kept]


def _proposed(points: Floats, rng: np.random.Generator) -> tuple[Ints, Ints, Floats, Mask]:
    """Each pair once, the zoom that fits the second to the first, and whether they stand out from their neighbours."""
    count = len(points) // len(ZOOMS)
    found: list[Ints] = [np.empty((3, 0), np.intp)]
    for _ in range(TREES if len(points) > LEAF_ROWS else 1):
        for leaf in leaves(points, np.arange(len(points)), rng, LEAF_ROWS):
            found += _within(points, leaf, count)
    rows, others, stands_out = np.concatenate(found, axis=1)
    variants, others = np.divmod(others, max(count, 1))
    keys = (np.minimum(rows, others) * count + np.maximum(rows, others)) * 2 + (variants == 1)
    order = np.lexsort([-stands_out, keys])
    kept = order[np.unique(keys[order], return_index=True)[1]]
    return rows[kept], others[kept], np.array(ZOOMS, np.float32)[variants[kept]], stands_out[kept] > 0


def _within(points: Floats, leaf: Ints, count: int) -> Iterator[Ints]:
    rows = leaf[leaf < count]
    alike = points[rows] @ points[leaf].T
    alike[rows[:, None] == leaf % max(count, 1)] = -1
    places, ranked = np.arange(len(rows)), []
    for _ in range(min(USUAL_RANK, len(leaf))):
        best = alike.argmax(axis=1)
        ranked.append((best, alike[places, best]))
        alike[places, best] = -1
    for best, score in ranked[:CANDIDATES]:
        stands_out = 1 - score <= STANDS_OUT * (1 - ranked[-1][1])
        yield np.array([rows, leaf[best], stands_out])[:, score >= LEAST_PROPOSED]


def _detail(images: Floats) -> Floats:
    """A difference of Gaussians, which drops both the lighting and the noise of compression."""
    return _blurred(images, FINE) - _blurred(images, COARSE)


def _blurred(images: Floats, sigma: float) -> Floats:
    weights = _gaussian(sigma, np.size(images, 1))
    return np.asarray(weights @ images @ weights.T)


@cache
def _gaussian(sigma: float, side: int) -> Floats:
    weights = np.exp(-np.square((np.arange(side)[:, None] - np.arange(side)) / sigma) / 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _agreement(these: Floats, those: Floats) -> Floats:
    """The correlation of each pair, or 0 where one spot of the picture differs.

    Detail counts alike everywhere, or a strong outline, such as a skull's, would drown what differs inside it.
    """
    local = _blurred(np.square(_normed(these) - _normed(those)), SPOT).max(axis=(1, 2)) * these[0].size
    these, those = (_normed(each / np.sqrt(_blurred(np.square(each), SPOT) + FAINT**2)) for each in (these, those))
    return np.asarray((these * those).sum(axis=(1, 2)) * (local <= MOST_LOCAL))


def _normed(images: Floats) -> Floats:
    return _unit(images.reshape(len(images), -1)).reshape(images.shape)


def _warps(images: Floats, templates: Floats, zooms: Floats) -> Floats:
    """The scale and shift along each axis that fit the images to the templates, by Lucas-Kanade from coarse to fine."""
    warps = zooms[:, None] * np.array([1, 0, 1, 0], np.float32)
    for sigma, steps in ((COARSE, 4), (1.0, 3)):
        moving, fixed = _blurred(images, sigma), _blurred(templates, sigma)
        down, across = np.gradient(fixed, axis=(1, 2))
        # The last two columns take up a change of contrast and of brightness.
        terms = (
            down * _PLACES[:, None],
            down,
            across * _PLACES,
            across,
            fixed - fixed.mean(axis=(1, 2), keepdims=True),
            np.ones_like(fixed),
        )
        design = np.stack(terms, axis=1)[:, :, _INNER, _INNER].reshape(len(images), len(terms), -1)
        inverse = np.linalg.inv((design @ design.swapaxes(1, 2)).astype(float) + 1e-3 * np.eye(6))
        for _ in range(steps):
            fitted = (inverse @ (design @ _warped(moving, warps)[:, _INNER, _INNER].reshape(len(images), -1, 1)))[
                :, :, 0
            ]
            warps -= fitted[:, :4] / np.maximum(fitted[:, 4:5], 0.3)
            warps = warps.clip([0.72, -MARGIN, 0.72, -MARGIN], [1.38, MARGIN, 1.38, MARGIN]).astype(np.float32)
    return warps


def _warped(images: Floats, warps: Floats) -> Floats:
    return np.asarray(
        _interpolation(warps[:, 0], warps[:, 1]) @ images @ _interpolation(warps[:, 2], warps[:, 3]).swapaxes(1, 2)
    )


def _interpolation(scales: Floats, shifts: Floats) -> Floats:
    """For each scale and shift, the matrix that resamples one axis."""
    places = (scales[:, None] * _PLACES + shifts[:, None]).clip(_PLACES[0], _PLACES[-1])
    return np.asarray(np.maximum(1 - np.abs(places[:, :, None] - _PLACES), 0))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-3)))
