"""What every rule owes. A rule's own test file supplies `faulty()` and `sound()`, each a `Case`."""

import copy
import importlib.util
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dataset_audit import audit
from dataset_audit.engine.catalog import discover
from dataset_audit.io.read import parts
from dataset_audit.scan import runner, threads
from tables import halves, sound_table, timed

RULES = {rule.name: rule for rule in discover()}
HEADINGS = ["## Why it matters", "## How it is measured", "## What to do", "## When to ignore it"]
every_rule = pytest.mark.parametrize("name", RULES)


def cases(name):
    path = Path(__file__).with_name(f"test_{name.replace('-', '_')}.py")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@every_rule
def test_finds_its_planted_fault_however_the_rows_are_batched(name, monkeypatch):
    case = cases(name).faulty()
    untouched = copy.deepcopy(case)
    found = case.findings(name, jobs=2)

    assert found
    for finding in found:
        assert finding.rule == name
        assert finding.message.endswith(".")
        assert finding.remedies
    assert len({finding.fingerprint for finding in found}) == len(found)
    for frame, original in ((case.train, untouched.train), (case.test, untouched.test)):
        if isinstance(frame, pd.DataFrame):
            pd.testing.assert_frame_equal(frame, original)

    monkeypatch.setattr(parts, "BATCH_ROWS", 173)
    monkeypatch.setattr(runner, "BUCKET_ROWS", 400)
    monkeypatch.setattr(threads, "MEMORY_BUDGET", 20_000)
    # By repr, since evidence may hold NaN.
    assert repr(case.findings(name, jobs=1)) == repr(found)


@every_rule
def test_is_silent_on_a_sound_twin(name):
    report = cases(name).sound().report(name)
    assert not report.findings
    assert [result.status for result in report.rules] == ["passed"]


@every_rule
def test_has_a_manual(name):
    summary, *lines = RULES[name].manual.splitlines()
    assert summary.endswith(".")
    assert [line for line in lines if line.startswith("## ")] == HEADINGS


def odd_tables():
    table = timed(sound_table(240)).assign(patient=np.arange(240) // 4)
    features = ["age", "income", "score", "height", "tenure", "region", "plan"]
    return {
        "one row": table.head(1),
        "three rows": table.head(3),
        "constant features": table.assign(**dict.fromkeys(features, 1)),
        "all-null features": table.assign(**dict.fromkeys(features, np.nan)),
        "all-null target": table.assign(label=np.nan),
        "one class": table.assign(label="yes"),
        "a class of one row": table.assign(label=["odd", *table["label"][1:]]),
        "one repeated row": table.iloc[[0] * 240],
        "infinite and huge": table.assign(score=np.inf, income=[1e308, -1e308, np.inf, *table["income"][3:]]),
        "mostly null": table.assign(**{name: table[name].where(table.index % 40 == 0) for name in features}),
        "infinite target": table.assign(label=[np.inf, 1e300, *table["score"][2:]]),
        "one moment": table.assign(seen=pd.Timestamp("2024-01-01")),
        "target alone": table[["label"]],
    }


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("name", odd_tables())
def test_no_rule_crashes_on_an_odd_table(name, split):
    table = odd_tables()[name]
    roles = {"group": "patient", "time": "seen", "subgroup": "plan"} if split and "patient" in table else {}
    train, test = halves(table) if len(table) > 3 else (table, table)
    report = audit(train if split else table, test if split else None, config=False, **roles)
    assert {result.name: result.reason for result in report.rules if result.status == "crashed"} == {}
    assert len(report.rules) == len(RULES)


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("seed", range(2))
def test_a_sound_split_raises_no_warning(task, seed):
    report = audit(*halves(timed(sound_table(2000, seed, task))), config=False)
    assert [finding.message for finding in report.findings if finding.severity != "info"] == []
    assert not [result.reason for result in report.rules if result.status == "crashed"]
