"""Find the patient, device or customer among the columns, and measure what mixing its rows costs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from dataset_audit.analysis.duplicates.columns import duplicate_column_groups
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.experiments import LEAST_GAP, LEAST_SEARCHED_GAP, HeldOut, Units
from dataset_audit.analysis.images.sources import image_sources
from dataset_audit.analysis.leakage.series import is_panel, series_key
from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.analysis.sources.candidates import distinct_sample, joint_candidates, single_candidates
from dataset_audit.analysis.sources.likeness import (
    FEWEST_SOURCES,
    LEAST_CORRELATION,
    PAIRS,
    is_named_as_source,
    is_open,
)
from dataset_audit.data.columns import SPATIAL, TABULAR
from dataset_audit.data.columns.text import Text
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.group_counts import group_counts
from dataset_audit.data.roles import last_word
from dataset_audit.data.samples import MODEL_ROWS, adjacent_pairs, learning_sample, run_sample, unit_sample
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.encoding import points, standardised
from dataset_audit.models.neighbours import find_neighbours
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.collisions import collision_rate
from dataset_audit.stats.metrics import auc
from dataset_audit.stats.ranks import dense_codes, midranks, place_among_equals, run_starts
from dataset_audit.utils.arrays import Floats, Hashes, Ints
from dataset_audit.utils.caching import memoised

# A column that only the target follows is taken for a source from this many levels.
FEWEST_PANEL_SOURCES = 25
LEAST_TARGET_CORRELATION = 0.15
CANDIDATES_PROBED = 3
# Once the sources are known to exist, their gap need only be likely.
LIKELY_Z = 1.0
ROWS_MATCHED = 500
SIGNATURE = 0.25
PAST_SHARE, MANY_NEW = 0.7, 0.2


@dataclass(frozen=True)
class Candidate:
    """How much more alike two rows of one source are than two others (intraclass correlation): 0 no more, 1 identical.

    A combination of columns, or a measurement, `is_searched`: nothing but its repeats suggests that it is a name.
    """

    grouping: Grouping
    is_searched: bool
    sources: int
    features: float
    target: float

    @property
    def is_named(self) -> bool:
        return not self.is_searched and is_named_as_source(self.grouping.column)

    @property
    def moves_target(self) -> bool:
        return self.sources >= FEWEST_PANEL_SOURCES and self.target >= LEAST_TARGET_CORRELATION


@memoised
def hidden_source(data: Dataset) -> Grouping | None:
    """The undeclared source that most inflates a score or, without a target, that the features identify."""
    if data.lacks_embeddings:
        return next(iter(named_sources(data)), None) or image_sources(data)
    plausible = (each for each in _candidates(data) if _is_plausible(data, each))
    for each in islice(plausible, CANDIDATES_PROBED):
        grouping = each.grouping
        if data.target is None:
            if is_identified(data, grouping):
                return grouping
        elif not each.is_searched and (_is_key(grouping.column) or is_identified(data, grouping)):
            if source_gap(data, grouping).gap.inflates(LIKELY_Z):
                return grouping
        elif _is_listed_by(data, each):
            if source_gap(data, grouping).gap.inflates():
                return grouping
        elif each.moves_target and source_gap(data, grouping).gap.inflates(least=LEAST_SEARCHED_GAP):
            return grouping
    return image_sources(data)


def named_sources(data: Dataset) -> list[Grouping]:
    """Columns that repeat, and are named as people are."""
    return [each.grouping for each in _candidates(data) if each.is_named]


def is_contiguous(data: Dataset, grouping: Grouping) -> bool:
    """Rows of one source mostly follow each other, in time or in the file."""
    sample = run_sample(data, MODEL_ROWS)
    keys, (first, second) = grouping.keys(sample), adjacent_pairs(data, sample)
    return bool(np.mean(keys[first] == keys[second]) >= 0.5 * np.mean(place_among_equals(keys) > 0))


def _is_plausible(data: Dataset, each: Candidate) -> bool:
    if not each.is_searched:
        return not _is_category(data, each)
    # Measurements repeat in many a sound table, and in every slow series or panel, whose order is the better unit.
    is_measured = not all(data.train.profiles[name].whole for name in each.grouping.columns)
    if not each.moves_target or (is_measured and (series_key(data) or is_contiguous(data, each.grouping))):
        return False
    return _is_open(data, each)


def closed_categories(data: Dataset) -> list[Grouping]:
    """Columns of names that would be sources, were their levels not a closed set."""
    found = (
        each for each in _candidates(data) if not each.is_searched and (each.moves_target or each.features >= SIGNATURE)
    )
    closed = (each.grouping for each in found if _is_category(data, each))
    return [each for each in closed if data.train.sample.holds_strings(each.column) or _is_key(each.column)]


def _is_key(column: str) -> bool:
    return is_named_as_source(column) or last_word(column) == "id"


@memoised
def source_gap(data: Dataset, grouping: Grouping) -> HeldOut:
    """The same rows predicted on a random split, and with their source unseen."""

    def draw(size: int) -> Units:
        sample = whole_sources(data, grouping, size)
        # Copies share every value, so holding out any column's levels would cost what the copies were worth.
        distinct = identity(data).distinct(sample)
        if grouping not in data.groupings and len(distinct) < 0.97 * len(sample):
            sample = distinct
        return Units(sample, grouping.units(sample), keys=numbered_keys(data, [grouping]))

    return HeldOut(data, draw, LEAST_SEARCHED_GAP if grouping.others else LEAST_GAP)


def numbered_keys(data: Dataset, groupings: Sequence[Grouping]) -> tuple[Grouping, ...]:
    """The sources that a feature names by a whole number."""
    numbers = data.features(ColumnType.NUMBER)
    return tuple(each for each in groupings if each.name in numbers and data.train.profiles[each.name].whole)


def _is_listed_by(data: Dataset, each: Candidate) -> bool:
    """The file gives all rows of one source, and then those of the next."""
    if each.is_searched:
        return False
    keys = each.grouping.keys(data.train.sample)[np.argsort(data.train.sample.ids)]
    return bool(run_starts(keys).sum() == len(np.unique(keys)))


@memoised
def _candidates(data: Dataset) -> list[Candidate]:
    """Those whose rows are alike, the most alike first. A column outranks a stem or a combination about as good."""
    screened = filter(None, (_screen(data, each) for each in (*single_candidates(data), *joint_candidates(data))))
    alike = [
        each
        for each in screened
        if each.features >= LEAST_CORRELATION
        or each.moves_target
        or _is_key(each.grouping.name)
        or _is_listed_by(data, each)
    ]

    def rank(each: Candidate) -> float:
        is_plain = not each.is_searched and each.grouping.pattern is None
        return (each.features + each.target) * (1 if is_plain else 0.8)

    return sorted(alike, key=rank, reverse=True)


@memoised
def keeps_arriving(data: Dataset, grouping: Grouping) -> bool:
    """Many of the latest rows come from sources that no earlier row has."""
    time = data.time
    cut = np.quantile(data.sorted_values(time.column), PAST_SHARE)

    def emit(batch: Batch) -> Hashes:
        return np.column_stack([grouping.keys(batch), (time.values(batch) > cut).astype(np.uint64)])

    def count(records: Hashes) -> tuple[int, int]:
        keys, is_late = records[:, 0], records[:, 1] > 0
        return int(is_late.sum()), int(np.isin(keys[is_late], keys[~is_late]).sum())

    late, known = map(sum, zip(*data.shuffle(emit, count, data.train), strict=True))
    return bool(known < (1 - MANY_NEW) * late)


def _is_open(data: Dataset, each: Candidate) -> bool:
    """Its members keep arriving, or have few rows each."""
    if data.roles.time and keeps_arriving(data, each.grouping):
        return True
    return is_open(data.train.rows, each.sources) and not (data.roles.time and is_panel(data, each.grouping))


def _is_category(data: Dataset, each: Candidate) -> bool:
    """The model will meet these same levels. People are sources however few they are."""
    return not (each.is_named or _is_open(data, each))


def _screen(data: Dataset, grouping: Grouping) -> Candidate | None:
    """From pairs of sampled rows. None unless sources are many and of comparable size, as categories seldom are."""
    sample, names, matrix, labels = _standardised(data)
    keys = grouping.keys(sample)
    measured = grouping == Grouping(grouping.column) and not sample.holds_strings(grouping.column)
    rows = np.flatnonzero(keys)
    rows = rows[np.argsort((sample.numbers(grouping.column) if measured else keys)[rows], kind="stable")]
    starts = run_starts(keys[rows])
    sources, chance = int(starts.sum()), collision_rate(np.cumsum(starts))
    rng = data.random("pairs")
    paired = rng.permutation(np.flatnonzero(~starts))
    # Most rows of the whole table must have another of their source.
    repeats = len(paired) >= 15 and chance * data.train.rows >= 0.6 and len(rows) >= len(keys) / 2
    # A measurement with a pile, as of zeros, names no sources.
    sizes, is_whole = np.bincount(np.cumsum(starts)), all(data.train.profiles[name].whole for name in grouping.columns)
    repeats = repeats and bool(sizes.max() <= (len(paired) / 3 if is_whole else 20 * np.median(sizes[sizes > 1])))
    if not repeats or sources < FEWEST_SOURCES or chance * min(max(6, 0.4 * sources), 40) > 1:
        return None
    is_other = np.array([name not in grouping.columns for name in names], bool)
    contents = [name for name in _contents(data) if name != grouping.column or grouping.pattern]
    first, second = rows[paired], rows[paired - 1]

    def alike(second: Ints) -> Floats:
        steps = matrix.take(first[:PAIRS], axis=0) - matrix.take(second[:PAIRS], axis=0)
        features = 1 - np.einsum("ij,ij->j", steps, steps)[is_other].mean() / len(steps) / 2 if is_other.any() else 0.0
        features = max([features, *(_content_similarity(data, sample, name, first, second) for name in contents)])
        return np.array([features, 0.0 if labels is None else _agreement(data, labels, first, second)])

    same = alike(second)
    if measured and not _is_key(grouping.column) and same.max() >= LEAST_CORRELATION:
        # A measurement's next value is much like it. A name's is not.
        bounds = np.append(np.flatnonzero(starts), len(rows))
        level = np.cumsum(starts)[paired] - 1
        beside = np.where(level + 2 < len(bounds), level + 1, level - 1)
        near = alike(rows[rng.integers(bounds[beside], bounds[beside + 1])]).clip(0)
        same = np.where(near > same / 2, 0.0, same - near)
    is_searched = bool(grouping.others) or not is_whole
    return Candidate(grouping, is_searched, sources, *same.tolist())


@memoised
def _contents(data: Dataset) -> list[str]:
    return [name for name in non_leaking_features(data) if data.type_of(name) not in TABULAR]


def known_sources(data: Dataset) -> tuple[Grouping, ...]:
    """The declared sources, or else the hidden one."""
    with suppress(Skip):
        return data.groupings or tuple(filter(None, [hidden_source(data)]))
    return ()


@memoised
def is_identified(data: Dataset, grouping: Grouping) -> bool:
    """A row's nearest neighbour, on the other columns, comes from its source far more often than by chance."""
    groups = (group for group in duplicate_column_groups(data) if set(grouping.columns) & set(group))
    duplicates = set(
        () if grouping.pattern and data.type_of(grouping.column) not in TABULAR else grouping.columns
    ).union(*groups)
    columns = [column for column in non_leaking_features(data) if column not in duplicates]
    sample = identity(data).distinct(whole_sources(data, grouping, MODEL_ROWS))
    if not columns or len(sample) < 2 * FEWEST_SOURCES:
        return False
    codes = dense_codes(grouping.keys(sample))
    searches = [each.nearest(sample, ROWS_MATCHED) for each in map(data.column, columns) if isinstance(each, Text)]
    if others := [column for column in columns if data.type_of(column) in SPATIAL]:
        searches.append(find_neighbours(points(data, sample, others), data.random("sources")).nearest)
    share = max(np.mean((codes[nearest] == codes[: len(nearest)]) & (nearest >= 0)) for nearest in searches)
    chance = collision_rate(codes)
    return bool(share >= chance + 0.15)


