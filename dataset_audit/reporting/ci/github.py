"""Annotations for GitHub Actions."""

from collections.abc import Sequence

from dataset_audit.engine.verdict import Verdict
from dataset_audit.findings import Severity
from dataset_audit.reporting import sentences
from dataset_audit.reporting.ci.location import file_of
from dataset_audit.reporting.text import escape_ci_commands

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_IN_MESSAGE = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ord(":"): "%3A", ord(","): "%2C"}


def render(verdicts: Sequence[Verdict]) -> str:
    lines = []
    for verdict in verdicts:
        for problem in verdict.problems:
            lines.append(_annotation("error", file_of(verdict), "Incomplete audit", [sentences.printable(problem)]))
        for finding in verdict.open_findings:
            level, file = _LEVELS[finding.severity], file_of(verdict, finding)
            lines.append(_annotation(level, file, sentences.title(finding), sentences.details(finding)))
    lines.append(escape_ci_commands(sentences.printable(sentences.verdict_line(verdicts))))
    return "\n".join(lines) + "\n"


def _annotation(level: str, file: str, title: str, lines: Sequence[str]) -> str:
    properties = f"file={file.translate(_IN_PROPERTY)},line=1,title={title.translate(_IN_PROPERTY)}"
    return f"::{level} {properties}::" + "\n".join(lines).translate(_IN_MESSAGE)
