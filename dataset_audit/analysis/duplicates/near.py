"""Rows that are almost, but not exactly, other rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.duplicates.near_contents import NearDuplicateContents, identifying_contents
from dataset_audit.data.columns import SPATIAL, TABULAR
from dataset_audit.data.columns.vector import Vector
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import RARE_SHARE
from dataset_audit.data.table import Table
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Impact, Remedy, Severity
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.encoding import points
from dataset_audit.models.neighbours import Neighbours, components, find_neighbours
from dataset_audit.remedies.steps import Split
from dataset_audit.rule import Skip
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.hashing import mix_bits
from dataset_audit.scan.profile import Profile
from dataset_audit.scan.sampling import only_keys
from dataset_audit.stats.ranks import first_of_each
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask
from dataset_audit.utils.caching import memoised

# A near duplicate lies within this share of the distance to the tenth nearest row.
NEAR = 0.2
FEWEST_ROWS = 100
WHOLE_TABLE_ROWS = 20_000
CELL_ROWS = 400
CELLS_DRAWN = 12
RARE_CLASSES = 3


@dataclass(frozen=True, eq=False)
class NearDuplicatePoints:
    """Distinct rows of train, then of a held-out table, each with its nearest other training row."""

    sample: Batch
    trained: Mask
    points: Floats
    neighbours: Neighbours
    crowded: bool

    @property
    def nearest(self) -> Ints:
        return self.neighbours.nearest

    @property
    def closeness(self) -> Floats:
        return self.neighbours.closeness

    @property
    def ids(self) -> Ints:
        return self.sample.ids

    @property
    def near(self) -> Mask:
        return self.closeness < NEAR

    @property
    def clusters(self) -> Ints:
        """One number for each cluster of near duplicates."""
        return components(len(self.sample), np.flatnonzero(self.near), self.nearest[self.near])

    def probe_sample(self, data: Dataset) -> tuple[Batch, Ints]:
        return self.sample, np.arange(len(self.sample))

    def chart(self, tables: dict[str, Mask]) -> Bars:
        edges = np.linspace(0, 1, 11)
        counts = {name: np.histogram(self.closeness[rows].clip(0, 1), edges)[0] for name, rows in tables.items()}
        shares = {name: tuple((values / values.sum()).tolist()) for name, values in counts.items()}
        title = "Distance to the nearest training row, against that to the tenth nearest"
        labels = tuple(f"{low:.1f} to {high:.1f}" for low, high in pairwise(edges))
        return Bars(title, labels, shares, "share", marked=tuple(range(round(NEAR * 10))), ordered=True)


NearDuplicates = NearDuplicatePoints | NearDuplicateContents


def near_duplicate_finding(
    data: Dataset,
    found: NearDuplicates,
    near: Mask,
    message: str,
    shares: Mapping[str, float],
    *,
    warned: bool,
    rows: float,
    impact: Impact | None,
) -> Finding:
    """The finding on the `near` rows, which are all in one table. It lists the most similar first.

    `shares` are those that the message gives.
    """
    table = row_ids.TABLES[row_ids.table_of(found.ids[near])[0]]
    if isinstance(found, NearDuplicateContents):
        columns, similarity, chart = identifying_contents(data), found.similarity, found.chart(near)
    else:
        tables = {"train": found.trained} if table == "train" else {table: ~found.trained, "train": found.trained}
        columns, similarity, chart = (), 1 - found.closeness, found.chart(tables)
    order = np.flatnonzero(near)[np.argsort(-similarity[near], kind="stable")]
    advice = "Split" if table == "train" else "Pool the rows and split again,"
    return Finding(
        Severity.WARNING if warned else Severity.INFO,
        message,
        columns=columns,
        subject="" if table == "train" else "near",
        dataset=table,
        rows_affected=round(rows),
        basis="sampled",
        impact=impact,
        evidence=(
            Bars("Near duplicates", tuple(shares), {"share": tuple(map(float, shares.values()))}, "share", (0,)),
            chart,
        ),
        remedies=(Remedy(f"{advice} so that near duplicates stay together.", Split()),),
        rows=data.flagged(found.ids[order], similarity[order]),
        cause="copies" if table == "train" else "",
    )


def has_measurements(data: Dataset) -> bool:
    measured = (name for name in data.features(*SPATIAL) if data.type_of(name) is not ColumnType.CATEGORY)
    return any(data.train.profiles[name].distinct >= min(100, data.train.rows / 4) for name in measured)


def compared_as_points(data: Dataset) -> bool:
    """Rows with different texts are no duplicates, however close their numbers lie; MinHash compares those."""
    return not identifying_contents(data) or data.features(*SPATIAL) != data.features(*TABULAR)


@memoised
def find_near_duplicates(
    data: Dataset, held_out: Table | None = None, klass: int | None = None, seen: Table | None = None
) -> NearDuplicatePoints:
    """With `klass`, among the rows of that class alone. The table `seen` takes the place of train."""
    same = identity(data, held_out)
    columns = [column for column in data.features(*SPATIAL) if column in same.columns]
    if held_out:
        # Ranks end where train does, so beyond its range all of a counter's values would look like its last.
        ours, theirs = data.train.profiles, held_out.profiles
        columns = [name for name in columns if not _are_apart(ours[name], theirs[name])]
    if not columns or not compared_as_points(data):
        raise Skip("rows differ by their texts")
    train, *others = (
        local_sample(data, table) if klass is None else _class_sample(data, table, klass)
        for table in filter(None, [seen or data.train, held_out])
    )
    joined = Batch.join([train, *others])
    firsts = first_of_each(joined.key(columns))
    sample, trained = joined.take(firsts), firsts < len(train)
    if trained.sum() < (FEWEST_ROWS if klass is None else FEWEST_ROWS / 2):
        raise Skip(f"fewer than {FEWEST_ROWS} distinct rows")
    matrix = points(data, sample, columns)
    found = find_neighbours(matrix, data.random("nearness"), trained)
    # Along a line or a curve, rows crowd each other so that some look like near duplicates by chance.
    apart = np.linalg.norm(np.diff(matrix, axis=0), axis=1)
    crowded = matrix.shape[1] == 1 or bool(np.median(found.spacing) < 0.15 * np.median(apart))
    return NearDuplicatePoints(sample, trained, matrix, found, crowded)


def _are_apart(one: Profile, other: Profile) -> bool:
    return one.low < one.high <= other.low < other.high or other.low < other.high <= one.low < one.high


def rare_classes(data: Dataset) -> list[int]:
    """The largest classes of which a sample holds too few rows, or whose copies the table's share would hide."""
    counts = data.target.counts if data.target else np.empty(0, np.int64)
    return list(
        map(int, np.flatnonzero((counts < RARE_SHARE * counts.sum()) & (2 * counts >= FEWEST_ROWS))[:RARE_CLASSES])
    )


