"""Columns that together restate a label, by arithmetic or as a lookup table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from dataset_audit.analysis.leakage.leak import CLOSE, EXACT, FEW_LEVELS, NEAR, Kind, Leak, leak_sample
from dataset_audit.analysis.leakage.single import by_codes, by_order, value_codes
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import MODEL_ROWS
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.linear import least_squares
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.association import association, correlations, roughness
from dataset_audit.stats.collisions import collision_rate
from dataset_audit.stats.ranks import combined, dense_codes, midranks, place_among_equals
from dataset_audit.utils.arrays import Floats, Ints

SEARCH_ROWS = 1_500
FORMULA_COLUMNS = 200
# The most columns of a lookup table, or of a formula that is cut into classes. A formula for a number may have any.
MOST_TERMS = 4
# The powers of one column that another is tried with, as in weight / height².
POWERS = (1, -1, 2, -2, 0.5, -0.5)
PAIRED_COLUMNS = 32
PAIR_ROWS = 300
MOST_DECIMALS = 6
# Two rows must leave the same residual this often.
LEAST_REPEATS = 0.1
# A residual is mere rounding if the target varies this many times as much.
LEAST_STEPS = 100


@dataclass(frozen=True)
class Formula:
    """A weighted sum of some columns of a matrix or, as a `product`, their product with the weights as powers.

    With a `constant`, the first column multiplies that constant plus the sum of the others: price × (1 - discount).
    """

    places: tuple[int, ...]
    weights: tuple[float, ...]
    product: bool
    constant: float | None = None

    def values(self, matrix: Floats) -> Floats:
        terms, weights = matrix[:, self.places], np.array(self.weights)
        with np.errstate(all="ignore"):
            if self.constant is not None:
                return np.asarray(terms[:, 0] * (self.constant + terms[:, 1:] @ weights[1:]))
            return np.asarray(np.prod(terms**weights, axis=1) if self.product else terms @ weights)

    def format(self, names: Sequence[str]) -> str:
        text, terms = "", list(zip(self.weights, self.places, strict=True))
        for weight, place in sorted(terms[self.constant is not None :], key=lambda term: term[0] < 0):
            size, name = f"{abs(weight):.3g}", names[place]
            if self.product:
                text += f" {'×' if weight > 0 else '/'} {name}" + ("" if size == "1" else f"^{size}")
            else:
                text += f" {'+' if weight > 0 else '-'} " + (name if size == "1" else f"{size} × {name}")
        if self.constant is not None:
            return f"{names[self.places[0]]} × ({round(self.constant, 6) + 0.0:.3g}{text})"
        return text.removeprefix(" + ").removeprefix(" × ").strip()


def formula(data: Dataset, columns: Sequence[str]) -> Leak | None:
    """A formula of these columns that nearly gives the target, and needs each of its terms."""
    sample, classes = leak_sample(data).head(MODEL_ROWS), len(data.label.counts)
    columns = [name for name in columns if data.type_of(name) in (ColumnType.NUMBER, ColumnType.DATETIME)]
    columns = [name for name in columns if data.train.profiles[name].distinct > 2 or not classes]
    if len(columns) < 2:
        return None
    matrix, labels = np.stack([sample.numbers(column) for column in columns], axis=1), data.label.values(sample)
    if len(columns) > FORMULA_COLUMNS:
        strengths = np.abs(correlations(np.nan_to_num(matrix).clip(-1e100, 1e100), labels))
        kept = np.sort(np.argsort(-strengths)[:FORMULA_COLUMNS])
        columns, matrix = [columns[place] for place in kept], matrix[:, kept]
    found = []
    for each in _candidate_formulas(matrix[:SEARCH_ROWS], labels[:SEARCH_ROWS], classes):
        unexplained = by_order(data, each.values(matrix))
        # Fitted weights come close to any target that is easy.
        is_plain = not each.product and set(map(abs, each.weights)) == {1}
        is_identity = not classes and unexplained <= NEAR and _is_identity(each, matrix, labels)
        if unexplained > (NEAR if classes else CLOSE if is_plain else EXACT / 5) and not is_identity:
            continue
        # Otherwise the formula is just a strong column with something added.
        if is_identity or all(by_order(data, matrix[:, at]) > 4 * unexplained + EXACT / 5 for at in each.places):
            names = tuple(columns[place] for place in each.places)
            compute = partial(_computed, replace(each, places=tuple(range(len(names)))), names)
            values = compute(leak_sample(data))
            derived = () if classes else tuple(columns[place] for place in _derived(each, matrix, labels))
            leak = Leak(Kind.FORMULA, names, unexplained, values, each.format(columns), compute=compute)
            found.append(replace(leak, certain=is_identity, derived=derived))
    least = min((leak.unexplained for leak in found), default=0.0)
    return next((leak for leak in found if leak.unexplained <= 2 * least + 1e-6), None)


def _is_identity(formula: Formula, matrix: Floats, labels: Floats) -> bool:
    """It holds to the target's last digit, or to the same amount in many rows, as a total with a flat fee does.

    What a mere model leaves is spread smoothly: rounded, it repeats about 0.3 times a step over its standard deviation.
    """
    step = np.diff(np.unique(labels.round(9))).min(initial=np.inf)

    def repeats(values: Floats) -> tuple[float, float]:
        steps = ((labels - values) / step).round()
        steps = steps[np.abs(steps) < 1e15]
        return (collision_rate(dense_codes(steps)), float(steps.std())) if len(steps) >= len(labels) / 2 else (0.0, 0.0)

    rate, spread = repeats(formula.values(matrix))
    by_one_term = max(repeats(values)[0] for values in (np.zeros(len(labels)), *matrix[:, formula.places].T))
    is_sharp = rate * spread >= 1 or labels.std() >= LEAST_STEPS * step * max(spread, 0.5)
    return rate >= max(LEAST_REPEATS, 2 * by_one_term) and bool(is_sharp)


def _derived(formula: Formula, matrix: Floats, labels: Floats) -> list[int]:
    """The factor of a product that was computed last: the error fills its last digit, or it alone is not rounded."""
    if not formula.product or not set(formula.weights) <= set(POWERS):
        return []
    with np.errstate(all="ignore"):
        ratios = labels / formula.values(matrix)
    rows = np.isfinite(ratios) & (ratios > 0)
    factors = [(matrix[rows, place], weight) for place, weight in zip(formula.places, formula.weights, strict=True)]

    def is_last(values: Floats, power: float) -> bool:
        decimals = next(
            (count for count in range(MOST_DECIMALS) if np.allclose(values, values.round(count), 1e-12, 0)), None
        )
        errors = np.abs(values * ratios[rows] ** (1 / power) - values)
        return decimals is None or 0.45 <= np.quantile(errors, 0.98) * 10**decimals <= 0.5

    if not rows.any() or is_last(labels[rows], -1):
        return []
    found = [place for place, factor in zip(formula.places, factors, strict=True) if is_last(*factor)]
    return found if len(found) == 1 else []


def _computed(formula: Formula, columns: Sequence[str], rows: Batch) -> Floats:
    return formula.values(np.stack([rows.numbers(name) for name in columns], axis=1))


def lookup(data: Dataset, columns: Sequence[str]) -> Leak | None:
    """A few coarse columns whose combinations nearly give the target."""
    sample, classes = leak_sample(data), len(data.label.counts)
    columns = [name for name in columns if data.train.profiles[name].distinct <= FEW_LEVELS]
    heads = [value_codes(data, name)[:SEARCH_ROWS].astype(np.intp) for name in columns]
    labels = data.label.values(sample)[:SEARCH_ROWS]
    names = tuple(
        columns[place] for place in _candidate_lookup(heads, labels if classes else midranks(labels), classes)
    )
    if not names:
        return None
    codes = dense_codes(sample.key(names))
    unexplained = by_codes(data, codes)
    if unexplained > (NEAR / 2 if classes else EXACT / 5):
        return None
    return Leak(Kind.LOOKUP, names, unexplained, codes)


def _candidate_formulas(matrix: Floats, labels: Floats, classes: int) -> Iterator[Formula]:
    """Likely sums, differences, products, ratios and powers, the shortest first."""
    sums, products = _by_least_squares(matrix, labels, classes, False), _by_least_squares(matrix, labels, classes, True)
    yield from _best_pairs(matrix, labels, classes, np.argsort(-np.abs(sums))[:PAIRED_COLUMNS])
    for product, coefficients in ((False, sums), (True, products)):
        ranked = np.argsort(-np.abs(coefficients))
        # In an exact fit, the columns that are no terms get next to nothing.
        exact = np.count_nonzero(np.abs(coefficients) > 1e-4 * np.abs(coefficients).max())
        for terms in sorted({*range(2, min(MOST_TERMS, len(ranked)) + 1), *([] if classes else [exact])}):
            places = np.sort(ranked[:terms])
            if terms < 2 or not coefficients[places].all():
                continue
            yield Formula(tuple(places.tolist()), tuple(np.sign(coefficients[places]).tolist()), product)
            if not classes:
                # A free weighted sum that separates classes is just a good linear model, so only values get one.
                weights = _by_least_squares(matrix[:, places], labels, 0, product, scaled=False)
                yield Formula(tuple(places.tolist()), tuple(weights.tolist()), product)
    for factor in () if classes else np.argsort(-np.abs(sums))[:2].tolist():
        yield from _with_factor(matrix, labels, factor)


def _with_factor(matrix: Floats, labels: Floats, factor: int) -> Iterator[Formula]:
    """The label divided by one column may be a sum of a few others."""
    with np.errstate(all="ignore"):
        ratios = labels / matrix[:, factor]
    ranked = [place for place in np.argsort(-np.abs(_by_least_squares(matrix, ratios, 0, False))) if place != factor]
    for terms in range(1, min(MOST_TERMS, len(ranked) + 1)):
        others = matrix[:, ranked[:terms]]
        weights = _by_least_squares(others, ratios, 0, False, scaled=False)
        if weights.all():
            constant = float(np.nanmedian(ratios - others @ weights))
            yield Formula((factor, *map(int, ranked[:terms])), (1.0, *weights.tolist()), False, constant)


def _candidate_lookup(columns: Sequence[Ints], labels: Floats, classes: int) -> tuple[int, ...]:
    """The two to four coded columns whose combinations best fix the label."""

    def unexplained(places: Sequence[int]) -> float:
        return association(combined([columns[place] for place in places]), labels, classes).unexplained

    strongest = sorted(range(len(columns)), key=lambda place: unexplained([place]))[:PAIRED_COLUMNS]
    chosen = list(min(combinations(strongest, 2), key=unexplained, default=()))
    while 0 < len(chosen) < min(MOST_TERMS, len(strongest)):
        longer = min(([*chosen, place] for place in strongest if place not in chosen), key=unexplained)
        if unexplained(longer) >= 0.9 * unexplained(chosen):
            break
        chosen = longer
    for place in list(chosen):
        shorter = [other for other in chosen if other != place]
        if shorter and unexplained(shorter) <= unexplained(chosen):
            chosen = shorter
    return tuple(sorted(chosen)) if len(chosen) > 1 else ()


def _best_pairs(matrix: Floats, labels: Floats, classes: int, places: Ints) -> Iterator[Formula]:
    # An even draw of the classes, since a rare one shows a threshold no less than a common one.
    even = place_among_equals(labels) < max(PAIR_ROWS // classes, 8) if classes else np.arange(len(labels)) < PAIR_ROWS
    pairs = np.array(list(combinations(sorted(places.tolist()), 2)))
    first, second = matrix[even].T[pairs.T]
    targets = labels[even] if classes else midranks(labels[even])
    with np.errstate(all="ignore"):
        operations: dict[tuple[float, bool], Floats] = {(1, False): first + second, (-1, False): first - second}
        operations |= {(power, True): first * second**power for power in POWERS[: None if classes else 2]}
    best = []
    for (sign, product), values in operations.items():
        rough = roughness(values, targets, classes)
        best.append((rough.min(), Formula(tuple(pairs[rough.argmin()].tolist()), (1.0, sign), product)))
    yield from (formula for rough, formula in sorted(best, key=lambda found: found[0]) if rough < 3 * NEAR)


def _by_least_squares(matrix: Floats, labels: Floats, classes: int, logs: bool, *, scaled: bool = True) -> Floats:
    """Each column's coefficient in a linear fit of the label: for a standard deviation of it, if `scaled`."""
    with np.errstate(all="ignore"):
        terms = np.log(matrix) if logs else matrix
        targets = np.log(labels) if logs and not classes else labels
    finite = np.abs(terms) < 1e100
    usable = finite.mean(axis=0) >= 0.75
    rows = finite[:, usable].all(axis=1) & np.isfinite(targets)
    coefficients = np.zeros(matrix.shape[1])
    if rows.sum() >= usable.sum() + 10 and usable.any():
        terms = terms[np.ix_(rows, usable)]
        coefficients[usable] = least_squares(terms, targets[rows, None])[0][:, 0] * (terms.std(axis=0) if scaled else 1)
    return coefficients
