"""Row weights that balance groups, decorrelate columns from the target, or favour the test set or the present."""

from collections.abc import Sequence

import numpy as np

from dataset_audit.analysis.shift.importance import density_ratio, weighable
from dataset_audit.analysis.values.shares import even_ranges, subgroups
from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.remedies.auditing import Audit, require_label
from dataset_audit.remedies.rows import Rows
from dataset_audit.remedies.steps import Reweight
from dataset_audit.scan.binning import Binning
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.stats.weights import HEAVIEST_SUBGROUP_WEIGHT, balancing_weights, capped
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask

RANGES = 8
HALF_LIVES = 4


def weigh(audit: Audit, rows: Rows, kind: str, by: Sequence[str], labels: Floats, kept: Mask) -> tuple[Floats, str]:
    """Each row's weight, times any that it had, with a mean of 1 over the `kept` rows; and what the weights do."""
    data, column = rows.data, rows.data.roles.weight
    given = rows.gather(lambda batch: np.nan_to_num(batch.numbers(column))) if column else np.ones(len(rows))
    given = given * kept
    if kind in ("subgroup", "decorrelate") and not (by := by or data.settings.subgroup):
        raise AuditError(f"--weights {kind} needs --by COL")
    if kind == "shift":
        factors, purpose = _importance_weights(audit, rows, by)
    elif kind == "recency":
        factors, purpose = _recency_weights(rows)
    elif kind == "subgroup":
        factors = _balanced(_cells(rows, [subgroups(data, name) for name in by]), given)
        purpose = f"the groups of {words.listed(by)} count alike"
    elif kind == "class":
        label = require_label(data, "--weights class")
        factors = _balanced(_label_groups(data, labels, evenly=True), given)
        purpose = f"the {'classes' if label.classes else 'ranges'} of {label.column} count alike"
    else:
        purpose = f"{words.listed(by)} is independent of {require_label(data, '--weights decorrelate').column}"
        cells = _cells(rows, [_levels(data, name) for name in by], with_nulls=True)
        factors = _independent(cells, _label_groups(data, labels, evenly=False), given)
    if kind in ("subgroup", "decorrelate") and (cut := capped(factors, given)) is not factors:
        factors, purpose = cut, f"{purpose}, as far as weights of up to {HEAVIEST_SUBGROUP_WEIGHT} allow"
    weights = given * factors
    if not weights.any():
        raise AuditError("the rows have no weight to share out")
    return weights * (kept.sum() / weights.sum()), purpose


def _levels(data: Dataset, column: str) -> Binning:
    is_measurement = data.type_of(column) in (ColumnType.NUMBER, ColumnType.DATETIME)
    if is_measurement and column not in data.settings.subgroup:
        return data.binning(column, RANGES)
    return subgroups(data, column)


def _cells(rows: Rows, binnings: Sequence[Binning], *, with_nulls: bool = False) -> Ints:
    """Each row's combination of levels; -1 where one is null, unless that counts as a level."""
    cells: Ints = np.zeros(len(rows), np.intp)
    known = np.ones(len(rows), bool)
    for binning in binnings:
        codes = rows.gather(binning.codes)
        known &= with_nulls | (codes < binning.size - 1)
        cells = dense_codes(cells * binning.size + codes)
    return np.where(known, cells, -1)


def _label_groups(data: Dataset, labels: Floats, *, evenly: bool) -> Ints:
    """Each row's class, or its range of the target, of one width or one share; -1 where it has no label."""
    column, groups = data.label.column, labels
    if not data.label.classes:
        edges = np.quantile(data.sorted_values(column), np.arange(1, RANGES) / RANGES)
        groups = np.searchsorted(even_ranges(data, column).edges if evenly else edges, labels).astype(float)
    return np.where(np.isnan(labels), -1, groups).astype(np.intp)


def _balanced(groups: Ints, given: Floats) -> Floats:
    """Rows of no group (-1) keep their weight."""
    known = groups >= 0
    factors = balancing_weights(np.bincount(groups[known], given[known], groups.max() + 1))
    return np.asarray(np.append(factors, 1.0)[groups])


def _independent(cells: Ints, classes: Ints, given: Floats) -> Floats:
    """Reweighing (Kamiran and Calders): each pair of level and class gets the weight that independence would give."""
    known = classes >= 0
    cells, classes, given = cells[known], classes[known], given[known]
    pairs = dense_codes(cells * (classes.max(initial=0) + 1) + classes)
    unrelated = np.bincount(cells, given)[cells] * np.bincount(classes, given)[classes] / (given.sum() or 1)
    factors = np.ones(len(known))
    factors[known] = unrelated / np.maximum(np.bincount(pairs, given)[pairs], 1e-300)
    return factors


def _recency_weights(rows: Rows) -> tuple[Floats, str]:
    data, time = rows.data, rows.data.roles.time
    if time is None or not len(data.sorted_values(time)):
        raise AuditError("--weights recency needs --time")
    # A few stray dates must not set the pace.
    first, last = np.quantile(data.sorted_values(time), [0.005, 0.995])
    half_life = (last - first) / HALF_LIVES or 1.0
    ages = np.nan_to_num((last - rows.gather(data.time.values)) / half_life, nan=HALF_LIVES)
    length = data.time.format_length(half_life)
    return 0.5 ** ages.clip(0, HALF_LIVES), f"a row counts half as much for every {length} of {time} further back"


def _importance_weights(audit: Audit, rows: Rows, by: Sequence[str]) -> tuple[Floats, str]:
    data = rows.data
    if not data.held_out:
        raise AuditError("--weights shift needs a test set")
    by = by or [name for found, _ in audit.calling_for(Reweight, "feature-shift") for name in found.columns]
    if not (columns := weighable(data, by)):
        return np.ones(len(rows)), "nothing changes: no finding of feature-shift calls for weights; --by names columns"
    return rows.gather(
        density_ratio(data, columns)
    ), f"train resembles {data.held_out[0].name} in {words.listed(columns)}"
