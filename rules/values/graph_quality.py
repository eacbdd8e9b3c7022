from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis.graph.edges import Edges, edges
from dataset_audit.analysis.graph.graph import graph, placeholders, propagation_doubt
from dataset_audit.analysis.graph.structure import degrees
from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.rule import Role, rule
from dataset_audit.utils import words

NOTED_ISOLATED = 0.01
REMEDIES = {
    "unknown ids": "Add the missing rows, or remove their edges. Check that both files spell the ids alike.",
    "repeats": "Keep one of each edge, or turn the repeats into a weight.",
    "loops": "Remove the loops: they let a row vote with its own label.",
    "malformed": "Give every line as many cells as the first.",
}


@rule(needs={Role.EDGES})
def graph_quality(data: Dataset, *, warning_share: float = 0.05) -> Iterator[Finding]:
    """The edges hold placeholders, loops, repeats or unknown ids, or cannot carry labels from row to row.

    ## Why it matters
    A placeholder such as `unknown` links rows that have nothing in common. Edges to unknown ids are lost without a
    word, and repeats count twice. Labels that are few or one-sided spread into an answer that only looks sure.

    ## How it is measured
    All edges are counted exactly; an edge listed once in each direction is no repeat. `0`, `-1` and `999` are
    placeholders only with five times the edges of any other id. Placeholders are a warning from a fifth of
    `warning_share` of the edges, and unknown ids and repeats from `warning_share`. Where some rows have no label,
    the rule checks that each class has five linked labels, that no class has 95% of them, that most unlabelled rows
    can be reached from one, and that linked rows agree beyond chance.

    ## What to do
    Mend the query that made the edges. The other graph checks already leave such edges out.

    ## When to ignore it
    Repeats stand for weights, loops were added on purpose, or the table is knowingly a part of a larger graph.
    """
    found = edges(data)
    yield from _placeholders(data, found, warning_share / 5)
    yield from _faulty_edges(data, found, warning_share)
    if found.repeated_ids:
        yield Finding(
            Severity.WARNING if found.repeated_ids >= warning_share / 5 * len(found.ids) else Severity.INFO,
            f"An earlier row has the same {found.column} as {words.counted(found.repeated_ids, 'row')}, so edges "
            "cannot tell them apart and are given to the first.",
            columns=(found.column,),
            subject="repeated ids",
            remedies=(Remedy("Give every row an id of its own, across train and test."),),
        )
    yield from _isolated(data, found)
    yield from _thin_labels(data)


def _placeholders(data: Dataset, found: Edges, warning_share: float) -> Iterator[Finding]:
    hubs = placeholders(data)
    if count := int(hubs[found.ends].any(axis=0).sum()):
        names = [f'"{name}"' if name else "an empty id" for name in found.names.take(np.flatnonzero(hubs)).to_pylist()]
        yield Finding(
            Severity.WARNING if count >= warning_share * found.ends.shape[1] else Severity.INFO,
            f"A placeholder, {words.listed(names, joiner='or')}, stands in {_of_edges(count, found)}, linking rows "
            "that have nothing in common.",
            columns=(found.column,),
            subject="placeholder",
            remedies=(Remedy("Remove the edges that end in a placeholder."),),
        )


def _faulty_edges(data: Dataset, found: Edges, warning_share: float) -> Iterator[Finding]:
    ends = found.ends[:, ~placeholders(data)[found.ends].any(axis=0)]
    pairs = np.sort(ends[0].astype(np.int64) * len(found.names) + ends[1])
    unknown, loops = int((ends >= len(found.ids)).any(axis=0).sum()), int((ends[0] == ends[1]).sum())
    repeats = int((pairs[1:] == pairs[:-1]).sum())
    faults = (
        ("unknown ids", unknown, f"An id that no row has stands in {_of_edges(unknown, found)}."),
        ("repeats", repeats, f"An earlier edge is repeated by {_of_edges(repeats, found)}."),
        ("loops", loops, f"A row is linked with itself by {_of_edges(loops, found)}."),
        ("malformed", found.malformed, f"The edge list has {words.counted(found.malformed, 'malformed line')}."),
    )
    for subject, count, message in faults:
        if count:
            serious = subject != "loops" and count >= warning_share * found.ends.shape[1]
            yield Finding(
                Severity.WARNING if serious else Severity.INFO,
                message,
                columns=(found.column,),
                subject=subject,
                remedies=(Remedy(REMEDIES[subject]),),
            )


def _isolated(data: Dataset, found: Edges) -> Iterator[Finding]:
    linked = graph(data)
    alone = (degrees(linked.adjacency) == 0) & ~placeholders(data)[: len(found.ids)]
    for table in data.tables:
        rows = linked.ids[alone & linked.of_table(table.name)]
        if len(rows) >= NOTED_ISOLATED * table.rows:
            yield Finding(
                Severity.WARNING if len(rows) > table.rows / 2 else Severity.INFO,
                f"No edge links {len(rows):,} of {table.rows:,} {table.name} rows "
                f"({words.percent(len(rows) / table.rows)}) with another row.",
                columns=(found.column,),
                subject="isolated",
                dataset=table.name,
                rows_affected=len(rows),
                remedies=(Remedy("Check that the edges cover these rows, and score them apart from the others."),),
                rows=data.flagged(rows),
            )


def _thin_labels(data: Dataset) -> Iterator[Finding]:
    """Only where there is something to propagate to."""
    linked = graph(data)
    if data.target is None or linked.taught.all():
        return
    if reason := propagation_doubt(data):
        unlabelled = int((linked.trained & ~linked.taught).sum())
        yield Finding(
            Severity.WARNING if unlabelled > data.train.rows / 2 else Severity.INFO,
            f"Labels propagated along these edges would mean little: {reason}.",
            columns=(data.target.column,),
            subject="propagation",
            rows_affected=unlabelled or None,
            remedies=(Remedy("Label more rows, of every class and in every part of the graph, or use the features."),),
        )


def _of_edges(count: int, found: Edges) -> str:
    total = found.ends.shape[1]
    return f"{count:,} of {words.counted(total, 'edge')} ({words.percent(count / total)})"
