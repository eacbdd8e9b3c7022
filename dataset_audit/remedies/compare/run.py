"""`compare`: will a remedy help? Measure it over repeated leak-free splits."""

import math
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from dataset_audit.analysis import privacy
from dataset_audit.config import remedy_options
from dataset_audit.config.options import with_keywords
from dataset_audit.data.columns import TABULAR
from dataset_audit.data.columns.image import NO_MODEL
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.opening import open_dataset
from dataset_audit.data.samples import learning_sample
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
from dataset_audit.remedies.compare.leaderboard import Leaderboard
from dataset_audit.remedies.compare.metrics import CLASS_METRICS, VALUE_METRICS, measure
from dataset_audit.remedies.compare.recommendation import recommend
from dataset_audit.remedies.rows import Rows
from dataset_audit.remedies.split.constraints import TEST, TRAIN
from dataset_audit.remedies.split.plan import plan_split
from dataset_audit.reporting.progress import progress_bar
from dataset_audit.stats.folds import TEST_SIZE
from dataset_audit.utils import urls, words
from dataset_audit.utils.arrays import Floats, Ints
from dataset_audit.utils.progress import Progress, no_progress
from dataset_audit.utils.threads import job_count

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
    with progress_bar() as progress:
        return run_compare(train, {**options, "test": test}, progress)


def run_compare(train: object, given: Mapping[str, Any], progress: Progress = no_progress) -> Comparison:
    job, options = remedy_options.job_and_options(train, given, remedy_options.COMPARE)
    with open_dataset(job.train, job.test, job.settings, progress, job.valid) as data:
        label, notes = require_label(data, "compare"), list[str]()
        metrics = CLASS_METRICS if label.classes else VALUE_METRICS
        usual = _METRIC_FOR_GOAL.get(data.settings.goal or "", "f1") if label.classes else "r2"
        if (metric := options.get("metric", usual)) not in metrics:
            raise AuditError(f"for {label.task}, metric must be one of {', '.join(metrics)}")
        tried = _chosen(data, options, notes)
        if data.settings.edges is not None:
            tried = [*graph_candidates(data), *(tried if options.keys() & {"models", "resample"} else ())]
            notes.append(GRAPH_NOTE)
        experiment = _Experiment(Audit(job, data), options.get("gap"), notes)
        repeats, test_size = options.get("repeats", REPEATS), options.get("test_size", TEST_SIZE)
        splits = list(experiment.constraints.repeated(repeats, test_size, data.random("compare")))
        results = list(_run(experiment, tried, splits, job_count(data.settings.jobs), progress))

        scores = dict(_gathered(tried, results, notes))
        if not scores:
            raise AuditError(notes[-1])
        test_per_train = np.mean([(split == TEST).sum() / (split == TRAIN).sum() for split in splits])
        shown = {key: {name: values[name] for name in metrics} for key, values in scores.items()}
        leaderboard, recommendation = Leaderboard(shown, metric, float(test_per_train), _guessed_f1(label)), None
        if best := leaderboard.recommended():
            thresholds = pd.Series(scores[best].get("threshold", []), dtype=float).dropna()
            recommendation = recommend(data, *best, thresholds.median(), leaderboard.reason(best))
    return Comparison(
        name=urls.redacted(job.train) if isinstance(job.train, str | os.PathLike) else "the frame",
        target=label.column,
        task=label.task,
        positive=privacy.class_names(data)[label.positive] if len(label.classes) == 2 else None,
        rows=len(experiment.labels),
        repeats=repeats,
        metric=metric,
        entries=leaderboard.entries(),
        rulings=leaderboard.conclusions(),
        overall=leaderboard.overall(),
        notes=tuple(notes),
        inputs=job.inputs,
        recommendation=recommendation,
        best=leaderboard.best,
    )


def _gathered(
    tried: Sequence[Candidate], results: Sequence[Sequence[Scores | str]], notes: list[str]
) -> Iterator[tuple[tuple[str, str], dict[str, Floats]]]:
    """Each candidate's scores by metric and split."""
    for candidate, outcomes in zip(tried, zip(*results, strict=True), strict=True):
        if failures := [outcome for outcome in outcomes if isinstance(outcome, str)]:
            place = f"{candidate.model} with {candidate.remedy}"
            notes.append(f"{place} failed on {len(failures)} of {len(outcomes)} splits: {failures[0]}")
        if names := next((each for each in outcomes if not isinstance(each, str)), None):
            scores = {
                name: np.array([math.nan if isinstance(each, str) else each[name] for each in outcomes])
                for name in names
            }
            yield (candidate.model, candidate.remedy), scores


