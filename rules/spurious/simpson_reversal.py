from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.labels.charts import outcome
from dataset_audit.analysis.leakage.target import honest_features
from dataset_audit.analysis.shortcuts.stability import centred_within
from dataset_audit.data.columns import TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.models.encoding import quantile_encoded
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.association import association, correlations
from dataset_audit.stats.ranks import midranks
from dataset_audit.stats.significance import critical_z
from dataset_audit.utils.arrays import Floats

ROWS = 8_000
FEWEST_ROWS = 200
COLUMNS_TRIED = 20
STRATA = 10
LEAST_LINK = 0.1
MOST_FINDINGS = 3


@dataclass(frozen=True)
class _Turn:
    """A column's correlation with the target over all rows, and within the strata of another."""

    column: str
    strata: str
    overall: float
    within: float
    reverses: bool


@rule(needs={Role.TARGET})
def simpson_reversal(data: Dataset) -> Iterator[Finding]:
    """A link to the target reverses, or vanishes, within the strata of another column.

    ## Why it matters
    The overall link then reflects the mix of strata. A model without the other column learns it the wrong way round,
    and fails when the mix changes. The data shows that the two readings differ, not which one is the cause.

    ## How it is measured
    The twenty columns most linked to the target are tried within the levels, or ten ranges, of twenty others. Both
    correlations must be clear, and nearly all strata must agree. Measurements that rise and fall together do this
    to each other all the time, so a reversal is a warning only for a declared subgroup, or for a two-valued column
    within a category or source. Only the latter is noted for vanishing.

    ## What to do
    Keep both columns in the model, and report results for each stratum.

    ## When to ignore it
    The model has both columns, and nobody reads the overall link as an effect.
    """
    sample = data.label.labelled(data.train.sample).head(ROWS)
    if len(sample) < FEWEST_ROWS:
        raise Skip(f"fewer than {FEWEST_ROWS} labelled rows")
    answers = midranks(outcome(data, sample, 0 if len(data.label.classes) > 2 else None)[0])
    columns = [column for column in honest_features(data) if data.type_of(column) in TABULAR]
    strongest: dict[str, _Turn] = {}
    turns = _turns(data, sample, columns, answers)
    for turn in sorted(turns, key=lambda turn: (not turn.reverses, -abs(turn.overall - turn.within))):
        strongest.setdefault(turn.column, turn)
    for turn in list(strongest.values())[:MOST_FINDINGS]:
        named = data.type_of(turn.strata) is ColumnType.CATEGORY or turn.strata not in columns
        watched = {turn.column, turn.strata} & set(data.settings.subgroup)
        warned = turn.reverses and (watched or (named and _two_valued(data, turn.column)))
        yield Finding(
            Severity.WARNING if warned else Severity.INFO,
            f"The link of {turn.column} to {data.label.column} (r = {turn.overall:.2f}) "
            f"{'reverses' if turn.reverses else 'vanishes'} within {turn.strata} (r = {turn.within:.2f}).",
            columns=(turn.column, turn.strata),
            basis=data.basis(sample),
            evidence=(_chart(data, sample, turn, answers),),
            remedies=(Remedy(f"Keep {turn.strata} beside {turn.column}, and report results for each {turn.strata}."),),
        )


def _turns(data: Dataset, sample: Batch, columns: list[str], answers: Floats) -> Iterator[_Turn]:
    ordered = [name for name in columns if not sample.holds_strings(name) or _two_valued(data, name)]
    if not ordered:
        return
    matrix = np.stack([_filled(data, sample, name) for name in ordered], axis=1)
    overall = correlations(matrix, answers)
    least = max(LEAST_LINK, critical_z(COLUMNS_TRIED**2) / np.sqrt(len(sample)))
    tried = [place for place in np.argsort(-np.abs(overall))[:COLUMNS_TRIED] if abs(overall[place]) >= least]
    if not tried:
        return
    matrix, overall = matrix[:, tried], overall[tried]
    few_sources = [name for name in data.settings.group if data.train.profiles[name].distinct <= STRATA]
    strata = sorted(columns, key=lambda name: association(data.codes(sample, name, STRATA), answers, 0).unexplained)
    for name in (*few_sources, *strata[:COLUMNS_TRIED]):
        codes = data.codes(sample, name, STRATA)
        rest, rest_answers = centred_within(codes, matrix), centred_within(codes, answers[:, None])[:, 0]
        # Where the strata all but fix either side, what is left of it is noise.
        free = (rest.var(axis=0) >= 0.15 * matrix.var(axis=0)) & (rest_answers.var() >= 0.1 * answers.var())
        within = correlations(rest, rest_answers)
        for place in np.flatnonzero(free):
            column, kept = ordered[tried[place]], within[place] * np.sign(overall[place])
            agreeing = np.bincount(codes, rest[:, place] * rest_answers) * overall[place] <= 0
            reverses = bool(kept <= -least and agreeing[codes].mean() >= 0.9)
            plain = _two_valued(data, column) and sample.holds_strings(name)
            if reverses or (plain and kept + 2 / np.sqrt(len(sample)) < 0.25 * abs(overall[place])):
                yield _Turn(column, name, float(overall[place]), float(within[place]), reverses)


def _two_valued(data: Dataset, column: str) -> bool:
    return data.train.profiles[column].distinct == 2


def _filled(data: Dataset, sample: Batch, column: str) -> Floats:
    values, empty = quantile_encoded(data, sample, column), sample.nulls(column)
    return np.where(empty, values[~empty].mean(), values) if 0 < empty.sum() < len(empty) else values


def _chart(data: Dataset, sample: Batch, turn: _Turn, answers: Floats) -> Bars:
    codes, values = data.codes(sample, turn.strata, STRATA), _filled(data, sample, turn.column)
    shown = np.flatnonzero(np.bincount(codes) >= 20)
    links = [round(float(correlations(values[codes == code, None], answers[codes == code])[0]), 3) for code in shown]
    names = np.array(privacy.names(data, data.binning(turn.strata, STRATA)))[shown].tolist()
    title = f"Link of {turn.column} to {data.label.column}, overall and within {turn.strata}"
    return Bars(title, ("all rows", *names), {"correlation": (round(turn.overall, 3), *links)}, "value", marked=(0,))
