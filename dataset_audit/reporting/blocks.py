"""Folds findings for human readers: each cause once, and one block for a rule's causes of one severity."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from dataset_audit.findings import Finding, Severity


@dataclass
class Cause:
    """A finding, and the others of its cause: `duplicates` from the same rule, and those `related` from others."""

    finding: Finding
    duplicates: list[Finding] = field(default_factory=list)
    related: list[Cause] = field(default_factory=list)

    @property
    def duplicate_columns(self) -> list[str]:
        names = (column for duplicate in self.duplicates for column in duplicate.columns)
        return [name for name in dict.fromkeys(names) if name not in self.finding.columns]

    @property
    def findings(self) -> list[Finding]:
        return [self.finding, *self.duplicates, *(finding for other in self.related for finding in other.findings)]


@dataclass
class Block:
    rule: str
    severity: Severity
    causes: list[Cause]

    @property
    def lead(self) -> Finding:
        return self.causes[0].finding

    @property
    def findings(self) -> list[Finding]:
        return [finding for cause in self.causes for finding in cause.findings]

    @property
    def columns(self) -> list[str]:
        own = (finding for finding in self.findings if finding.rule == self.rule)
        return list(dict.fromkeys(column for finding in own for column in finding.columns))


def fold(findings: Sequence[Finding]) -> list[Block]:
    """Blocks in the order of their first finding."""
    grouped: dict[tuple[str, Severity], list[Cause]] = {}
    for cause in _causes(findings):
        grouped.setdefault((cause.finding.rule, cause.finding.severity), []).append(cause)
    return [Block(rule, severity, causes) for (rule, severity), causes in grouped.items()]


def count_causes(findings: Iterable[Finding]) -> Counter[Severity]:
    return Counter(cause.finding.severity for cause in _causes(findings))


def _causes(findings: Iterable[Finding]) -> list[Cause]:
    """Findings come worst first, so the first of each cause leads it. A note stays apart from a warning."""
    causes: dict[tuple[str, bool], Cause] = {}
    for finding in findings:
        key = finding.cause or finding.fingerprint, finding.severity is Severity.INFO
        if (lead := causes.get(key)) is None:
            causes[key] = Cause(finding)
        elif same := next((each for each in (lead, *lead.related) if each.finding.rule == finding.rule), None):
            same.duplicates.append(finding)
        else:
            lead.related.append(Cause(finding))
    return list(causes.values())