def _content_similarity(data: Dataset, sample: Batch, column: str, first: Ints, second: Ints) -> float:
    """How often paired cells are more alike than the same ones paired anew: 0 by chance, 1 always."""
    pairs = sample.take(np.concatenate([first[:ROWS_MATCHED], second[:ROWS_MATCHED]]))
    these, those = np.split(np.arange(len(pairs)), 2)
    shuffled = data.random("strangers").permutation(those)
    alike = data.column(column).similarity(pairs, np.r_[these, these], np.r_[those, shuffled])
    return 2 * auc(np.arange(len(pairs)) < len(these), alike) - 1


def _agreement(data: Dataset, labels: Floats, first: Ints, second: Ints) -> float:
    """1 where paired rows have equal labels, 0 where they differ as much as any two."""

    def distance(steps: Floats) -> float:
        steps = steps[~np.isnan(steps)]
        return float(np.mean(steps != 0 if data.label.classes else steps**2)) if len(steps) else 0.0

    chance = distance(np.diff(labels))
    return 1 - distance(labels[first] - labels[second]) / chance if chance else 0.0


@memoised
def _standardised(data: Dataset) -> tuple[Batch, list[str], Floats, Floats | None]:
    """The sample without repeats, some of its features standardised, and its labels."""
    sample = distinct_sample(data)
    names, matrix = standardised(data, sample, non_leaking_features(data))
    labels = None if data.target is None else data.label.values(sample)
    return (
        sample,
        names,
        np.ascontiguousarray(matrix),
        labels if labels is None or data.label.classes else midranks(labels),
    )


@memoised
def whole_sources(data: Dataset, grouping: Grouping, size: int) -> Batch:
    sources = int(group_counts(data, grouping).sources[0])
    # The shared sample serves if it already holds all rows, or many of each source.
    if data.target and (data.train.rows <= size or sources * 20 <= size):
        return learning_sample(data, size)
    return unit_sample(data, grouping.keys, sources, size)
