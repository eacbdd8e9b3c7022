"""The three experiments behind every impact: without these columns, with these units held out, on these rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dataset_audit.analysis.leakage.leak import Kind, Leak
from dataset_audit.analysis.leakage.target import known_leakage, non_leaking_features
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import MODEL_ROWS, learning_sample
from dataset_audit.evidence import Interval
from dataset_audit.findings import Impact
from dataset_audit.models.cross_validation import Predicted, cross_validate_inputs, hold_out, validated
from dataset_audit.models.encoding import model_inputs
from dataset_audit.models.probe import Inputs
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.stats.metrics import clustered_error, explained
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.stats.significance import Z_95
from dataset_audit.utils.arrays import Hashes, Ints, Mask
from dataset_audit.utils.caching import memoised

FEWEST_SCORED = 30
# Where an experiment leaves doubt, it is run again with this many times the rows or, if there are no more, the folds.
SECOND_EFFORT = 3
# The loss that matters, as a share of the target's variation: for evident units, and for those merely searched for.
LEAST_GAP, LEAST_SEARCHED_GAP = 0.05, 0.15


@dataclass(frozen=True, eq=False)
class Units:
    """A sample, and each row's unit. With `later`, only those rows are held out, as the future is.

    `keys` are the features that name units by a number, from which a model can learn each one's outcome.
    """

    sample: Batch
    codes: Hashes | Ints
    later: Mask | None = None
    keys: tuple[Grouping, ...] = ()


class Experiment:
    """The probe's predictions as the data stands, and with a fault taken out. They are fitted on first use."""

    def __init__(self, run: Callable[[], tuple[Predicted, Predicted]]) -> None:
        self._run = run

    @memoised
    def predictions(self) -> tuple[Predicted, Predicted]:
        return self._run()

    def impact(self, apparent_when: str, corrected_when: str) -> Impact | None:
        """Both scores, or None where the data cannot give them."""
        try:
            apparent, corrected = self.predictions()
        except Skip:
            return None
        if math.isnan(apparent.score) or math.isnan(corrected.score):
            return None
        scores = round(apparent.score, 4), round(corrected.score, 4)
        intervals = _rounded(apparent.interval), _rounded(corrected.interval)
        return Impact(apparent.metric, *scores, apparent_when, corrected_when, *intervals)


@dataclass(frozen=True)
class Gap:
    """Of the target's variation, the share that is explained as it seems, and that which is lost when done honestly."""

    apparent: float
    size: float
    error: float

    @classmethod
    def of(cls, apparent: Predicted, corrected: Predicted, *, forward: bool) -> Gap:
        (before, gains), (after, losses) = (explained(each.answers, each.predictions) for each in (apparent, corrected))
        # Folds of unlike sources push even a useless model below a guess. In time, that is the drift itself.
        if after < 0 and not forward:
            after, losses = 0.0, np.zeros_like(losses)
        size, error = before - after, clustered_error(gains - losses, corrected.units)
        if size > 1:
            # The worst periods of a collapse make its standard error as large, so a sign test judges it.
            signs = np.sign(np.bincount(corrected.units, corrected.errors - apparent.errors))
            error = min(error, size * float(np.linalg.norm(signs) / max(signs.sum(), 1e-9)))
        return cls(before, size, error)

    def inflates(self, z: float = Z_95, least: float = LEAST_GAP) -> bool:
        """It is large enough to matter, and beyond chance."""
        return self.size >= self._scaled(least) and self.size > z * self.error

    @property
    def is_small(self) -> bool:
        """Even its upper bound does not matter."""
        return self.size + Z_95 * self.error < self._scaled(LEAST_GAP)

    def is_decided(self, least: float) -> bool:
        """It lies clearly on one side of `least`, or there is no sign of it at all (a stop for futility)."""
        return self.size <= 0 or abs(self.size - self._scaled(least)) >= Z_95 * self.error

    def _scaled(self, least: float) -> float:
        """Less matters where it multiplies a small error, or takes half of a low score."""
        near_perfect = least * float(np.clip((1 - self.apparent) / (2 * LEAST_GAP), 0.5, 1))
        return min(near_perfect, max(self.apparent / 2, LEAST_GAP))


