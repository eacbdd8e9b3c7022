"""How often rows would repeat by chance."""

from collections.abc import Sequence

import numpy as np

from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils.arrays import Floats, Hashes, Ints

DRAWS = 4_000
FEW_LEVELS, MOST_LEVELS = 16, 128
ROWS_PER_LEVEL = 50
MOST_DEPENDENT = 60


def row_chances(columns: Sequence[Hashes], rng: np.random.Generator) -> Floats:
    """Make up rows like those of a sample, and give the chance that one more row equals each.

    Cells are drawn column by column. A column of few levels is drawn given the earlier one that it depends on most,
    because columns that go together make rows repeat more than independent ones do.
    """
    chances = np.ones(DRAWS)
    drawn: list[tuple[Ints, Ints]] = []
    # The finest first, so that a recoding is drawn after the column that it is made from.
    for codes in sorted(map(dense_codes, columns), key=lambda codes: -codes.max()):
        few = (
            codes.max() < np.clip(len(codes) / ROWS_PER_LEVEL, FEW_LEVELS, MOST_LEVELS) and len(drawn) < MOST_DEPENDENT
        )
        parent: Ints = np.zeros(len(codes), np.intp)
        parent_draws: Ints = np.zeros(DRAWS, np.intp)
        if few and drawn:
            parent, parent_draws = max(drawn, key=lambda earlier: _information(earlier[0], codes))
        sizes = np.bincount(parent)
        first = (np.cumsum(sizes) - sizes)[parent_draws]
        rows = np.argsort(parent, kind="stable")[first + rng.integers(sizes[parent_draws])]
        pairs = parent * (codes.max() + 1) + codes
        # Leaving the drawn row out, a value seen once has no chance of being seen again.
        chances *= (np.bincount(pairs)[pairs[rows]] - 1) / np.maximum(sizes[parent_draws] - 1, 1)
        if few:
            drawn.append((codes, codes[rows]))
        if chances.max() < 1e-14:
            break
    return chances


def expected_repeats(chances: Floats, rows: int) -> float:
    """Rows that would equal an earlier one."""
    copies = np.maximum(chances * rows, 1e-12)
    return float(rows * np.mean(1 + np.expm1(-copies) / copies))


def expected_matches(chances: Floats, rows: int, other_rows: int) -> float:
    """Of `other_rows` rows, those that would equal one of `rows` rows."""
    return float(other_rows * np.mean(-np.expm1(-chances * rows)))


def beyond_chance(seen: int, expected: float) -> bool:
    """Allows for the noise of a count, and for columns that depend on each other in more ways than were modelled."""
    return bool(seen > 1.5 * expected + 4 * max(expected, 0.0) ** 0.5)


def _information(first: Ints, second: Ints) -> float:
    """Mutual information, less the second column's own entropy."""

    def entropy(codes: Ints) -> float:
        sizes = np.bincount(codes)
        return float(-(sizes * np.log(np.maximum(sizes, 1))).sum())

    return entropy(first[:DRAWS]) - entropy(first[:DRAWS] * MOST_LEVELS + second[:DRAWS])


def collision_rate(codes: Ints) -> float:
    """The chance that two rows have the same code."""
    sizes = np.bincount(codes)
    return float((sizes * (sizes - 1)).sum() / max(len(codes) * (len(codes) - 1), 1))
