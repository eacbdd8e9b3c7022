from collections.abc import Iterator

from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.rule import rule
from dataset_audit.utils import words


@rule()
def malformed_rows(data: Dataset, *, error_share: float = 0.05) -> Iterator[Finding]:
    """Some rows do not fit the header.

    ## Why it matters
    A loader either stops at such a row, skips it, or puts its values under the wrong columns. These rows were left
    out of the audit, so no other rule has seen them.

    ## How it is measured
    Every row is counted that has too many or too few cells, repeats the header, gives totals below the table,
    or in JSON Lines is not an object. Empty cells left off the end of a row are no fault.
    From `error_share` of all rows it is an error.

    ## What to do
    Look at the rows listed. The usual causes are a delimiter or line break in a cell without quotes, a file cut
    short, and notes below the table. Export again with quoting.

    ## When to ignore it
    The rows are notes rather than data, and your loader skips them.
    """
    for table in data.tables:
        count = table.malformed.count
        if not count:
            continue
        rows, total, unit = data.flagged(table.malformed.ids), table.rows + count, table.input.row_unit
        places = [f"{row.number:,}" + (f" of {row.file}" if row.file else "") for row in rows[:5]]
        more = [f"{count - len(places):,} more"] if count > len(places) else []
        fault = "as JSON objects" if unit == "line" else "as data under the header"
        yield Finding(
            Severity.ERROR if count >= error_share * total and count > 2 else Severity.WARNING,
            f"{count:,} of {total:,} {table.name} {unit}s could not be read {fault} and went unaudited: "
            f"{unit}{'s' * (count > 1)} {words.listed([*places, *more], most=6)}.",
            dataset=table.name,
            rows_affected=count,
            remedies=(Remedy("Repair these rows, or export the table again with quotes around its cells."),),
            rows=rows,
        )
