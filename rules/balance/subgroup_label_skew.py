from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.labels.charts import outcome
from dataset_audit.analysis.values.shares import subgroups, usual_codes
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars, Unit
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import Reweight
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.significance import Z_95, critical_z
from dataset_audit.stats.weights import effective_rows
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints

FEWEST_ROWS = 20
MOST_CLASSES = 20
LEAST_RATE_GAP = 0.01


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The weighted mean of one outcome in each group, with its standard error and the outcome's overall spread."""

    name: str
    unit: Unit
    means: Floats
    errors: Floats
    spread: float

    def format(self, group: int) -> str:
        return (words.percent if self.unit == "share" else words.number)(self.means[group])


@rule(needs={Role.TARGET, Role.SUBGROUP})
def subgroup_label_skew(data: Dataset, *, rate_ratio: float = 0.8, mean_gap: float = 0.3) -> Iterator[Finding]:
    """The label's rate differs between the groups of a declared subgroup.

    ## Why it matters
    A model learns the difference and repeats it, through proxy columns if the subgroup is left out. If it comes
    from how the rows were sampled or labelled, the model's decisions carry that bias.

    ## How it is measured
    Groups of 20 rows or more are compared in pairs, by weight where there is a weight column. A gap must be beyond
    chance for the number of pairs and classes. One group's rate must also be under `rate_ratio` of the other's (the
    four-fifths rule) or, for regression, their means `mean_gap` standard deviations apart.

    ## What to do
    Find out whether the gap is real. If it is not, relabel, or weight the rows so that the label no longer goes with
    the group. Either way, compare the model's errors between the groups.

    ## When to ignore it
    The gap is real, and the model may act on it.
    """
    sample = data.label.labelled(data.train.sample)
    weights = np.nan_to_num(sample.numbers(data.roles.weight)) if data.roles.weight else np.ones(len(sample))
    compared = False
    for column in data.settings.subgroup:
        binning = subgroups(data, column)
        codes = usual_codes(data, binning)[binning.codes(sample)]
        groups = np.flatnonzero(np.bincount(codes[weights > 0]) >= FEWEST_ROWS)
        if len(groups) < 2:
            continue
        compared = True
        outcomes = list(_outcomes(data, sample, [np.flatnonzero(codes == group) for group in groups], weights))
        threshold = critical_z(len(outcomes) * len(groups) * (len(groups) - 1) // 2)
        gaps = [(_clear_gaps(found, threshold, rate_ratio, mean_gap), found) for found in outcomes]
        widths, worst = max(gaps, key=lambda gap: gap[0].max())
        if widths.any():
            names = privacy.names(data, binning)
            finding = _finding(data, column, [names[group] for group in groups], worst, widths)
            yield replace(finding, remedies=tuple(_remedies(column, outcomes)))
    if not compared:
        raise Skip(f"no subgroup has two groups of {FEWEST_ROWS} labelled rows")


def _outcomes(data: Dataset, sample: Batch, members: list[Ints], weights: Floats) -> Iterator[Outcomes]:
    classes = len(data.label.classes)
    sizes = np.array([effective_rows(weights[rows]) for rows in members])
    for klass in range(min(classes, MOST_CLASSES)) if classes > 2 else [None]:
        values, name, unit = outcome(data, sample, klass)
        means = np.array([np.average(values[rows], weights=weights[rows]) for rows in members])
        spread = float(np.sqrt(np.cov(values, aweights=weights, ddof=0)))
        yield Outcomes(name, unit, means, spread / np.sqrt(sizes), spread)


def _clear_gaps(found: Outcomes, threshold: float, rate_ratio: float, mean_gap: float) -> Floats:
    """How far each group's mean lies above each other's; 0 where that is chance or too small to matter."""
    high, low = found.means[:, None], found.means[None, :]
    gaps = high - low
    if found.unit == "share":
        matters = (low < rate_ratio * high) & (gaps >= LEAST_RATE_GAP)
    else:
        matters = gaps >= mean_gap * found.spread
    return np.where(matters & (gaps > threshold * np.hypot.outer(found.errors, found.errors)), gaps, 0.0)


def _finding(data: Dataset, column: str, names: list[str], found: Outcomes, gaps: Floats) -> Finding:
    high, low = divmod(int(gaps.argmax()), len(gaps))
    intervals = found.means[:, None] + np.outer(found.errors, [-Z_95, Z_95])
    chart = Bars(
        f"The {found.name}, by {column}",
        tuple(names),
        {found.name: tuple(found.means.tolist())},
        found.unit,
        marked=(high, low),
        intervals=tuple(map(tuple, (intervals.clip(0, 1) if found.unit == "share" else intervals).tolist())),
    )
    return Finding(
        Severity.WARNING,
        f"The {found.name} is {found.format(high)} where {column} is {names[high]}, but {found.format(low)} where it "
        f"is {names[low]}.",
        columns=(column,),
        rows_affected=data.train.rows,
        size=float(gaps.max() / found.spread),
        basis=data.basis(data.train.sample),
        evidence=(chart,),
    )


def _remedies(column: str, outcomes: list[Outcomes]) -> Iterator[Remedy]:
    yield Remedy(f"Check how each group was sampled and labelled, and compare the model's errors by {column}.")
    # No weight can give a group a class that it lacks.
    if all(found.unit == "share" and 0 < found.means.min() <= found.means.max() < 1 for found in outcomes):
        weighting = Reweight("decorrelate", (column,))
        yield Remedy("If the gap is bias, weight the rows so that each group has the same rates.", weighting)