class HeldOut(Experiment):
    """Random folds against folds of whole units. `draw` gives about so many rows, and their units.

    It looks harder where the gap may lie on either side of `least`.
    """

    def __init__(self, data: Dataset, draw: Callable[[int], Units], least: float = LEAST_GAP) -> None:
        super().__init__(self._with_more_effort_in_doubt)
        self._data, self._draw, self._least = data, draw, least

    @property
    def gap(self) -> Gap:
        return Gap.of(*self.predictions(), forward=self._first.later is not None)

    @property
    @memoised
    def _first(self) -> Units:
        return self._draw(MODEL_ROWS)

    def _with_more_effort_in_doubt(self) -> tuple[Predicted, Predicted]:
        units = self._first
        first = self._validated(units, 1)
        if Gap.of(*first, forward=units.later is not None).is_decided(self._least):
            return first
        more = self._draw(SECOND_EFFORT * MODEL_ROWS)
        return self._validated(more, 1 if len(more.sample) > 1.2 * len(units.sample) else SECOND_EFFORT)

    def _validated(self, units: Units, repeats: int) -> tuple[Predicted, Predicted]:
        data = self._data
        known, columns = data.label.known(units.sample), non_leaking_features(data)
        rows, codes = data.label.labelled(units.sample), dense_codes(units.codes[known])
        if not columns:
            raise Skip("no features to fit a model on")
        # On a random split, a model also learns each period's outcome from the time itself.
        seen = columns if units.later is None else (*columns, data.time.column)
        inputs = probe_inputs(data, rows, seen, units.keys)
        is_plain = repeats == 1 and not units.keys
        random = (
            random_folds(data, rows, seen) if is_plain else cross_validate_inputs(data, rows, inputs, None, repeats)
        )
        if units.later is None:
            return random, cross_validate_inputs(data, rows, inputs, codes, repeats)
        later = units.later[known]
        forward = hold_out(data, rows.take(~later), rows.take(later), columns)
        return replace(random.take(later), units=codes[later]), replace(forward, units=codes[later])


def without_columns(data: Dataset, columns: Sequence[str]) -> Experiment:
    """Cross-validation with these columns beside the features that do not leak, and without them."""
    honest = set(non_leaking_features(data))
    with_them, others = (
        tuple(name for name in data.train.columns if name in each)
        for each in (honest | {*columns}, honest - {*columns})
    )
    return Experiment(
        lambda: (
            random_folds(data, learning_sample(data), with_them),
            random_folds(data, learning_sample(data), others),
        )
    )


def random_folds(data: Dataset, sample: Batch, columns: tuple[str, ...]) -> Predicted:
    if sample is learning_sample(data) and not _hard_leaks(data, columns):
        return validated(data, columns)
    return _random_folds(sample, data, columns)


@memoised
def _random_folds(sample: Batch, data: Dataset, columns: tuple[str, ...]) -> Predicted:
    return cross_validate_inputs(data, sample, probe_inputs(data, sample, columns))


def probe_inputs(data: Dataset, sample: Batch, columns: Sequence[str], keys: Sequence[Grouping] = ()) -> Inputs:
    """With what a tuned model would find in these columns, and trees this small would not.

    That is the formula of a leak, the single values of one, and the outcome of each source that a number names.
    """
    parts = [model_inputs(data, sample, columns) if columns else Inputs(np.zeros((len(sample), 1), np.float32))]
    none = np.empty((len(sample), 0), np.float32)
    for leak in _hard_leaks(data, columns):
        if leak.compute is None:
            parts.append(Inputs(none, levels=(sample.hashes(leak.columns[0]),)))
        else:
            known = np.sort(np.asarray(leak.values, float))
            parts.append(Inputs(np.searchsorted(known, leak.compute(sample)).astype(np.float32)[:, None]))
    parts += [Inputs(none, levels=(each.units(sample),)) for each in keys if each.column in columns]
    return Inputs.side_by_side(parts)


def _hard_leaks(data: Dataset, columns: Sequence[str]) -> list[Leak]:
    present = (leak for leak in known_leakage(data).leaks if set(leak.columns) <= {*columns, data.roles.time})
    return [
        leak
        for leak in present
        if leak.compute or (leak.kind is Kind.LEVELS and not data.train.profiles[leak.columns[0]].whole)
    ]


def on_rows(data: Dataset, train: Batch, test: Batch, apparent: Mask, corrected: Mask) -> Experiment:
    """One fit on `train`, scored on two sets of the rows of `test`."""

    def run() -> tuple[Predicted, Predicted]:
        known = data.label.known(test)
        if (known & corrected).sum() < FEWEST_SCORED:
            raise Skip("too few rows to score")
        scored = hold_out(data, data.label.labelled(train), test.take(known), non_leaking_features(data))
        return scored.take(apparent[known]), scored.take(corrected[known])

    return Experiment(run)


def _rounded(interval: Interval | None) -> Interval | None:
    return interval and (round(interval[0], 4), round(interval[1], 4))
