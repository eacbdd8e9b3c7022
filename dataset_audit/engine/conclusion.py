"""What follows from all findings together: the scenario, the honest score, and the command that earns it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dataset_audit.config.commands import with_gate_options
from dataset_audit.config.jobs import Job
from dataset_audit.data.columns.image import NO_MODEL
from dataset_audit.data.dataset import Dataset
from dataset_audit.engine import gate
from dataset_audit.engine.plan import honest_split, planned
from dataset_audit.engine.run import invocation_of
from dataset_audit.engine.score import honest_scores
from dataset_audit.findings import Finding, Remedy, Results, ScenarioSummary, Severity, Status
from dataset_audit.remedies.steps import Prepare
from dataset_audit.rule import Rule


def concluded(job: Job, rules: Sequence[Rule], data: Dataset, results: Results) -> Results:
    """With only some rules selected, or one crashed, faults may remain unseen, and no score would be honest."""
    if job.settings.select or any(rule.status is Status.CRASHED for rule in results.rules):
        return results
    counted = gate.rated(job, results.findings, rules)[0]
    split = honest_split(data, partial(gate.ignores, job, rules))
    (score, *others), impacts = honest_scores(data, counted, split)
    plan = [(finding.fingerprint, step) for finding, step in planned(data, counted)]

    def completed(finding: Finding) -> Finding:
        remedies = tuple(replace(each, planned=(finding.fingerprint, each.step) in plan) for each in finding.remedies)
        if impact := impacts.get(finding.fingerprint):
            finding = replace(finding, impact=impact, measure=None)
        return replace(finding, remedies=remedies)

    prepare = None
    if plan or (not data.held_out and any(finding.severity is not Severity.INFO for finding in counted)):
        prepare = invocation_of(data).with_code(Remedy("Write data on which the honest score holds.", Prepare()))
        prepare = replace(prepare, command=prepare.command and with_gate_options(prepare.command, job, ("config",)))
    if data.lacks_embeddings and data.target and not score:
        note = f"no honest score, since {NO_MODEL}; add a column of embeddings, or give --predictions"
        results = replace(results, notes=(*results.notes, note))
    shown = ScenarioSummary(split.name, job.settings.scenario is None)
    return replace(
        results,
        findings=tuple(map(completed, results.findings)),
        scenario=shown,
        score=score,
        other_scores=tuple(filter(None, others)),
        prepare=prepare,
    )
