"""Columns of one comparable value a row: numbers, times and categories."""

from abc import abstractmethod

import numpy as np

from dataset_audit.data.columns.base import HISTOGRAM_BARS, Column
from dataset_audit.data.time_axis import DAY, TimeAxis
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.probe import Inputs
from dataset_audit.scan.batch import Batch
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats
from dataset_audit.utils.caching import memoised
lazy from dataset_audit.data.table import Table

NULL_CODE = -0.25
KNOTS = 64
# Squares of values past this would overflow.
LARGEST = 1e30
LEVELS_KEPT = 2_000
ONE_HOT_LEVELS = 30
# Trees tell this many levels apart in any order.
FEW_LEVELS = 8
# A level is a corner of an eight-dimensional cube, sized so that two levels lie as far apart as two distant numbers.
_CORNER_BITS = np.arange(8, dtype=np.uint64)
_CORNER_SIZE = np.float32(0.35)


class Tabular(Column):
    def scaled(self, sample: Batch) -> Floats:
        """The column on a scale from 0 to 1, with null below it."""
        return _scaled(sample, self)

    def encode(self, sample: Batch) -> Inputs:
        return Inputs(self.scaled(sample)[:, None])

    def points(self, sample: Batch) -> Floats:
        return self.scaled(sample)[:, None]

    @abstractmethod
    def rank(self, sample: Batch) -> Floats:
        """Each filled cell's place in the column's order, from 0 to 1."""


@memoised
def _scaled(sample: Batch, column: Tabular) -> Floats:
    return np.where(sample.nulls(column.name), NULL_CODE, column.rank(sample)).astype(np.float32)


class Number(Tabular):
    type = ColumnType.NUMBER

    def rank(self, sample: Batch) -> Floats:
        """Quantile encoding. Interpolation keeps close values close, and distinct ones distinct."""
        return np.asarray(np.interp(sample.numbers(self.name), *self._knots()))

    def design(self, sample: Batch) -> Floats:
        """Standard scores, with null at the mean, and then a flag for null if train has any."""
        values, (mean, scale) = sample.numbers(self.name), self.moments()
        known = np.abs(values) < LARGEST
        scores = (np.where(known, values, mean) - mean) / scale
        return np.c_[scores, ~known] if self.data.train.profiles[self.name].nulls else scores[:, None]

    def from_design(self, block: Floats) -> Floats:
        """The inverse of `design`. A point that is, or lies towards, a null is NaN."""
        mean, scale = self.moments()
        return np.where(block[:, 1:].any(axis=1), np.nan, block[:, 0] * scale + mean)

    def cells(self, batch: Batch) -> list[str]:
        return ["" if np.isnan(value) else self._cell(value) for value in batch.numbers(self.name).tolist()]

    def histogram(self, table: Table) -> Floats:
        profile, values = table.profiles[self.name], table.sample.numbers(self.name)
        if not profile.low <= profile.high:
            return np.empty(0)
        values = values[np.isfinite(values)]
        # Halved first, so that the width of the widest range cannot overflow.
        places = (values / 2 - profile.low / 2) / (profile.high / 2 - profile.low / 2 or 1)
        bars = np.minimum(places * HISTOGRAM_BARS, HISTOGRAM_BARS - 1).astype(np.intp)
        return np.bincount(bars, minlength=HISTOGRAM_BARS) / max(len(values), 1)

    def format(self, value: float) -> str:
        is_dated = self.name == self.data.roles.time and self.data.time.day
        return self.data.time.format(value) if is_dated else words.number(value)

    @memoised
    def moments(self) -> tuple[float, float]:
        values = self.data.sorted_values(self.name)
        values = values[np.abs(values) < LARGEST]
        return (float(values.mean()), float(values.std()) or 1.0) if len(values) else (0.0, 1.0)

    def _cell(self, value: float) -> str:
        return words.level(value)

    @memoised
    def _knots(self) -> tuple[Floats, Floats]:
        ordered = self.data.sorted_values(self.name)
        if not len(ordered):
            return np.zeros(1), np.zeros(1)
        values = np.unique(ordered[np.linspace(0, len(ordered) - 1, KNOTS).astype(np.intp)])
        ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
        # Half by rank and half by order, so that a pile at one value does not squeeze the rest together.
        return values, ((ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1) + np.linspace(0, 1, len(values))) / 2


class Empty(Number):
    type = ColumnType.EMPTY


class Datetime(Number):
    type = ColumnType.DATETIME

    def format(self, value: float) -> str:
        return TimeAxis.of(self.name, self.type, self.data.train.profiles[self.name]).format(value)

    def _cell(self, value: float) -> str:
        return words.moment(value, clock=value % DAY > 0)


class Category(Tabular):
    type = ColumnType.CATEGORY

    def rank(self, sample: Batch) -> Floats:
        """Levels go by how common they are."""
        levels = self.data.binning(self.name, LEVELS_KEPT)
        return levels.codes(sample) / max(levels.size - 3, 1)

    def encode(self, sample: Batch) -> Inputs:
        many = self.data.train.profiles[self.name].distinct > FEW_LEVELS
        return Inputs(self.scaled(sample)[:, None], levels=(sample.hashes(self.name),) if many else ())

    def one_hot(self, sample: Batch, most: int) -> Floats:
        """A flag for each of the commonest levels."""
        codes = self.data.codes(sample, self.name, ONE_HOT_LEVELS)
        return np.asarray(codes[:, None] == np.arange(most), np.float32)

    def design(self, sample: Batch) -> Floats:
        return self.one_hot(sample, self.data.binning(self.name, ONE_HOT_LEVELS).size)

    def points(self, sample: Batch) -> Floats:
        if self.data.train.profiles[self.name].distinct <= 2:
            return super().points(sample)
        corners = (sample.hashes(self.name)[:, None] >> _CORNER_BITS) & np.uint64(1)
        return corners.astype(np.float32) * _CORNER_SIZE

    def histogram(self, table: Table) -> Floats:
        profile = table.profiles[self.name]
        sizes = sorted((profile.counts or {}).values(), reverse=True)[:HISTOGRAM_BARS]
        return np.array([size / profile.filled for size in sizes])
