"""What `compare` returns, and its text, JSON and HTML."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from dataset_audit import __version__
from dataset_audit.config.remedy_options import COMPARISON_FORMATS
from dataset_audit.errors import unknown
from dataset_audit.remedies.compare.metrics import LOWER_IS_BETTER
from dataset_audit.remedies.outcome import aligned
from dataset_audit.reporting import json
from dataset_audit.reporting.charts import Scale
from dataset_audit.reporting.document import Document
from dataset_audit.reporting.sentences import printable
from dataset_audit.reporting.text import escape_ci_commands
from dataset_audit.utils import words
lazy from dataset_audit.reporting.page import render_page

METRIC_TITLES = {
    "error": "error rate",
    "recall": "recall",
    "f1": "F1",
    "auc": "AUC",
    "average-precision": "average precision",
    "log-loss": "log-loss",
    "r2": "R²",
    "mae": "MAE",
}
_EFFECTS = {"better": "better", "worse": "worse", "same": "within noise", None: ""}


@dataclass(frozen=True)
class Estimate:
    """A metric's mean and standard deviation over the splits, and the 95% interval of the mean."""

    mean: float
    sd: float
    low: float
    high: float

    @property
    def text(self) -> str:
        return figure(self.mean) + (f" ({figure(self.sd)})" if math.isfinite(self.sd) else "")

    @property
    def interval(self) -> str:
        return f"{figure(self.low)} to {figure(self.high)}" if math.isfinite(self.sd) else ""


@dataclass(frozen=True)
class Entry:
    """One model with one remedy. `against_nothing` sets it against the same model untreated, beyond the noise."""

    model: str
    remedy: str
    metrics: Mapping[str, Estimate]
    against_nothing: Literal["better", "worse", "same"] | None

    @property
    def effect(self) -> str:
        return _EFFECTS[self.against_nothing]


@dataclass(frozen=True)
class Conclusion:
    """The conclusion for one `model`, or for all. There is a `winner` only if no rival is `tied` with it."""

    model: str | None
    winner: str | None
    tied: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Recommendation:
    """What to train, and the `commands` (for a frame, the Python) that write its data, in order, and why."""

    model: str
    remedy: str
    text: str
    commands: tuple[str, ...]
    reason: str = ""


@dataclass(frozen=True, repr=False)
class Comparison(Document):
    """Each `to_` method returns its text or, given a path, writes it there.

    `best` is the model and remedy with the best mean.
    """

    title = "Comparison of remedies"
    name: str
    target: str
    task: str
    positive: str | None
    rows: int
    repeats: int
    metric: str
    entries: tuple[Entry, ...]
    rulings: tuple[Conclusion, ...]
    overall: Conclusion
    notes: tuple[str, ...]
    inputs: tuple[str, ...] = ()
    recommendation: Recommendation | None = None
    best: tuple[str, str] | None = None

    @property
    def winner(self) -> str | None:
        return self.overall.winner

    def score(self, model: str, remedy: str, metric: str) -> Estimate:
        by_name = {f"{entry.model} {entry.remedy}": entry.metrics for entry in self.entries}
        if (metrics := by_name.get(f"{model} {remedy}")) is None:
            raise unknown("candidate", f"{model} {remedy}", by_name)
        if metric not in metrics:
            raise unknown("metric", metric, metrics)
        return metrics[metric]

    def render(self, format: str) -> str:
        if format not in COMPARISON_FORMATS:
            raise unknown("format", format, COMPARISON_FORMATS)
        return {"text": _text, "json": _json, "html": _html}[format](self)


def figure(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:.3f}" if abs(value) < 100 else words.number(value)


def _text(comparison: Comparison) -> str:
    metrics = list(comparison.entries[0].metrics)
    table = [["model", "remedy", *map(METRIC_TITLES.__getitem__, metrics), "against nothing"]]
    for entry in comparison.entries:
        table.append([entry.model, entry.remedy, *(entry.metrics[name].text for name in metrics), entry.effect])
        table.append(["", "", *(entry.metrics[name].interval for name in metrics), ""])
    lines = [
        f"{comparison.name}  {words.counted(comparison.rows, 'row')}, {comparison.repeats} splits",
        *(f"  {note}" for note in comparison.notes),
        "",
        *aligned(table),
        "  Each cell: mean (SD), and below it the 95% interval, which allows for overlapping splits.",
        "",
        f"By {METRIC_TITLES[comparison.metric]} (--metric chooses another):",
        *(f"  {each.text}" for each in (*comparison.rulings, comparison.overall)),
    ]
    if advice := comparison.recommendation:
        lines += ["", f"Recommended: {advice.text} {advice.reason}", *(f"  {command}" for command in advice.commands)]
    return "".join(f"{escape_ci_commands(printable(line))}\n" for line in lines)


def _json(comparison: Comparison) -> str:
    fields = {name: value for name, value in vars(comparison).items() if name != "inputs"}
    return json.dumps({"version": json.VERSION, "tool_version": __version__, "winner": comparison.winner, **fields})


def _html(comparison: Comparison) -> str:

    metrics = sorted(comparison.entries[0].metrics, key=lambda name: name != comparison.metric)
    plots = [_interval_plot(comparison, metric) for metric in metrics]
    senses = {name: "lower is better" if name in LOWER_IS_BETTER else "higher is better" for name in metrics}
    return render_page(
        "compare.j2", ("compare.css",), comparison=comparison, titles=METRIC_TITLES, senses=senses, plots=plots
    )


def _interval_plot(comparison: Comparison, metric: str) -> dict[str, Any]:
    estimates = [(entry, entry.metrics[metric]) for entry in comparison.entries]
    scale = Scale.over(end for _, each in estimates for end in (each.low, each.mean, each.high))
    means = [each.mean for _, each in estimates if math.isfinite(each.mean)]
    best = (min if metric in LOWER_IS_BETTER else max)(means, default=None)
    rows = [
        {
            "entry": entry,
            "is_best": (entry.model, entry.remedy) == comparison.best
            if metric == comparison.metric
            else each.mean == best,
            "tip": each.interval,
            "text": figure(each.mean),
            "at": scale.at(each.mean) if math.isfinite(each.mean) else None,
            "span": scale.span(each.low, each.high) if each.interval else None,
        }
        for entry, each in estimates
    ]
    return {"metric": metric, "rows": rows, "ticks": [(scale.at(tick), words.number(tick)) for tick in scale.ticks()]}
