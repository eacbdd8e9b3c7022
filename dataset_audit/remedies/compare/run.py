"""`compare`: will a remedy help? Measure it over repeated leak-free splits."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from dataset_audit.analysis import privacy
from dataset_audit.config import remedy_options
from dataset_audit.config.options import with_keywords
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.opening import Progress, job_count, no_progress, open_dataset
from dataset_audit.data.target import Target
from dataset_audit.errors import AuditError
from dataset_audit.models.cross_validation import FEWEST_ROWS, MOST_CLASSES
from dataset_audit.models.encoding import Design
from dataset_audit.models.estimators import CLASSIFIERS_ONLY
from dataset_audit.remedies import resamplers
from dataset_audit.remedies.auditing import Audit, require_label
from dataset_audit.remedies.compare.candidates import Candidate, Fold, candidates
from dataset_audit.remedies.compare.comparison import Comparison
from dataset_audit.remedies.compare.graph_candidates import GRAPH_NOTE, graph_candidates
from dataset_audit.remedies.compare.leaderboard import Leaderboard, by_split
from dataset_audit.remedies.compare.metrics import CLASS_METRICS, VALUE_METRICS, measure
from dataset_audit.remedies.rows import Rows
from dataset_audit.remedies.split.constraints import TEST, TEST_SIZE, TRAIN, Constraints
from dataset_audit.remedies.split.plan import plan_split
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints

REPEATS = 10
DEFAULT_MODELS = ("linear", "boosted")
DEFAULT_RESAMPLERS = ("random-under", "near-miss", "smote")
_METRIC_FOR_GOAL = {"rank": "auc", "probability": "log-loss"}

Scores = Mapping[str, float]


@with_keywords(remedy_options.COMPARE)
def compare(train: object, test: object = None, **options: Any) -> Comparison:
    """Score remedies and models over repeated leak-free splits of `train`. Keywords mirror `audit compare`.

    A test set takes no part, so that it stays fit to judge whatever is chosen.

    >>> import numpy as np, pandas as pd
    >>> from dataset_audit import compare
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> comparison = compare(pd.DataFrame({"x": x, "y": 2 * x + noise}), target="y", repeats=2)
    >>> 0.7 < comparison.score("linear", "nothing", "r2").mean < 0.9
    True
    """
    return run_compare(train, {**options, "test": test})


def run_compare(train: object, given: Mapping[str, Any], progress: Progress = no_progress) -> Comparison:
    job, options = remedy_options.job_and_options(train, given, remedy_options.COMPARE)
    with open_dataset(job.train, job.test, job.settings, progress) as data:
        label, notes = require_label(data, "compare"), list[str]()
        metric, field = _metric(data, options.get("metric")), _field(data, options, notes)
        if data.settings.edges is not None:
            field = [*graph_candidates(data), *(field if options.keys() & {"models", "resample"} else ())]
            notes.append(GRAPH_NOTE)
        trial = _Trial.of(Audit(job, data), options.get("gap"), notes)
        repeats, test_size = options.get("repeats", REPEATS), options.get("test_size", TEST_SIZE)
        splits = list(trial.constraints.repeated(repeats, test_size, data.random("compare")))
        results = list(_run(trial, field, splits, job_count(data.settings), progress))

    scores = {}
    for contender, outcomes in zip(field, zip(*results, strict=True), strict=True):
        failures = [outcome for outcome in outcomes if isinstance(outcome, str)]
        if failures:
            place = f"{contender.model} with {contender.remedy}"
            notes.append(f"{place} failed on {len(failures)} of {repeats} splits: {failures[0]}")
        if len(failures) < repeats:
            unscored = dict.fromkeys(CLASS_METRICS if label.classes else VALUE_METRICS, math.nan)
            rows = [unscored if isinstance(outcome, str) else outcome for outcome in outcomes]
            scores[contender.model, contender.remedy] = by_split(rows)
    if not scores:
        raise AuditError(notes[-1])
    standings = Leaderboard(scores, metric, float(np.mean([(s == TEST).sum() / (s == TRAIN).sum() for s in splits])))
    return Comparison(
        name=os.fspath(job.train) if isinstance(job.train, str | os.PathLike) else "the frame",
        target=label.column,
        task=label.task,
        positive=privacy.class_names(data)[label.positive] if len(label.classes) == 2 else None,
        rows=len(trial.labels),
        repeats=repeats,
        metric=metric,
        entries=standings.entries(),
        rulings=standings.conclusions(),
        overall=standings.overall(),
        notes=tuple(notes),
        inputs=job.inputs,
    )


def _metric(data: Dataset, given: str | None) -> str:
    if not data.label.classes:
        metrics: Sequence[str] = VALUE_METRICS
        usual = "r2"
    else:
        metrics, usual = CLASS_METRICS, _METRIC_FOR_GOAL.get(data.settings.goal or "", "f1")
    if given and given not in metrics:
        raise AuditError(f"for {data.label.task}, metric must be one of {', '.join(metrics)}")
    return given or usual


def _field(data: Dataset, options: Mapping[str, Any], notes: list[str]) -> list[Candidate]:
    """The contenders that were asked for and suit the task."""
    label = data.label
    models = list(dict.fromkeys([*DEFAULT_MODELS, *options.get("models", ())]))
    methods = options.get("resample", DEFAULT_RESAMPLERS)
    if not label.classes:
        if "resample" in options:
            raise AuditError("--resample needs classes, but the target is a measurement")
        if unfit := [model for model in models if model in CLASSIFIERS_ONLY]:
            notes.append(f"Left out {words.listed(unfit)}: not for regression.")
        return list(candidates([model for model in models if model not in unfit], (), classifies=False))
    if "resample" in options or "rusboost" in models:
        resamplers.require_library("--resample" if "resample" in options else "rusboost")
    if not resamplers.is_installed():
        methods = ()
        notes.append("Resamplers were left out; they come with the `resample` extra of dataset-audit.")
    subject = (
        f"are about {privacy.class_names(data)[label.positive]}"
        if len(label.classes) == 2
        else "are means over the classes"
    )
    notes.append(f"Recall, F1 and AUC {subject} of {label.column}.")
    return list(candidates(models, methods, classifies=True))


@dataclass(frozen=True, eq=False)
class _Trial:
    """The labelled sample that is split again and again."""

    label: Target
    design: Design
    labels: Floats
    ids: Ints
    constraints: Constraints
    seed: int

    @classmethod
    def of(cls, audit: Audit, gap: object, notes: list[str]) -> _Trial:
        data = audit.data
        label, rows = data.label, Rows(data, [data.train])
        sample = label.labelled(data.train.sample)
        if len(sample) < FEWEST_ROWS or len(label.classes) > MOST_CLASSES:
            raise AuditError(f"compare needs at least {FEWEST_ROWS} labelled rows, of at most {MOST_CLASSES} classes")
        plan = plan_split(audit, rows, gap, keeps_links=False)
        notes[:0] = plan.notes
        sources = {grouping.column for grouping in plan.groupings}
        features = audit.features()
        columns = [column for column in features if column not in sources]
        if not columns and data.settings.edges is None:
            raise AuditError("there are no features to learn from")
        if leaking := [column for column in data.features() if column not in features]:
            notes.append(f"Left out {words.listed(leaking)}, since the target leaks through them.")
        if len(data.train.sample) < data.train.rows:
            notes.append(f"Measured on a sample of the {data.train.rows:,} rows.")
        if data.held_out:
            notes.append("The test set takes no part, so that it can still judge what you choose.")
        if data.roles.weight:
            notes.append(f"The weights in {data.roles.weight} are not used.")
        design, constraints = Design.of(data, sample, columns), plan.constraints.take(rows.positions(sample.ids))
        labels, seed = label.values(sample), data.settings.seed
        return cls(label, design, labels, sample.ids, constraints, seed)

    def score(self, field: Sequence[Candidate], sides: Ints, number: int) -> list[Scores | str]:
        """Each contender's scores on one split, or why it has none."""
        known, unseen = sides == TRAIN, sides == TEST
        matrices = self.design.take(known).fitted(self.labels[known], len(self.label.classes), self.design.take(unseen))
        fold = Fold(
            matrix=matrices[0],
            labels=self.labels[known],
            unseen=matrices[1],
            train_ids=self.ids[known],
            test_ids=self.ids[unseen],
            constraints=self.constraints.take(known),
            classes=len(self.label.classes),
            positive=self.label.positive,
            seed=(self.seed + number) % 2**32,
        )
        outcomes: list[Scores | str] = []
        for contender in field:
            try:
                outcomes.append(measure(self.labels[unseen], contender.answer(fold), fold.classes, fold.positive))
            except (AuditError, ValueError) as error:
                outcomes.append(str(error).splitlines()[0])
        return outcomes


def _run(
    trial: _Trial, field: Sequence[Candidate], splits: Sequence[Ints], jobs: int, progress: Progress
) -> Iterator[list[Scores | str]]:
    # OpenMP counts threads for each thread that calls it.
    pool = ThreadPoolExecutor(jobs, "compare", initializer=threadpool_limits, initargs=(1,))
    try:
        with threadpool_limits(1), warnings.catch_warnings():
            # Fits are cut short on purpose, and the libraries say so at length.
            warnings.simplefilter("ignore")
            for done, scores in enumerate(pool.map(trial.score, [field] * len(splits), splits, range(len(splits))), 1):
                progress("fitting models", done / len(splits))
                yield scores
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
