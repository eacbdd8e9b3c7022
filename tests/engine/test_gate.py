import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from dataset_audit import AuditError, Finding, Severity, audit
from dataset_audit.engine.baseline import Accepted
from samples import QUICK, leaky, repeated, visits

BASELINE = Path("audit-baseline.json")
CRASHING_RULE = "from dataset_audit.rule import rule\n\n@rule()\ndef brittle(data):\n    return 1 / 0\n"


def save(frame):
    frame.to_csv("visits.csv", index=False)


def states(run):
    return {(finding["rule"], *finding["columns"]): finding["baseline"] for finding in run.json["findings"]}


def test_the_life_of_a_gate(cli):
    def faulty(rows, seed, repeats=0.1):
        return repeated(leaky(visits(rows, seed)), repeats)

    save(faulty(1000, 0))
    assert cli("init", "visits.csv", "--target", "outcome").status == 0
    assert cli().status == 1

    config = Path("dataset-audit.toml")
    config.write_text(
        config.read_text().replace("# baseline", "baseline").replace('fail-on = "error"', 'fail-on = "warning"')
    )
    assert cli("--update-baseline").status == 0
    accepted = BASELINE.read_bytes()
    assert cli().status == 0

    grown = pd.concat([faulty(1000, 0), faulty(100, 1)]).sample(frac=1, random_state=0)
    save(grown)
    assert cli().status == 0

    save(grown.assign(refund=grown["outcome"] * 100 + grown["age"] / 10))
    run = cli("--format", "json")
    assert run.status == 1
    assert states(run)["target-leakage", "refund"] == "new"
    assert states(run)["target-leakage", "billed"] == "known"

    save(faulty(1000, 0, repeats=0.6))
    run = cli("--format", "json")
    assert run.status == 1
    assert states(run)["duplicate-rows",] == "worse"

    save(visits(1000))
    run = cli()
    assert run.status == 0
    assert "resolved target-leakage  billed" in run.out
    assert BASELINE.read_bytes() == accepted


@pytest.mark.parametrize(
    ("then", "now", "is_covered"),
    [
        (("warning", 100, 1000), ("warning", 1400, 10_000), True),
        (("warning", 100, 1000), ("warning", 160, 1000), False),
        (("warning", 700, 1000), ("warning", 810, 1000), False),
        (("warning", 1, 1000), ("warning", 3, 1000), True),
        (("error", 1, 100_000), ("error", 200, 100_000), False),
        (("warning", 100, 1000), ("error", 10, 1000), False),
        (("error", None, 1000), ("warning", None, 1000), True),
    ],
)
def test_what_counts_as_worse(then, now, is_covered):
    old, new = ((Finding(Severity(level), "", rows_affected=affected), rows) for level, affected, rows in (then, now))
    assert Accepted.of(*old).covers(*new) is is_covered


def test_a_baseline_covers_only_the_table_it_was_made_from(cli, monkeypatch):
    save(leaky(visits()))
    leaky(visits()).to_csv("other.csv", index=False)
    check = ("--target", "outcome", *QUICK, "--baseline")
    cli("visits.csv", *check, str(BASELINE), "--update-baseline")
    assert cli("other.csv", *check, str(BASELINE)).status == 1
    assert cli("other.csv", *check, str(BASELINE), "--name", "visits.csv").status == 0
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert cli("../visits.csv", *check, f"../{BASELINE}").status == 0


def test_an_update_keeps_other_tables_and_rules_that_did_not_run():
    frame = repeated(leaky(visits()), 0.3)
    for name, rule in [("b", "target-leakage"), ("a", "target-leakage"), ("b", "duplicate-rows")]:
        audit(frame, target="outcome", name=name, select=rule, baseline=BASELINE, update_baseline=True)
    tables = json.loads(BASELINE.read_text())["tables"]
    listed = [(name, entry["rule"]) for name, entries in tables.items() for entry in entries]
    assert listed == [("a", "target-leakage"), ("b", "duplicate-rows"), ("b", "target-leakage")]


def test_a_skipped_rule_with_accepted_findings_is_not_a_pass():
    audit(leaky(visits()), target="outcome", select="target-leakage", baseline=BASELINE, update_baseline=True)
    report = audit(leaky(visits()), select="leakage,duplicate-rows", baseline=BASELINE)
    assert report.exit_status == 2
    assert report.verdicts[0].resolved == ()


def test_a_crash_keeps_the_other_findings_and_is_never_accepted():
    Path("brittle.py").write_text(CRASHING_RULE)
    options = {"target": "outcome", "select": "brittle,target-leakage", "rule_files": "brittle.py", "fail_on": "never"}
    report = audit(leaky(visits()), **options)
    assert (report.exit_status, len(report.findings)) == (2, 1)
    with pytest.raises(AuditError, match="not updated, because brittle crashed"):
        audit(leaky(visits()), **options, baseline=BASELINE, update_baseline=True)
    assert not BASELINE.exists()


