from collections.abc import Iterator
from itertools import combinations

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.values.shares import group_shares, respellings, subgroups, tallies
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Grid
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.remedies.steps import Reweight
from dataset_audit.rule import Skip, rule
from dataset_audit.stats.significance import share_interval
from dataset_audit.stats.weights import HEAVIEST_SUBGROUP_WEIGHT
from dataset_audit.utils import words

FEWEST_ROWS = 50
FEW_LEVELS = 10
UNDECLARED_SHOWN = 2
# A thin group has surely less than this part of an even share.
OF_EVEN = 1 / 2
UNDECLARED_OF_EVEN = 1 / 8


@rule()
def subgroup_imbalance(data: Dataset, *, ratio: float = 4.0, undeclared_ratio: float = 15.0) -> Iterator[Finding]:
    """A subgroup, or the intersection of two, has a thin share of the rows.

    ## Why it matters
    A model can fail a thin group and still score well overall, and few test rows of that group will show it.

    ## How it is measured
    A level is thin when the largest outweighs it `ratio` times, and the 95% Wilson interval of its share lies below
    half of an even share. A measurement is cut into five ranges of one width. Two declared subgroups are also crossed,
    for thin pairs of levels that are not thin alone. Declared subgroups give a warning. Of the other columns with up to
    ten levels, the two most lopsided give info, from `undeclared_ratio` and below an eighth of an even share.

    ## What to do
    Collect more rows of the thin groups, and score each group separately. Weights make the groups count alike in
    training, but add no information.

    ## When to ignore it
    The shares match the people or things that the model will meet, and each group scores well enough.
    """
    if data.train.rows < FEWEST_ROWS:
        raise Skip(f"fewer than {FEWEST_ROWS} rows")
    declared = data.settings.subgroup
    for column in declared:
        yield from _thin_levels(data, column, ratio, OF_EVEN)
    for pair in combinations(declared, 2):
        yield from _thin_intersections(data, pair, ratio)
    for column in _most_lopsided(data, undeclared_ratio):
        yield from _thin_levels(data, column, undeclared_ratio, UNDECLARED_OF_EVEN)


def _most_lopsided(data: Dataset, least_ratio: float) -> list[str]:
    """Undeclared columns, chosen by their profiles so that only a few need a pass over the rows."""
    ratios = {}
    for column in data.features(ColumnType.CATEGORY):
        counts = data.train.profiles[column].counts
        if counts and len(counts) <= FEW_LEVELS and column not in data.settings.subgroup:
            sizes = [size for level, size in counts.items() if level not in respellings(data, column)]
            ratios[column] = max(sizes) / min(sizes)
    lopsided = [column for column in ratios if ratios[column] >= least_ratio]
    return sorted(lopsided, key=lambda column: -ratios[column])[:UNDECLARED_SHOWN]


def _thin_levels(data: Dataset, column: str, ratio: float, of_even: float) -> Iterator[Finding]:
    groups = group_shares(data, subgroups(data, column))
    thin = (groups.mass * ratio <= groups.mass.max()) & (groups.intervals[:, 1] < of_even / len(groups.names))
    # A group without weight has been left out on purpose.
    thin &= groups.mass > 0
    if not thin.any():
        return
    declared = column in data.settings.subgroup
    largest = int(groups.mass.argmax())
    thinnest_first = [index for index in np.argsort(groups.mass, kind="stable") if thin[index]]
    named = [f"{groups.names[index]} ({_size(groups.rows[index], groups.shares[index])})" for index in thinnest_first]
    remedies = [Remedy(f"Collect more rows of the thin groups, and score each group of {column} separately.")]
    # Weights that have reached their cap can do no more.
    if declared and (groups.shares * groups.rows.sum() < HEAVIEST_SUBGROUP_WEIGHT / 2 * groups.rows)[thin].all():
        weighting = Reweight("subgroup", (column,))
        remedies.append(
            Remedy(f"Until then, weight the thin groups up, by at most {HEAVIEST_SUBGROUP_WEIGHT} times.", weighting)
        )
    yield Finding(
        Severity.WARNING if declared else Severity.INFO,
        f"In {column}, {groups.names[largest]} has {words.percent(groups.shares[largest])} of the "
        f"{'weight' if data.roles.weight else 'rows'}, while {words.listed(named, 4)} "
        f"{'is' if len(named) == 1 else 'are'} thin.",
        columns=(column,),
        size=float(np.log10(groups.mass.max() / groups.mass[thin].min())),
        rows_affected=int(groups.rows[thin].sum()),
        evidence=(groups.chart(f"Groups of {column}", thin),),
        remedies=tuple(remedies),
    )


def _thin_intersections(data: Dataset, pair: tuple[str, str], ratio: float) -> Iterator[Finding]:
    binnings = [subgroups(data, column) for column in pair]
    rows, weights = (tally[:-1, :-1] for tally in tallies(data, *binnings))
    if not weights.sum():
        return
    # A level that is thin alone has been reported, and would be thin in each of its pairs.
    margins = (weights.sum(axis=1), weights.sum(axis=0))
    kept = [np.flatnonzero(margin * ratio > margin.max()) for margin in margins]
    if min(map(len, kept)) < 2:
        return
    total, shares = rows.sum(), (weights / weights.sum())[np.ix_(*kept)]
    rows = rows[np.ix_(*kept)]
    highs = np.array([[share_interval(share * total, float(total))[1] for share in line] for line in shares])
    thin = (shares * ratio <= shares.max()) & (highs < OF_EVEN * shares.mean())
    if not thin.any():
        return
    down, across = (tuple(np.array(privacy.names(data, b))[k].tolist()) for b, k in zip(binnings, kept, strict=True))
    cells = sorted(((y, x) for y, x in np.argwhere(thin).tolist()), key=lambda cell: shares[cell])
    named = [f"{down[y]} with {across[x]} ({_size(rows[y, x], shares[y, x])})" for y, x in cells]
    remedies = [Remedy("Collect more rows of these combinations, and score each of them separately.")]
    if rows.all():
        weighting = Reweight("subgroup", pair)
        remedies.append(Remedy("Until then, weight the combinations so that they count alike.", weighting))
    counts = tuple(map(tuple, rows.tolist()))
    yield Finding(
        Severity.WARNING,
        f"{pair[0]} and {pair[1]} have {words.counted(len(named), 'thin combination')} of groups that are not thin "
        f"alone: {words.listed(named, 4)}.",
        columns=pair,
        rows_affected=int(rows[thin].sum()),
        evidence=(Grid("Rows of each combination", pair[1], across, pair[0], down, counts, marked=tuple(cells)),),
        remedies=tuple(remedies),
    )


def _size(rows: float, share: float) -> str:
    return f"{words.counted(rows, 'row')}, {words.percent(share)}"
