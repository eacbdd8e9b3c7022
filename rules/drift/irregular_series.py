from collections.abc import Iterator

from dataset_audit.analysis import privacy
from dataset_audit.analysis.drift.panel import Irregularities, irregularities
from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.rule import Role, rule
from dataset_audit.scan.grouping import Grouping
from dataset_audit.utils import words

# The hour that repeats when clocks go back stays below this.
WARNING_REPEATS = 0.001
LONG_GAP, FEW_MEMBERS = 3, 0.1


@rule(needs={Role.TIME})
def irregular_series(data: Dataset) -> Iterator[Finding]:
    """A series has two rows for one time, or one member of a panel lacks periods that the others have.

    ## Why it matters
    Lags and rolling windows count rows. After a repeated or a missing row, "last week" is another week. A join on
    the key multiplies the repeated rows.

    ## How it is measured
    A panel's members are named by the column, or pair, that has about one row at each time. They must have a row in
    80% of the periods from their first to their last. All rows are checked. Repeats are a warning from 0.1% of the
    rows. Gaps are a warning if one lasts three periods and 90% of the members have none. Starting late or ending
    early is no gap.

    ## What to do
    Keep one row for each key, or add up those that belong together. Recover missing rows, or compute lags by time
    and not by row.

    ## When to ignore it
    A shop was closed, or rows without sales are left out on purpose.
    """
    key, found = irregularities(data)
    columns = (*(key.columns if key else ()), data.time.column)
    if count := len(found.repeats):
        yield Finding(
            Severity.WARNING if count >= max(WARNING_REPEATS * data.train.rows, 2) else Severity.INFO,
            f"The {words.listed(columns)} of an earlier row appear{'' if key else 's'} again in "
            f"{words.counted(count, 'row')}, though the series otherwise has one row at each time.",
            columns,
            "repeats",
            rows_affected=count,
            rows=data.flagged(found.repeats),
            remedies=(Remedy("Keep one row for each time, or add up those that belong together."),),
        )
    if key and len(found.gaps):
        periods, start, end = found.gaps[0].tolist()
        missing = int(found.gaps[:, 0].sum())
        is_exception = found.members_with_gaps <= max(FEW_MEMBERS * found.members, 1)
        yield Finding(
            Severity.WARNING if is_exception and periods >= LONG_GAP else Severity.INFO,
            f"{_member(data, key, found)} lacks {words.counted(periods, 'period')} between {data.time.format(start)} "
            f"and {data.time.format(end)}. In all, {words.counted(missing, 'row')} that the other "
            f"series would suggest {'is' if missing == 1 else 'are'} missing, from "
            f"{found.members_with_gaps:,} of {found.members:,} series.",
            columns,
            "gaps",
            rows_affected=missing,
            rows=data.flagged(found.resumed),
            remedies=(Remedy("Recover the missing rows, or compute lags and windows by time and not by row."),),
        )


def _member(data: Dataset, key: Grouping, found: Irregularities) -> str:
    row = data.train.fetch(found.resumed[:1])
    values = {
        name: row.strings(name)[0].as_py() if row.holds_strings(name) else float(row.numbers(name)[0])
        for name in key.columns
    }
    if not all(value is not None and privacy.may_show(data, name, value) for name, value in values.items()):
        return f"One series of {key.name}"
    said = (f"{name} {value if isinstance(value, str) else words.number(value)}" for name, value in values.items())
    return f"The series of {words.listed(said)}"
