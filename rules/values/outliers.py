import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.values.contents import used_columns, with_rows
from dataset_audit.analysis.values.sentinels import measurements, sampled_values, sentinel_values
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.evidence import Bars, Listing
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.rule import rule
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.significance import ALPHA
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Mask

TAIL_VALUES = 200
FEWEST_ROWS = 20
MOST_SHARE = 0.05
NOTE_RATIO = 3
VALUES_DRAWN = 5
# The years 1500 to 2200, in seconds since 1970.
PLAUSIBLE_TIMES = (-14_831_769_600.0, 7_258_118_400.0)


@dataclass(frozen=True)
class Gap:
    """The last ordinary value of a tail, and how many times as far from the middle the next one lies.

    `beyond` holds the values past it.
    """

    edge: float
    ratio: float
    beyond: tuple[float, ...]


@rule()
def outliers(data: Dataset, *, warning_ratio: float = 20.0) -> Iterator[Finding]:
    """A few values are infinite, impossible dates, or far beyond all the others.

    ## Why it matters
    Most models refuse infinities. One huge value decides a mean, a scaling, a linear fit and a squared error. It is
    often a wrong unit or a typo.

    ## How it is measured
    A long tail is no fault, so the rule looks for a gap among a column's most extreme values that the tail's own
    steps do not explain. Values three times as far from the median as the rest are a note, and `warning_ratio` times
    a warning. So are infinities (an error in the target) and stray dates before 1500 or after 2200.

    ## What to do
    Look at the rows listed. Correct the values or make them empty; if they are real, clip or transform the column.

    ## When to ignore it
    The extreme rows are what you want to detect, or only tree models see the column.
    """
    columns = measurements(data, ColumnType.NUMBER, ColumnType.DATETIME)
    for table in data.tables:
        for column in used_columns(data):
            if table.profiles[column].infinite:
                yield _infinite(data, table, column)
        for column in columns:
            if finding := _extreme(data, table, column, warning_ratio, tests=2 * len(columns)):
                yield finding


def _infinite(data: Dataset, table: Table, column: str) -> Finding:
    rows = table.matches(lambda batch: np.isinf(batch.numbers(column)))
    severity = Severity.ERROR if column == data.roles.target else Severity.WARNING
    message = f"Infinite in {rows.count:,} of {table.rows:,} {table.name} rows, which most models refuse."
    remedy = Remedy("Look for a division by zero or a logarithm of zero, and make these cells empty.")
    return with_rows(Finding(severity, message, (column,), subject="infinite", remedies=(remedy,)), data, table, rows)


def _extreme(data: Dataset, table: Table, column: str, warning_ratio: float, tests: int) -> Finding | None:
    profile = table.profiles[column]
    if not profile.low < profile.high:
        return None
    codes = sentinel_values(data, table, column)
    below, above = (_gap(table, column, sign, codes, tests) for sign in (-1, 1))
    low, high = below.edge if below else -math.inf, above.edge if above else math.inf
    is_serious = any(gap.ratio >= warning_ratio for gap in (below, above) if gap)
    if data.type_of(column) is ColumnType.DATETIME and _has_impossible_dates(table, column, codes):
        low, high, is_serious = max(low, PLAUSIBLE_TIMES[0]), min(high, PLAUSIBLE_TIMES[1]), True
    elif not (below or above):
        return None

    def is_beyond(batch: Batch) -> Mask:
        values = batch.numbers(column)
        return np.isfinite(values) & ((values < low) | (values > high)) & ~np.isin(values, codes)

    rows = table.matches(is_beyond)
    if not 0 < rows.count <= max(MOST_SHARE * profile.filled, 1):
        return None
    sample = sampled_values(table, column).distinct
    usual = sample[(sample >= low) & (sample <= high) & ~np.isin(sample, codes)]
    format_value = privacy.formatter(data, column)
    known = np.unique(
        np.r_[profile.low, profile.high, sample, below.beyond if below else (), above.beyond if above else ()]
    )
    beyond = known[((known < low) | (known > high)) & ~np.isin(known, codes)]
    far = [format_value(end) for end in (profile.low, profile.high) if end in beyond]
    rest = below.edge if below else float(usual[0]), above.edge if above else float(usual[-1])
    severity = Severity.WARNING if is_serious else Severity.INFO
    message = (
        f"{words.counted(rows.count, f'{table.name} row')} {'lies' if rows.count == 1 else 'lie'} far beyond the "
        f"others{f', out to {words.listed(far)}' if far else ''}; the rest run from about "
        f"{format_value(rest[0])} to {format_value(rest[1])}."
    )
    remedy = Remedy("Check these rows for a wrong unit or a typo; if they are real, clip the column.")
    title = f"Values of {column}: the {words.counted(rows.count, 'row')} far out, and the rest"
    charts = (_chart(data, title, column, beyond, rest),) if privacy.may_show(data, column, 0.0) else ()
    finding = Finding(severity, message, (column,), subject="extreme", evidence=charts, remedies=(remedy,))
    return with_rows(finding, data, table, rows)


