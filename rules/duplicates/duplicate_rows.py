from collections.abc import Iterator
from itertools import pairwise

from dataset_audit.analysis.duplicates.exact import COPY_COUNTS, has_copies, repeats, repeats_by_chance
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.experiments import with_units_held_out
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.models.cross_validation import MODEL_ROWS
from dataset_audit.remedies.steps import DropDuplicates, Split
from dataset_audit.rule import rule
from dataset_audit.utils import words

FEWEST_WARNED = 10


@rule()
def duplicate_rows(data: Dataset, *, warning_share: float = 0.05) -> Iterator[Finding]:
    """Rows repeat more often than chance explains.

    ## Why it matters
    A random split puts copies in both train and test, so the score is too high. Repeats also weigh more in training.

    ## How it is measured
    All rows are hashed. An id does not make two rows different; a time or a source does. The repeats are compared with
    those of rows simulated from the same columns, and are a warning from `warning_share` of the rows beyond chance.

    ## What to do
    Keep copies together in every split. Remove them if they come from a faulty join or export.

    ## When to ignore it
    The repeats are real events, and will recur as often in use.
    """
    if not has_copies(data):
        return
    found, rows = repeats(data), data.train.rows
    copies, expected = found.copies.count, repeats_by_chance(data)[0]
    many = copies - expected >= max(warning_share * rows, FEWEST_WARNED)
    ids, keys, damage = data.roles.having("id"), identity(data).keys, None
    if many and data.target:
        sample = data.train.sample_by(keys, found.inputs, MODEL_ROWS)
        experiment = with_units_held_out(data, sample, keys(sample))
        damage = experiment.impact("on a random split", "with copies kept together")
    names = [str(low) if high == low + 1 else f"{low} to {high - 1}" for low, high in pairwise(COPY_COUNTS)]
    counts = {"rows": tuple(map(float, found.by_copies))}
    yield Finding(
        Severity.WARNING if many else Severity.INFO,
        f"{words.out_of(copies, rows)} repeat an earlier row{f', apart from {words.listed(ids)}' if ids else ''}"
        f"{identity(data).caveat}; chance would give {expected:,.0f}.",
        rows_affected=copies,
        impact=damage,
        evidence=(Bars("Rows by how many times they appear", (*names, f"{COPY_COUNTS[-1]} or more"), counts),),
        remedies=(
            Remedy("If the repeats are mistakes, remove them.", DropDuplicates()),
            Remedy("If they are real, keep the copies together when you split.", Split()),
        ),
        rows=data.flagged(found.copies.ids),
    )
