from collections.abc import Iterator
from itertools import pairwise

from dataset_audit.analysis import privacy
from dataset_audit.analysis.duplicates.exact import COPY_COUNTS, has_copies, repeating_class, repeats, repeats_by_chance
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.experiments import HeldOut, Units
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import unit_sample
from dataset_audit.data.table import Table
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Impact, Remedy, Severity
from dataset_audit.remedies.steps import DropDuplicates, Split
from dataset_audit.rule import rule
from dataset_audit.utils import words

FEWEST_WARNED = 10
NOTED_SHARE = 0.1


@rule()
def duplicate_rows(data: Dataset, *, warning_share: float = 0.05) -> Iterator[Finding]:
    """Rows repeat more often than chance explains.

    ## Why it matters
    A random split puts copies in both train and test, so the score is too high. Repeats also weigh more in training.

    ## How it is measured
    All rows are hashed. An id does not make two rows different; a time or a source does. The repeats are compared with
    those of rows simulated from the same columns, and are a warning from `warning_share` of the rows beyond chance,
    or from a fifth of one class beyond the others, as after oversampling. Many repeats that chance explains are a note.
    A held-out table is reported if its share of repeats is `warning_share` above twice that of train.

    ## What to do
    Keep copies together in every split. Remove them if they come from a faulty join or export.

    ## When to ignore it
    The repeats are real events, and will recur as often in use.
    """
    yield from _in_train(data, warning_share)
    for table in data.held_out:
        yield from _in_held_out(data, table, warning_share)


def _in_train(data: Dataset, warning_share: float) -> Iterator[Finding]:
    found, rows = repeats(data), data.train.rows
    if not has_copies(data):
        if found.copies.count >= max(NOTED_SHARE * rows, FEWEST_WARNED):
            yield _by_chance(data)
        return
    copies, expected = found.copies.count, repeats_by_chance(data)[0]
    many, of_class = copies - expected >= max(warning_share * rows, FEWEST_WARNED), ""
    if worst := repeating_class(data):
        many, name = True, privacy.class_names(data)[worst.number]
        of_class = f" Of those with {data.label.column} {name}, {words.out_of(worst.copies, worst.rows)} do."
    ids, keys = data.roles.having("id"), identity(data).keys

    def damage() -> Impact | None:
        sample = unit_sample(data, keys, found.inputs)
        experiment = HeldOut(data, lambda size: Units(sample, keys(sample)))
        return experiment.impact("on a random split", "with copies kept together")

    names = [str(low) if high == low + 1 else f"{low} to {high - 1}" for low, high in pairwise(COPY_COUNTS)]
    counts = {"rows": tuple(map(float, found.by_copies))}
    yield Finding(
        Severity.WARNING if many else Severity.INFO,
        f"{words.out_of(copies, rows)} repeat an earlier row{f', apart from {words.listed(ids)}' if ids else ''}"
        f"{identity(data).caveat}; chance would give {expected:,.0f}.{of_class}",
        rows_affected=copies,
        measure=damage if many and data.target else None,
        evidence=(
            Bars(
                "Rows that repeat an earlier row",
                ("found", "by chance"),
                {"rows": (float(copies), round(expected, 1))},
                marked=(0,),
            ),
            Bars(
                "Rows, with their originals, by how many times they appear",
                (*names, f"{COPY_COUNTS[-1]} or more"),
                counts,
            ),
        ),
        remedies=(
            Remedy("If the repeats are mistakes, remove them.", DropDuplicates()),
            Remedy("If they are real, keep the copies together when you split.", Split()),
        ),
        rows=data.flagged(found.copies.ids),
    )


def _in_held_out(data: Dataset, table: Table, warning_share: float) -> Iterator[Finding]:
    """As many repeats as train has are that table's finding, or chance."""
    if not set(identity(data).columns) <= set(table.columns):
        return
    copies, usual = repeats(data, table).copies, repeats(data).copies.count / data.train.rows
    if copies.count - 2 * usual * table.rows >= max(warning_share * table.rows, FEWEST_WARNED):
        yield Finding(
            Severity.WARNING if table.rows <= data.train.rows else Severity.INFO,
            f"{words.out_of(copies.count, table.rows, f'{table.name} row')} repeat an earlier one"
            f"{identity(data).caveat}, and so count several times in a score.",
            dataset=table.name,
            rows_affected=copies.count,
            remedies=(Remedy("Score each of them once, unless they will recur as often in use."),),
            rows=data.flagged(copies.ids),
        )


def _by_chance(data: Dataset) -> Finding:
    copies = repeats(data).copies
    return Finding(
        Severity.INFO,
        f"{words.out_of(copies.count, data.train.rows)} repeat an earlier row. The columns have so few values that "
        "chance may explain it, and the data cannot tell copies from rows that merely match.",
        rows_affected=copies.count,
        remedies=(Remedy("Check that no join or export repeated them. If they are separate cases, keep them."),),
    )
