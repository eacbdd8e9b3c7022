"""Balance classes by dropping or adding rows. Arrays in, arrays out; imbalanced-learn does most of the work."""

from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
lazy from imblearn import under_sampling as under
lazy from imblearn.over_sampling import ADASYN, SMOTE
lazy from sklearn.cluster import KMeans
lazy from sklearn.metrics import pairwise_distances_argmin, silhouette_score

from dataset_audit.config.remedy_options import UNDER_SAMPLERS
from dataset_audit.errors import AuditError
from dataset_audit.models.neighbours import squared_distances
from dataset_audit.utils.arrays import Floats, Ints

NEIGHBOURS = 5
NEAR_MISS_NEIGHBOURS = 3
MOST_CLUSTERS = 8
SILHOUETTE_ROWS = 1_000
BLOCK_ROWS, TIE = 128, 1e-9
RANDOM_SAMPLERS = ("random-under", "random-over")


@dataclass(frozen=True, eq=False)
class Resampled:
    """The positions of the rows `kept`, and the `points` added, each with the real row of its class nearest to it."""

    kept: Ints
    points: Floats
    donors: Ints


def is_installed() -> bool:
    return find_spec("imblearn") is not None


def require_library(what: str) -> None:
    if not is_installed():
        raise AuditError(f"{what} needs imbalanced-learn; install dataset-audit with its `resample` extra")


def resample(method: str, matrix: Floats, labels: Ints, seed: int) -> Resampled:
    """Undersample every class but the rarest, or oversample every class to the size of the commonest."""

    everyone = np.arange(len(labels))
    classes, counts = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        raise AuditError("resampling needs two classes")
    if method in UNDER_SAMPLERS:
        return Resampled(
            np.unique(_undersampled(method, matrix, labels, int(counts.min()), seed)), matrix[:0], everyone[:0]
        )
    points, donors = [matrix[:0]], [everyone[:0]]
    for klass, wanted in zip(classes, counts.max() - counts, strict=True):
        if wanted:
            members = np.flatnonzero(labels == klass)
            if method == "random-over" or len(members) == 1:
                donors.append(np.random.default_rng(seed).choice(members, wanted))
                points.append(matrix[donors[-1]])
            else:
                points.append(_synthesised(method, matrix, members, int(wanted), seed))
                donors.append(members[pairwise_distances_argmin(points[-1], matrix[members])])
    return Resampled(everyone, np.concatenate(points), np.concatenate(donors))


def _undersampled(method: str, matrix: Floats, labels: Ints, fewest: int, seed: int) -> Ints:

    if method == "condensed":
        return _condensed(matrix, labels, seed)
    sampler = {
        "random-under": under.RandomUnderSampler(random_state=seed),
        "tomek": under.TomekLinks(),
        "one-sided": under.OneSidedSelection(random_state=seed),
        "neighbourhood-cleaning": under.NeighbourhoodCleaningRule(),
        "near-miss": under.NearMiss(n_neighbors=int(min(NEAR_MISS_NEIGHBOURS, fewest))),
    }[method]
    try:
        sampler.fit_resample(matrix, labels)
    except ValueError as error:
        raise AuditError(f"{method} cannot resample these rows: {str(error).splitlines()[0]}") from error
    kept: Ints = sampler.sample_indices_
    # Cleaning can take a small class for noise in a larger one.
    return np.concatenate([kept, np.flatnonzero(~np.isin(labels, labels[kept]))])


def _condensed(matrix: Floats, labels: Ints, seed: int) -> Ints:
    """Hart's condensed nearest neighbour rule: from the rarest class on, add each row that those kept misclassify.

    Passes repeat until none is added. imbalanced-learn makes one pass for each class, and takes minutes.
    """
    classes, counts = np.unique(labels, return_counts=True)
    kept = np.flatnonzero(labels == classes[counts.argmin()]).tolist()
    others = np.random.default_rng(seed).permutation(np.setdiff1d(np.arange(len(labels)), kept))
    blocks, points = np.array_split(others, len(others) // BLOCK_ROWS + 1), matrix - matrix.mean(axis=0, dtype=float)
    # Each row's squared distance to the nearest kept row of its own class, and of another.
    to_own, to_other = np.full((2, len(labels)), np.inf)

    def measure(rows: Ints, added: list[int]) -> None:
        squares, same = squared_distances(points[rows], points[added]), labels[rows, None] == labels[added]
        for nearest, among in ((to_own, same), (to_other, ~same)):
            nearest[rows] = np.minimum(nearest[rows], np.where(among, squares, np.inf).min(axis=1, initial=np.inf))

    measured = np.zeros(len(blocks), np.intp)
    while measured.min() < len(kept):
        for place in range(len(blocks)):
            block = blocks[place]
            measure(block, kept[measured[place] :])
            # A tie counts as an error, so that the result holds however ties are broken.
            while len(wrong := np.flatnonzero(to_other[block] <= to_own[block] + TIE)):
                kept.append(block[wrong[0]])
                block = blocks[place] = np.delete(block, wrong[0])
                measure(block, kept[-1:])
            measured[place] = len(kept)
    return np.array(kept, np.intp)


def _synthesised(method: str, matrix: Floats, members: Ints, wanted: int, seed: int) -> Floats:
    if method == "adasyn":
        return _adasyn(matrix, members, wanted, seed)
    own = matrix[members]
    clusters = _clusters(own, seed) if method == "asmo" else [own]
    ends = np.rint(np.cumsum([len(cluster) for cluster in clusters]) * wanted / sum(map(len, clusters)))
    quotas = np.diff(ends, prepend=0).astype(int).tolist()
    return np.concatenate([_smote(cluster, quota, seed) for cluster, quota in zip(clusters, quotas, strict=True)])


def _smote(own: Floats, wanted: int, seed: int) -> Floats:

    sampler = SMOTE(sampling_strategy={1: len(own) + wanted}, k_neighbors=min(NEIGHBOURS, len(own) - 1))
    # SMOTE looks at one class only, but insists on a second. New rows follow the given ones.
    given, labels = np.vstack([own, own[:1]]), np.r_[np.ones(len(own), int), 0]
    points: Floats = sampler.set_params(random_state=seed).fit_resample(given, labels)[0][len(given) :]
    return points


def _adasyn(matrix: Floats, members: Ints, wanted: int, seed: int) -> Floats:

    sampler = ADASYN(sampling_strategy={1: len(members) + wanted}, n_neighbors=min(NEIGHBOURS, len(members) - 1))
    labels = np.isin(np.arange(len(matrix)), members).astype(int)
    try:
        points: Floats = sampler.set_params(random_state=seed).fit_resample(matrix, labels)[0][len(matrix) :]
    except RuntimeError, ValueError:
        # No row borders on another class, or each one's quota rounds to none. Then all rows count alike.
        return _smote(matrix[members], wanted, seed)
    return points


def _clusters(own: Floats, seed: int) -> list[Floats]:
    """The k-means clusters with the best silhouette, less those of a single row."""

    scored = np.random.default_rng(seed).permutation(len(own))[:SILHOUETTE_ROWS]
    best, assigned = 0.0, np.zeros(len(own), int)
    for count in range(2, min(MOST_CLUSTERS, len(np.unique(own, axis=0)) // 2) + 1):
        tried = KMeans(count, random_state=seed).fit_predict(own)
        if np.ptp(tried[scored]) and (score := silhouette_score(own[scored], tried[scored])) > best:
            best, assigned = score, tried
    return [own[assigned == cluster] for cluster in np.flatnonzero(np.bincount(assigned) > 1)]
