"""How the training rows, and their weight, divide among classes, subgroups and ranges of the target."""

from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.values.spelling import usual_spellings
from dataset_audit.data.columns import TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.rule import Skip
from dataset_audit.scan.binning import Binning, Levels, Ranges
from dataset_audit.stats.significance import share_interval
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

RARE_ROWS = 20
MOST_GROUPS = 200
FEW_NUMBERS = 20
EVEN_RANGES = 5


@dataclass(frozen=True, eq=False)
class Shares:
    """The exact rows of each group, and their `mass`: their weight, scaled to add up to the rows."""

    names: tuple[str, ...]
    rows: Floats
    mass: Floats

    @property
    def shares(self) -> Floats:
        shares: Floats = self.mass / self.mass.sum()
        return shares

    @property
    def intervals(self) -> Floats:
        """The 95% interval of each share. Weights scale it, but it is only as narrow as the rows allow."""
        total = self.rows.sum()
        plain = np.array([share_interval(count, float(total)) for count in self.rows])
        scaled: Floats = np.minimum(plain * (self.shares * total / self.rows)[:, None], 1.0)
        return scaled

    def chart(self, title: str, marked: Mask) -> Bars:
        """Every group, the largest first. A report that has no room for all says so."""
        order = np.argsort(-self.mass, kind="stable")
        return Bars(
            title,
            tuple(self.names[group] for group in order),
            {"share": tuple(self.shares[order].tolist())},
            "share",
            marked=tuple(np.flatnonzero(marked[order]).tolist()),
            intervals=tuple(map(tuple, self.intervals[order].tolist())),
            rows={"share": tuple(self.rows[order].tolist())},
        )


def group_shares(data: Dataset, binning: Binning) -> Shares:
    """The groups that have rows. Rows with an empty cell are no group, unless there are no others."""
    rows, weights = tallies(data, binning)
    if rows[:-1].any():
        rows, weights = rows[:-1], weights[:-1]
    if not weights.sum():
        raise Skip("the rows have no weight")
    present, names = np.flatnonzero(rows), privacy.names(data, binning)
    mass = weights[present] * (rows.sum() / weights.sum())
    return Shares(tuple(names[group] for group in present), rows[present], mass)


def tallies(data: Dataset, *binnings: Binning) -> tuple[Floats, Floats]:
    """The rows, and their weight, in each combination of codes. A variant spelling counts as the usual one."""
    cells = np.ix_(*(usual_codes(data, binning) for binning in binnings))

    def merged(tally: Floats) -> Floats:
        total = np.zeros(tally.shape)
        np.add.at(total, cells, tally)
        return total

    rows = merged(data.train.tally(*binnings))
    return rows, merged(data.train.tally(*binnings, weight=data.roles.weight)) if data.roles.weight else rows


@memoised
def target_shares(data: Dataset) -> Shares:
    """The classes, commonest first, or the ranges of a regression target."""
    return group_shares(data, data.label.levels or even_ranges(data, data.label.column))


@memoised
def subgroups(data: Dataset, column: str) -> Binning:
    """A column's levels or, where it is a measurement, a few ranges of it."""
    profile = data.train.profiles[column]
    if data.train.sample.holds_strings(column):
        if (counts := profile.counts) is None:
            return data.binning(column, MOST_GROUPS)
        return Levels(column, tuple(sorted(counts, key=lambda level: (-counts[level], level))[:MOST_GROUPS]))
    if data.type_of(column) not in TABULAR:
        raise Skip(f"the subgroup {column} has no levels or ranges")
    if profile.distinct <= FEW_NUMBERS and data.type_of(column) is ColumnType.NUMBER:
        return Levels(column, tuple(sorted(profile.counts or ())))
    return even_ranges(data, column)


@memoised
def even_ranges(data: Dataset, column: str) -> Ranges:
    """A few ranges of one width. The outer ones also take the farthest 1% of the values."""
    ordered = data.sorted_values(column)
    if not len(ordered):
        raise Skip(f"{column} has no finite values")
    low, high = ordered[[len(ordered) // 100, -1 - len(ordered) // 100]]
    steps = np.arange(1, EVEN_RANGES) / EVEN_RANGES
    edges = np.unique(low * (1 - steps) + high * steps)
    return Ranges(column, edges, float(ordered[-1]), False, data.column(column).format)


@memoised
def usual_codes(data: Dataset, binning: Binning) -> Ints:
    """For each code, that of its level's usual spelling."""
    codes = np.arange(binning.size)
    if isinstance(binning, Levels):
        code_of = {level: code for code, level in enumerate(binning.values)}
        for variant, usual in respellings(data, binning.column).items():
            if variant in code_of and usual in code_of:
                codes[code_of[variant]] = code_of[usual]
    return codes


@memoised
def respellings(data: Dataset, column: str) -> dict[str, str]:
    """The usual spelling of each variant in a column, over all tables."""
    if not data.train.sample.holds_strings(column) or data.roles.of[column] in ("group", "id"):
        return {}
    counts = {str(level): rows for level, rows in (data.train.profiles[column].counts or {}).items()}
    others = (str(level) for table in data.held_out for level in table.profiles[column].counts or ())
    return usual_spellings(counts, others)
