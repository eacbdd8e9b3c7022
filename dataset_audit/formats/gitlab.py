"""GitLab's Code Quality report."""

from __future__ import annotations

from collections.abc import Sequence

from dataset_audit.findings import Severity
from dataset_audit.formats.json import dumps
from dataset_audit.formats.location import file_of
from dataset_audit.formats.wording import printable, sentence
from dataset_audit.verdict import Verdict

_LEVELS = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.INFO: "info"}


def render(verdicts: Sequence[Verdict]) -> str:
    return dumps(
        {
            "check_name": finding.rule,
            "description": printable(f"{finding.rule}: {sentence(finding)}"),
            "fingerprint": verdict.key_of(finding),
            "severity": _LEVELS[finding.severity],
            "location": {"path": file_of(verdict, finding), "lines": {"begin": 1}},
        }
        for verdict in verdicts
        for finding in verdict.open_findings
    )
