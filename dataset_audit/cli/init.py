"""`audit init`, which writes the first config of a project."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from dataset_audit.cli import console
from dataset_audit.cli.options import PATH, command
from dataset_audit.config.file import FILE_NAME, VERSION, find_config
from dataset_audit.config.jobs import job_for
from dataset_audit.config.options import FLAG, Option, checked
from dataset_audit.config.settings import INIT, OUTPUT
from dataset_audit.errors import AuditError
from dataset_audit.findings import Results
from dataset_audit.io.atomic import check_outputs, write_text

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


@command(INIT | {"force": Option(OUTPUT, FLAG, "Overwrite an existing config.")}, "Write a config for a table.")
@click.argument("file", type=PATH)
def init(file: str, force: bool | None, **keywords: Any) -> None:
    """Write dataset-audit.toml here, with the roles of FILE's columns as given or inferred."""
    from dataset_audit.engine.run import run

    if file == "-":
        raise AuditError("a config needs the table's path, so `audit init` cannot read stdin")
    job = job_for(file, {**keywords, "config": False})
    check_outputs([Path(FILE_NAME)], job.inputs, overwrite=bool(force))
    if not force and find_config() == Path("pyproject.toml"):
        raise AuditError(f"pyproject.toml holds a config, which {FILE_NAME} would hide; pass --force to write it")
    with console.progress_bar() as progress:
        results = run(job.train, job.test, job.settings, rules=(), progress=progress)
    config = _starter_config({"path": file, **checked(keywords, INIT)}, results)
    write_text(Path(FILE_NAME), config)
    console.show(config)
    console.tell(f"Wrote {FILE_NAME}. Check the roles in it, then run `audit`.")


def _starter_config(given: dict[str, Any], results: Results) -> str:
    for key, value in given.items():
        if key == "path" or INIT[key].kind.is_path:
            given[key] = Path(os.path.relpath(value)).as_posix()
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
        name = "split_column" if column.role == "split" else column.role
        if name in INIT:
            roles[name] = [*roles.get(name, ()), column.name] if INIT[name].kind.shape == "list" else column.name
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
