"""Columns that give the target away, and those that carry the score. Other probes leave leaks out, or see nothing else.

Exact checks propose leaks. The probe then weighs each against the other features, and finds those that fit no check.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from dataset_audit.analysis.leakage.elimination import Elimination
from dataset_audit.analysis.leakage.encodings import encodings
from dataset_audit.analysis.leakage.formulas import formula, lookup
from dataset_audit.analysis.leakage.labels import by_label
from dataset_audit.analysis.leakage.leak import CLOSE, EXACT, FEW_LEVELS, NEAR, Kind, Leak, leak_sample
from dataset_audit.analysis.leakage.names import is_named_as_earlier, shares_a_word
from dataset_audit.analysis.leakage.series import derived_features, is_panel, moves_slowly, series_key
from dataset_audit.analysis.leakage.single import alone, bands, flags, settled
from dataset_audit.analysis.sources.likeness import evident_sources
from dataset_audit.data.columns import SCALAR, TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.models.cross_validation import Predicted, validated
from dataset_audit.rule import Skip
from dataset_audit.utils.caching import memoised

ROUNDS = 3
MOST_CARRIERS, MOST_DOMINANT = 6, 3
# Beside a leak, a column that leaves no more than this unexplained by itself is another.
STAND_IN = 0.25
# Columns carry a score if this share of what is explained goes with them, or the error triples without them.
DOMINANT_SHARE = 1 / 3
LEAST_SUSPECT = 0.65
_CODED = (Kind.EMPTINESS, Kind.ZERO, Kind.LEVELS, Kind.FLAGS, Kind.LOOKUP)


@dataclass(frozen=True)
class Dominant:
    """Columns that carry the score. One that is `suspect` has more against it, and is left out like a leak."""

    columns: tuple[str, ...]
    suspect: bool = False


@dataclass(frozen=True)
class Leakage:
    leaks: tuple[Leak, ...] = ()
    dominant: tuple[Dominant, ...] = ()

    @property
    def columns(self) -> list[str]:
        """Those that the other probes leave out."""
        suspects = [column for each in self.dominant if each.suspect for column in each.columns]
        return [column for leak in self.leaks for column in leak.columns] + suspects


@memoised
def find_leakage(data: Dataset) -> Leakage:
    found = [find_leakage(each) if each is not data else _Search(data).run() for each in by_label(data)]
    return Leakage(
        *(tuple(chain.from_iterable(getattr(each, part) for each in found)) for part in ("leaks", "dominant"))
    )


def known_leakage(data: Dataset) -> Leakage:
    """Empty where there is no target, or too few rows to look."""
    try:
        return find_leakage(data)
    except Skip:
        return Leakage()


@memoised
def non_leaking_features(data: Dataset) -> tuple[str, ...]:
    """The features less those that leak the target: the columns for every other probe.

    Beside images there are none, unless some are embeddings: a score without the images would mislead.
    """
    if data.lacks_embeddings:
        return ()
    leaking = set(known_leakage(data).columns)
    return tuple(column for column in data.features() if column not in leaking)


def watched_columns(data: Dataset) -> tuple[str, ...]:
    """Those whose shift or drift matters: the features that do not leak, and the properties of images."""
    leaking = set(known_leakage(data).columns)
    return tuple(name for name in (*data.features(), *data.properties) if name not in leaking)


def non_leaking_predictions(data: Dataset) -> Predicted:
    """The probe's out-of-sample predictions on a random split, without the leaking columns."""
    return validated(data, non_leaking_features(data))


