"""Find the patient, device or customer among the columns, and measure what mixing its rows costs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.duplicates.columns import duplicate_column_groups
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.experiments import Experiment, with_units_held_out
from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.data.columns import SPATIAL, TABULAR
from dataset_audit.data.columns.text import Text
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.group_counts import group_counts
from dataset_audit.data.roles import PERSON_WORDS, is_calendar_part, name_words
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.cross_validation import MODEL_ROWS, learning_sample
from dataset_audit.models.encoding import points, quantile_encoded
from dataset_audit.models.neighbours import find_neighbours
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.metrics import auc
from dataset_audit.stats.ranks import dense_codes, midranks, run_starts
from dataset_audit.utils.arrays import Floats, Ints
from dataset_audit.utils.caching import memoised

FEWEST_SOURCES = 8
# A column that only the target follows is taken for a source, not an ordinary category, from this many levels,
# or if its name marks it as one.
FEWEST_PANEL_SOURCES = 25
_SOURCE_WORDS = {"id", *PERSON_WORDS}
CANDIDATES_PROBED = 3
COLUMNS_COMPARED = 48
# Once the sources are known to exist, their gap need only be likely.
LIKELY_Z = 1.0
PAIRS = 1_500
ROWS_MATCHED = 500
STEM_PATTERNS = (
    r"^(.+)[\W_][^\W_]+$",
    r"^([^\W_]+)[\W_]",
    r"^([^\W_]+[\W_][^\W_]+)[\W_]",
    r"^(.+)[\W_][^\W_]+[\W_][^\W_]+$",
    r"^(\D*\d+)[A-Za-z]",
)


@dataclass(frozen=True)
class IntraclassCorrelation:
    """How much more alike two rows of one source are than two others: 0 no more, 1 identical."""

    features: float
    target: float


@memoised
def hidden_source(data: Dataset) -> Grouping | None:
    """The undeclared source that most inflates a score or, without a target, that the features identify."""
    screened = []
    for grouping in _candidates(data):
        if (sources := _source_count(data, grouping)) and (alike := source_correlation(data, grouping)):
            named = bool(name_words(grouping.column) & _SOURCE_WORDS)
            panel = alike.target >= 0.15 and (sources >= FEWEST_PANEL_SOURCES or named)
            if alike.features >= 0.1 or panel:
                # A column of its own outranks a stem that gives about the same sources.
                screened.append(((alike.features + alike.target) * (0.9 if grouping.pattern else 1), grouping, panel))
    screened.sort(key=lambda candidate: -candidate[0])
    for _, grouping, panel in screened[:CANDIDATES_PROBED]:
        identified = is_identified(data, grouping)
        if data.target is None:
            if identified:
                return grouping
        elif identified or panel:
            gap = source_gap(data, grouping)
            if gap.inflates(z=LIKELY_Z) if identified else gap.inflates(least_gap=0.1):
                return grouping
    return None


def known_sources(data: Dataset) -> tuple[Grouping, ...]:
    """The declared sources, or else the hidden one."""
    with suppress(Skip):
        return data.groupings or tuple(filter(None, [hidden_source(data)]))
    return ()


@memoised
def source_gap(data: Dataset, grouping: Grouping) -> Experiment:
    """The same rows predicted on a random split, and with their source unseen."""
    # The shared sample serves if it already holds all rows, or many of each source.
    shared = data.train.rows <= MODEL_ROWS or group_counts(data, grouping).sources[0] * 20 <= MODEL_ROWS
    sample = learning_sample(data) if shared else data.label.labelled(_whole_sources(data, grouping))
    # Copies share every value, so holding out any column's levels would cost what the copies were worth.
    distinct = identity(data).distinct(sample)
    if grouping not in data.groupings and len(distinct) < 0.97 * len(sample):
        sample = distinct
    return with_units_held_out(data, sample, grouping.units(sample))


@memoised
def is_identified(data: Dataset, grouping: Grouping) -> bool:
    """A row's nearest neighbour, on the other columns, comes from its source far more often than by chance."""
    groups = (group for group in duplicate_column_groups(data) if grouping.column in group)
    duplicates = next(groups, (grouping.column,))
    columns = [column for column in non_leaking_features(data) if column not in duplicates]
    sample = identity(data).distinct(_whole_sources(data, grouping))
    if not columns or len(sample) < 2 * FEWEST_SOURCES:
        return False
    codes = dense_codes(grouping.keys(sample))
    searches = [each.nearest(sample, ROWS_MATCHED) for each in map(data.column, columns) if isinstance(each, Text)]
    if others := [column for column in columns if data.type_of(column) in SPATIAL]:
        searches.append(find_neighbours(points(data, sample, others), data.random("sources")).nearest)
    share = max(np.mean((codes[nearest] == codes[: len(nearest)]) & (nearest >= 0)) for nearest in searches)
    chance = _same_source_chance(codes)
    return bool(share >= chance + 0.15 and share >= 3 * chance)


