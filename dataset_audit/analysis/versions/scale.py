"""Whether a column holds the same quantity in another unit."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis.sources.scenario import scenario
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.scan.binning import Ranges
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Floats

FEWEST_VALUES, FEWEST_EDGES = 30, 3
# Prices and volumes grow by less than this from one version to the next.
LEAST_FACTOR = 1.25
# Other sources or periods differ by more.
LEAST_FACTOR_APART = 3
# Converted back, the two distribution functions may differ by this much, and by chance.
TOLERANCE = 0.04


@dataclass(frozen=True)
class Rescaling:
    """New values are the old ones times `factor`, plus `offset`."""

    factor: float
    offset: float = 0.0

    def exceeds(self, factor: float) -> bool:
        return self.factor >= factor or 0 < self.factor <= 1 / factor

    def __str__(self) -> str:
        def figure(value: float) -> str:
            return f"{float(f'{value:.3g}'):,.12g}"

        text = f"multiplied by {figure(self.factor)}" if self.factor >= 1 else f"divided by {figure(1 / self.factor)}"
        return text + (f", {'plus' if self.offset > 0 else 'minus'} {figure(abs(self.offset))}" if self.offset else "")


def rescaling(ranges: Ranges, counts: Floats, values: Floats) -> Rescaling | None:
    """From a quantile-quantile plot of some `values` against the earlier `counts` of these ranges, less the nulls."""
    values, edges = np.sort(values[np.abs(values) < 1e100]), ranges.edges
    if (
        min(len(values), float(counts.sum())) < FEWEST_VALUES
        or len(edges) < FEWEST_EDGES
        or np.abs(edges).max() > 1e100
    ):
        return None
    shares = np.cumsum(counts)[:-1] / counts.sum()
    noise = critical_z() * 0.5 * np.sqrt(1 / len(values) + 1 / counts.sum())
    # In a pile of equal values, a quantile just below its top is surely within it.
    piled = np.where(counts[:-1] > 2 * counts.mean(), counts[:-1] / counts.sum() / 2, 0)
    quantiles = np.quantile(values, (shares - piled).clip(0, 1), method="inverted_cdf")

    def misfit(found: Rescaling) -> float:
        """The Kolmogorov-Smirnov distance, with a little slack for rounding and for the factor's own error."""
        slack = 0.02 * found.factor * np.ptp(edges)
        low, high = (
            np.searchsorted(values, edges * found.factor + found.offset + way * slack, "right") for way in (-1, 1)
        )
        return float(np.maximum(low / len(values) - shares, shares - high / len(values)).max())

    ratios = (
        quantiles[far] / edges[far] if (far := np.abs(edges) >= np.median(np.abs(edges[edges != 0]))).any() else [1]
    )
    slope, intercept = np.polyfit(edges - edges.mean(), quantiles, 1)
    for found in (
        Rescaling(float(np.median(ratios))),
        Rescaling(float(slope), float(intercept - slope * edges.mean())),
    ):
        # With an offset, any change of mean and spread would fit, so the values must have left their old range too.
        is_far = not found.offset or quantiles[0] > edges[-1] or quantiles[-1] < edges[0]
        if found.exceeds(LEAST_FACTOR) and is_far and misfit(found) <= min(TOLERANCE + float(noise), 0.2):
            moved = Rescaling(1.0, float(np.median(quantiles - edges)))
            return found if misfit(found) < misfit(moved) else None
    return None


def held_out_rescaling(data: Dataset, table: Table, column: str) -> Rescaling | None:
    if data.type_of(column) is not ColumnType.NUMBER or not isinstance(ranges := data.binning(column), Ranges):
        return None
    counts = np.bincount(data.codes(data.train.sample, column), minlength=ranges.size)[:-1]
    found = rescaling(ranges, counts.astype(float), table.sample.numbers(column))
    is_expected = scenario(data).name != "same" and found and (found.offset or not found.exceeds(LEAST_FACTOR_APART))
    return None if is_expected else found
