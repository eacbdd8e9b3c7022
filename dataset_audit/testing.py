"""The checks that every rule must pass. Each raises AssertionError, so they suit any test runner, or none.

>>> import pandas as pd
>>> from dataset_audit.testing import Case, check_rule, find_rule
>>> sound = pd.DataFrame({"age": range(20, 80), "ward": ["north", "south"] * 30})
>>> check_rule(find_rule("constant-column"), faulty=Case(sound.assign(ward="north")), sound=Case(sound))
"""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from dataset_audit.config.jobs import job_for
from dataset_audit.config.options import PathLike
from dataset_audit.engine.catalog import discover
from dataset_audit.engine.run import run
from dataset_audit.errors import AuditError, unknown
from dataset_audit.findings import Finding, Results, Status
from dataset_audit.io.read import parts
from dataset_audit.reporting import figures
from dataset_audit.rule import Rule
from dataset_audit.scan import runner, threads

__all__ = [
    "Case",
    "check_charts",
    "check_faulty",
    "check_manual",
    "check_odd_tables",
    "check_rule",
    "check_sound",
    "find_rule",
]

HEADINGS = ("## Why it matters", "## How it is measured", "## What to do", "## When to ignore it")


@dataclass
class Case:
    """The inputs of one audit. `options` are keywords of `audit`; no config is read."""

    train: Any
    test: Any = None
    options: dict[str, Any] = field(default_factory=dict)


def find_rule(name: str, file: PathLike | None = None) -> Rule:
    """The rule of this name: built in, from an installed plug-in, or from `file`."""
    rules = {rule.name: rule for rule in discover([Path(file)] if file else [])}
    if name not in rules:
        raise unknown("rule", name, rules)
    return rules[name]


def check_rule(rule: Rule, *, faulty: Case, sound: Case) -> None:
    """Run every check. The tables of `sound` must be pandas frames."""
    check_manual(rule)
    check_faulty(rule, faulty)
    check_sound(rule, sound)
    check_odd_tables([rule], sound)


def check_manual(rule: Rule) -> None:
    """The docstring starts with a sentence, and has only the usual headings."""
    summary, *lines = rule.manual.splitlines()
    _require(summary.endswith("."), f"the docstring of {rule.name} must start with a sentence of one line")
    others = [line for line in lines if line.startswith("## ") and line not in HEADINGS]
    _require(not others, f"the docstring of {rule.name} has {others}; the headings are {HEADINGS}")


def check_faulty(rule: Rule, case: Case) -> tuple[Finding, ...]:
    """The rule fires, leaves its input alone, and finds the same in tiny batches on disk. Returns the findings."""
    frames = [each for each in (case.train, case.test, *case.options.values()) if isinstance(each, pd.DataFrame)]
    originals = copy.deepcopy(frames)
    results = _run([rule], case, "the faulty case", jobs=2)
    found = results.findings
    _require(found, f"{rule.name} found nothing in the faulty case: {results.rules[0].reason or 'it passed'}")
    _require(
        all(each.message.endswith((".", "?")) for each in found), f"each message of {rule.name} must be a sentence"
    )
    _require(len({each.fingerprint for each in found}) == len(found), f"findings of {rule.name} need distinct subjects")
    _require(all(map(pd.DataFrame.equals, frames, originals, strict=True)), f"{rule.name} changed its input")

    rows = min(173, results.datasets[0].rows // 4 + 1)
    with (
        patch.object(parts, "BATCH_ROWS", rows),
        patch.object(runner, "BUCKET_ROWS", 2 * rows),
        patch.object(threads, "MEMORY_BUDGET", 0),
    ):
        again = _run([rule], case, "tiny batches", jobs=1).findings
    # By repr, since evidence may hold NaN.
    _require(repr(again) == repr(found), f"in tiny batches {rule.name} found\n{again}\ninstead of\n{found}")
    return found


def check_charts(rule: Rule, case: Case, uncharted: str | None = None) -> None:
    """Each number and date in the sentence of a finding that has charts is one that they show.

    `uncharted` is a regular expression for the phrases that are measured otherwise.
    """
    results = _run([rule], case, "the faulty case")
    for finding in (each for each in results.findings if each.evidence):
        sentence = re.sub(uncharted, "", finding.message) if uncharted else finding.message
        missing = figures.uncharted(finding, sentence, (dataset.rows for dataset in results.datasets))
        _require(
            not missing, f"the charts of {rule.name} do not show {missing} of: {finding.message}\n{finding.evidence}"
        )


def check_sound(rule: Rule, case: Case) -> None:
    """The rule runs, and finds nothing."""
    results = _run([rule], case, "the sound case")
    outcome = [finding.message for finding in results.findings] or results.rules[0].reason
    _require(results.rules[0].status is Status.PASSED, f"{rule.name} did not pass the sound case: {outcome}")


def check_odd_tables(rules: Sequence[Rule], case: Case) -> None:
    """No rule crashes on tiny, constant, empty or infinite variants of the case's pandas frames."""
    tables = [table for table in (case.train, case.test) if table is not None]
    _require(all(isinstance(table, pd.DataFrame) for table in tables), "odd tables are made from pandas frames")
    columns = _run(rules, case, "the case").datasets[0].columns
    # A rule may read any column, and a mere counter is taken for an id.
    roles = {each.name: "feature" if each.role == "id" and each.inferred else each.role for each in columns}
    for variants in zip(*(_odd_tables(table, roles) for table in tables), strict=True):
        names, frames = zip(*variants, strict=True)
        # A table that the audit refuses reaches no rule.
        with suppress(AuditError):
            _run(rules, replace(case, **dict(zip(("train", "test"), frames, strict=False))), names[0])


def _odd_tables(table: pd.DataFrame, roles: dict[str, str]) -> Iterator[tuple[str, pd.DataFrame]]:
    table = table.rename(columns=str).reset_index(drop=True)
    position = np.arange(len(table))

    def filled(role: str, values: Any) -> pd.DataFrame:
        return table.assign(**{name: values for name in table.columns if roles.get(name) == role})

    extremes = np.resize([1e308, -1e308, np.inf, *position[3:]], len(table))
    features = [name for name in table.columns if roles.get(name) == "feature"]
    numbers = table[features].select_dtypes("number").columns
    yield "one row", table.head(1)
    yield "three rows", table.head(3)
    yield "one repeated row", table.iloc[position * 0]
    yield "constant features", table.assign(**{name: table[name][0] for name in features})
    yield "all-null features", filled("feature", np.nan)
    yield "mostly null features", table.assign(**{name: table[name].where(position % 40 == 0) for name in features})
    yield "infinite features", table.assign(**dict.fromkeys(numbers, np.inf))
    yield "huge features", table.assign(**dict.fromkeys(numbers, extremes))
    yield "an all-null target", filled("target", np.nan)
    yield "one class", filled("target", "yes")
    yield "a class of one row", filled("target", np.where(position, position % 2, 2))
    yield "an infinite target", filled("target", extremes)
    yield "one moment", filled("time", pd.Timestamp("2024-01-01"))


def _run(rules: Sequence[Rule], case: Case, what: str, **options: Any) -> Results:
    job = job_for(case.train, {**case.options, **options, "test": case.test, "config": False})
    results = run(job.train, job.test, job.settings, rules=rules, valid=job.valid)
    for result in results.rules:
        _require(result.status is not Status.CRASHED, f"{result.name} crashed on {what}: {result.reason}")
    return results


def _require(condition: object, message: str) -> None:
    # Not `assert`, which `python -O` drops.
    if not condition:
        raise AssertionError(message)
