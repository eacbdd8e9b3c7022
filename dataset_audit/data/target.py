"""The target: its task, its classes, and its values as numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from dataset_audit.config.settings import Settings, Task
from dataset_audit.errors import AuditError, unknown
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.io.types.strings import PLACEHOLDERS
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Levels
from dataset_audit.scan.profile import MOST_NUMBERS, MOST_STRINGS, Profile
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints

FEW_WHOLE_VALUES = 20
# What competitions, labelling tools and scikit-learn write where a row has no label.
NO_LABEL_NUMBERS = (-1, -9, -99, -100, -999, -9999, 99, 255, 999, 9999)
NO_LABEL_TEXTS = ("?", "??", "???", "-1", "unlabeled", "unlabelled", "tbd")
# Beside 0 and 1 alone, -1 may be the third class of a scale, unless it is this rare.
STRAY_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Target:
    """`levels` and `counts` are the training classes, commonest first; a regression target has none."""

    column: str
    levels: Levels | None
    counts: Ints
    positive: int = 0

    @classmethod
    def of(cls, column: str, kind: ColumnType, profile: Profile, settings: Settings) -> Target:
        numeric = kind in (ColumnType.NUMBER, ColumnType.DATETIME, ColumnType.EMPTY)
        if kind is ColumnType.VECTOR or (settings.task == "regression" and not numeric):
            raise AuditError(f"the target {column!r} must hold one {'number' if settings.task else 'label'} a row")
        if (settings.task or _task(kind, profile)) == "regression":
            return cls(column, None, np.empty(0, np.int64))
        if profile.counts is None:
            most, advice = (MOST_NUMBERS, "; use --task regression") if numeric else (MOST_STRINGS, "")
            raise AuditError(f"the target {column!r} has more than {most:,} classes{advice}")
        ranked = sorted(profile.counts.items(), key=lambda item: (-item[1], item[0]))
        levels = Levels(column, tuple(value for value, _ in ranked))
        counts = np.array([count for _, count in ranked], np.int64)
        names = levels.labels[: len(ranked)]
        if settings.positive is not None and settings.positive not in names:
            # Only a near miss is named: the other classes may be rare, or be people.
            raise unknown("class", settings.positive, get_close_matches(settings.positive, names, cutoff=0.8))
        return cls(
            column, levels, counts, len(names) - 1 if settings.positive is None else names.index(settings.positive)
        )

    @property
    def task(self) -> Task:
        return "regression" if self.levels is None else "classification"

    @property
    def classes(self) -> tuple[str, ...]:
        return () if self.levels is None else tuple(map(words.level, self.levels.values))

    def values(self, batch: Batch) -> Floats:
        """Each row's class number or value; NaN where it is null, infinite, or a class that train lacks."""
        if self.levels is None:
            numbers = batch.numbers(self.column)
            # Squares of values past this would overflow.
            return np.where(np.abs(numbers) < 1e100, numbers, np.nan)
        codes = self.levels.codes(batch)
        return np.where(codes < len(self.counts), codes, np.nan)

    def labelled(self, batch: Batch) -> Batch:
        known = ~np.isnan(self.values(batch))
        return batch if known.all() else batch.take(known)


def placeholder_labels(profiles: Sequence[Profile]) -> tuple[str, ...]:
    """The values of a target that stand for no label: in all of a held-out table, or beside the real classes."""
    train, *held_out = profiles
    classes = train.counts or Counter()
    found = {value for profile in profiles for value in profile.counts or () if _is_no_class(value, classes)}
    for counts in (profile.counts or Counter() for profile in held_out):
        if len(counts) == 1 and (value := next(iter(counts))) not in classes:
            is_code = (
                value.lower() in (*NO_LABEL_TEXTS, *PLACEHOLDERS)
                if isinstance(value, str)
                else value in NO_LABEL_NUMBERS
            )
            found |= {value} if is_code else set()
    return tuple(sorted(map(words.level, found)))


def _is_no_class(value: str | float, classes: Counter[str | float]) -> bool:
    others = [other for other in classes if other != value]
    if isinstance(value, str):
        # A class that is read as text may still be a number, as in -1, 0 and 1.
        return value.lower() in NO_LABEL_TEXTS and len(others) > 1 and not (value == "-1" and "1" in others)
    numbers = sorted(
        float(other) for other in others if other not in NO_LABEL_NUMBERS or 0 <= float(other) <= len(others)
    )
    is_numbered = len(numbers) > 1 and any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))
    if value == -1 and numbers == [0, 1]:
        return classes[value] <= STRAY_SHARE * classes.total()
    return value in NO_LABEL_NUMBERS and is_numbered and (value < 0 or value > 2 * numbers[-1])


def _task(kind: ColumnType, profile: Profile) -> Task:
    if kind in (ColumnType.CATEGORY, ColumnType.TEXT) or profile.distinct <= 2:
        return "classification"
    if kind is not ColumnType.NUMBER or not profile.whole or profile.counts is None:
        return "regression"
    # Class numbers run without large gaps; many of them pass as classes only if none is much thinner than the rest.
    compact = profile.high - profile.low < 2 * profile.distinct
    even = 3 * min(profile.counts.values()) * profile.distinct >= profile.filled
    repeated = profile.filled >= 5 * profile.distinct
    if profile.distinct <= FEW_WHOLE_VALUES:
        counting = profile.low == 0 and profile.distinct > 6 and 2 * profile.counts[0] > profile.filled
        few = profile.distinct <= FEW_WHOLE_VALUES / 2 and not counting
        return "classification" if repeated and (few or (compact and even) or _no_tail(profile)) else "regression"
    numbered = profile.low in (0, 1) and profile.high - profile.low + 1 == profile.distinct
    return "classification" if numbered and even and repeated else "regression"


def _no_tail(profile: Profile) -> bool:
    """Counts and scores thin out step by step from their mode; class numbers have no such order."""
    assert profile.counts is not None
    sizes = np.log([profile.counts[value] for value in sorted(profile.counts)])
    return bool(np.mean(np.diff(sizes) ** 2) > np.var(sizes))