@memoised
def source_correlation(data: Dataset, grouping: Grouping) -> IntraclassCorrelation | None:
    """A cheap screen from pairs of sampled rows; None where it holds too few pairs of one source."""
    sample, names, matrix, labels = _screened(data)
    measured = grouping.pattern is None and not sample.holds_strings(grouping.column) and grouping not in data.groupings
    keys = grouping.keys(sample)
    rows = np.flatnonzero(keys)
    rows = rows[np.argsort((sample.numbers(grouping.column) if measured else keys)[rows], kind="stable")]
    starts = run_starts(keys[rows])
    rng = data.random("pairs")
    paired = rng.permutation(np.flatnonzero(~starts))[:PAIRS]
    if len(paired) < 15:
        return None
    others = [name != grouping.column for name in names]
    contents = [
        name for name in non_leaking_features(data) if data.type_of(name) not in TABULAR and name != grouping.column
    ]

    def alike(first: Ints, second: Ints) -> Floats:
        features = 1 - np.mean(np.square(matrix[first] - matrix[second])[:, others]) / 2 if any(others) else 0.0
        features = max([features, *(_content_similarity(data, sample, column, first, second) for column in contents)])
        return np.array([features, 0.0 if labels is None else _agreement(data, labels, first, second)])

    same = alike(rows[paired], rows[paired - 1])
    if measured and starts.sum() > 1:
        # A measurement's next value is much like it. A name's is not.
        bounds = np.append(np.flatnonzero(starts), len(rows))
        level = np.cumsum(starts)[paired] - 1
        beside = np.where(level + 2 < len(bounds), level + 1, level - 1)
        near = alike(rows[paired], rows[rng.integers(bounds[beside], bounds[beside + 1])]).clip(0)
        same = np.where(near > same / 2, 0.0, same - near)
    return IntraclassCorrelation(*same.tolist())


def _content_similarity(data: Dataset, sample: Batch, column: str, first: Ints, second: Ints) -> float:
    """How often paired cells are more alike than the same ones paired anew: 0 by chance, 1 always."""
    pairs = sample.take(np.concatenate([first[:ROWS_MATCHED], second[:ROWS_MATCHED]]))
    these, those = np.split(np.arange(len(pairs)), 2)
    shuffled = data.random("strangers").permutation(those)
    alike = data.column(column).similarity(pairs, np.r_[these, these], np.r_[those, shuffled])
    return 2 * auc(np.arange(len(pairs)) < len(these), alike) - 1


def _candidates(data: Dataset) -> Iterator[Grouping]:
    for column in (*non_leaking_features(data), *data.roles.having("id")):
        profile, kind = data.train.profiles[column], data.type_of(column)
        if profile.distinct < FEWEST_SOURCES or column in data.settings.subgroup or is_calendar_part(column, profile):
            continue
        repeating = profile.distinct <= 0.7 * profile.filled
        if kind is ColumnType.CATEGORY and not repeating:
            examples = data.train.sample.head(50).strings(column).drop_null().to_pylist()
            for pattern in STEM_PATTERNS:
                if sum(bool(re.search(pattern, name)) for name in examples) > 0.9 * len(examples):
                    yield Grouping(column, pattern)
        elif kind in (ColumnType.CATEGORY, ColumnType.NUMBER) and profile.whole and repeating:
            yield Grouping(column)


def _source_count(data: Dataset, grouping: Grouping) -> int:
    """The sampled sources, or 0 unless they are many and of comparable size, as categories seldom are."""
    keys = grouping.keys(_screened(data)[0])
    if np.mean(keys != 0) < 0.5:
        return 0
    codes = dense_codes(keys[keys != 0])
    sources, chance = int(codes.max()) + 1, _same_source_chance(codes)
    return sources if sources >= FEWEST_SOURCES and chance * min(max(6, 0.4 * sources), 40) <= 1 else 0


def _same_source_chance(codes: Ints) -> float:
    sizes = np.bincount(codes)
    return float((sizes * (sizes - 1)).sum() / max(len(codes) * (len(codes) - 1), 1))


def _agreement(data: Dataset, labels: Floats, first: Ints, second: Ints) -> float:
    """1 where paired rows have equal labels, 0 where they differ as much as any two."""

    def distance(steps: Floats) -> float:
        steps = steps[~np.isnan(steps)]
        return float(np.mean(steps != 0 if data.label.classes else steps**2)) if len(steps) else 0.0

    chance = distance(np.diff(labels))
    return 1 - distance(labels[first] - labels[second]) / chance if chance else 0.0


@memoised
def _screened(data: Dataset) -> tuple[Batch, list[str], Floats, Floats | None]:
    """The sample without repeats, some of its features standardised, and its labels."""
    sample = identity(data).distinct(data.train.sample)
    tabular = [column for column in non_leaking_features(data) if data.type_of(column) in TABULAR]
    names = tabular[:: len(tabular) // COLUMNS_COMPARED + 1]
    matrix = np.zeros((len(sample), len(names)), np.float32)
    for index, name in enumerate(names):
        values = quantile_encoded(data, sample, name)
        matrix[:, index] = (values - values.mean()) / (values.std() or 1)
    labels = None if data.target is None else data.label.values(sample)
    return sample, names, matrix, labels if labels is None or data.label.classes else midranks(labels)


@memoised
def _whole_sources(data: Dataset, grouping: Grouping) -> Batch:
    return data.train.sample_by(grouping.keys, int(group_counts(data, grouping).sources[0]), MODEL_ROWS)
