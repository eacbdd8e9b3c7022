from collections.abc import Iterator
from dataclasses import replace

from dataset_audit.analysis.slices.coverage import uncovered_regions
from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.rule import Role, rule
from dataset_audit.utils import words

NEARLY_EMPTY = 0.03


@rule(needs={Role.TEST})
def uncovered_region(data: Dataset, *, warning_share: float = 0.02, shifted_share: float = 0.1) -> Iterator[Finding]:
    """Test has rows in a region where train has almost none.

    ## Why it matters
    A model has to guess there. If the test set is like the data in use, so will the model in use.

    ## How it is measured
    Regions on one to three columns are sought on two thirds of the rows, must show on the other third too, and must be
    beyond chance for the number of regions tried. Rows are then counted exactly. A region is info from 1% of the test
    rows, and a warning from `warning_share`. Where its column has shifted as a whole, it is left to `feature-shift`
    unless it holds `shifted_share` and is all but empty in train. Later dates, new sources and new levels do not count.
    Of more than 40 columns, the 40 that differ most are searched. Columns that name people are never searched.

    ## What to do
    Collect training rows in the region, or find the filter that removed them. Until then, score it separately.

    ## When to ignore it
    The test set is meant to measure how the model does beyond its training data.
    """
    for held_out in data.held_out:
        for found in uncovered_regions(data, held_out, data.train):
            if found.shifted and (found.share < shifted_share or found.absent > NEARLY_EMPTY * found.expected):
                continue
            severity = Severity.WARNING if found.share >= warning_share else Severity.INFO
            rows = words.counted(found.expected - found.absent, "training row")
            remedy = Remedy(f"Collect about {rows} where {found.region}, or find the filter that removed them.")
            yield replace(found.finding, severity=severity, remedies=(remedy,))
