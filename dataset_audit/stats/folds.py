"""Deal units of rows into hands of given sizes, each with its share of every stratum."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dataset_audit.errors import AuditError
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils.arrays import Floats, Ints
from dataset_audit.utils.words import counted

# Stopping short of the very best deal leaves room for another seed to give another one.
TOLERANCE = 0.005
MOST_EXCHANGES = 300
UNITS_TRIED = 300
STRATA_EVENED = 500


def assign_folds(units: Ints, strata: Ints, shares: Sequence[float], rng: np.random.Generator) -> Ints:
    """Each row's hand. Rows of one unit stay together, and no hand is empty."""
    units = dense_codes(units)
    sizes = np.bincount(units)
    if len(sizes) < len(shares):
        raise AuditError(f"the rows form only {counted(len(sizes), 'source')} or set of copies: too few to split so")
    strata = _commonest_first(strata)
    hands = _dealt_in_turn(units, strata, shares, rng)
    if sizes.max() > 1:
        _even_out(hands, units, strata.clip(max=STRATA_EVENED), np.array(shares), rng)
    for empty in np.setdiff1d(np.arange(len(shares)), hands):
        spare = rng.permutation(np.flatnonzero(np.bincount(hands)[hands] > 1))
        hands[spare[sizes[spare].argmin()]] = empty
    return hands[units]


def _commonest_first(strata: Ints) -> Ints:
    return np.argsort(np.argsort(-np.bincount(strata), kind="stable"))[strata]


def _dealt_in_turn(units: Ints, strata: Ints, shares: Sequence[float], rng: np.random.Generator) -> Ints:
    """A unit counts for its rarest stratum, whose units are shuffled and cut at the shares."""
    kinds = np.zeros(units.max() + 1, np.intp)
    np.maximum.at(kinds, units, strata)
    weights = np.bincount(units, strata == kinds[units])
    order = rng.permutation(len(kinds))
    order = order[np.argsort(kinds[order], kind="stable")]
    totals = np.bincount(kinds, weights)
    before = np.cumsum(weights[order]) - weights[order] - (np.cumsum(totals) - totals)[kinds[order]]
    # A random offset rounds each stratum up or down, so that many small strata still fill every hand.
    offsets = rng.random(len(totals))
    places = (before + weights[order] * offsets[kinds[order]]) / totals[kinds[order]]
    if len(set(shares)) == 1:
        places = (places + rng.integers(len(shares), size=len(totals))[kinds[order]] / len(shares)) % 1
    else:
        places[before == 0] = 0  # The first hand trains, and so gets some of every stratum.
    hands = np.empty(len(kinds), np.intp)
    hands[order] = np.searchsorted(np.cumsum(shares)[:-1], places, "right")
    return hands


def _even_out(hands: Ints, units: Ints, strata: Ints, shares: Floats, rng: np.random.Generator) -> None:
    """Move or swap units for as long as that brings the hands nearer to their shares."""
    from scipy.sparse import coo_array, hstack

    sizes = np.bincount(units)
    counts = hstack([coo_array((np.ones(len(units)), (units, strata))), coo_array(sizes[:, None])], "csr")
    totals = counts.sum(axis=0)
    scale = 1 / np.sqrt(np.maximum(totals, 1))
    held = np.stack([counts.T @ (hands == hand) for hand in range(len(shares))])
    largest = np.argsort(-sizes, kind="stable")[: UNITS_TRIED // 10]
    for _ in range(MOST_EXCHANGES):
        excess = held - np.outer(shares, totals)
        if (np.abs(excess) <= np.maximum(TOLERANCE * totals, 0.5)).all():
            return
        tried = np.union1d(largest, rng.choice(len(sizes), min(UNITS_TRIED, len(sizes)), replace=False))
        moves = _best_exchange(counts[tried].toarray() * scale, hands[tried], excess * scale)
        if not moves:
            return
        for place, hand in moves:
            unit = tried[place]
            rows = counts[[unit]].toarray()[0]
            held[hands[unit]] -= rows
            held[hand] += rows
            hands[unit] = hand


def _best_exchange(counts: Floats, hands: Ints, excess: Floats) -> list[tuple[int, int]]:
    """The units and new hands of the one move or swap that most lowers the squared excess."""
    pull = counts @ excess.T
    moves = pull - pull[np.arange(len(hands)), hands][:, None] + np.square(counts).sum(axis=1)[:, None]
    swaps = moves[:, hands] + moves[:, hands].T - 2 * counts @ counts.T
    if min(moves.min(), swaps.min()) > -1e-9:
        return []
    if moves.min() <= swaps.min():
        return [divmod(int(moves.argmin()), moves.shape[1])]
    first, second = divmod(int(swaps.argmin()), len(hands))
    return [(first, int(hands[second])), (second, int(hands[first]))]
