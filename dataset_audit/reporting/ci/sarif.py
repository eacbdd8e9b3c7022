"""SARIF 2.1.0, with all that GitHub code scanning requires."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from dataset_audit import __version__
from dataset_audit.engine.verdict import Verdict
from dataset_audit.findings import Finding, RuleResult, Severity
from dataset_audit.reporting import sentences
from dataset_audit.reporting.ci.location import file_of
from dataset_audit.reporting.json import dumps
from dataset_audit.reporting.manual import Manual

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_BASELINE_STATES = {"new": "new", "worse": "updated"}
_LONGEST_DESCRIPTION = 1000


def render(verdicts: Sequence[Verdict]) -> str:
    rules = {rule.name: rule for verdict in verdicts for rule in verdict.results.rules}
    problems = [problem for verdict in verdicts for problem in verdict.problems]
    driver = {"name": "dataset-audit", "semanticVersion": __version__, "rules": [*map(_rule, rules.values())]}
    invocation = {
        "executionSuccessful": not problems,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message([sentences.printable(problem)])} for problem in problems
        ],
    }
    results = [
        _result(verdict, finding, list(rules).index(finding.rule))
        for verdict in verdicts
        for finding in verdict.open_findings
    ]
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return dumps({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _message(lines: Sequence[str]) -> dict[str, str]:
    # In a SARIF message, brackets make a link and braces a placeholder.
    text = re.sub(r"[\[\]]", r"\\\g<0>", "\n".join(lines))
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _rule(rule: RuleResult) -> dict[str, Any]:
    manual = Manual.of(rule.manual)
    description = " ".join([manual.summary, *Manual.paragraphs(manual.why)]).strip()
    return {
        "id": rule.name,
        "name": rule.name.title().replace("-", ""),
        "shortDescription": {"text": manual.summary},
        "fullDescription": {"text": description[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule.manual, "markdown": rule.manual},
        "properties": {"tags": [rule.family]},
    }


def _result(verdict: Verdict, finding: Finding, rule_index: int) -> dict[str, Any]:
    location = {
        "artifactLocation": {"uri": quote(file_of(verdict, finding), errors="surrogateescape")},
        "region": {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1},
    }
    result = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(sentences.details(finding)),
        "locations": [{"physicalLocation": location}],
        # GitHub reads this key alone, and would otherwise hash line 1, which all findings share.
        "partialFingerprints": {"primaryLocationLineHash": verdict.key_of(finding)},
        "properties": {"columns": finding.columns, "basis": finding.basis},
    }
    if finding.baseline:
        result["baselineState"] = _BASELINE_STATES[finding.baseline]
    return result