def _class_sample(data: Dataset, table: Table, klass: int) -> Batch:
    label = data.label
    return table.draw(lambda batch: (label.strata(batch) == klass).astype(np.uint64), cap=WHOLE_TABLE_ROWS // 2)


@memoised
def local_sample(data: Dataset, table: Table) -> Batch:
    """A uniform sample would separate near duplicates, so a large table gives all the rows of a few grid cells."""
    columns = sorted(data.features(*SPATIAL), key=lambda name: -data.train.profiles[name].distinct)
    columns = [column for column in columns if all(column in other.columns for other in data.tables)]
    if data.train.rows <= WHOLE_TABLE_ROWS or not columns:
        return table.sample
    halvings = math.log2(data.train.rows / CELL_ROWS)
    vectors = [column for column in map(data.column, columns) if isinstance(column, Vector)]
    codes = _vector_cells(data, vectors[0], halvings) if vectors else _tabular_cells(data, columns, halvings)

    def cell(batch: Batch) -> Hashes:
        return mix_bits(codes(batch).astype(np.uint64) + np.uint64(1))

    return table.draw(only_keys(cell, cell(data.train.sample.head(CELLS_DRAWN))), cap=3 * CELL_ROWS)


def _tabular_cells(data: Dataset, columns: list[str], halvings: float) -> Callable[[Batch], Ints]:
    numeric = [column for column in columns if not data.train.sample.holds_strings(column)] or columns
    numeric = numeric[: math.ceil(halvings)]
    binnings = [data.binning(column, max(round(2 ** (halvings / len(numeric))), 2)) for column in numeric]

    def cell(batch: Batch) -> Ints:
        codes = np.zeros(len(batch), np.intp)
        for binning in binnings:
            codes = codes * binning.size + binning.codes(batch)
        return codes

    return cell


def _vector_cells(data: Dataset, column: Vector, halvings: float) -> Callable[[Batch], Ints]:
    """Cut along the vectors' principal components, into equal shares."""
    project = column.projector(math.ceil(halvings))
    components = project(data.train.sample)
    width = components.shape[1]
    cuts = max(round(2 ** (halvings / width)), 2)
    edges = np.quantile(components, np.arange(1, cuts) / cuts, axis=0)

    def cell(batch: Batch) -> Ints:
        places = map(np.searchsorted, edges.T, project(batch).T, strict=True)
        return np.asarray(np.ravel_multi_index(tuple(places), [cuts] * width))

    return cell
