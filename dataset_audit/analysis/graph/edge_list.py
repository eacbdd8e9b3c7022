"""The cells of an edge list, as ids that match however they were typed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError
from dataset_audit.io.read.inputs import open_input
from dataset_audit.io.types.convert import ColumnFormat, ColumnType, convert_column
from dataset_audit.io.types.distinct import Notation
from dataset_audit.io.types.strings import NAME_LIKE

MOST_EDGES = 30_000_000
MOST_COLUMNS = 8
END_NAMES = (("source", "src", "from", "head", "u"), ("target", "dst", "dest", "destination", "to", "tail", "v"))
_AS_TEXT = ColumnFormat(ColumnType.CATEGORY, Notation(kept=NAME_LIKE, opaque=True))


@dataclass(frozen=True)
class EdgeList:
    """The columns that may hold an edge's ends, as text. `header` holds their names as typed, if there are any."""

    columns: tuple[pa.ChunkedArray, ...]
    header: tuple[str, ...] | None
    malformed: int


def read_edges(edges: object, settings: Settings, scratch: Path) -> EdgeList:
    # The table's delimiter and sheet say nothing of another file's.
    table = open_input(edges, Settings(encoding=settings.encoding), scratch)
    if len(table.columns) < 2:
        raise AuditError(f"--edges needs two columns of ids, but {table.path or 'the frame'} has one")
    places = _named_ends(table.columns) or list(range(min(len(table.columns), MOST_COLUMNS)))
    chunks: list[list[pa.Array]] = [[] for _ in places]
    rows = malformed = 0
    for cells in (cells for part in table.parts for cells in part.read()):
        rows, malformed = rows + len(cells.rows), malformed + len(cells.malformed)
        if rows > MOST_EDGES:
            raise AuditError(f"--edges has more than {MOST_EDGES:,} edges; audit a part of the graph")
        for column, place in zip(chunks, places, strict=True):
            column.append(as_ids(cells.table.column(place)))
    typed = table.storage.header if table.storage.format in ("delimited", "excel") else None
    header = tuple(typed[place] for place in places) if typed and len(typed) == len(table.columns) else None
    return EdgeList(tuple(pa.chunked_array(column, pa.string()) for column in chunks), header, malformed)


def as_ids(cells: pa.Array) -> pa.Array:
    """Cells of any type as trimmed text, with 7.0 as 7."""
    return convert_column(cells, _AS_TEXT, np.arange(len(cells)))[0].cast(pa.string())


def without_leading_zeros(ids: pa.Array) -> pa.Array:
    """A program that read 007 as a number wrote it back as 7."""
    return pc.replace_substring_regex(ids, r"^0+(\d+)$", r"\1")


def _named_ends(columns: tuple[str, ...]) -> list[int]:
    stems = [name.casefold().removesuffix("id").removesuffix("node").strip(" _") for name in columns]
    ends = [[place for place, stem in enumerate(stems) if stem in names] for names in END_NAMES]
    return [places[0] for places in ends] if all(ends) else []
