"""The rows that are copies of each other, exactly or nearly, among all rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from dataset_audit.analysis.duplicates.exact import chances
from dataset_audit.analysis.duplicates.identity import Identity, identity
from dataset_audit.analysis.duplicates.near import NEAR, WHOLE_TABLE_ROWS, find_near_duplicates
from dataset_audit.analysis.duplicates.near_text import find_near_duplicate_texts, telling_texts
from dataset_audit.data.columns import SPATIAL
from dataset_audit.models.encoding import points
from dataset_audit.models.neighbours import LEAF_ROWS, components, find_neighbours
from dataset_audit.remedies.auditing import ask
from dataset_audit.remedies.rows import Rows
from dataset_audit.remedies.split.constraints import joined
from dataset_audit.rule import Skip
from dataset_audit.scan import sampling
from dataset_audit.stats.collisions import beyond_chance, expected_repeats
from dataset_audit.stats.ranks import first_of_each
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints

Links = tuple[Ints, Ints]
SMALL_LEAF_ROWS = 200
ROWS_FETCHED = 100_000
SEARCHES = 3
# A table with this many rows for each distinct one may be a tally of a few situations.
ROWS_PER_SITUATION = 10


def find_copies(rows: Rows, *, is_free: bool) -> tuple[Ints, list[str]]:
    """One code for each set of rows that must stay together, and what to tell the user.

    In a split that `is_free` of sources and time, joining rows that are near by chance costs nothing.
    """
    data, alone = rows.data, np.arange(len(rows))
    try:
        same = identity(data, rows.tables[1] if len(rows.tables) > 1 else None)
    except Skip:
        return alone, []
    keys = rows.gather(same.keys)
    exact = joined([keys])
    distinct = int(exact.max()) + 1
    is_tally = distinct * ROWS_PER_SITUATION <= len(rows)
    # In a graph, rows that are equal or near by chance would tie unrelated communities together.
    has_graph = data.settings.edges is not None
    may_be_chance = is_tally or (has_graph and distinct < len(rows))
    if may_be_chance and not beyond_chance(len(rows) - distinct, expected_repeats(chances(data, same), len(rows))):
        if is_tally:
            return alone, ["So few distinct rows repeat by necessity, so equal rows may fall on both sides."]
        exact, distinct = alone, len(rows)

    links = [*_text_links(rows), *_point_links(rows, same, is_free and not has_graph)]
    copies = joined([exact], links) if links else exact
    counts = {"equal to": len(rows) - distinct, "very near": distinct - int(copies.max()) - 1}
    found = [f"{words.counted(count, 'row')} {kind} another" for kind, count in counts.items() if count]
    return copies, [f"Kept to one side: {words.listed(found)}."] if found else []


def _text_links(rows: Rows) -> Iterator[Links]:
    if not telling_texts(rows.data):
        return
    for held_out in (None, *rows.tables[1:]):
        with suppress(Skip):
            found = find_near_duplicate_texts(rows.data, held_out)
            positions = rows.positions(found.ids)
            yield positions, positions[np.unique(found.families, return_index=True)[1][found.families]]


def _point_links(rows: Rows, same: Identity, is_free: bool) -> Iterator[Links]:
    data = rows.data
    try:
        if find_near_duplicates(data).crowded and len(rows.tables) == 1:
            return
    except Skip:
        return
    is_small = len(rows) <= WHOLE_TABLE_ROWS
    if not (is_small and is_free and not find_near_duplicates(data).crowded) and not _audit_finds_some(rows):
        return
    columns = [column for column in data.features(*SPATIAL) if column in same.columns]
    keys = rows.gather(lambda batch: batch.key(columns))
    _, firsts, originals = np.unique(keys, return_index=True, return_inverse=True)
    families = _families(_points(rows, firsts, columns), LEAF_ROWS if is_small else SMALL_LEAF_ROWS, rows)
    has_twin = np.flatnonzero((np.bincount(families) > 1)[families][originals])
    heads = firsts[np.unique(families, return_index=True)[1]]
    yield has_twin, heads[families[originals[has_twin]]]


def _audit_finds_some(rows: Rows) -> bool:
    if ask(rows.data, "near-duplicates").findings:
        return True
    across = ask(rows.data, "train-test-overlap").findings if len(rows.tables) > 1 else ()
    return any(finding.subject != "exact" for finding in across)


def _points(rows: Rows, positions: Ints, columns: list[str]) -> Floats:
    data, names = rows.data, [table.name for table in rows.tables]
    steps = np.array_split(rows.ids[positions], len(positions) // ROWS_FETCHED + 1)
    return np.concatenate([points(data, sampling.fetch(data.runner, names, ids), columns) for ids in steps])


def _families(matrix: Floats, leaf_rows: int, rows: Rows) -> Ints:
    """Each search links a row to its nearest alone, and misses a few. The next joins the families so far found."""
    families, rng = np.arange(len(matrix)), rows.data.random("copies")
    for _ in range(SEARCHES):
        heads = first_of_each(families)
        found = find_neighbours(matrix[heads], rng, leaf_rows=leaf_rows)
        near = found.closeness < NEAR
        twins = families[heads[near]], families[heads[found.nearest[near]]]
        families = components(len(heads), *twins)[families]
    return families
