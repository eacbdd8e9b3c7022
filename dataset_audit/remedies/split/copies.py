"""The rows that are copies of each other, exactly or nearly, among all rows."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from dataset_audit.analysis.duplicates.clusters import Radius, clusters_within
from dataset_audit.analysis.duplicates.exact import (
    equal_rows_are_copies,
)
from dataset_audit.analysis.duplicates.identity import Identity, identity
from dataset_audit.analysis.duplicates.near import NEAR, WHOLE_TABLE_ROWS, compared_as_points
from dataset_audit.analysis.duplicates.near_contents import find_near_duplicate_contents, identifying_contents
from dataset_audit.analysis.sources.loose_copies import loose_copies
from dataset_audit.data.columns import SPATIAL
from dataset_audit.models.encoding import points
from dataset_audit.models.neighbours import LEAF_ROWS, joined
from dataset_audit.remedies.auditing import Audit
from dataset_audit.remedies.rows import Rows
from dataset_audit.rule import Skip
from dataset_audit.scan import sampling
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints

Pairs = tuple[Ints, Ints]
SMALL_LEAF_ROWS = 200
ROWS_FETCHED = 100_000


def find_copies(audit: Audit, rows: Rows) -> tuple[Ints, list[str]]:
    """One code for each set of rows that the audit takes for copies, and notes for the user.

    The config's ignores do not apply: real repeats need no repair, but would still leak across a split.
    """
    data = rows.data
    exact: Ints = np.arange(len(rows))
    try:
        same = identity(data, rows.tables[1] if len(rows.tables) > 1 else None)
    except Skip:
        return exact, []
    equal = joined([rows.gather(same.keys)])
    notes = []
    is_tuned_on = len(rows.tables) > 2 and any(
        each.subject == "valid" for each in audit.unfiltered("train-test-overlap")
    )
    if equal.max() < exact.max() and not (equal_rows_are_copies(data, rows.tables[1:]) or is_tuned_on):
        notes.append("Rows repeat no more than chance explains, so equal rows may be in both train and test.")
    else:
        exact = equal
    pairs = [*_text_pairs(rows), *_point_pairs(audit, rows, same)]
    copies = joined([exact], pairs) if pairs else exact
    counts = {"equal to": len(rows) - 1 - int(exact.max()), "very near": int(exact.max() - copies.max())}
    found = [f"{words.counted(count, 'row')} {kind} another" for kind, count in counts.items() if count]
    return copies, [f"Kept together: {words.listed(found)}.", *notes] if found else notes


def _text_pairs(rows: Rows) -> Iterator[Pairs]:
    if not identifying_contents(rows.data):
        return
    held_out = rows.tables[1:]
    for tables in ((), *zip(held_out), *([held_out] if len(held_out) > 1 else [])):
        with suppress(Skip):
            found = find_near_duplicate_contents(rows.data, *tables)
            positions = rows.positions(found.ids)
            yield positions, positions[np.unique(found.clusters, return_index=True)[1][found.clusters]]


def _point_pairs(audit: Audit, rows: Rows, same: Identity) -> Iterator[Pairs]:
    data, is_small = rows.data, len(rows) <= WHOLE_TABLE_ROWS
    found = audit.unfiltered("near-duplicates", *["train-test-overlap"] * (len(rows.tables) > 1))
    if not any(finding.subject != "exact" for finding in found) or not compared_as_points(data):
        return
    columns = [column for column in data.features(*SPATIAL) if column in same.columns]
    keys = rows.gather(lambda batch: batch.key(columns))
    _, firsts, originals = np.unique(keys, return_index=True, return_inverse=True)
    matrix, radius = _points(rows, firsts, columns), Radius(NEAR)
    with suppress(Skip):
        radius = loose.radius if (loose := loose_copies(data)) else radius
    clusters = clusters_within(matrix, radius, data.random("copies"), LEAF_ROWS if is_small else SMALL_LEAF_ROWS)
    has_neighbour = np.flatnonzero((np.bincount(clusters) > 1)[clusters][originals])
    heads = firsts[np.unique(clusters, return_index=True)[1]]
    yield has_neighbour, heads[clusters[originals[has_neighbour]]]


def _points(rows: Rows, positions: Ints, columns: list[str]) -> Floats:
    data, names = rows.data, [table.name for table in rows.tables]
    steps = np.array_split(rows.ids[positions], len(positions) // ROWS_FETCHED + 1)
    return np.concatenate([points(data, sampling.fetch(data.runner, names, ids), columns) for ids in steps])
