from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from dataset_audit.analysis.duplicates.exact import COPY_COUNTS, repeats, repeats_by_chance
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.leakage.target import honest_features
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Impact, Remedy, Severity
from dataset_audit.models.cross_validation import MODEL_ROWS, cross_validate, impact
from dataset_audit.remedies.steps import (
    DropDuplicates,
    Split,
)
from dataset_audit.rule import Skip, rule
from dataset_audit.stats.collisions import beyond_chance
from dataset_audit.utils import words

FEWEST_WARNED = 10


@rule()
def duplicate_rows(data: Dataset, *, warning_share: float = 0.05) -> Iterator[Finding]:
    """Rows repeat more often than chance explains.

    ## Why it matters
    A random split puts copies on both sides, so the score is too high, and repeated rows count for more in training.

    ## How it is measured
    All rows are hashed. An id does not make two rows different; a time or a source does. The repeats are set against
    those of rows made up from the same columns, and are a warning from `warning_share` of the rows beyond chance.

    ## What to do
    Keep copies on one side of every split. Remove them if they come from a faulty join or export.

    ## When to ignore it
    The repeats are real events, and will recur as often in use.
    """
    found, rows = repeats(data), data.train.rows
    copies = found.copies.count
    if not copies:
        return
    expected = repeats_by_chance(data)[0]
    if not beyond_chance(copies, expected):
        return
    many = copies - expected >= max(warning_share * rows, FEWEST_WARNED)
    ids = data.roles.having("id")
    names = [str(low) if high == low + 1 else f"{low} to {high - 1}" for low, high in pairwise(COPY_COUNTS)]
    counts = {"rows": tuple(map(float, found.by_copies))}
    yield Finding(
        Severity.WARNING if many else Severity.INFO,
        f"{copies:,} of {rows:,} rows ({words.percent(copies / rows)}) repeat an earlier row"
        f"{f', apart from {words.listed(ids)}' if ids else ''}{identity(data).proviso}; "
        f"chance would give {expected:,.0f}.",
        rows_affected=copies,
        impact=_impact(data) if many else None,
        evidence=(Bars("Rows by how many times they stand", (*names, f"{COPY_COUNTS[-1]} or more"), counts),),
        remedies=(
            Remedy("If the repeats are mistakes, remove them.", DropDuplicates()),
            Remedy("If they are real, keep the copies on one side of the split.", Split()),
        ),
        rows=data.flagged(found.copies.ids),
    )


def _impact(data: Dataset) -> Impact | None:
    with suppress(Skip):
        same, columns = identity(data), honest_features(data)
        sample = data.label.labelled(data.train.sample_by(same.keys, repeats(data).inputs, MODEL_ROWS))
        random, apart = cross_validate(data, sample, columns), cross_validate(data, sample, columns, same.keys(sample))
        return impact(random, apart, "on a random split", "with copies kept together")
    return None
