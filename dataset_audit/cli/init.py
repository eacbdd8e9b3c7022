"""`audit init`, which writes the first config of a project."""

from pathlib import Path
from typing import Any

from dataset_audit.cli import console
from dataset_audit.cli.options import command, with_parts
from dataset_audit.config.file import FILE_NAME, VERSION, find_config, toml_line
from dataset_audit.config.jobs import job_for
from dataset_audit.config.options import FLAG, Option, checked
from dataset_audit.config.settings import INIT, OUTPUT
from dataset_audit.errors import AuditError
from dataset_audit.findings import Results
from dataset_audit.io.atomic import check_outputs, write_text
from dataset_audit.reporting.progress import progress_bar
from dataset_audit.utils import system
lazy from dataset_audit.engine.run import run

_HEAD = f"""\
version = {VERSION}
fail-on = "error"  # or "warning", "info", "never"
ignore = []  # rules or families; `audit rules` lists them
# baseline = "audit-baseline.json"  # then `audit --update-baseline` accepts today's findings
# reference = "profile.json"  # what `audit profile FILE --out profile.json` wrote of the last good version

[[datasets]]
"""
_TAIL = """
# [per-column-ignores]
# "sensor_*" = ["outliers"]

# [rules.class-imbalance]
# severity = "info"
"""


@command(INIT | {"force": Option(OUTPUT, FLAG, "Overwrite an existing config.")}, "Write a config for a table.")
@with_parts
def init(file: str, force: bool | None, **keywords: Any) -> None:
    """Write dataset-audit.toml here, with the roles of FILE's columns as given or inferred."""

    if file == "-":
        raise AuditError("a config needs the table's path, so `audit init` cannot read stdin")
    job = job_for(file, {**keywords, "config": False})
    check_outputs([Path(FILE_NAME)], job.inputs, overwrite=bool(force))
    if not force and find_config() == Path("pyproject.toml"):
        raise AuditError(f"pyproject.toml holds a config, which {FILE_NAME} would hide; pass --force to write it")
    with progress_bar() as progress:
        results = run(job.train, job.test, job.settings, rules=(), progress=progress, valid=job.valid)
    config = _starter_config({"path": file, **checked(keywords, INIT)}, results)
    write_text(Path(FILE_NAME), config)
    console.print_result(config)
    console.print_status(f"Wrote {FILE_NAME}. Check the roles in it, then run `audit`.")


def _starter_config(given: dict[str, Any], results: Results) -> str:
    for key, value in given.items():
        if key == "path" or INIT[key].kind.is_path:
            given[key] = system.relative(value)
    inferred = {key: value for key, value in _inferred(results).items() if key not in given}

    lines = [toml_line(key, value) for key, value in given.items()]
    lines += [f"{toml_line(key, value)}  # inferred" for key, value in inferred.items()]
    if "target" not in given and "target" not in inferred:
        for name in results.target_candidates or ("COLUMN",):
            lines.append(f"# {toml_line('target', name)}  # name the label, or the rules about it are skipped")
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
