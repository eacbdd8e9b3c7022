"""What an audit returns: plain frozen data."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from dataset_audit.evidence import Evidence, Interval, Listing
from dataset_audit.remedies.steps import Step

Basis = Literal["exact", "sampled"]
Metric = Literal["auc", "accuracy", "r2"]
METRIC_NAMES: Mapping[str, str] = {"auc": "AUC", "accuracy": "accuracy", "r2": "R²"}


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Status(StrEnum):
    PASSED = "passed"
    FOUND = "found"
    SKIPPED = "skipped"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Impact:
    """A probe's score on the data as it is and with the fault removed. Each `_when` reads on from its score."""

    metric: Metric
    apparent: float
    corrected: float
    apparent_when: str
    corrected_when: str
    apparent_interval: Interval | None = None
    corrected_interval: Interval | None = None


@dataclass(frozen=True)
class Remedy:
    """A rule gives `text` and perhaps a `step`; the engine formats that as `command` and `python`.

    It is `planned` if `audit prepare` applies it.
    """

    text: str
    step: Step | None = None
    command: str | None = None
    python: str | None = None
    planned: bool = False


@dataclass(frozen=True, slots=True)
class FlaggedRow:
    """A row at fault. `file` is set where a table has several; a higher `score` is more suspect.

    `image` is the path of its image.
    """

    dataset: str
    number: int
    file: str | None = None
    score: float | None = None
    suggestion: str | None = None
    image: str | None = None


@dataclass(frozen=True)
class Picture:
    """A small JPEG of a row's image."""

    caption: str
    jpeg: bytes


@dataclass(frozen=True)
class Finding:
    """One fault.

    `subject` distinguishes findings of one rule on the same columns, and never holds a measurement. `dataset` is the
    table whose rows `rows_affected` counts. `twin_of` names the column under whose finding this one is listed.
    A rule may name a `cause` in its own words; the engine makes that a key which all findings of one cause share.
    `size` is any measure that grows with the fault, on a scale where 0.05 is little. A baseline watches it.
    Where an impact is costly, a rule gives `measure`, which the engine calls only if the honest score has no such step.
    `rows` lists the first or worst rows. The engine fills in `rule`, `examples` and, where there are several
    and the rule is about one, `target`. With examples, it also gives `pictures`: of single images, or of a copy
    beside its original. The gate fills in `baseline`.
    """

    severity: Severity
    message: str
    columns: tuple[str, ...] = ()
    subject: str = ""
    dataset: str = "train"
    rows_affected: int | None = None
    basis: Basis = "exact"
    impact: Impact | None = None
    evidence: tuple[Evidence, ...] = ()
    remedies: tuple[Remedy, ...] = ()
    rows: tuple[FlaggedRow, ...] = ()
    twin_of: str | None = None
    cause: str = ""
    size: float | None = None
    target: str | None = None
    rule: str = ""
    examples: Listing | None = None
    pictures: tuple[tuple[Picture, ...], ...] = ()
    baseline: Literal["new", "known", "worse"] | None = None
    measure: Callable[[], Impact | None] | None = None

    @property
    def fingerprint(self) -> str:
        identity = json.dumps(
            [self.rule, self.dataset, sorted(self.columns), self.subject, *filter(None, [self.target])]
        )
        return hashlib.sha256(identity.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class RuleResult:
    """How one rule fared. `hint` says how to enable a skipped rule; `manual` is the rule's docstring."""

    name: str
    family: str
    manual: str
    status: Status
    reason: str | None = None
    hint: str | None = None
    seconds: float = 0.0


@dataclass(frozen=True)
class ColumnSummary:
    """`role` is feature, target, group, time, subgroup, id, weight, split, marker, image, property or excluded.

    `histogram` holds shares of equal-width ranges, or of the commonest levels; `span` describes the values in a
    few words and is empty for ids and free text.
    """

    name: str
    type: str
    role: str
    inferred: bool = False
    nulls: int = 0
    distinct: int = 0
    histogram: tuple[float, ...] = ()
    span: str = ""


@dataclass(frozen=True)
class DatasetSummary:
    """One table: `train`, `test` or another held-out part. `path` is None for a frame.

    `row_unit` says what a flagged row's number counts: "row" (as a spreadsheet shows it), "line", or "position"
    (from zero, as `iloc` counts). `fingerprint` is a hash of all its cells as they were read, in any order of rows.
    """

    name: str
    path: str | None
    rows: int
    columns: tuple[ColumnSummary, ...]
    row_unit: str = "row"
    fingerprint: str | None = None


@dataclass(frozen=True)
class ScoreStep:
    """The `score` once a rule's fault is taken out, on top of those before it. `when` reads on from the score."""

    rule: str
    columns: tuple[str, ...]
    score: float
    when: str


@dataclass(frozen=True)
class RestsOn:
    columns: tuple[str, ...]
    score_without: float


@dataclass(frozen=True)
class Score:
    """The probe's score as the data stands, and with every fault taken out.

    `average_precision` is the honest one, where a class is rare. `naive` is what the last value scores in a series.
    """

    metric: Metric
    apparent: float
    honest: float
    honest_interval: Interval | None
    steps: tuple[ScoreStep, ...] = ()
    rests_on: tuple[RestsOn, ...] = ()
    average_precision: float | None = None
    naive: float | None = None
    target: str | None = None


@dataclass(frozen=True)
class ScenarioSummary:
    name: str
    inferred: bool


@dataclass(frozen=True)
class Results:
    """All that the engine measured, worst finding first.

    `notes` say what was assumed while reading, `target_candidates` which columns look like a target when there is
    none, `prepare` is the one command that mends all it can, and `timings` the seconds of each stage. `score` is
    the first target's, and `other_scores` are those of any others.
    """

    datasets: tuple[DatasetSummary, ...]
    findings: tuple[Finding, ...]
    rules: tuple[RuleResult, ...]
    task: str | None = None
    notes: tuple[str, ...] = ()
    target_candidates: tuple[str, ...] = ()
    command: str | None = None
    scenario: ScenarioSummary | None = None
    score: Score | None = None
    other_scores: tuple[Score, ...] = ()
    prepare: Remedy | None = None
    seed: int = 0
    seconds: float = 0.0
    timings: Mapping[str, float] = field(default_factory=dict)

    @property
    def scores(self) -> tuple[Score, ...]:
        return (self.score, *self.other_scores) if self.score else self.other_scores