class _Search:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        sample, sources = leak_sample(data), evident_sources(data)
        cleared = {*data.settings.known, *derived_features(data).lags, *(each.column for each in sources)}
        # The members of a panel are known in advance, however much they differ.
        if (key := series_key(data)) and is_panel(data, key):
            cleared.update(key.columns)
        self.columns = [name for name in data.features(*SCALAR) if name not in cleared]
        tabular = [name for name in self.columns if data.type_of(name) in TABULAR]
        self.probe = Elimination(data, sample, tabular, next(iter((*data.groupings, *sources)), None))
        self.leaks: list[Leak] = []
        self.dominant: list[Dominant] = []
        # In a full factorial design, every column was set before the outcome.
        combinations = math.prod(data.train.profiles[name].distinct for name in data.features())
        self.is_designed = len(data.features()) > 2 and combinations <= len(sample) and _is_grid(data, combinations)

    @property
    def taken(self) -> list[str]:
        return Leakage(tuple(self.leaks), tuple(self.dominant)).columns

    @property
    def free(self) -> list[str]:
        taken = set(self.taken)
        return [name for name in self.columns if name not in taken]

    def run(self) -> Leakage:
        data = self.data
        if not self.is_designed:
            self.leaks += derived_features(data).look_aheads
            self.leaks += {leak.columns: leak for leak in encodings(data, self.free)}.values()
            self.leaks += [
                replace(leak, certain=True) for name in self.free if self._is_copy(leak := alone(data, name))
            ]
            self._confirm(list(self._patterns()))
            self.leaks += filter(None, (bands(data, name) for name in self.free))
            self._confirm_settled()
        for _ in range(ROUNDS):
            if not self._take_out_carriers():
                break
        return Leakage(tuple(self.leaks), tuple(self.dominant))

    def _patterns(self) -> Iterator[Leak]:
        data, free = self.data, self.free
        singles = [leak for name in free if self._is_near(leak := alone(data, name))]
        # A measurement that is merely close to the target may be the larger term of a formula.
        free = [name for name in free if not any(leak.columns == (name,) and leak.kind in _CODED for leak in singles)]
        # What is known in advance is no leak, but may be a term of one.
        known = [name for name in data.features(*SCALAR) if name in data.settings.known]
        free += [*known, *data.roles.having("time")]
        for _ in range(ROUNDS):
            found = (find(data, free) for find in (flags, formula, lookup))
            if not (joint := next((leak for leak in found if leak and leak.unexplained <= NEAR), None)):
                break
            free = [name for name in free if name not in joint.columns]
            if blamed := tuple(name for name in _derived_terms(data, joint) if name not in known):
                yield replace(joint, columns=blamed)
            singles = [leak for leak in singles if leak.columns[0] not in joint.columns]
        yield from singles

    def _is_near(self, leak: Leak) -> bool:
        return leak.unexplained <= (NEAR if leak.kind in _CODED else CLOSE)

    def _is_copy(self, leak: Leak) -> bool:
        """No sound feature is the target recoded, even with a few slips, or its exact arithmetic."""
        if not self.data.label.classes:
            return leak.certain or leak.unexplained <= EXACT / 50
        if leak.kind is Kind.LOOKUP and leak.values is not None:
            return leak.unexplained <= EXACT and int(leak.values.max()) < len(self.data.label.classes)
        return leak.kind in (Kind.EMPTINESS, Kind.LEVELS) and leak.unexplained <= EXACT

    def _confirm(self, candidates: Sequence[Leak]) -> None:
        """Weigh each against what is left unexplained without them all, since they may hide each other."""
        self.leaks += [replace(leak, certain=True) for leak in candidates if self._is_copy(leak)]
        if candidates := [leak for leak in candidates if not self._is_copy(leak)]:
            columns = [name for leak in candidates for name in leak.columns]
            rest = self.probe.without([*self.taken, *columns]).unexplained
            count = sum(1 if leak.kind is Kind.FLAGS else len(leak.columns) for leak in candidates)
            self.leaks += filter(None, (self._judged(leak, rest, count) for leak in candidates))

    def _judged(self, leak: Leak, rest: float, count: int) -> Leak | None:
        """A leak, if it is far ahead of the `rest` and is no mere easy task. `count` columns are that far ahead."""
        data, features, left = self.data, len(self.data.features()), leak.unexplained
        # Where many features predict the target, it is an easy target.
        if rest < max(4 * left, NEAR) or count > max(2, (features - 1) / 2):
            return None
        # A few settings that drive a finely measured outcome are an experiment.
        if not data.label.classes and all(data.train.profiles[name].distinct <= FEW_LEVELS for name in leak.columns):
            return leak if leak.kind is not Kind.MODEL and left <= EXACT / 5 else None
        readings = [alone(data, name) for name in leak.columns] if leak.kind is Kind.MODEL else [leak]
        # Measurements of one thing come near honestly; a flag, a code or a gap does not.
        is_coded = bool(data.label.classes) and any(
            each.kind in _CODED and each.unexplained <= STAND_IN for each in readings
        )
        is_few = count <= max(leak.kind is not Kind.MODEL, features / 4) and not all(
            map(is_named_as_earlier, leak.columns)
        )
        is_far_ahead = is_few and left <= CLOSE and rest >= 10 * left
        if left <= EXACT or is_coded or is_far_ahead:
            return replace(leak, certain=rest >= STAND_IN)
        return leak if is_few and leak.kind is Kind.FORMULA else None

    def _confirm_settled(self) -> None:
        """They count only if the other features would not have predicted those rows anyway."""
        if found := list(filter(None, (settled(self.data, name) for name in self.free))):
            taken = self.taken
            before = self.probe.without(taken).unexplained
            after = self.probe.without([*taken, *(leak.columns[0] for leak in found)]).unexplained
            if after - before >= max(NEAR, (1 - min(leak.unexplained for leak in found)) / 2):
                self.leaks += [replace(leak, certain=before <= NEAR) for leak in found]

    def _take_out_carriers(self) -> bool:
        """Find the columns that carry the score that is left. True if they are taken out, so that others may show."""
        carriers, left, rest = self._carriers()
        if carriers and (leak := self._judged(Leak(Kind.MODEL, carriers, left), rest, len(carriers))):
            for name in carriers:
                self.leaks.append(
                    replace(leak, columns=(name,), beside=tuple(each for each in carriers if each != name))
                )
            return True
        if dominant := self._dominant() or self._dominant_together():
            self.dominant.append(dominant)
        return dominant is not None and dominant.suspect

    def _carriers(self) -> tuple[tuple[str, ...], float, float]:
        """The few columns that keep a score near perfect, what it leaves unexplained, and what the rest leaves."""
        data, taken, carriers = self.data, self.taken, list[str]()
        curve = self.probe.curve(taken)
        fit = before = first = next(curve)
        if first.unexplained > NEAR + CLOSE or self.is_designed or moves_slowly(data):
            return (), 1.0, 1.0
        while fit.top and len(carriers) < MOST_CARRIERS:
            stands_in = data.label.classes and alone(data, fit.top).unexplained <= STAND_IN
            if fit.unexplained >= max(4 * first.unexplained, NEAR) and not stands_in:
                break
            carriers.append(fit.top)
            before, fit = fit, next(curve)
        # A curve that only creeps up has many columns to lean on.
        if fit.unexplained < max(1.5 * before.unexplained, 4 * first.unexplained, NEAR):
            return (), 1.0, 1.0

        def is_needed(name: str) -> bool:
            others = [each for each in carriers if each != name]
            return self.probe.without([*taken, *others]).unexplained <= 0.7 * fit.unexplained

        needed = tuple(filter(is_needed, carriers))
        # A column that the others merely cannot do without, as one of a board's squares, gives nothing away.
        if self.probe.without([name for name in self.columns if name not in needed]).unexplained > STAND_IN:
            return (), 1.0, 1.0
        return needed, first.unexplained, fit.unexplained

    def _dominant(self) -> Dominant | None:
        """The fewest top columns without which much of the score is gone."""
        data, curve, columns = self.data, self.probe.curve(self.taken), list[str]()
        first = fit = next(curve)
        gained, least = 1 - first.unexplained, self._least_loss
        while fit.top and len(columns) < MOST_CARRIERS and gained >= least:
            # Further columns count only as stand-ins: while the score holds, or if each alone gives most of it.
            if (
                columns
                and max(1 - fit.unexplained, 1 - alone(data, fit.top).unexplained) < (1 - DOMINANT_SHARE / 2) * gained
            ):
                break
            columns.append(fit.top)
            before, fit = fit, next(curve)
            step = fit.unexplained - before.unexplained
            if step >= least and (
                step >= DOMINANT_SHARE * gained
                or fit.unexplained >= max(3 * first.unexplained, first.unexplained + NEAR)
            ):
                # A kindred measurement, such as last year's marks, shares a word too, but tells far less.
                named = tuple(name for name in columns if gained >= LEAST_SUSPECT and shares_a_word(data, name))
                # Many columns that stand in for each other are an ordinary table, unless more speaks against them.
                is_few = len(columns) <= MOST_DOMINANT or first.unexplained <= NEAR
                return Dominant(named or tuple(columns), bool(named)) if named or is_few else None
        return None

    def _dominant_together(self) -> Dominant | None:
        """The fewest top columns that take much of the score with them, though no single step does."""
        fits = list(islice(self.probe.curve(self.taken), MOST_DOMINANT + 1))
        for count, fit in enumerate(fits):
            lost = fit.unexplained - fits[0].unexplained
            if lost >= max(DOMINANT_SHARE * (1 - fits[0].unexplained), self._least_loss):
                return Dominant(tuple(each.top for each in fits[:count] if each.top))
        return None

    @property
    def _least_loss(self) -> float:
        """Less is within the noise of two fits."""
        return float(max(NEAR / 2, len(leak_sample(self.data)) ** -0.5))


def _derived_terms(data: Dataset, leak: Leak) -> tuple[str, ...]:
    """Of a price per area and the area, only the first was computed from the price. Where nothing shows which, all."""
    if leak.kind is not Kind.FORMULA:
        return leak.columns
    named = tuple(name for name in leak.columns if shares_a_word(data, name))
    return named if len(named) == 1 else leak.derived or leak.columns


def _is_grid(data: Dataset, combinations: int) -> bool:
    sample = leak_sample(data)
    return len(set(sample.key(data.features()).tolist())) == combinations
