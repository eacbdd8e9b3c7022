"""Keywords and the config become jobs: a table, its Settings and the gate's policy."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from dataset_audit.config.file import FILE_NAME, Config, load_config
from dataset_audit.config.options import FailOn, checked
from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError


@dataclass(frozen=True)
class Policy:
    """How findings are judged. `severities` is keyed by rule, `per_column_ignores` by a column's glob."""

    fail_on: FailOn
    severities: Mapping[str, str]
    per_column_ignores: Mapping[str, tuple[str, ...]]
    baseline: Path | None
    update_baseline: bool


@dataclass(frozen=True)
class Job:
    """One table to work on. `name` stands for its path in the baseline."""

    train: object
    test: object | None
    settings: Settings
    policy: Policy
    name: str | None
    rule_files: tuple[Path, ...]
    config: Path | None

    @property
    def inputs(self) -> tuple[str, ...]:
        """Every path that the job reads, and so must never write."""
        tables = (self.train, self.test, self.settings.edges, self.settings.predictions)
        sources = (*tables, self.config, self.policy.baseline, *self.rule_files)
        return tuple(os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))


def job_for(train: object, keywords: Mapping[str, Any]) -> Job:
    """Keywords (`test` among them) win over the table's own entry in the config, and that over the shared keys."""
    given = checked(keywords)
    config = load_config(given.get("config"))
    return _job(config, _entries(config, train, given)[0], given)


def jobs_for(files: Sequence[str], keywords: Mapping[str, Any]) -> list[Job]:
    """A job for each file, or with no file for each dataset of the config."""
    given = checked(keywords)
    config = load_config(given.get("config"))
    entries: list[Mapping[str, Any]] = []
    for file in files:
        # pre-commit passes whichever file changed, so a listed test file stands for its dataset.
        is_train = "test" in given or config.datasets_with("path", file)
        owners = [] if is_train else config.datasets_with("test", file)
        entries += [entry for entry in owners or _entries(config, file, given) if entry not in entries]
    entries = entries or _named(config.datasets, given)
    if not entries:
        raise AuditError(f"name a file to audit, or list datasets in {config.file or FILE_NAME}; see `audit --help`")
    if len(entries) > 1 and "name" in given:
        raise AuditError("--name names one table, but there are several")
    return [_job(config, entry, given) for entry in entries]


def _entries(config: Config, train: object, given: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    if listed := config.datasets_with("path", train):
        return _named(listed, given)
    named = [dataset for dataset in config.datasets if "name" in given and dataset.get("name") == given["name"]]
    return [{**(named[0] if named else {}), "path": train}]


def _named(datasets: Sequence[Mapping[str, Any]], given: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The dataset that the `name` keyword picks, or else all."""
    return [dataset for dataset in datasets if "name" in given and dataset.get("name") == given["name"]] or [*datasets]


def _job(config: Config, entry: Mapping[str, Any], given: Mapping[str, Any]) -> Job:
    options: dict[str, Any] = {}
    for layer in (config.shared, entry, given):
        options = _overlay(options, layer)
    rules = options.get("rules", {})
    settings = Settings(
        rule_options={rule: {k: v for k, v in table.items() if k != "severity"} for rule, table in rules.items()},
        **{field.name: options[field.name] for field in fields(Settings) if field.name in options},
    )
    policy = Policy(
        fail_on=options.get("fail_on", "error"),
        severities={rule: table["severity"] for rule, table in rules.items() if "severity" in table},
        per_column_ignores=options.get("per_column_ignores", {}),
        baseline=options.get("baseline"),
        update_baseline=options.get("update_baseline", False),
    )
    if policy.update_baseline and policy.baseline is None:
        raise AuditError("--update-baseline needs --baseline FILE, or `baseline` in the config")
    rule_files = options.get("rule_files", ())
    return Job(options["path"], options.get("test"), settings, policy, options.get("name"), rule_files, config.file)


def _overlay(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """A later value replaces an earlier one, but tables gain keys and `ignore` adds up, as in ruff."""
    merged = {**below, **above}
    for key in ("types", "costs", "rules", "per_column_ignores"):
        merged[key] = {**below.get(key, {}), **above.get(key, {})}
    merged["ignore"] = (*(() if "select" in above else below.get("ignore", ())), *above.get("ignore", ()))
    # The two ways to give a test set replace each other.
    for key, other in (("test", "split_column"), ("split_column", "test")):
        if key in above and other not in above:
            merged.pop(other, None)
    return merged
