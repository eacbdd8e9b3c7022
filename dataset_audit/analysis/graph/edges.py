"""Match the ends of each edge to the rows of every table."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.analysis.graph.edge_list import EdgeList, as_ids, read_edges, without_leading_zeros
from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Ints
from dataset_audit.utils.caching import memoised

MOST_NODES = 20_000_000
COLUMNS_TRIED = 5
SCREENED_EDGES = 20_000


@dataclass(frozen=True, eq=False)
class Edges:
    """Nodes are the rows of all tables in order, and then the ids that no row has. `names` holds each node's id.

    `ends` has the two nodes of each edge. `repeated_ids` counts rows whose id an earlier row has, and takes.
    """

    column: str
    ids: Ints
    names: pa.Array
    ends: Ints
    repeated_ids: int
    malformed: int


@memoised
def edges(data: Dataset) -> Edges:
    if sum(table.rows for table in data.tables) > MOST_NODES:
        raise AuditError(f"--edges takes tables of up to {MOST_NODES:,} rows")
    listed = read_edges(data.settings.edges, data.settings, data.scratch)
    tried = {column: _node_ids(data, column) for column in _id_columns(data)}
    shares = {column: _known_shares(listed, *names) for column, names in tried.items()}
    column = max(shares, key=lambda name: sorted(shares[name])[-2])
    names, pads = tried[column]
    places = _end_columns(listed, shares[column])
    if not max(shares[column][place] for place in places):
        raise AuditError(
            f"--edges names no value of {words.listed(map(repr, tried), joiner='or')}; give the ids with --id"
        )

    sides = [listed.columns[place] for place in places]
    if listed.header:
        header = _spelled(as_ids(pa.array([listed.header[place] for place in places])), pads)
        # A file of names without a header has had its first edge taken for one.
        if pc.all(pc.is_in(header, names)).as_py():
            sides = [pa.chunked_array([header[end : end + 1], *sides[end].chunks]) for end in range(2)]
    cells = _spelled(pa.chunked_array([*sides[0].chunks, *sides[1].chunks]), pads).fill_null("")
    found = pc.index_in(cells, names)
    strangers = cells.filter(found.is_null()).combine_chunks().dictionary_encode()
    ends = found.fill_null(-1).to_numpy().copy()
    ends[ends < 0] = len(names) + strangers.indices.to_numpy()

    ids = np.concatenate(list(data.runner.map(lambda batch: batch.ids, [table.name for table in data.tables])))
    repeated = len(names) - names.null_count - pc.count_distinct(names).as_py()
    everyone = pa.concat_arrays([names, strangers.dictionary])
    return Edges(column, ids, everyone, ends.reshape(2, -1), repeated, listed.malformed)


def _id_columns(data: Dataset) -> tuple[str, ...]:
    """The declared ids, or else the columns that could be ids, those inferred to be first."""
    if data.settings.id:
        return data.settings.id
    profiles = data.train.profiles
    columns = [
        column
        for column in (*data.roles.having("id"), *data.roles.having("feature", "excluded"))
        if data.type_of(column) in (ColumnType.NUMBER, ColumnType.CATEGORY, ColumnType.TEXT)
        and profiles[column].whole
        and profiles[column].distinct >= 0.8 * data.train.rows
    ]
    if not columns:
        raise AuditError("--edges needs a column of ids, and none has a value for each row; give it with --id")
    return tuple(columns[:COLUMNS_TRIED])


def _node_ids(data: Dataset, column: str) -> tuple[pa.Array, bool]:
    """Each row's id, and whether leading zeros tell some ids apart."""
    parts = data.runner.map(lambda batch: as_ids(batch.cells.column(column)), [table.name for table in data.tables])
    typed = pa.concat_arrays(list(parts))
    bare = without_leading_zeros(typed)
    pads = not bare.equals(typed) and pc.count_distinct(bare) != pc.count_distinct(typed)
    return (typed if pads else bare), pads


def _spelled(ids: pa.Array, pads: bool) -> pa.Array:
    return ids if pads else without_leading_zeros(ids)


def _known_shares(listed: EdgeList, names: pa.Array, pads: bool) -> list[float]:
    """For each column of the edge list, the share of its first values that are ids of rows."""
    heads = (pc.unique(_spelled(column[:SCREENED_EDGES], pads)).drop_null() for column in listed.columns)
    return [pc.mean(pc.is_in(head, names)).as_py() or 0.0 for head in heads]


def _end_columns(listed: EdgeList, shares: list[float]) -> list[int]:
    """The first two columns of ids. Small weights and a row counter can look like ids, and so come last."""

    def doubts(place: int) -> tuple[bool, bool, bool]:
        head = listed.columns[place][:SCREENED_EDGES]
        counts = head.to_pylist() in ([str(row + first) for row in range(len(head))] for first in (0, 1))
        return shares[place] < max(shares) / 4, counts, pc.count_distinct(head).as_py() <= min(10, len(head) / 10)

    return sorted(sorted(range(len(shares)), key=doubts)[:2])
