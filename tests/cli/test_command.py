import csv
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from dataset_audit import api
from dataset_audit.cli import commands
from dataset_audit.reporting import FORMATS
from samples import QUICK, leaky, repeated, visits

CHECK = ("--target", "outcome", *QUICK)


@pytest.fixture(autouse=True)
def tables(in_empty_folder):
    visits().to_csv("sound.csv", index=False)
    leaky(visits()).to_csv("leaky.csv", index=False)


def test_a_sound_table_passes_and_a_leak_fails(cli):
    assert cli("sound.csv", *CHECK).status == 0
    run = cli("check", *CHECK, "leaky.csv")
    assert run.status == 1
    assert "error target-leakage  billed" in run.out
    assert run.out.splitlines()[-1].startswith("Failed: 1 error, 0 warnings")
    assert "\x1b" not in run.out


@pytest.mark.parametrize(("level", "status"), [("error", 0), ("warning", 1), ("info", 1), ("never", 0)])
def test_fail_on_sets_the_lowest_severity_that_fails(cli, level, status):
    repeated(visits(), 0.3).to_csv("repeats.csv", index=False)
    assert cli("repeats.csv", "--select", "duplicate-rows", "--fail-on", level).status == status


def test_several_files_make_one_document_and_the_worst_status(cli):
    run = cli("leaky.csv", "sound.csv", *CHECK, "--format", "json")
    assert run.status == 1
    assert [(table["table"], table["passed"]) for table in run.json["tables"]] == [
        ("leaky.csv", False),
        ("sound.csv", True),
    ]
    assert {finding["table"] for finding in run.json["findings"]} == {"leaky.csv"}


def test_a_bad_file_among_several_does_not_hide_the_others(cli):
    run = cli("absent.csv", "leaky.csv", *CHECK, *(f"--write={name}=out.{name}" for name in FORMATS))
    assert run.status == 2
    assert "absent.csv  not audited" in run.out
    assert "error target-leakage  billed" in run.out
    assert "The audit is incomplete" in Path("out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "name a file"),
        (["absent.csv"], "absent.csv"),
        (["sound.csv", "--target", "outcom"], "did you mean 'outcome'"),
        (["sound.csv", "--select", "duplicate-row"], "did you mean 'duplicate-rows'"),
        (["sound.csv", "--targt", "outcome"], "--target"),
        (["sound.csv", "--costs", "1"], "CLASS=COST"),
        (["sound.csv", "--costs", "1=-2"], "above 0"),
        (["sound.csv", "--test", "sound.csv", "--test", "leaky.csv"], "given 'sound.csv' and 'leaky.csv'"),
        (["sound.csv", "--types", "age=text", "--types", "age=number"], "--types age takes one value"),
        (["sound.csv", "-o", "a.txt", "--output", "b.txt"], "--output takes one value"),
        (["sound.csv", "--jobs", "0"], "jobs must be"),
        (["sound.csv", "--write", "serif=x"], "did you mean 'sarif'"),
        (["sound.csv", "--html", "-", "--format", "json"], "only one format"),
        (["sound.csv", "--update-baseline"], "needs --baseline"),
        (["sound.csv", "--baseline", "absent.json"], "--update-baseline"),
        (["rules", "target-leak"], "did you mean 'target-leakage'"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(cli, args, cause):
    run = cli(*args)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert run.err.count("\n") == 1


def test_a_rule_that_was_asked_for_must_run(cli):
    run = cli("sound.csv", "--select", "train-test-overlap,duplicate-rows")
    assert run.status == 2
    assert "train-test-overlap was selected but skipped: no test set" in run.out
    assert "no rule ran" in cli("sound.csv", "--select", "duplicate-rows", "--ignore", "duplicate-rows").out


def test_an_interrupt_is_status_130(cli, monkeypatch):
    def interrupted(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(api, "run_jobs", interrupted)
    assert cli("sound.csv").status == 130


def test_flagged_lists_every_row_as_a_spreadsheet_numbers_it(cli):
    repeated(visits(), 0.5).to_csv("repeats.csv", index=False)
    cli("repeats.csv", "--select", "duplicate-rows", "--flagged", "rows.csv")
    rows = list(csv.DictReader(Path("rows.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert sorted(int(row["row"]) for row in rows) == list(range(602, 902))
    assert {row["rule"] for row in rows} == {"duplicate-rows"}


def test_timings_go_to_stderr(cli):
    run = cli("sound.csv", *CHECK, "--timings", "--format", "json")
    assert run.json["passed"]
    assert "reading" in run.err
    assert "target-leakage" in run.err


def test_the_recorded_command_repeats_the_run(cli):
    first = cli("leaky.csv", *CHECK, "--fail-on", "never", "--types", "age=category", "--format", "json").json
    _, *words = shlex.split(first["tables"][0]["command"])
    assert cli(*words, "--format", "json").json == first


def test_rules_are_listed_and_explained(cli):
    assert "duplicate-rows" in cli("rules").out
    assert "duplicate-rows" not in cli("rules", "leakage").out
    explained = cli("rules", "duplicate-rows").out
    assert "Why it matters" in explained
    assert "warning-share = " in explained


def test_the_options_of_a_rule_are_explained_as_a_config_that_loads(cli):
    Path("checks.py").write_text(
        "from dataset_audit.rule import rule\n@rule()\ndef capped(data, *, upper_limits={'age': 120}, unit=None): ..."
    )
    Path("dataset-audit.toml").write_text('rule-files = ["checks.py"]')
    config = cli("rules", "capped").out.partition("with their defaults")[2]
    assert tomllib.loads(config) == {"rules": {"capped": {"upper-limits": {"age": 120}}}}


def test_colour_can_be_forced_and_no_color_wins(cli, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in cli("rules").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in cli("rules").out


@pytest.mark.parametrize(
    ("typed", "incomplete", "offered"),
    [
        ([], "ru", "rules"),
        ([], "--tar", "--target"),
        (["a.csv"], "--tar", "--target"),
        (["a.csv", "--format"], "sa", "sarif"),
        (["a.csv", "--select"], "drift,target-l", "drift,target-leakage"),
        (["rules"], "duplicate-r", "duplicate-rows"),
    ],
)
def test_shell_completion(typed, incomplete, offered):
    items = ShellComplete(commands, {}, "audit", "_AUDIT_COMPLETE").get_completions(typed, incomplete)
    assert [item.value for item in items] == [offered]


def test_help_imports_nothing_heavy():
    script = "import sys; from dataset_audit.cli import main; main(['--help']); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "--target" in words
    assert not {"numpy", "pandas", "pyarrow", "sklearn", "rich", "jinja2"}.intersection(words)


def test_help_that_nobody_reads_is_no_failed_gate():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([sys.executable, "-m", "dataset_audit", "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (2, b"")


def test_stdin_is_read_and_a_closed_pipe_keeps_the_gates_status():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "dataset_audit", "-", "--select", "duplicate-rows"]
    run = subprocess.run(command, input=Path("sound.csv").read_bytes(), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, b"")