def _guessed_f1(label: Target) -> float:
    """That of calling every row positive or, of more classes, of guessing by their shares."""
    if len(label.classes) != 2:
        return 1 / max(len(label.classes), 1)
    return float(2 * label.counts[label.positive] / (label.counts[label.positive] + label.counts.sum()))


def _chosen(data: Dataset, options: Mapping[str, Any], notes: list[str]) -> list[Candidate]:
    """The candidates that were asked for and suit the task."""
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
    positive = privacy.class_names(data)[label.positive]
    subject = f"about {positive}" if len(label.classes) == 2 else "means over the classes"
    notes.append(f"Recall, F1, AUC and average precision are {subject} of {label.column}.")
    return list(candidates(models, methods, classifies=True))


class _Experiment:
    """The labelled sample that is split again and again."""

    def __init__(self, audit: Audit, gap: object, notes: list[str]) -> None:
        data = audit.data
        label, rows = data.label, Rows(data, [data.train])
        sample = learning_sample(data, len(data.train.sample), rare_share=0.5)
        if len(sample) < FEWEST_ROWS or len(label.classes) > MOST_CLASSES:
            raise AuditError(f"compare needs at least {FEWEST_ROWS} labelled rows, of at most {MOST_CLASSES} classes")
        plan = plan_split(audit, rows, gap, keeps_edges=False)
        notes[:0] = plan.notes
        sources = {
            grouping.column
            for grouping in plan.scenario.sources
            if not grouping.others and data.type_of(grouping.column) in TABULAR
        }
        features = audit.features()
        columns = [column for column in features if column not in sources]
        if not columns and data.settings.edges is None:
            lacking = f"{NO_MODEL}; add a column of embeddings" if data.lacks_embeddings else None
            raise AuditError(lacking or "there are no features to learn from")
        if leaking := [column for column in data.features() if column not in features]:
            notes.append(f"Left out {words.listed(leaking)}, since the target leaks through them.")
        if len(data.train.sample) < data.train.rows:
            rare = ", which keeps rare classes whole and is weighted to match" if label.classes else ""
            notes.append(f"Measured on a sample of the {data.train.rows:,} rows{rare}.")
        if data.held_out:
            notes.append("The test set takes no part, so that it can still judge what you choose.")
        if data.roles.weight:
            notes.append(f"The weights in {data.roles.weight} are not used.")
        self.design = Design.of(data, sample, columns)
        self.constraints = plan.constraints.take(rows.positions(sample.ids))
        self.label, self.labels, self.ids, self.seed = label, label.values(sample), sample.ids, data.settings.seed
        drawn = np.bincount(label.strata(sample), minlength=len(label.counts)) if label.classes else np.ones(1)
        is_thinned = label.classes and not np.allclose(
            drawn / drawn.sum(), label.counts / label.counts.sum(), rtol=0.1, atol=0
        )
        self.class_weights = label.counts / np.maximum(drawn, 1) if is_thinned else np.ones(len(drawn))
        self.class_weights /= self.class_weights.min()

    def score(self, tried: Sequence[Candidate], subsets: Ints, number: int) -> list[Scores | str]:
        """Each candidate's scores on one split, or why it has none."""
        known, unseen = subsets == TRAIN, subsets == TEST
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
            class_weights=self.class_weights,
            flags=self.design.flags,
        )
        outcomes: list[Scores | str] = []
        truth = self.labels[unseen]
        for candidate in tried:
            try:
                outcomes.append(
                    measure(truth, candidate.predict(fold), fold.classes, fold.positive, fold.weights(truth))
                )
            except (AuditError, ValueError) as error:
                outcomes.append(str(error).splitlines()[0])
        return outcomes


def _run(
    experiment: _Experiment, tried: Sequence[Candidate], splits: Sequence[Ints], jobs: int, progress: Progress
) -> Iterator[list[Scores | str]]:
    # OpenMP counts threads for each thread that calls it.
    pool = ThreadPoolExecutor(jobs, "compare", initializer=threadpool_limits, initargs=(1,))
    try:
        # Fits are cut short on purpose, and the libraries warn of that at length.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            for done, scores in enumerate(pool.map(partial(experiment.score, tried), splits, range(len(splits))), 1):
                progress("fitting models", done / len(splits))
                yield scores
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
