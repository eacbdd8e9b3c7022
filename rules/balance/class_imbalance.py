from collections.abc import Iterator

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.labels import multi_label
from dataset_audit.analysis.values.shares import RARE_ROWS, Shares, target_shares
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.multi_label import MultiLabel
from dataset_audit.errors import unknown
from dataset_audit.evidence import Bars, Listing
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import Reweight
from dataset_audit.rule import Role, Skip, rule
from dataset_audit.stats.weights import balancing_weights
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats

FEWEST_ROWS = 20
FEWEST_REGRESSION_ROWS = 200
CLASSES_LISTED = 30


@rule(needs={Role.LABELS})
def class_imbalance(
    data: Dataset, *, info_ratio: float = 4.0, warning_ratio: float = 10.0, range_ratio: float = 25.0
) -> Iterator[Finding]:
    """Some classes, or ranges of the target, have far fewer rows than others.

    ## Why it matters
    Guessing the majority then scores a high accuracy, and a model that decides at even odds seldom picks a small
    class. A regression model pulls its predictions for a thin range towards the crowded one.

    ## How it is measured
    The largest class is compared with the smallest, by weight where there is a weight column: info from `info_ratio`, a
    warning from `warning_ratio`. Classes of under 20 rows are left to `rare-class` while two others remain. A
    regression target is cut into five ranges of one width, and is info from `range_ratio`. Of several labels a row, the
    commonest is compared with the rarest.

    ## What to do
    It depends on `--goal`. To `rank` rows or to predict a `probability`, leave the data as it is, and score by AUC or
    log-loss. For a `decision`, move the threshold by what each miss costs (`--costs`), or weight the classes; resample
    only if `audit compare` shows a gain. Weights distort predicted probabilities: to correct them, divide each by its
    class's weight and scale them to add up to 1.

    ## When to ignore it
    The classes are as lopsided in use, and your metric and threshold already allow for it.
    """
    if isinstance(data.label, MultiLabel):
        yield from multi_label.imbalance(data, data.label, info_ratio, warning_ratio)
        return
    groups = target_shares(data)
    if groups.rows.sum() < FEWEST_ROWS:
        raise Skip(f"fewer than {FEWEST_ROWS} labelled rows")
    if data.label.task == "regression":
        yield from _thin_ranges(data, groups, range_ratio)
        return
    costs = _costs(data, groups)
    weighed = groups.mass > 0
    common = weighed & (groups.rows >= RARE_ROWS)
    compared = np.flatnonzero(common if common.sum() > 1 else weighed)
    largest, smallest = compared[groups.mass[compared].argmax()], compared[groups.mass[compared].argmin()]
    ratio = groups.mass[largest] / groups.mass[smallest]
    if ratio < min(info_ratio, warning_ratio):
        return
    small = groups.mass * min(info_ratio, warning_ratio) <= groups.mass[largest]
    weights = balancing_weights(groups.mass)
    yield Finding(
        Severity.WARNING if ratio >= warning_ratio else Severity.INFO,
        f"In {data.label.column}, class {groups.names[largest]} ({words.counted(groups.rows[largest], 'row')}) "
        f"{'outweighs' if data.roles.weight else 'outnumbers'} class {groups.names[smallest]} "
        f"({words.counted(groups.rows[smallest], 'row')}, {words.percent(groups.rows[smallest] / groups.rows.sum())}) "
        f"by {ratio:,.{int(ratio < 20)}f} to 1, so always guessing "
        f"{groups.names[largest]} scores {words.percent(groups.shares[largest])} accuracy.",
        columns=(data.label.column,),
        rows_affected=int(groups.rows[small].sum()),
        size=float(np.log10(ratio)),
        evidence=(groups.chart(f"Classes of {data.label.column}", small), _weight_table(groups, weights)),
        remedies=tuple(_advice(data, groups, weights, costs)),
    )


def _costs(data: Dataset, groups: Shares) -> Floats | None:
    """The cost of missing a row of each class; 1 where none is given."""
    shown = dict(zip(data.label.classes, privacy.class_names(data), strict=True))
    for name in data.settings.costs:
        if name not in shown:
            raise unknown("class in --costs", name, groups.names)
    costs = {shown[name]: cost for name, cost in data.settings.costs.items()}
    return np.array([costs.get(name, 1.0) for name in groups.names]) if costs else None


