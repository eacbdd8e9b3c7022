"""Slices of rows in which a model's errors cluster.

Labels that are wrong at random fall on any row. Errors that can be predicted from a row's level, period or region
show a pattern that the model missed, and their labels must be left alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
lazy from scipy.special import bdtrc
lazy from scipy.stats import false_discovery_control
lazy from sklearn.tree import DecisionTreeClassifier

from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.data.columns import TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.group_counts import group_counts
from dataset_audit.models.encoding import points, quantile_encoded
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.association import association
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask
from dataset_audit.utils.caching import memoised

# A slice has this many times its expected errors. A false alarm costs only a few label issues, so the tests are mild.
LEAST_RATIO, ALPHA, FALSE_DISCOVERIES = 2, 0.01, 0.15
ROUNDS, BANDS, RANGES = 4, 8, (1024, 128, 16)
FOLDS, TREE_ROWS, TREE_COLUMNS, LEAVES, LEAF_ROWS, AXES = 3, 30_000, 20, 24, 5, 8
# An excluded column that explains this much of the label may be a copy of it, and so predict its errors.
COPY_OF_LABEL = 0.5
PEER_ROWS, FEWEST_PEERS, MOST_PEERS = 4_000, 4, 12


@dataclass(frozen=True, eq=False)
class Errors:
    """Where the model errs. The `reference` rows are a fair sample, and show how often that is usual."""

    wrong: Mask
    confidence: Floats
    predicted_class: Ints
    reference: Mask

    def expected(self, outside: Mask) -> Floats:
        """Each row's chance of an error, from the reference rows `outside` the slices that have similar predictions."""
        known = self.reference & outside
        edges = np.quantile(self.confidence[self.reference], np.arange(1, BANDS) / BANDS)
        probabilities = np.full(len(known), (self.wrong[known].sum() + 1) / (known.sum() + 2))
        for codes in (np.searchsorted(edges, self.confidence), self.predicted_class):
            seen, predicted = np.bincount(codes, known & self.wrong), np.bincount(codes, known * probabilities)
            probabilities *= ((seen + 1) / (predicted + 1))[codes]
        return probabilities.clip(max=1)


def systematic(data: Dataset, rows: Batch, errors: Errors) -> Mask:
    """The rows of the slices. Each round tests what the last one left against a rate that is nearer to chance."""
    columns = (*non_leaking_features(data), *data.roles.having("time"))
    blocks = [
        quantile_encoded(data, rows, name)[:, None] if data.type_of(name) in TABULAR else points(data, rows, [name])
        for name in columns
    ]
    axes = [axis for block in blocks for axis in block.T[:AXES]]
    keys = _level_keys(data).values()
    searches = len(keys) + len(axes) * len(RANGES)
    # The search that found each row. No other search is blamed for its error, so the finest ones come first.
    finders = np.full(len(rows), -1)
    for _ in range(ROUNDS):
        outside = finders < 0
        expected = errors.expected(outside)
        levels = (dense_codes(key(rows)) for key in keys)
        ranges = ((axis.clip(-1, 1) * count + count).astype(np.intp) for count in RANGES for axis in axes)
        for search, codes in enumerate(chain(levels, ranges)):
            counted = (finders < 0) | (finders == search)
            finders[counted & _clustered(codes, counted, errors.wrong, expected, searches)] = search
        for leaves, unseen in _regions(data, axes, errors.wrong, expected, finders < 0):
            finders[(finders < 0) & _clustered(leaves, unseen, errors.wrong, expected, FOLDS)] = searches
        if not np.any(outside & (finders >= 0) & errors.wrong):
            break
    return finders >= 0


