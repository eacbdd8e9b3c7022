"""The first config of a project, as `audit init` writes it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dataset_audit.api import Progress
from dataset_audit.config.file import VERSION
from dataset_audit.config.jobs import job_for
from dataset_audit.config.options import checked
from dataset_audit.engine.run import run
from dataset_audit.errors import AuditError
from dataset_audit.findings import Results

_SINGLE_ROLES = {"target": "target", "time": "time", "weight": "weight", "split": "split_column"}
_REPEATED_ROLES = {"group": "group", "subgroup": "subgroup", "id": "id"}
_HEAD = f"""\
version = {VERSION}
fail-on = "error"  # or "warning", "info", "never"
ignore = []  # rules or families; `audit rules` lists them
# baseline = "audit-baseline.json"  # then `audit --update-baseline` accepts today's findings

[[datasets]]
"""
_TAIL = """
# [per-column-ignores]
# "sensor_*" = ["outliers"]

# [rules.class-imbalance]
# severity = "info"
"""


def starter_config(file: str, keywords: Mapping[str, Any], progress: Progress | None = None) -> str:
    if file == "-":
        raise AuditError("a config needs the table's path, so `audit init` cannot read stdin")
    given = {"path": file, **checked(keywords)}
    job = job_for(file, {**keywords, "config": False})
    results = run(job.train, job.test, job.settings, rules=(), progress=progress)
    for key in given.keys() & {"path", "test", "edges"}:
        given[key] = Path(os.path.relpath(given[key])).as_posix()
    inferred = {key: value for key, value in _inferred(results).items() if key not in given}

    lines = [_line(key, value) for key, value in given.items()]
    lines += [f"{_line(key, value)}  # inferred" for key, value in inferred.items()]
    if "target" not in given and "target" not in inferred:
        candidates = results.target_candidates[:3] or ("COLUMN",)
        lines += [
            f"# {_line('target', name)}  # name the label, or the rules about it are skipped" for name in candidates
        ]
    if "group" not in given and "group" not in inferred:
        lines.append('# group = ["COLUMN"]  # the source of a row: patient, device, customer')
    return _HEAD + "\n".join(lines) + "\n" + _TAIL


def _inferred(results: Results) -> dict[str, Any]:
    roles: dict[str, Any] = {}
    for column in results.datasets[0].columns:
        if column.role in _SINGLE_ROLES:
            roles[_SINGLE_ROLES[column.role]] = column.name
        elif column.role in _REPEATED_ROLES:
            roles.setdefault(_REPEATED_ROLES[column.role], []).append(column.name)
    if results.task:
        roles["task"] = results.task
    return roles


def _line(key: str, value: object) -> str:
    return f"{key.replace('_', '-')} = {_toml(value)}"


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    # JSON's strings and lists are TOML's, but for one control character that JSON leaves bare.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
