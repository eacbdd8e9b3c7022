"""Folds findings for human readers: one block for a rule's findings of one severity, and duplicate columns together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dataset_audit.findings import Finding, Severity


@dataclass
class Cause:
    """A finding, and the same findings on columns that duplicate its column's values or missing cells."""

    finding: Finding
    duplicates: list[Finding] = field(default_factory=list)

    @property
    def duplicate_columns(self) -> list[str]:
        names = (column for duplicate in self.duplicates for column in duplicate.columns)
        return [name for name in dict.fromkeys(names) if name not in self.finding.columns]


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
        return [finding for cause in self.causes for finding in (cause.finding, *cause.duplicates)]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for finding in self.findings for column in finding.columns))


def fold(findings: Sequence[Finding]) -> list[Block]:
    """Blocks in the order of their first finding. A duplicate is listed alone if its original has no finding."""
    grouped: dict[tuple[str, Severity], list[Finding]] = {}
    for finding in findings:
        grouped.setdefault((finding.rule, finding.severity), []).append(finding)
    return [Block(rule, severity, _causes(group)) for (rule, severity), group in grouped.items()]


def _causes(findings: Sequence[Finding]) -> list[Cause]:
    causes = [Cause(finding) for finding in findings if finding.twin_of is None]
    by_column = {column: cause for cause in reversed(causes) for column in cause.finding.columns}
    for finding in findings:
        if finding.twin_of in by_column:
            by_column[finding.twin_of].duplicates.append(finding)
        elif finding.twin_of is not None:
            causes.append(Cause(finding))
    return causes
