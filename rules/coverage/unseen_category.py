from collections.abc import Iterator

lazy from scipy.special import pdtrc

from dataset_audit.analysis.shift.binned import source_columns
from dataset_audit.analysis.shift.unseen_levels import Unseen, unseen_levels
from dataset_audit.analysis.values.contents import rows_with, with_rows
from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.scan.profile import Profile
from dataset_audit.stats.significance import ALPHA
from dataset_audit.utils import words

# From this share of rows with a level of their own, a column is `identifier-feature`'s.
MOST_SINGLETONS = 0.3
REMEDY = Remedy("Collect training rows with these levels, or give the encoder a level for the unknown.")


@rule(needs={Role.TEST})
def unseen_category(data: Dataset, *, warning_share: float = 0.01) -> Iterator[Finding]:
    """Test has levels of a category that train lacks.

    ## Why it matters
    A model has learnt nothing about a new level, and many encoders stop with an error when they meet one.

    ## How it is measured
    Levels are compared over all rows. A random split also leaves some rare levels unseen, about as many as train has
    levels of a single row (the Good-Turing estimate), so there must be more than that, or one too common to have missed
    train by chance. It is a warning when the excess is `warning_share` of the test rows. Other spellings, ids and
    sources do not count.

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
            ours, theirs = data.train.profiles[column], held_out.profiles[column]
            if not ours.counts or theirs.counts is None:
                continue
            singleton_rate = sum(rows == 1 for rows in ours.counts.values()) / ours.filled
            unseen = unseen_levels(data, held_out, column)
            if singleton_rate >= MOST_SINGLETONS or not unseen.counts:
                continue
            if not _beyond_chance(ours, theirs, unseen, singleton_rate, len(columns)) or column in source_columns(data):
                continue
            rows, by_chance = rows_with(held_out, column, tuple(unseen.counts)), singleton_rate * theirs.filled
            chance = f"; a random split would give about {by_chance:,.0f}" if by_chance >= 1 else ""
            levels = words.counted(len(unseen.counts), "level")
            finding = Finding(
                Severity.WARNING if rows.count - by_chance >= warning_share * held_out.rows else Severity.INFO,
                f"In {held_out.name}, {column} has {levels} that train lacks"
                f"{unseen.examples}, in {words.counted(rows.count, 'row')} "
                f"({words.percent(rows.count / held_out.rows)}){chance}.",
                columns=(column,),
                evidence=(unseen.chart(f"Rows of {held_out.name} in the {levels} of {column} that train lacks"),),
                remedies=(REMEDY,),
            )
            yield with_rows(finding, data, held_out, rows)


def _beyond_chance(ours: Profile, theirs: Profile, unseen: Unseen, singleton_rate: float, tests: int) -> bool:

    # The singleton levels are themselves a noisy count.
    singletons = singleton_rate * ours.filled
    expected = (singletons + 2 * singletons**0.5 + 2) * theirs.filled / ours.filled
    so_many = pdtrc(len(unseen.counts) - 1, expected)
    so_common = theirs.distinct * (theirs.filled / (ours.filled + theirs.filled)) ** max(unseen.counts.values())
    return bool(min(so_many, so_common) < ALPHA / tests)
