"""The target: its task, its classes, and its values as numbers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import ClassVar

import numpy as np

from dataset_audit.config.settings import Settings, Task
from dataset_audit.data.columns import SCALAR
from dataset_audit.errors import AuditError, unknown
from dataset_audit.findings import Metric
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Levels
from dataset_audit.scan.profile import MOST_NUMBERS, MOST_STRINGS, Profile
from dataset_audit.stats.association import Association, association
from dataset_audit.stats.folds import REGRESSION_STRATA
from dataset_audit.stats.ranks import midranks, one_hot
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

FEW_WHOLE_VALUES = 20
_NUMERIC = (ColumnType.NUMBER, ColumnType.DATETIME, ColumnType.EMPTY)


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """What is to be predicted. Models and scores see only a matrix of `answers`, of any width.

    `levels` and `counts` are the training classes, commonest first; a regression target has none.
    """

    task: ClassVar[Task]

    column: str
    levels: Levels | None = None
    counts: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    positive: int = 0

    @property
    def classes(self) -> tuple[str, ...]:
        return () if self.levels is None else tuple(map(words.level, self.levels.values))

    @property
    @abstractmethod
    def metric(self) -> Metric: ...

    @abstractmethod
    def values(self, batch: Batch) -> Floats:
        """One number a row, for the rules that judge a single label; NaN where a row has none."""

    @abstractmethod
    def answers(self, batch: Batch) -> Floats:
        """What a perfect model would predict for labelled rows, with a column for each output."""

    @abstractmethod
    def strata(self, batch: Batch) -> Ints:
        """For labelled rows, the codes that folds should share out evenly."""

    @abstractmethod
    def known(self, batch: Batch) -> Mask:
        """The rows that have a label."""

    @abstractmethod
    def association(self, codes: Ints, batch: Batch) -> Association:
        """How much of the target some small codes of labelled rows explain; of a number, by its ranks."""

    def is_given(self, batch: Batch) -> Mask:
        """The rows that are not unlabelled, even if train lacks their label."""
        return ~batch.nulls(self.column)

    def labelled(self, batch: Batch) -> Batch:
        known = self.known(batch)
        return batch if known.all() else batch.take(known)


class Classification(Target):
    task = "classification"
    levels: Levels

    @property
    def metric(self) -> Metric:
        return "auc"

    def values(self, batch: Batch) -> Floats:
        """Each row's class number. A class that train lacks counts as no label."""
        codes = self.levels.codes(batch)
        return np.where(codes < len(self.counts), codes, np.nan)

    def answers(self, batch: Batch) -> Floats:
        return one_hot(self.strata(batch), len(self.counts))

    def strata(self, batch: Batch) -> Ints:
        return self.levels.codes(batch)

    def known(self, batch: Batch) -> Mask:
        return self.levels.codes(batch) < len(self.counts)

    def association(self, codes: Ints, batch: Batch) -> Association:
        return association(codes, _values(batch, self), len(self.counts))


class Regression(Target):
    task = "regression"

    @property
    def metric(self) -> Metric:
        return "r2"

    def values(self, batch: Batch) -> Floats:
        numbers = batch.numbers(self.column)
        # Squares of values past this would overflow.
        return np.where(np.abs(numbers) < 1e100, numbers, np.nan)

    def answers(self, batch: Batch) -> Floats:
        return self.values(batch)[:, None]

    def strata(self, batch: Batch) -> Ints:
        return (midranks(self.values(batch)) * REGRESSION_STRATA).astype(np.intp)

    def known(self, batch: Batch) -> Mask:
        return ~np.isnan(self.values(batch))

    def association(self, codes: Ints, batch: Batch) -> Association:
        return association(codes, _ranks(batch, self), 0)


@memoised
def _values(batch: Batch, target: Target) -> Floats:
    return target.values(batch)


@memoised
def _ranks(batch: Batch, target: Target) -> Floats:
    return midranks(target.values(batch))


def target_of(column: str, kind: ColumnType, profile: Profile, settings: Settings) -> Target:
    numeric = kind in _NUMERIC
    if kind not in SCALAR or (settings.task == "regression" and not numeric):
        raise AuditError(f"the target {column!r} must hold one {'number' if settings.task else 'label'} a row")
    if settings.task == "multi-label":
        raise AuditError(f"name the target of several labels, such as {column!r}, with --target")
    if (settings.task or _task(kind, profile)) == "regression":
        return Regression(column)
    if profile.counts is None:
        most, advice = (MOST_NUMBERS, "; use --task regression") if numeric else (MOST_STRINGS, "")
        raise AuditError(f"the target {column!r} has more than {most:,} classes{advice}")
    ranked = sorted(profile.counts.items(), key=lambda item: (-item[1], item[0]))
    levels = Levels(column, tuple(value for value, _ in ranked))
    names = levels.labels[: len(ranked)]
    if settings.positive is not None and settings.positive not in names:
        # Only a near miss is named: the other classes may be rare, or be people.
        raise unknown("class", settings.positive, get_close_matches(settings.positive, names, cutoff=0.8))
    positive = len(names) - 1 if settings.positive is None else names.index(settings.positive)
    return Classification(column, levels, np.array([count for _, count in ranked], np.int64), positive)


def _task(kind: ColumnType, profile: Profile) -> Task:
    if kind not in _NUMERIC or profile.distinct <= 2:
        return "classification"
    if kind is not ColumnType.NUMBER or not profile.whole or profile.counts is None:
        return "regression"
    # Class numbers run without large gaps; many of them pass as classes only if none is much thinner than the rest.
    compact = profile.high - profile.low < 2 * profile.distinct
    even = 3 * min(profile.counts.values()) * profile.distinct >= profile.filled
    repeated = profile.filled >= 5 * profile.distinct
    if profile.distinct <= FEW_WHOLE_VALUES:
        few = profile.distinct <= FEW_WHOLE_VALUES / 2 or (compact and even) or _no_tail(profile)
        return "classification" if repeated and few and not _is_count(profile) else "regression"
    numbered = profile.low in (0, 1) and profile.high - profile.low + 1 == profile.distinct
    return "classification" if numbered and even and repeated else "regression"


def _is_count(profile: Profile) -> bool:
    """From zero up, with a tail that thins out step by step to next to nothing."""
    assert profile.counts is not None
    sizes = np.array([profile.counts[value] for value in sorted(profile.counts)])
    rises = np.diff(sizes) * np.where(np.arange(1, len(sizes)) > sizes.argmax(), 1, -1)
    is_single_peaked = (rises <= 3 * np.sqrt(sizes[1:] + sizes[:-1])).all()
    has_tail = len(sizes) - sizes.argmax() >= 5 and sizes[-1] < 0.02 * sizes.max()
    return bool(profile.low == 0 and is_single_peaked and has_tail)


def _no_tail(profile: Profile) -> bool:
    """Counts and scores thin out step by step from their mode; class numbers have no such order."""
    assert profile.counts is not None
    sizes = np.log([profile.counts[value] for value in sorted(profile.counts)])
    return bool(np.mean(np.diff(sizes) ** 2) > np.var(sizes))
