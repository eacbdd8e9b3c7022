from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from dataset_audit import words
from dataset_audit.dataset import Dataset
from dataset_audit.findings import Action, Finding, Impact, Remedy, Severity
from dataset_audit.measures.hidden_sources import known_sources
from dataset_audit.measures.leaks import honest_features
from dataset_audit.measures.learning import MODEL_ROWS, cross_validate, impact
from dataset_audit.measures.nearness import NEAR, Nearness, closeness_chart, nearness
from dataset_audit.rule import Skip, rule
from dataset_audit.stats.significance import critical_z


@rule()
def near_duplicates(data: Dataset, *, warning_share: float = 0.05) -> Iterator[Finding]:
    """Rows are slightly altered copies of other rows.

    ## Why it matters
    Rounded, jittered or re-exported copies slip past exact matching, and inflate a random split's score just as much.

    ## How it is measured
    A row has a near copy if its nearest neighbour is under a fifth as far as its tenth nearest. In sound data such
    rows are rarer than those with a neighbour up to twice as far, so only the excess counts. Exact repeats, and
    rows of one source, are left to their own rules. It is a warning when `warning_share` of the rows are copies.

    ## What to do
    Keep near copies on one side of every split.

    ## When to ignore it
    New rows will lie as close to old ones in use.
    """
    found = nearness(data)
    if found.crowded:
        raise Skip("too few independent columns to tell copies from neighbours")
    near, beside = found.near, (found.closeness >= NEAR) & (found.closeness < 2 * NEAR)
    if not _stands_out(near.sum(), beside.sum()):
        return
    for grouping in known_sources(data):
        keys = grouping.keys(found.sample)
        near = near & (keys != keys[found.nearest])
    if not _stands_out(near.sum(), beside.sum()):
        return
    # Of two rows that are each other's nearest, only one is the copy.
    mutual = found.nearest[found.nearest] == np.arange(len(near))
    share = (near.sum() - (near & mutual).sum() / 2) / len(near)
    twins = np.flatnonzero(near)[np.argsort(found.closeness[near])]
    yield Finding(
        Severity.WARNING if share >= warning_share else Severity.INFO,
        f"About {words.percent(share)} of rows are near copies of another row, though not exact ones.",
        rows_affected=round(share * data.train.rows),
        basis="sampled",
        impact=_impact(data, found) if share >= warning_share else None,
        evidence=(closeness_chart({"train": found.closeness}),),
        remedies=(Remedy("Split so that near copies stay on one side.", Action("split")),),
        rows=data.flagged(found.sample.ids[twins], 1 - found.closeness[twins]),
    )


def _stands_out(near: int, beside: int) -> bool:
    # Rows come in pairs, which doubles the variance of each count.
    return bool(near - beside > critical_z() * np.sqrt(2 * (near + beside)))


def _impact(data: Dataset, found: Nearness) -> Impact | None:
    with suppress(Skip):
        families = found.families
        rows = ~np.isnan(data.label.values(found.sample)) & (families < families.max() * MODEL_ROWS / len(families) + 1)
        sample, columns = found.sample.take(rows), honest_features(data)
        apart = cross_validate(data, sample, columns, families[rows].astype(np.uint64))
        return impact(cross_validate(data, sample, columns), apart, "on a random split", "with copies kept together")
    return None
