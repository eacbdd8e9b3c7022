"""Stratified group k-fold: assign units of rows to folds of given sizes, each with its share of every stratum."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.sparse import coo_array, hstack

from dataset_audit.errors import AuditError
from dataset_audit.stats.ranks import dense_codes, midranks
from dataset_audit.utils.arrays import Floats, Ints
from dataset_audit.utils.words import counted

# Stopping short of the very best assignment leaves room for another seed to give another one.
TOLERANCE = 0.005
TEST_SIZE = 0.2
REGRESSION_STRATA = 10
MOST_EXCHANGES = 300
UNITS_TRIED = 300
STRATA_BALANCED = 500


def assign_folds(units: Ints, strata: Ints, shares: Sequence[float], rng: np.random.Generator) -> Ints:
    """Each row's fold. Rows of one unit stay together, and no fold is empty."""
    units = dense_codes(units)
    sizes = np.bincount(units)
    if len(sizes) < len(shares):
        raise AuditError(f"the rows form only {counted(len(sizes), 'source')} or set of copies: too few for this split")
    strata = np.argsort(np.argsort(-np.bincount(strata), kind="stable"))[strata]  # The commonest is 0.
    folds = _cut_at_shares(units, strata, shares, rng)
    if sizes.max() > 1:
        _balance(folds, units, strata.clip(max=STRATA_BALANCED), np.array(shares), rng)
    for empty in np.setdiff1d(np.arange(len(shares)), folds):
        spare = rng.permutation(np.flatnonzero(np.bincount(folds)[folds] > 1))
        folds[spare[sizes[spare].argmin()]] = empty
    return folds[units]


def _cut_at_shares(units: Ints, strata: Ints, shares: Sequence[float], rng: np.random.Generator) -> Ints:
    """A unit counts for its rarest stratum, whose units are shuffled and cut at the shares."""
    rarest = np.zeros(units.max() + 1, np.intp)
    np.maximum.at(rarest, units, strata)
    weights = np.bincount(units, strata == rarest[units])
    order = rng.permutation(len(rarest))
    order = order[np.argsort(rarest[order], kind="stable")]
    totals = np.bincount(rarest, weights)
    before = np.cumsum(weights[order]) - weights[order] - (np.cumsum(totals) - totals)[rarest[order]]
    # A random offset rounds each stratum up or down, so that many small strata still fill every fold.
    offsets = rng.random(len(totals))
    places = (before + weights[order] * offsets[rarest[order]]) / totals[rarest[order]]
    if len(set(shares)) == 1:
        places = (places + rng.integers(len(shares), size=len(totals))[rarest[order]] / len(shares)) % 1
    else:
        places[before == 0] = 0  # The first fold trains, and so gets some of every stratum.
    folds = np.empty(len(rarest), np.intp)
    folds[order] = np.searchsorted(np.cumsum(shares)[:-1], places, "right")
    return folds


def _balance(folds: Ints, units: Ints, strata: Ints, shares: Floats, rng: np.random.Generator) -> None:
    """Greedy local search: move or swap units for as long as that brings the folds nearer to their shares."""

    sizes = np.bincount(units)
    counts = hstack([coo_array((np.ones(len(units)), (units, strata))), coo_array(sizes[:, None])], "csr")
    totals = counts.sum(axis=0)
    scale = 1 / np.sqrt(np.maximum(totals, 1))
    held = np.stack([counts.T @ (folds == fold) for fold in range(len(shares))])
    largest = np.argsort(-sizes, kind="stable")[: UNITS_TRIED // 10]
    for _ in range(MOST_EXCHANGES):
        excess = held - np.outer(shares, totals)
        if (np.abs(excess) <= np.maximum(TOLERANCE * totals, 0.5)).all():
            return
        tried = np.union1d(largest, rng.choice(len(sizes), min(UNITS_TRIED, len(sizes)), replace=False))
        moves = _best_exchange(counts[tried].toarray() * scale, folds[tried], excess * scale)
        if not moves:
            return
        for place, fold in moves:
            unit = tried[place]
            rows = counts[[unit]].toarray()[0]
            held[folds[unit]] -= rows
            held[fold] += rows
            folds[unit] = fold


def _best_exchange(counts: Floats, folds: Ints, excess: Floats) -> list[tuple[int, int]]:
    """The units and new folds of the one move or swap that most lowers the squared excess."""
    gradient = counts @ excess.T
    moves = gradient - gradient[np.arange(len(folds)), folds][:, None] + np.square(counts).sum(axis=1)[:, None]
    swaps = moves[:, folds] + moves[:, folds].T - 2 * counts @ counts.T
    if min(moves.min(), swaps.min()) > -1e-9:
        return []
    if moves.min() <= swaps.min():
        return [divmod(int(moves.argmin()), moves.shape[1])]
    first, second = divmod(int(swaps.argmin()), len(folds))
    return [(first, int(folds[second])), (second, int(folds[first]))]


def contiguous_blocks(order: Floats, classes: Ints, count: int) -> Ints:
    """Cut ordered rows into `count` blocks. Where they are sorted by class, each class is cut by itself."""
    places = midranks(order)
    if np.count_nonzero(np.diff(classes[np.argsort(order, kind="stable")])) < 2 * (classes.max(initial=0) + 1):
        for klass in np.unique(classes):
            places[classes == klass] = midranks(order[classes == klass])
    return (places * count).astype(np.intp)