def _chart(data: Dataset, title: str, column: str, beyond: Floats, rest: tuple[float, float]) -> Bars | Listing:
    """The values themselves, in order. Of many, the farthest and the nearest."""
    sides = beyond[beyond < rest[0]], beyond[beyond > rest[1]][::-1]
    under, over = (np.delete(side, slice(VALUES_DRAWN - 1, -1)).tolist() for side in sides)
    labels = (*["far below"] * len(under), "lowest of the rest", "highest of the rest", *["far above"] * len(over))
    values = (*under, *rest, *over[::-1])
    note = "Of the far values, the farthest and the nearest are shown." if len(values) - 2 < len(beyond) else ""
    if data.type_of(column) is ColumnType.DATETIME:
        dates = map(privacy.formatter(data, column), values)
        return Listing(title, ("place", column), tuple(zip(labels, dates, strict=True)), note)
    marked = tuple(place for place, label in enumerate(labels) if label.startswith("far"))
    return Bars(title, labels, {column: values}, "value", marked, note=note)


def _has_impossible_dates(table: Table, column: str, codes: list[float]) -> bool:
    profile, values = table.profiles[column], sampled_values(table, column)
    first, last = PLAUSIBLE_TIMES
    ends = [end for end in (profile.low, profile.high) if end not in codes]
    is_modern = len(values.distinct) > 0 and first + 1e10 < values.quantile(0.5) < last
    return is_modern and any(not first <= end <= last for end in ends)


def _gap(table: Table, column: str, sign: int, codes: list[float], tests: int) -> Gap | None:
    """The innermost gap beyond chance in the upper tail of the column times `sign`."""
    profile, values = table.profiles[column], sampled_values(table, column)
    ordinary = np.sort(sign * values.distinct[~np.isin(values.distinct, codes)])
    if profile.filled < FEWEST_ROWS or len(ordinary) < 3:
        return None
    middle = float(np.clip(sign * values.quantile(0.5), ordinary[0], ordinary[-1]))
    scale = float(np.median(np.abs(ordinary - np.median(ordinary))))
    end = profile.high if sign == 1 else -profile.low
    inner = max(ordinary[int(0.9 * (len(ordinary) - 1))], middle)
    if not 0 < scale < math.inf or end - middle + scale < NOTE_RATIO * (inner - middle + scale):
        return None

    tail = _tail(table, column, sign, max(middle, ordinary[-TAIL_VALUES:][0]))
    tail = tail[~np.isin(sign * tail, codes)]
    # In a tail that falls off as a power, each step in the logarithm times its rank is exponentially distributed.
    steps = -np.diff(np.log(tail / 2 - middle / 2 + scale / 2))
    weighted = steps * np.arange(1, len(steps) + 1)
    heaviness = max(float(np.median(weighted)) / math.log(2), 0.1) if len(steps) >= 8 else 0.3
    most = max(1, min(len(steps) // 2, int(MOST_SHARE * profile.filled)))
    # Where many rows share the last value before the gap, the column has no tail at all.
    rows = values.rows_of(sign * tail)
    is_cliff = rows[1:] >= 10 * np.cumsum(np.maximum(rows, 1))[:-1]
    is_gap = (steps >= math.log(NOTE_RATIO)) & (is_cliff | (weighted >= heaviness * math.log(tests / ALPHA)))
    if not is_gap[:most].any():
        return None
    index = np.flatnonzero(is_gap[:most])[-1]
    return Gap(
        float(sign * tail[index + 1]),
        math.exp(min(float(steps[: index + 1].max()), 700)),
        tuple((sign * tail[: index + 1]).tolist()),
    )


def _tail(table: Table, column: str, sign: int, start: float) -> Floats:
    """The largest distinct finite values from `start` on, among all rows, in falling order."""

    def largest(batch: Batch) -> Floats:
        values = sign * batch.numbers(column)
        return np.unique(values[(values >= start) & (values < math.inf)])[-TAIL_VALUES:]

    return table.fold(largest, lambda ours, theirs: np.union1d(ours, theirs)[-TAIL_VALUES:])[::-1]
