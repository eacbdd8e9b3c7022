"""How much of the target one column gives: by its values, of any type and number, or by their order."""

import numpy as np
lazy from sklearn.tree import DecisionTreeClassifier

from dataset_audit.analysis.leakage.leak import FEWEST_ROWS, NEAR, Kind, Leak, leak_sample
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import MODEL_ROWS
from dataset_audit.stats.association import association, correlations, roughness
from dataset_audit.stats.ranks import dense_codes, midranks, run_starts
from dataset_audit.stats.significance import ALPHA
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

ROUGH_ROWS = 1_500
# A value settles its rows if all but this share of them have one class.
IMPURITY = 0.01
# What the values that settle rows must explain of the target.
LEAST_SETTLED = 0.1


@memoised
def value_codes(data: Dataset, column: str) -> Ints:
    """A code for each value of the leak sample. Values that appear once share code 0."""
    codes = dense_codes(leak_sample(data).hashes(column))
    repeats = np.bincount(codes) > 1
    return (np.cumsum(repeats) * repeats)[codes].astype(np.int32)


@memoised
def alone(data: Dataset, column: str) -> Leak:
    """The plainest reading of a column that explains about as much of the target as any."""
    sample, label = leak_sample(data), data.label
    coded: dict[Kind, Ints] = (
        {Kind.EMPTINESS: sample.nulls(column).astype(np.intp)} if data.train.profiles[column].nulls else {}
    )
    is_number = not sample.holds_strings(column) and data.train.profiles[column].distinct > max(len(label.counts), 2)
    if is_number and (zero := sample.numbers(column) == 0).any():
        coded[Kind.ZERO] = zero.astype(np.intp)
    readings = [Leak(kind, (column,), by_codes(data, codes), codes) for kind, codes in coded.items()]
    if is_number:
        readings.append(
            Leak(Kind.MEASUREMENT, (column,), by_order(data, sample.numbers(column)), sample.numbers(column))
        )
    readings.append(Leak(Kind.LEVELS, (column,), by_codes(data, value_codes(data, column)), value_codes(data, column)))
    least = min(reading.unexplained for reading in readings)
    return next(reading for reading in readings if reading.unexplained <= 1.5 * least + 1e-9)


def by_codes(data: Dataset, codes: Ints) -> float:
    """What the mean of the other rows with the same code leaves unexplained."""
    return data.label.association(codes.astype(np.intp), leak_sample(data)).unexplained


def by_order(data: Dataset, values: Floats) -> float:
    """What a few thresholds, or a rising or falling curve, leave unexplained."""
    classes, values, labels = len(data.label.counts), values[:MODEL_ROWS], _ranked_labels(data)[:MODEL_ROWS]
    if roughness(values[None, :ROUGH_ROWS], labels[:ROUGH_ROWS], classes)[0] > 5 * NEAR:
        return 1.0
    ranks = midranks(values)
    known = ~np.isnan(ranks)
    if not classes:
        if known.mean() < 0.5:
            return 1.0
        ranks, labels = ranks[known], labels[known]
        # Where the target is capped or rounded, values that it does not tell apart may come in any order.
        rising = ranks if correlations(ranks[:, None], labels)[0] >= 0 else 1 - ranks
        tied = np.sort(labels)[(rising * len(labels)).astype(np.intp).clip(0, len(labels) - 1)]
        return float(1 - np.square(correlations(np.c_[ranks, tied], labels)).max())

    ranks = np.where(known, ranks, -1.0)[:, None]
    tree = DecisionTreeClassifier(max_leaf_nodes=2 * classes, min_samples_leaf=3, random_state=0)
    return association(tree.fit(ranks, labels.astype(np.intp)).apply(ranks), labels, classes).unexplained


def bands(data: Dataset, column: str) -> Leak | None:
    """A leak if the levels are cut from a numeric target's values, as a grade is from a mark."""
    codes, labels = value_codes(data, column), _ranked_labels(data)
    sizes = np.bincount(codes)
    levels = np.count_nonzero(sizes)
    if data.label.classes or len(codes) - sizes.max() < FEWEST_ROWS:
        return None
    order = _label_order(data)
    new_level, new_label = run_starts(codes[order]), run_starts(labels[order])
    # A level that holds one value of the target, as "closed" holds no sales, is no range that was cut from it.
    ranges = np.count_nonzero(np.bincount(codes[order], new_label) > 1)
    if new_level.sum() > levels or ranges < 2:
        return None
    return Leak(Kind.BANDS, (column,), by_codes(data, codes), codes)


@memoised
def settled_rows(data: Dataset, column: str) -> Mask:
    """The rows whose value holds one class alone, beyond chance. Emptiness is `missingness-shortcut`'s."""
    sample, classes = leak_sample(data), len(data.label.counts)
    codes, labels = value_codes(data, column).astype(np.intp), _ranked_labels(data).astype(np.intp)
    if not classes or not codes.any():
        return np.zeros(len(sample), bool)
    table = np.bincount(codes * classes + labels, minlength=(codes.max() + 1) * classes).reshape(-1, classes)
    sizes, top = table.sum(axis=1), table.max(axis=1)
    chance = (table.sum(axis=0) / len(labels))[table.argmax(axis=1)] ** top
    pure = (top >= (1 - IMPURITY) * sizes) & (chance * len(table) * len(data.features()) < ALPHA)
    return np.asarray(pure[codes] & (codes > 0) & ~sample.nulls(column))


def settled(data: Dataset, column: str) -> Leak | None:
    """A leak if a few values settle much of the label, as a status does that is set once a case is closed."""
    if not (rows := settled_rows(data, column)).any():
        return None
    codes, labels = value_codes(data, column) * rows, data.label.strata(leak_sample(data))
    # Many small pure values are the ends of an honest scale.
    rows = rows & (np.bincount(codes)[codes] >= LEAST_SETTLED / 2 * np.bincount(labels)[labels])
    codes = np.where(rows, labels + 1, 0)
    # A precondition settles the commonest class honestly: no loan, no default.
    if 1 - by_codes(data, np.where(labels > 0, codes, 0)) < LEAST_SETTLED:
        return None
    count = words.counted(len(np.unique(value_codes(data, column)[rows])), "value")
    return Leak(Kind.SETTLED, (column,), by_codes(data, codes), codes, count)


def flags(data: Dataset, columns: list[str]) -> Leak | None:
    """Flags that each imply one class when set, and together give the label: a one-hot encoding, or its causes."""
    names, codes = [], np.zeros(len(leak_sample(data)), np.intp)
    for column in (name for name in columns if data.train.profiles[name].distinct <= 2):
        values = value_codes(data, column)
        if (is_set := settled_rows(data, column) & (values != np.bincount(values).argmax())).any():
            names.append(column)
            codes[is_set] = np.bincount(data.label.strata(leak_sample(data))[is_set]).argmax() + 1
    return Leak(Kind.FLAGS, tuple(names), by_codes(data, codes), codes) if len(names) > 1 else None


@memoised
def _ranked_labels(data: Dataset) -> Floats:
    values = data.label.values(leak_sample(data))
    return values if data.label.classes else midranks(values)


@memoised
def _label_order(data: Dataset) -> Ints:
    return np.argsort(_ranked_labels(data), kind="stable")
