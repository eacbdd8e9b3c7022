from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.graph.edges import Edges, edges
from dataset_audit.analysis.graph.graph import graph, placeholders, why_propagation_fails
from dataset_audit.analysis.graph.structure import degrees
from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.rule import Role, rule
from dataset_audit.utils import words

NOTED_ISOLATED = 0.01
REMEDIES = {
    "placeholder": "Remove the edges that end in a placeholder: they join rows that have nothing in common.",
    "unknown ids": "Add the missing rows, or remove their edges. Check that both files write the ids alike.",
    "repeats": "Keep one of each edge, or turn the repeats into a weight.",
    "loops": "Remove the loops: they let a row vote with its own label.",
    "malformed": "Give every line as many cells as the first.",
    "repeated ids": "Give every row an id of its own, across train and test.",
}


@rule(needs={Role.EDGES})
def graph_quality(data: Dataset, *, warning_share: float = 0.05) -> Iterator[Finding]:
    """The edges hold placeholders, loops, repeats or unknown ids, or cannot carry labels from row to row.

    ## Why it matters
    A placeholder such as `unknown` joins rows that have nothing in common. Edges to unknown ids are lost without a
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
    Repeats mean weights, loops were added on purpose, or the table is knowingly a part of a larger graph.
    """
    found = edges(data)
    total, hubs = found.ends.shape[1], placeholders(data)
    names = words.listed((_name(data, found, node) for node in np.flatnonzero(hubs).tolist()), joiner="or")
    at_hub = hubs[found.ends].any(axis=0)
    ends = found.ends[:, ~at_hub]
    pairs = np.sort(ends[0].astype(np.int64) * len(found.names) + ends[1])
    # For each subject: the edges at fault, the share of all edges from which that is a warning, and what is wrong.
    faults = {
        "placeholder": (at_hub, warning_share / 5, f"end in a placeholder, {names}"),
        "unknown ids": ((ends >= len(found.ids)).any(axis=0), warning_share, "end in an id that no row has"),
        "repeats": (pairs[1:] == pairs[:-1], warning_share, "repeat an earlier edge"),
        "loops": (ends[0] == ends[1], np.inf, "join a row to itself"),
    }
    for subject, (faulty, least_share, fault) in faults.items():
        if count := int(faulty.sum()):
            message = f"{words.out_of(count, total, 'edge')} {fault}."
            yield _finding(found, subject, message, warned=count >= least_share * total)
    if found.malformed:
        message = f"The edge list has {words.counted(found.malformed, 'malformed line')}."
        yield _finding(found, "malformed", message, warned=found.malformed >= warning_share * total)
    if found.repeated_ids:
        message = f"An earlier row has the same {found.column} as {words.counted(found.repeated_ids, 'row')}, "
        message += "so edges cannot distinguish them and are given to the first."
        yield _finding(found, "repeated ids", message, warned=found.repeated_ids >= warning_share / 5 * len(found.ids))
    yield from _isolated(data, found)
    yield from _thin_labels(data)


def _finding(found: Edges, subject: str, message: str, *, warned: bool) -> Finding:
    severity = Severity.WARNING if warned else Severity.INFO
    return Finding(severity, message, (found.column,), subject, remedies=(Remedy(REMEDIES[subject]),))


def _name(data: Dataset, found: Edges, node: int) -> str:
    name = found.names[node].as_py()
    # A placeholder comes from a fixed list and names no one, unless it is a number that a row really has.
    if node < len(found.ids) and name.isdigit() and not privacy.may_show(data, found.column, name):
        return privacy.HIDDEN
    return f'"{name}"' if name else "an empty id"


def _isolated(data: Dataset, found: Edges) -> Iterator[Finding]:
    linked = graph(data)
    alone = (degrees(linked.adjacency) == 0) & ~placeholders(data)[: len(found.ids)]
    for table in data.tables:
        rows = linked.ids[alone & linked.of_table(table.name)]
        if len(rows) >= NOTED_ISOLATED * table.rows:
            yield Finding(
                Severity.WARNING if len(rows) > table.rows / 2 else Severity.INFO,
                f"No edge joins {words.out_of(len(rows), table.rows, f'{table.name} row')} to another row.",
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
    if data.target is None or linked.labelled_train.all():
        return
    if reason := why_propagation_fails(data):
        unlabelled = int((linked.trained & ~linked.labelled_train).sum())
        yield Finding(
            Severity.WARNING if unlabelled > data.train.rows / 2 else Severity.INFO,
            f"Labels propagated along these edges would mean little: {reason}.",
            columns=(data.target.column,),
            subject="propagation",
            rows_affected=unlabelled or None,
            remedies=(Remedy("Label more rows, of every class and in every part of the graph, or use the features."),),
        )
