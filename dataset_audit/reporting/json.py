"""Our own JSON, which `report.schema.json` describes."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from dataset_audit import __version__
from dataset_audit.engine.verdict import Verdict
from dataset_audit.findings import ColumnSummary, Finding

VERSION = 1


def render(verdicts: Sequence[Verdict]) -> str:
    status = max(verdict.exit_status for verdict in verdicts)
    document: dict[str, Any] = {"version": VERSION, "tool_version": __version__, "passed": not status}
    document["exit_status"] = status
    for verdict in verdicts:
        for key, entries in _lists(verdict).items():
            document.setdefault(key, []).extend({"table": verdict.name, **entry} for entry in entries)
    return dumps(document)


def dumps(document: object) -> str:
    """Strict JSON of plain data and dataclasses: a number that is not finite becomes null."""
    return json.dumps(_plain(document), indent=2, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if is_dataclass(value):
        return _plain(_fields(value))
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):  # A rule may hand over numpy's numbers.
        return _plain(value.tolist())
    return [_plain(item) for item in value]


def _fields(record: Any, *without: str) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record) if field.name not in without}


def _lists(verdict: Verdict) -> dict[str, list[dict[str, Any]]]:
    results = verdict.results
    run = _fields(results, "datasets", "findings", "rules", "seconds", "timings")
    run["prepare"] = results.prepare and _fields(results.prepare, "step", "planned")
    return {
        "tables": [
            {"passed": not verdict.exit_status, "fail_on": verdict.fail_on, "problems": verdict.problems, **run}
        ],
        "datasets": [
            {**_fields(each, "fingerprint"), "columns": [*map(_column, each.columns)]} for each in results.datasets
        ],
        "findings": [_finding(finding) for finding in results.findings],
        "suppressed": [_finding(finding) for finding in verdict.suppressed],
        "resolved": [_fields(entry, "size", "damage") for entry in verdict.resolved],
        "rules": [_fields(rule, "manual", "seconds") for rule in results.rules],
    }


def _column(column: ColumnSummary) -> dict[str, Any]:
    return _fields(column, "histogram")


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        **_fields(finding, "pictures", "measure"),
        "fingerprint": finding.fingerprint,
        "evidence": [{"shape": type(each).__name__.lower(), **_fields(each)} for each in finding.evidence],
        "remedies": [_fields(remedy, "step", "planned") for remedy in finding.remedies],
    }
