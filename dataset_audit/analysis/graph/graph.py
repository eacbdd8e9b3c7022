"""The rows as a graph: who is linked with whom, and how far linked rows share their labels."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
lazy from scipy.sparse.csgraph import connected_components

from dataset_audit.analysis import privacy
from dataset_audit.analysis.graph.edges import edges
from dataset_audit.analysis.graph.structure import adjacency_matrix, degrees
from dataset_audit.data.dataset import Dataset
from dataset_audit.io.arrow import among
from dataset_audit.io.types.strings import PLACEHOLDERS
from dataset_audit.models.tokens import Sparse
from dataset_audit.rule import Skip
from dataset_audit.scan import row_ids
from dataset_audit.stats.association import correlations
from dataset_audit.stats.metrics import spread
from dataset_audit.stats.ranks import midranks
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

FEWEST_EDGES = 20
# Rows x classes of a table of beliefs.
MOST_CELLS = 50_000_000
FEWEST_SEEDS = 5
ONE_SIDED = 0.95
# Linked rows must agree by this share of what chance leaves, for neighbours' labels to be of use.
LEAST_HOMOPHILY = 0.1
_NO_ONE = ("", "none", "null", "nan", "nil", "anonymous", "deleted", "[deleted]", *PLACEHOLDERS)
# These are placeholders only when they have far more edges than any other id.
_PLACEHOLDER_NUMBERS = ("0", "-1", "-9", "-99", "-999", "-9999", *("9" * digits for digits in range(3, 11)))
_HUB_RATIO, _HUB_EDGES = 5, 20


@dataclass(frozen=True, eq=False)
class Graph:
    """Undirected edges between the rows of all tables, without loops, repeats, placeholders or unknown ids.

    `labels` are class numbers or values, and NaN where a row has none.
    """

    ids: Ints
    adjacency: Sparse
    labels: Floats

    @property
    def trained(self) -> Mask:
        return self.of_table("train")

    @property
    def labelled_train(self) -> Mask:
        """The training rows that have a label."""
        return self.trained & ~np.isnan(self.labels)

    def of_table(self, name: str) -> Mask:
        rows: Mask = row_ids.table_of(self.ids) == row_ids.TABLES.index(name)
        return rows

    def places(self, ids: Ints) -> Ints:
        return np.searchsorted(self.ids, ids)


@dataclass(frozen=True)
class Homophily:
    """Of the edges between labelled rows, the share that join equal labels, and what chance gives.

    For a numeric target, `seen` is the correlation of linked rows' ranks, and chance is 0.
    """

    seen: float
    chance: float
    error: float

    @property
    def strength(self) -> float:
        """0 as by chance, 1 where linked rows always agree."""
        return (self.seen - self.chance) / (1 - self.chance) if self.chance < 1 else 0.0

    @property
    def matters(self) -> bool:
        return self.strength >= LEAST_HOMOPHILY and self.seen - self.chance > critical_z() * self.error


@memoised
def graph(data: Dataset) -> Graph:
    found = edges(data)
    real = (np.arange(len(found.names)) < len(found.ids)) & ~placeholders(data)
    adjacency = adjacency_matrix(len(found.ids), *found.ends[:, real[found.ends].all(axis=0)])
    labels = np.full(len(found.ids), np.nan)
    if data.target:
        labels = np.concatenate(list(data.runner.map(data.target.values, [table.name for table in data.tables])))
    return Graph(found.ids, adjacency, labels)


@memoised
def placeholders(data: Dataset) -> Mask:
    """The nodes of `edges` that mean "nobody knows"."""
    found = edges(data)
    degrees = np.bincount(found.ends.ravel(), minlength=len(found.names))
    names = pc.utf8_lower(found.names)
    worded, numbered = among(names, _NO_ONE), among(names, _PLACEHOLDER_NUMBERS)
    usual = float(degrees[~worded & ~numbered].max(initial=0))
    hubs: Mask = worded | (numbered & (degrees >= max(_HUB_RATIO * usual, _HUB_EDGES)))
    return hubs & (degrees > 0)


@memoised
def homophily(data: Dataset) -> Homophily:
    """Chance pairs rows at random or, if that gives more, the ends of the edges: one class may have most of them."""
    found, classes = graph(data), len(data.label.classes)
    labelled = np.flatnonzero(~np.isnan(found.labels))
    labels = found.labels[labelled] if classes else midranks(found.labels[labelled])
    pairs = found.adjacency[labelled][:, labelled].tocoo()
    count = pairs.nnz // 2
    if count < FEWEST_EDGES:
        raise Skip(f"fewer than {FEWEST_EDGES} edges join labelled rows")
    these, those = labels[pairs.row], labels[pairs.col]
    if not classes:
        return Homophily(float(correlations(these[:, None], those)[0]), 0.0, count**-0.5)
    chance = 1 - min(spread(these, classes=True), spread(labels, classes=True))
    return Homophily(float(np.mean(these == those)), chance, (chance * (1 - chance) / count) ** 0.5)


@memoised
def why_propagation_fails(data: Dataset) -> str | None:
    """Why labels carried along the edges would mean little, if they would."""

    found = graph(data)
    linked = degrees(found.adjacency) > 0
    seeds = found.labels[found.labelled_train & linked]
    classes = privacy.class_names(data)
    if len(seeds) < 2 * FEWEST_SEEDS:
        return f"the graph has {words.counted(len(seeds), 'linked row')} with a label"
    if classes:
        counts = np.bincount(seeds.astype(np.intp), minlength=len(classes))
        if counts.max() >= ONE_SIDED * len(seeds):
            return f"{words.percent(counts.max() / len(seeds))} of the linked labels are {classes[counts.argmax()]}"
        if 4 * (thin := int(np.sum(counts < FEWEST_SEEDS))) >= len(classes):
            return f"fewer than {FEWEST_SEEDS} linked rows have a label in {thin} of {len(classes)} classes"
    parts = connected_components(found.adjacency, directed=False)[1]
    cut_off = ~np.isin(parts[~found.labelled_train], parts[found.labelled_train])
    if (found.trained & ~found.labelled_train).any() and 2 * cut_off.sum() > len(cut_off):
        return f"no path leads from a label to {words.percent(cut_off.mean())} of the other rows"
    with suppress(Skip):
        measured = homophily(data)
        if measured.strength + 2 * measured.error / max(1 - measured.chance, 1e-9) < LEAST_HOMOPHILY:
            return "linked rows agree little more than by chance"
    return None
