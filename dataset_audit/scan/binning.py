"""Turn a column into small integer codes, the same way in every batch and table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import run_starts
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints

FEW_EDGES = 64
MANY_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Levels:
    """Codes 0, 1, ... are `values`; the next is any other value, and the last is null."""

    column: str
    values: tuple[str | float, ...]

    @classmethod
    def commonest(cls, batch: Batch, column: str, most: int) -> Levels:
        counts = pc.value_counts(batch.strings(column).drop_null())
        order = pc.sort_indices(counts, [("counts", "descending"), ("values", "ascending")])
        return cls(column, tuple(counts.field("values").take(order[:most]).to_pylist()))

    @property
    def size(self) -> int:
        return len(self.values) + 2

    @property
    def labels(self) -> tuple[str, ...]:
        return (*map(words.level, self.values), "(other)", "(empty)")

    def codes(self, batch: Batch) -> Ints:
        if batch.holds_strings(self.column):
            return batch.by_level(self.column, self._positions, self.size - 1)
        numbers = batch.numbers(self.column)
        return np.where(np.isnan(numbers), self.size - 1, self._positions(pa.array(numbers + 0.0)))

    def _positions(self, cells: pa.Array) -> Ints:
        positions = pc.index_in(cells, pa.array(self.values, cells.type)).fill_null(len(self.values))
        return np.asarray(positions, np.intp)


@dataclass(frozen=True, eq=False)
class Ranges:
    """Code i is the numbers above `edges[i - 1]` up to and including `edges[i]`; the last code is null.

    `discrete` is true if the sample had one value in each range, and `top` is its largest.
    """

    column: str
    edges: Floats
    top: float
    discrete: bool
    format: Callable[[float], str] = words.number

    def __reduce__(self) -> tuple[type[Ranges], tuple[str, Floats, float, bool]]:
        """Workers only count, and `format` may hold a whole dataset."""
        return Ranges, (self.column, self.edges, self.top, self.discrete)

    @classmethod
    def quantiles(cls, column: str, ordered: Floats, most: int, format: Callable[[float], str]) -> Ranges:
        """Quantile binning: up to `most` ranges with about equal shares of the sorted, finite values."""
        values = ordered[run_starts(ordered)]
        top = float(values[-1]) if len(values) else math.nan
        if len(values) <= most:
            return cls(column, values[:-1], top, True, format)
        cuts = ordered[np.arange(1, most) * len(ordered) // most]
        starts = run_starts(cuts)
        # A value that fills a range, and the largest, are separated from the values just below them.
        point_masses = cuts[~starts | (cuts == top)]
        below = values[np.maximum(np.searchsorted(values, point_masses) - 1, 0)]
        edges = np.unique(np.concatenate([cuts, below]))
        return cls(column, edges[edges < top], top, False, format)

    @property
    def size(self) -> int:
        return len(self.edges) + 2

    @cached_property
    def labels(self) -> tuple[str, ...]:
        edges = [self.format(edge) for edge in self.edges]
        if self.discrete or not edges:
            return (*edges, self.format(self.top), "(empty)")
        inner = [f"{low} to {high}" for low, high in pairwise(edges)]
        return (f"up to {edges[0]}", *inner, f"over {edges[-1]}", "(empty)")

    def codes(self, batch: Batch) -> Ints:
        return self.of(batch.numbers(self.column))

    def of(self, values: Floats) -> Ints:
        if len(self.edges) > FEW_EDGES or len(values) < MANY_ROWS:
            # NaN sorts after infinity, and so lands on the last code.
            return np.searchsorted(np.append(self.edges, np.inf), values)
        # On many rows, a few comparisons are several times as fast as a binary search.
        below = np.zeros(len(values), np.uint8)
        for edge in (*self.edges, np.inf):
            below += values <= edge
        return self.size - 1 - below.astype(np.intp)


Binning = Levels | Ranges


def contingency_table(batch: Batch, binnings: Sequence[Binning], weights: Floats | None = None) -> Floats:
    """A contingency table: the rows, or their weight, in each combination of codes."""
    shape = [binning.size for binning in binnings]
    cells = np.ravel_multi_index([binning.codes(batch) for binning in binnings], shape)
    return np.bincount(cells, weights, math.prod(shape)).reshape(shape).astype(float)
