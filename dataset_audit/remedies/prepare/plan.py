"""All that `prepare` will do, gathered from the findings of one audit after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dataset_audit.analysis.sources.scenario import Scenario
from dataset_audit.engine.plan import honest_split, planned
from dataset_audit.findings import Finding
from dataset_audit.remedies.auditing import Audit
from dataset_audit.remedies.steps import BlankMissing, DropColumns, Reweight, Split, Step, UnifySpellings, plan
from dataset_audit.utils import words


@dataclass(frozen=True)
class Plan:
    """`calls` holds each step with a finding that called for it. The user asked to drop the `unwanted` columns."""

    calls: tuple[tuple[Finding, Step], ...]
    split: Scenario
    unwanted: tuple[str, ...] = ()

    @classmethod
    def of(cls, audit: Audit, findings: Sequence[Finding]) -> Plan:
        return cls(tuple(planned(audit.data, findings)), honest_split(audit.data, audit.ignores))

    @property
    def steps(self) -> tuple[Step, ...]:
        called = [step for _, step in self.calls]
        return plan([*called, DropColumns(self.unwanted)] if self.unwanted else called)

    @property
    def weights(self) -> Reweight | None:
        """There is one column of weights, so the first kind that was called for has it."""
        wanted = [step for step in self.steps if isinstance(step, Reweight)]
        by = (name for step in wanted if step.weights == wanted[0].weights for name in step.by)
        return replace(wanted[0], by=tuple(dict.fromkeys(by))) if wanted else None

    def called_by(self, *rules: str) -> list[Finding]:
        return [finding for finding, _ in self.calls if finding.rule in rules]

    def extended(self, later: Plan) -> Plan:
        """With the drops and the leaks across the split that an audit of the result has uncovered."""
        dropped = {name for step in self.steps if isinstance(step, DropColumns) for name in step.drop}
        new = [
            (finding, step)
            for finding, step in later.calls
            if (isinstance(step, DropColumns) and not dropped.issuperset(step.drop))
            or (
                finding.rule in ("source-leakage", "time-leakage", "train-test-overlap")
                and not self.called_by(finding.rule)
            )
        ]
        old, found = self.split, later.split
        split = Scenario(old.sources or found.sources, old.time or found.time, old.blocks or found.blocks)
        is_resplit = any(isinstance(step, Split) for _, step in new)
        return replace(self, calls=(*self.calls, *new), split=split if is_resplit else old) if new else self

    def reasons(self) -> dict[str, str]:
        """For each column that is dropped, the first rule that called for it."""
        reasons = dict.fromkeys(self.unwanted, "--drop")
        for finding, step in self.calls:
            for name in step.drop if isinstance(step, DropColumns) else ():
                reasons.setdefault(name, finding.rule)
        return reasons

    def column_steps(self) -> Iterator[str]:
        by_rule: dict[str, list[str]] = {}
        for name, rule in self.reasons().items():
            by_rule.setdefault(rule, []).append(name)
        yield from (f"Drop {words.listed(names, 100)} ({rule})." for rule, names in by_rule.items())
        for kind, verb in (
            (BlankMissing, "Empty the placeholders in"),
            (UnifySpellings, "Unify the spellings in"),
        ):
            if names := [name for finding, step in self.calls if isinstance(step, kind) for name in finding.columns]:
                yield f"{verb} {words.listed(dict.fromkeys(names), 8)}."