def peers(data: Dataset, sample: Batch, issues: Mask) -> Batch:
    """More labelled rows of each level that has an issue, where the sample holds too few rows of a level to test it."""
    profiles, wanted = data.train.profiles, []
    for column, key in _level_keys(data).items():
        if source := next((each for each in data.groupings if each.name == column), None):
            counts = group_counts(data, source)
            is_code, distinct, filled = True, counts.sources[0], counts.rows[0]
        else:
            profile = profiles[column]
            is_code, distinct, filled = sample.holds_strings(column) or profile.whole, profile.distinct, profile.filled
        if is_code and len(sample) / MOST_PEERS < distinct <= filled / FEWEST_PEERS:
            wanted.append((key, np.unique(key(sample)[issues])))
    if not wanted:
        return sample.head(0)

    def level(batch: Batch) -> Hashes:
        keys = [key(batch) for key, _ in wanted]
        return np.select([np.isin(own, levels) for own, (_, levels) in zip(keys, wanted, strict=True)], keys)

    cap = int(np.clip(PEER_ROWS / sum(len(levels) for _, levels in wanted), FEWEST_PEERS, MOST_PEERS))
    drawn = data.label.labelled(data.train.draw(level, cap=cap))
    return drawn.take(~np.isin(drawn.ids, sample.ids))


@memoised
def _level_keys(data: Dataset) -> dict[str, Callable[[Batch], Hashes]]:
    sample = data.label.labelled(data.train.sample)
    unused = (
        name
        for name in data.roles.having("id", "excluded")
        if data.label.association(dense_codes(sample.hashes(name)), sample).strength < COPY_OF_LABEL
    )
    columns = (*non_leaking_features(data), *data.roles.having("time"), *unused)
    keys = {column: partial(Batch.hashes, column=column) for column in columns}
    return {**keys, **{grouping.name: grouping.units for grouping in data.groupings}}


def _clustered(codes: Ints, counted: Mask, wrong: Mask, expected: Floats, searches: int) -> Mask:
    """The rows of each code with too many errors (binomial tests, Benjamini-Hochberg), if any code surely has."""

    sizes, seen, predicted = (np.bincount(codes, counted * weights) for weights in (1, wrong, expected))
    # Rows were drawn for sharing a level with an error, so a code's first error does not count.
    tested = (seen > 0) & (sizes > 1)
    large, p = tested & (seen > 1) & (seen >= LEAST_RATIO * predicted), np.ones(len(sizes))
    p[large] = bdtrc(seen[large] - 2, sizes[large].astype(np.intp) - 1, predicted[large] / sizes[large])
    if p.min() > ALPHA / searches:
        return np.zeros(len(codes), bool)
    rates = np.ones(len(sizes))
    rates[tested] = false_discovery_control(p[tested])
    clustered: Mask = ((p <= ALPHA) | (rates <= FALSE_DISCOVERIES))[codes] & (rates.min() <= ALPHA / searches)
    return clustered


def _regions(
    data: Dataset, axes: list[Floats], wrong: Mask, expected: Floats, left: Mask
) -> Iterator[tuple[Ints, Mask]]:
    """Each row's leaf in a tree that predicts the errors, and the rows that the tree has not seen, fold by fold."""

    # Errors on the hardest rows are expected already, and would use up the leaves.
    left = left & (expected <= LEAST_RATIO * np.median(expected) + 0.05)
    if not axes or np.count_nonzero(wrong & left) < LEAF_ROWS:
        return
    strengths = [association((axis[left].clip(-1, 1) * 8 + 8).astype(np.intp), 1.0 * wrong[left], 2).p for axis in axes]
    matrix = np.stack([axes[index] for index in np.argsort(strengths, kind="stable")[:TREE_COLUMNS]], axis=1)
    order = data.random("error regions").permutation(len(left))
    tree = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=LEAVES, min_samples_leaf=LEAF_ROWS, random_state=0
    )
    for fold in range(FOLDS):
        seen = left & (order % FOLDS != fold) & (order < TREE_ROWS)
        yield tree.fit(matrix[seen], wrong[seen]).apply(matrix), left & ~seen