def _advice(data: Dataset, groups: Shares, weights: Floats, costs: Floats | None) -> Iterator[Remedy]:
    goal = data.settings.goal
    if goal == "rank":
        yield Remedy("To rank rows, leave the data as it is, and score by AUC or average precision, not by accuracy.")
    elif goal == "probability":
        yield Remedy(
            "To predict probabilities, leave the data as it is, and score by log-loss, not by accuracy. Weights and "
            "resampling would distort them."
        )
    if costs is not None:
        yield Remedy(_decision_by_cost(groups, costs))
    elif goal in (None, "decision"):
        yield Remedy(_weighting(groups, weights), Reweight("class"))
    if goal is None and costs is None:
        yield Remedy("To rank rows or predict probabilities, leave the data as it is, and score by AUC or log-loss.")


def _decision_by_cost(groups: Shares, costs: Floats) -> str:
    if len(costs) == 2 and costs.sum():
        choice = f"{groups.names[1]} when its probability is over {words.number(costs[0] / costs.sum())}"
    else:
        choice = "the class whose probability times its cost is highest"
    return (
        f"At these costs, train on the data as it is, and decide for {choice}. For a model without "
        "probabilities, weight each class by its cost."
    )


def _weighting(groups: Shares, weights: Floats) -> str:
    if len(weights) == 2:
        named = " and ".join(f"{name} by {weight:.3g}" for name, weight in zip(groups.names, weights, strict=True))
        correction = f"multiply the predicted odds of {groups.names[1]} by {weights[0] / weights[1]:.3g}"
    else:
        named = f"the classes, from {weights[weights > 0].min():.3g} to {weights.max():,.1f}"
        correction = "divide each predicted probability by its class's weight, and scale them to add up to 1"
        if groups.rows.min() < RARE_ROWS:
            named += ", after merging or dropping the rare ones"
    return f"For hard decisions, weight {named}. To get true probabilities afterwards, {correction}."


def _weight_table(groups: Shares, weights: Floats) -> Listing:
    effective_rows = groups.mass.sum() ** 2 / (groups.mass * weights**2).sum()
    lines = [
        (name, f"{rows:,.0f}", words.percent(share), words.number(weight))
        for name, rows, share, weight in zip(groups.names, groups.rows, groups.shares, weights, strict=True)
    ]
    between = lines[CLASSES_LISTED // 2 : -CLASSES_LISTED // 2]
    del lines[CLASSES_LISTED // 2 : -CLASSES_LISTED // 2]
    note = f"Not listed: {words.counted(len(between), 'class', 'classes')} of middling size." if between else ""
    title = (
        f"Balanced weights, which leave an effective sample size of about {words.counted(float(effective_rows), 'row')}"
    )
    return Listing(title, ("class", "rows", "share", "weight"), tuple(lines), note)


def _thin_ranges(data: Dataset, ranges: Shares, range_ratio: float) -> Iterator[Finding]:
    if ranges.rows.sum() < FEWEST_REGRESSION_ROWS:
        raise Skip(f"fewer than {FEWEST_REGRESSION_ROWS} rows to compare the target's ranges")
    thin = (ranges.mass > 0) & (ranges.mass * range_ratio <= ranges.mass.max())
    if not thin.any():
        return
    column, crowded = data.label.column, int(ranges.mass.argmax())
    names = [name for name, is_thin in zip(ranges.names, thin, strict=True) if is_thin]
    shares = {"share": tuple(ranges.shares.tolist())}
    marked = tuple(np.flatnonzero(thin).tolist())
    report = Remedy(
        "Report the error in each range. If the thin ones matter, collect more rows there, or fit the logarithm of a "
        "skewed target."
    )
    yield Finding(
        Severity.INFO,
        f"{column} is {ranges.names[crowded]} in {words.percent(ranges.shares[crowded])} of rows, but "
        f"{words.listed(names, joiner='or')} in only {words.percent(float(ranges.shares[thin].sum()))}.",
        columns=(column,),
        rows_affected=int(ranges.rows[thin].sum()),
        evidence=(Bars(f"Ranges of {column}", ranges.names, shares, "share", marked, ordered=True),),
        remedies=(report, Remedy("Or weight the ranges so that they count alike.", Reweight("class"))),
    )
