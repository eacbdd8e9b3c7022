"""Rows that are almost, but not exactly, other rows."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from dataset_audit.arrays import Floats, Hashes, Ints, Mask
from dataset_audit.dataset import TABULAR, Dataset
from dataset_audit.evidence import Bars
from dataset_audit.measures.encoding import points
from dataset_audit.measures.identity import identity
from dataset_audit.memo import memoised
from dataset_audit.probes.neighbours import components, find_neighbours
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import scramble
from dataset_audit.stats.ranks import first_of_each
from dataset_audit.table import Table

# A twin lies within this share of the distance to the tenth nearest row.
NEAR = 0.2
FEWEST_ROWS = 100
WHOLE_TABLE_ROWS = 20_000
CELL_ROWS = 400
CELLS_DRAWN = 12


@dataclass(frozen=True, eq=False)
class Nearness:
    """Distinct rows of train, then of a held-out table, each with its nearest other training row."""

    sample: Batch
    trained: Mask
    nearest: Ints
    closeness: Floats
    crowded: bool

    @property
    def near(self) -> Mask:
        return self.closeness < NEAR

    @property
    def families(self) -> Ints:
        """One number for each set of rows that are near copies of each other."""
        return components(len(self.sample), np.flatnonzero(self.near), self.nearest[self.near])


@memoised
def nearness(data: Dataset, held_out: Table | None = None) -> Nearness:
    same = identity(data, held_out)
    columns = [column for column in data.features() if column in same.columns]
    train = _local_sample(data, data.train)
    joined = Batch.join([train, _local_sample(data, held_out)]) if held_out else train
    firsts = first_of_each(joined.key(columns))
    sample, trained = joined.take(firsts), firsts < len(train)
    if trained.sum() < FEWEST_ROWS:
        raise Skip(f"fewer than {FEWEST_ROWS} distinct rows")
    matrix = points(data, sample, columns)
    found = find_neighbours(matrix, data.random("nearness"), trained)
    # Along a line or a curve, rows crowd each other so that some look like twins by chance.
    apart = np.linalg.norm(np.diff(matrix, axis=0), axis=1)
    crowded = bool(np.median(found.reach) < 0.15 * np.median(apart))
    return Nearness(sample, trained, found.nearest, found.closeness, crowded)


def closeness_chart(groups: dict[str, Floats]) -> Bars:
    edges = np.linspace(0, 1, 11)
    shares = {name: np.histogram(values.clip(0, 1), edges)[0] / len(values) for name, values in groups.items()}
    return Bars(
        "Distance to the nearest training row, against that to the tenth nearest",
        tuple(f"{edge:.1f}" for edge in edges[1:]),
        {name: tuple(values.tolist()) for name, values in shares.items()},
        "share",
        marked=tuple(range(round(NEAR * 10))),
        ordered=True,
    )


@memoised
def _local_sample(data: Dataset, table: Table) -> Batch:
    """A uniform sample would part twins, so a large table gives all the rows of a few small cells of its space."""
    columns = sorted(data.features(*TABULAR), key=lambda column: -data.train.profiles[column].distinct)
    columns = [column for column in columns if all(column in other.columns for other in data.tables)]
    if data.train.rows <= WHOLE_TABLE_ROWS or not columns:
        return table.sample
    halvings = math.log2(data.train.rows / CELL_ROWS)
    numeric = [column for column in columns if not data.train.sample.holds_strings(column)] or columns
    numeric = numeric[: math.ceil(halvings)]
    binnings = [data.binning(column, max(round(2 ** (halvings / len(numeric))), 2)) for column in numeric]

    def cell(batch: Batch) -> Hashes:
        codes = np.zeros(len(batch), np.intp)
        for binning in binnings:
            codes = codes * binning.size + binning.codes(batch)
        return scramble(codes.astype(np.uint64) + np.uint64(1))

    drawn = cell(data.train.sample.head(CELLS_DRAWN))

    def drawn_cell(batch: Batch) -> Hashes:
        cells = cell(batch)
        return np.where(np.isin(cells, drawn), cells, np.uint64(0))

    return table.draw(drawn_cell, cap=3 * CELL_ROWS)
