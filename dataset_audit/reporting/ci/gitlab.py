"""GitLab's Code Quality report."""

from collections.abc import Sequence

from dataset_audit.engine.verdict import Verdict
from dataset_audit.findings import Severity
from dataset_audit.reporting.ci.location import file_of
from dataset_audit.reporting.json import dumps
from dataset_audit.reporting.sentences import printable, sentence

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