@pytest.mark.parametrize("text", ['{"mine": 1}', "[]", "a,b\n1,2\n", '{"version": 1, "tables": {}, "rows": [1]}'])
def test_an_update_does_not_replace_a_file_that_is_no_baseline(cli, text):
    save(visits())
    BASELINE.write_text(text)
    update = ("visits.csv", "--select", "duplicate-rows", "--baseline", str(BASELINE), "--update-baseline")
    assert (cli(*update).status, BASELINE.read_text()) == (2, text)
    BASELINE.write_text("")
    assert cli(*update).status == 0


@pytest.mark.parametrize(
    ("ignores", "passed"),
    [({"bill*": "leakage"}, True), ({"billed [x]": "all"}, True), ({"bill*": "drift"}, False), ({"age": "all"}, False)],
)
def test_per_column_ignores(ignores, passed):
    report = audit(leaky(visits(), "billed [x]"), target="outcome", select="target-leakage", per_column_ignores=ignores)
    assert report.passed is passed
    assert len(report.verdicts[0].suppressed) == passed


DATACLASS_RULE = """
from __future__ import annotations
import json
from dataclasses import dataclass
from typing import ClassVar
import cloudpickle
from dataset_audit import Dataset, Finding, Severity
from dataset_audit.rule import rule

@dataclass
class Limit:
    unit: ClassVar[str] = "years"
    oldest: int

@rule()
def NAME(data: Dataset):
    @dataclass
    class Count:
        unit: ClassVar[str] = "rows"
        rows: int

    with open("pickled", "wb") as file:
        cloudpickle.dump(lambda: Limit(120).oldest, file)
    yield Finding(Severity.INFO, json.dumps(Count(data.train.rows).rows))
"""


def test_rule_files_load_whatever_they_are_called_and_can_be_sent_to_a_worker():
    for name in ("first", "second"):
        Path(name).mkdir()
        Path(name, "json.py").write_text(DATACLASS_RULE.replace("NAME", name))
    report = audit(visits(), select="custom", rule_files=["first/json.py", "second/json.py"], jobs=1)
    assert [(finding.rule, finding.message) for finding in report.findings] == [("first", "600"), ("second", "600")]
    assert sys.modules["json"] is json
    subprocess.run(
        [sys.executable, "-c", "import pickle; assert pickle.load(open('pickled', 'rb'))() == 120"], check=True
    )


@pytest.mark.parametrize("on_loading", [False, True])
@pytest.mark.parametrize(
    "error", ["SystemExit(1)", "SystemExit(0)", "BaseException('panic')", "BrokenPipeError(32, 'x')"]
)
def test_a_rule_that_ends_the_process_is_status_2(cli, error, on_loading):
    save(visits())
    Path("brittle.py").write_text(
        f"raise {error}" if on_loading else CRASHING_RULE.replace("return 1 / 0", f"raise {error}")
    )
    Path("dataset-audit.toml").write_text('rule-files = ["brittle.py"]')
    run = cli("visits.csv", "--select", "brittle")
    assert run.status == 2
    assert not on_loading or run.err.startswith("error: cannot load rules from brittle.py")


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("code", [0, 1])
def test_a_rule_that_calls_sys_exit_has_crashed_and_the_others_report(cli, code, jobs):
    save(leaky(visits()))
    Path("brittle.py").write_text("import sys\n" + CRASHING_RULE.replace("return 1 / 0", f"sys.exit({code})"))
    Path("dataset-audit.toml").write_text('rule-files = ["brittle.py"]')
    run = cli("visits.csv", "--target", "outcome", *QUICK, "--select", "brittle", "--jobs", jobs, "--format", "json")
    statuses = {rule["name"]: rule["status"] for rule in run.json["rules"]}
    assert statuses == {"brittle": "crashed", "target-leakage": "found", "duplicate-rows": "passed"}
    assert [finding["columns"] for finding in run.json["findings"]] == [["billed"]]
    assert run.status == 2
    assert f"brittle crashed: SystemExit: {code} (brittle.py:6)" in run.err


def test_rules_come_from_an_entry_point(tmp_path, monkeypatch, cli):
    Path("team_rules.py").write_text(CRASHING_RULE)
    Path("team-1.0.dist-info").mkdir()
    Path("team-1.0.dist-info/METADATA").write_text("Name: team\nVersion: 1.0\n")
    Path("team-1.0.dist-info/entry_points.txt").write_text("[dataset_audit.rules]\nteam = team_rules\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "brittle" in cli("rules", "custom").out


@pytest.mark.parametrize(("rule", "is_covered"), [("duplicate-rows", True), ("train-test-overlap", False)])
def test_copies_of_test_rows_may_grow_only_by_chance(rule, is_covered):
    then, now = (Finding(Severity.ERROR, "", rows_affected=rows, rule=rule) for rows in (1_000, 1_400))
    assert Accepted.of(then, 10_000).covers(now, 10_000) is is_covered
