from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dataset_audit.analysis.drift.charts import time_chart
from dataset_audit.analysis.drift.concept import Agreement, ConceptDrift, answers_of, find_concept_drift
from dataset_audit.analysis.experiments import Experiment
from dataset_audit.analysis.leakage.time import forward_split
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Series
from dataset_audit.findings import Finding, Remedy, Severity
from dataset_audit.remedies.steps import Reweight
from dataset_audit.rule import Role, rule
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Ints

STEP_ROWS = 120


@rule(needs={Role.TARGET, Role.TIME})
def concept_drift(data: Dataset) -> Iterator[Finding]:
    """The link from the features to the target changes over time.

    ## Why it matters
    Each column may look steady while the same inputs come to mean another outcome. Rows from before the change then
    teach the model something that is no longer true.

    ## How it is measured
    The moment is sought at which the probe's predictions, or a single column, change their link to the target most.
    A model is then fitted on one side of it. On the other side it must lose a quarter of its link, beyond chance,
    against periods of its own side that it has not seen. A change in the inputs alone, or in how common each label
    is, does not count.

    ## What to do
    Find out what changed: a policy, the way of labelling, or labels that have not settled yet. Then repair the
    labels, or train on the rows that resemble the future.

    ## When to ignore it
    The model sees a column that explains the change.
    """
    target = data.label.column
    if not (drift := find_concept_drift(data)):
        return
    cut = data.time.spell(drift.cut)
    home, away = ("before", "after") if drift.forward else ("after", "before")
    most = f" The link changes most for {words.listed(drift.columns, 3)}." if drift.columns else ""
    investigate = Remedy(f"Find out what changed at {cut}, and whether the labels since then are final.")
    recency = Remedy("If the later rows are right, let them count for more.", Reweight("recency"))
    later = len(drift.away.labels if drift.forward else drift.home.labels)
    rows = data.train.profiles[target].filled * later / (len(drift.home.labels) + len(drift.away.labels))
    # Rows are the units of the interval: a handful of periods would give none worth showing.
    at_home = replace(drift.home, units=np.arange(len(drift.home.labels)))
    yield Finding(
        Severity.WARNING,
        f"The link from the features to {target} changes at about {cut}: what a model learns {home} then does not "
        f"hold {away}.{most}",
        (target,),
        rows_affected=round(rows),
        basis="sampled",
        impact=Experiment(lambda: (at_home, drift.away)).impact(f"{home} {cut}", f"{away} it"),
        evidence=(_chart(data, drift),),
        remedies=(investigate, *forward_split(data), recency),
    )


def _chart(data: Dataset, drift: ConceptDrift) -> Series:
    sides, time = (drift.home, drift.away), data.time.column
    guesses, answers = map(np.concatenate, zip(*map(answers_of, sides), strict=True))
    times = np.concatenate([side.sample.numbers(time) for side in sides])

    def correlation(rows: Ints) -> float:
        found = Agreement.of(guesses[rows], answers[rows], np.zeros(len(rows), np.intp))
        return round(found.correlation, 3) if found.error < 0.3 else np.nan

    name = f"correlation of predictions with {data.label.column}"
    return time_chart(data, name, times, correlation, "value", drift.away.sample.numbers(time), STEP_ROWS)
