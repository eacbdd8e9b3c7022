from collections.abc import Iterator
from dataclasses import replace

from dataset_audit.analysis.leakage.time import is_forward
from dataset_audit.analysis.slices.coverage import uncovered_regions
from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.rule import Role, rule
from dataset_audit.utils import words


@rule(needs={Role.TEST})
def untested_region(data: Dataset, *, info_share: float = 0.03, warning_share: float = 0.08) -> Iterator[Finding]:
    """Train has rows in a region where test has almost none.

    ## Why it matters
    The test score says nothing about such rows, though the model will probably meet them.

    ## How it is measured
    By the search of `uncovered-region`, with the tables changing places. A region is info from `info_share` of the
    training rows, and a warning from `warning_share`, unless the test set is a later period, which cannot hold every
    kind of row. A region that a whole column has moved out of is left to `feature-shift`.
    Columns that name people are never searched.

    ## What to do
    Add test rows in the region, or split again so that both tables cover it.

    ## When to ignore it
    The model will not be used on such rows.
    """
    for held_out in data.held_out:
        for found in uncovered_regions(data, held_out, held_out):
            if found.shifted or found.share < min(info_share, warning_share):
                continue
            serious = found.share >= warning_share and not is_forward(data, held_out)
            severity = Severity.WARNING if serious else Severity.INFO
            rows = words.counted(found.expected - found.absent, f"{held_out.name} row")
            remedy = Remedy(f"Add about {rows} where {found.region}, or state that the score does not cover such rows.")
            yield replace(found.finding, severity=severity, subject=held_out.name, remedies=(remedy,))
