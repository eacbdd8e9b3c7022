from collections.abc import Iterator

from dataset_audit.analysis.shift.binned import source_columns
from dataset_audit.analysis.shift.unseen_levels import Unseen, unseen_levels
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.stats.significance import ALPHA
from dataset_audit.utils import words

# From this share of rows with a level of their own, a column is `identifier-feature`'s.
LONE_SHARE = 0.3


@rule(needs={Role.TEST})
def unseen_category(data: Dataset, *, warning_share: float = 0.01) -> Iterator[Finding]:
    """Test has levels of a category that train lacks.

    ## Why it matters
    A model has learnt nothing about a new level, and many encoders stop with an error when they meet one.

    ## How it is measured
    Levels are compared over all rows. A random split also leaves some rare levels unseen, about as many as train has
    levels of a single row, so there must be more than that, or one too common to have missed train by chance. It is a
    warning when the excess is `warning_share` of the test rows. Other spellings, ids and sources do not count.

    ## What to do
    Collect training rows with these levels, or map them to known ones. Give the encoder a level for the unknown, and
    train it by putting rare levels there.

    ## When to ignore it
    Your model handles new levels, and the test set is meant to measure that.
    """
    # Not `data.features`, which leaves out a column that has a single level in train.
    columns = [name for name in data.roles.having("feature", "subgroup") if data.type_of(name) is ColumnType.CATEGORY]
    if not columns:
        raise Skip("no category features")
    for held_out in data.held_out:
        for column in columns:
            known = data.train.profiles[column].counts
            if not known or held_out.profiles[column].counts is None:
                continue
            lone = sum(rows == 1 for rows in known.values()) / data.train.profiles[column].filled
            unseen = unseen_levels(data, held_out, column)
            if lone >= LONE_SHARE or not _beyond_chance(data, held_out, unseen, lone, len(columns)):
                continue
            if column not in source_columns(data):
                yield _finding(data, held_out, unseen, lone, warning_share)


def _beyond_chance(data: Dataset, held_out: Table, unseen: Unseen, lone: float, tests: int) -> bool:
    from scipy.special import pdtrc

    if not unseen.counts:
        return False
    ours, theirs = data.train.profiles[unseen.column], held_out.profiles[unseen.column]
    # The lone levels are themselves a noisy count.
    lone_levels = lone * ours.filled
    expected = (lone_levels + 2 * lone_levels**0.5 + 2) * theirs.filled / ours.filled
    so_many = pdtrc(len(unseen.counts) - 1, expected)
    so_common = theirs.distinct * (theirs.filled / (ours.filled + theirs.filled)) ** max(unseen.counts.values())
    return bool(min(so_many, so_common) < ALPHA / tests)


def _finding(data: Dataset, held_out: Table, unseen: Unseen, lone: float, warning_share: float) -> Finding:
    rows = held_out.matches(unseen.holds)
    by_chance = lone * held_out.profiles[unseen.column].filled
    chance = f"; a random split would give about {by_chance:,.0f}" if by_chance >= 1 else ""
    return Finding(
        Severity.WARNING if rows.count - by_chance >= warning_share * held_out.rows else Severity.INFO,
        f"In {held_out.name}, {unseen.column} has {words.counted(len(unseen.counts), 'level')} that train lacks"
        f"{unseen.examples}, in {words.counted(rows.count, 'row')} ({words.percent(rows.count / held_out.rows)})"
        f"{chance}.",
        columns=(unseen.column,),
        dataset=held_out.name,
        rows_affected=rows.count,
        evidence=(unseen.chart(f"Rows of {held_out.name} with a new {unseen.column}"),),
        remedies=(Remedy("Collect training rows with these levels, or give the encoder a level for the unknown."),),
        rows=data.flagged(rows.ids),
    )
