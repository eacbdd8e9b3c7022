"""Whether columns go with the target in one version as they did in another."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.analysis.shift.binned import source_columns
from dataset_audit.analysis.versions.profiling import binning_of, outcomes_of
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.scan.binning import contingency_table
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Floats

# A column counts as linked from this mean square contingency.
LEAST_STRENGTH = 0.01
FEWEST_ROWS = 30
RANGES = 8


@dataclass(frozen=True)
class Link:
    """`slope` is 1 for a link that holds, 0 for one that is gone, and -1 for one that is reversed."""

    slope: float
    error: float
    strength: float

    @classmethod
    def of(cls, before: Floats, after: Floats) -> Link | None:
        """Regress the later Pearson residuals of a table of bins by outcomes on the earlier ones. None if unlinked.

        The last outcome, which is no label, is left out. So is a bin or an outcome that either table lacks.
        """
        before, after = before[:, :-1], after[:, :-1]
        kept = np.ix_((before.sum(1) > 0) & (after.sum(1) > 0), (before.sum(0) > 0) & (after.sum(0) > 0))
        before, after = before[kept], after[kept]
        if (
            min(before.shape) < 2
            or min(before.sum(), after.sum()) < FEWEST_ROWS
            or not before.sum(1).all()
            or not after.sum(1).all()
        ):
            return None
        shares = after.sum(axis=1) / after.sum()

        def residuals(table: Floats) -> Floats:
            rates = table / table.sum(axis=1, keepdims=True)
            return np.asarray((rates - shares @ rates) / np.sqrt(np.maximum(shares @ rates, 1e-12)))

        old, new = residuals(before), residuals(after)
        chance = (before.shape[1] - 1) * float((shares * (1 - shares) / before.sum(axis=1)).sum())
        squares = float(shares @ np.square(old).sum(axis=1))
        if (strength := squares - chance) < max(LEAST_STRENGTH, 2 * chance):
            return None
        variance = squares / strength**2 * (1 / after.sum() + float((shares**2 / before.sum(axis=1)).sum()))
        return cls(float(shares @ (old * new).sum(axis=1)) / strength, math.sqrt(variance), strength)

    @classmethod
    def pooled(cls, links: Iterable[Link]) -> Link | None:
        """Columns may be correlated, so the error is that of the surest one alone."""
        if not (links := list(links)):
            return None
        slope = np.average([each.slope for each in links], weights=[each.strength for each in links])
        return cls(float(slope), min(each.error for each in links), sum(each.strength for each in links))

    def is_below(self, limit: float, tests: int = 1) -> bool:
        """Its slope is under the limit, and under 1 beyond chance."""
        return self.slope < limit and 1 - self.slope > (critical_z(tests) + 1) * self.error

    @property
    def is_reversed(self) -> bool:
        return self.slope < -0.5 and -self.slope > critical_z() * self.error


def held_out_links(data: Dataset, table: Table) -> list[Link]:
    """Of the features that are linked to the target in train, and filled in this table."""
    names = [
        name for name in non_leaking_features(data) if table.profiles[name].varies and name not in source_columns(data)
    ]
    binnings = {name: found for name in names if (found := binning_of(data, name, RANGES))}
    if (outcomes := outcomes_of(data)) is None:
        return []
    samples = data.train.sample, table.sample
    links = (
        Link.of(*(contingency_table(each, [binning, outcomes]) for each in samples)) for binning in binnings.values()
    )
    return list(filter(None, links))
