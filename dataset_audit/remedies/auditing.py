"""The audit as the remedies see it. They act on the gate's findings, and decide nothing again."""

from dataclasses import dataclass, replace

import numpy as np

from dataset_audit.analysis.leakage.target import known_leakage, non_leaking_features
from dataset_audit.analysis.text.chats import chat_columns
from dataset_audit.config.jobs import Job
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.data.target import Target
from dataset_audit.engine import catalog, gate, run
from dataset_audit.engine.conclusion import concluded
from dataset_audit.engine.verdict import Verdict
from dataset_audit.errors import AuditError
from dataset_audit.findings import Finding, Status
from dataset_audit.remedies.steps import DropUnusable, Step
from dataset_audit.rule import Rule, Skip
from dataset_audit.utils.arrays import Ints
from dataset_audit.utils.caching import memoised
from dataset_audit.utils.progress import Progress, no_progress

UNUSABLE_RULES = ("chat-quality", "image-quality")


@dataclass(frozen=True, eq=False)
class Audit:
    """An open dataset under its job's policy. Only the rules that a remedy asks about are run."""

    job: Job
    data: Dataset

    def unfiltered(self, *names: str) -> tuple[Finding, ...]:
        """What these rules find, whatever the config ignores. A crashed rule's silence must not pass for sound data."""
        results = run.run_rules(self.data, [self._rules()[name] for name in names])
        for rule in results.rules:
            if rule.status is Status.CRASHED:
                raise AuditError(f"the rule {rule.name} crashed: {rule.reason}")
        return results.findings

    def findings(self, *names: str) -> list[Finding]:
        """The gate's findings of these rules, or with no name of all that it runs."""
        names = names or tuple(rule.name for rule in catalog.choose([*self._rules().values()], self.data.settings))
        found = self.unfiltered(*(name for name in names if not self.ignores(name)))
        return [finding for finding in found if not self.ignores(finding.rule, *finding.columns)]

    def calling_for[Kind: Step](self, kind: type[Kind], rule: str) -> list[tuple[Finding, Kind]]:
        """A rule's findings that recommend a step of this kind, each with its step."""
        steps = ((finding, remedy.step) for finding in self.findings(rule) for remedy in finding.remedies)
        return [(finding, step) for finding, step in steps if isinstance(step, kind)]

    def unusable(self, table: Table) -> Ints:
        """The ids of a table's rows that no model can be trained on."""
        if not (self.data.roles.image or chat_columns(self.data)):
            return np.empty(0, np.int64)
        listing = Audit(self.job, self.data.listing_all_rows)
        found = (finding for rule in UNUSABLE_RULES for finding, _ in listing.calling_for(DropUnusable, rule))
        return self.data.ids_of([row for finding in found for row in finding.rows if row.dataset == table.name])

    def ignores(self, name: str, *columns: str) -> bool:
        return gate.ignores(self.job, [*self._rules().values()], name, *columns)

    def verdict(self, progress: Progress = no_progress) -> Verdict:
        """The whole audit, with its honest score."""
        job, rules = replace(self.job, settings=replace(self.data.settings, select=())), [*self._rules().values()]
        results = run.run_rules(self.data, catalog.choose(rules, job.settings), progress)
        verdict = gate.apply_policy(job, run.with_impacts(self.data, concluded(job, rules, self.data, results)), rules)
        if verdict.problems:
            raise AuditError(f"the audit is incomplete: {verdict.problems[0]}")
        return verdict

    def features(self) -> list[str]:
        """The features that the audit's probe learns from, and those whose leak the config exempts."""
        found, kept = known_leakage(self.data), set(non_leaking_features(self.data))
        kept.update(*(each.columns for each in found.leaks if self.ignores("target-leakage", *each.columns)))
        kept.update(*(each.columns for each in found.dominant if self.ignores("dominant-feature", *each.columns)))
        return [column for column in self.data.features() if column in kept]

    @memoised
    def _rules(self) -> dict[str, Rule]:
        return {rule.name: rule for rule in catalog.discover(self.job.rule_files)}


def require_label(data: Dataset, what: str, *, classes: bool = False, is_single: bool = True) -> Target:
    try:
        label = data.label
    except Skip as skip:
        raise AuditError(f"{what} cannot run: {skip.reason}" + (f"; give {skip.hint}" if skip.hint else "")) from None
    if is_single and not data.has_one_label:
        raise AuditError(f"{what} needs one target, with one label a row")
    if classes and not label.classes:
        raise AuditError(f"{what} needs classes, but {label.column!r} is a measurement; --task overrides that")
    return label
