import math
from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis.graph.collective import neighbour_vote, seeded
from dataset_audit.analysis.graph.edges import edges
from dataset_audit.analysis.graph.graph import MOST_CELLS, Graph, graph, homophily
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars, Unit
from dataset_audit.findings import Finding, Impact, Remedy, Severity
from dataset_audit.remedies.steps import Compare, Split
from dataset_audit.rule import Role, rule
from dataset_audit.stats import metrics
from dataset_audit.stats.ranks import one_hot
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Mask

HELD_SHARE = 0.2
SCORED_CELLS = 2_000_000
FEWEST_SCORED = 20
LARGE_GAIN = 0.5


@rule(needs={Role.TARGET, Role.EDGES})
def graph_leakage(data: Dataset, *, warning_gain: float = 0.1) -> Iterator[Finding]:
    """Linked rows share labels, so that training rows give away the labels of their held-out neighbours.

    ## Why it matters
    The score then holds only for new rows that are linked with known ones. On another graph, or another part of
    this one, it can be far lower.

    ## How it is measured
    The share of edges that join equal labels (homophily) is compared with that of rows paired at random; a numeric
    target is correlated instead. Where it is clearly higher, each held-out row is predicted from its training
    neighbours' labels alone; without a test set, a random fifth of the rows is held out. It is a warning when
    those labels make up `warning_gain` of what a guess gets wrong. A split that cuts under half as many edges as a
    random one has done what it can, and is warned of only if they make up half.

    ## What to do
    Split so that linked rows stay together. `audit compare --edges` shows how much of a score comes from edges.

    ## When to ignore it
    The task is to label the remaining nodes of this very graph.
    """
    if not homophily(data).matters:
        return
    found = graph(data)
    tables = [table.name for table in data.held_out if edges(data).column in table.columns]
    for name in tables:
        yield from _leak(data, found.labelled_train, found.of_table(name), name, warning_gain)
    if not tables:
        held = found.labelled_train & (data.random("linked rows").random(len(found.ids)) < HELD_SHARE)
        yield from _leak(data, found.labelled_train & ~held, held, "train", warning_gain)


def _leak(data: Dataset, known: Mask, held: Mask, name: str, warning_gain: float) -> Iterator[Finding]:
    found, mixing = graph(data), homophily(data)
    linked = held & (found.adjacency @ known > 0)
    if not linked.any():
        return
    share, damage = linked.sum() / held.sum(), _neighbours_alone(data, found, known, held)
    # The share of a guess's error that the neighbours make up.
    gain = (damage.apparent - damage.corrected) / max(1 - damage.corrected, 1e-9) if damage else share * mixing.strength
    rows = f"{words.out_of(linked.sum(), int(held.sum()), f'{name} row')} have"
    if name == "train":
        rows = f"After a random split, {words.percent(share)} of test rows would have"
    agreement = f"Linked rows' {data.label.column} correlates at {mixing.seen:.2f}."
    if data.label.classes:
        agreement = f"{mixing.seen:.0%} of edges join equal labels, against {mixing.chance:.0%} by chance."
    title = "Edges that join equal labels" if data.label.classes else "Correlation of linked rows"
    unit: Unit = "share" if data.label.classes else "value"
    counts = {"rows": (float(linked.sum()), float(held.sum() - linked.sum()))}
    neighbours = Bars("Held-out rows", ("with a labelled training neighbour", "without"), counts, marked=(0,))
    yield Finding(
        Severity.WARNING if gain >= (warning_gain if _is_mixed(found, held) else LARGE_GAIN) else Severity.INFO,
        f"{agreement} {rows} a labelled training neighbour.",
        columns=(data.label.column,),
        dataset=name,
        rows_affected=round(share * data.train.rows) if name == "train" else int(linked.sum()),
        basis="sampled" if name == "train" else "exact",
        impact=damage,
        evidence=(
            Bars(title, ("found", "by chance"), {"edges": (mixing.seen, mixing.chance)}, unit, marked=(0,)),
            neighbours,
        ),
        remedies=(
            Remedy("Split so that linked rows stay together.", Split()),
            Remedy("See how much of the score comes from the edges.", Compare()),
        ),
        rows=() if name == "train" else data.flagged(found.ids[linked]),
    )


def _is_mixed(found: Graph, held: Mask) -> bool:
    """Edges lead out of the held-out rows at least half as often as they would after a random split."""
    outgoing = found.adjacency[np.flatnonzero(held)]
    return bool(np.mean(~held[outgoing.indices]) >= np.mean(~held) / 2)


def _neighbours_alone(data: Dataset, found: Graph, known: Mask, held: Mask) -> Impact | None:
    classes = len(data.label.classes)
    rows = data.random("scored nodes").permutation(np.flatnonzero(held & ~np.isnan(found.labels)))
    rows = rows[: SCORED_CELLS // max(classes, 10)]
    if len(rows) < FEWEST_SCORED or len(known) * classes > MOST_CELLS:
        return None
    seeds = seeded(found.labels, known, classes)
    votes = neighbour_vote(found.adjacency[rows], seeds, known)
    guess = np.broadcast_to(seeds[known].mean(axis=0), votes.shape)
    metric, answers = data.label.metric, one_hot(found.labels[rows], classes) if classes else found.labels[rows, None]
    apparent, corrected = (round(metrics.score(metric, answers, each), 4) for each in (votes, guess))
    if math.isnan(apparent):
        return None
    return Impact(metric, apparent, corrected, "from neighbours' labels alone", "by guessing")
