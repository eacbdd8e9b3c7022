"""An output destroys nothing, and the exit status says whether it arrived."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from dataset_audit import AuditError, audit
from dataset_audit.reporting import FORMATS
from samples import QUICK, leaky, visits

CHECK = ("--target", "outcome", *QUICK)
AUDIT = shlex.join([sys.executable, "-m", "dataset_audit"])


@pytest.fixture(autouse=True)
def tables(in_empty_folder):
    visits().to_csv("sound.csv", index=False)
    leaky(visits()).to_csv("leaky.csv", index=False)


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def bash(line):
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True)


@pytest.mark.parametrize("tables_audited", [["sound.csv"], ["leaky.csv"], ["absent.csv", "leaky.csv"]])
def test_a_report_replaces_an_earlier_report_in_any_format(cli, tables_audited):
    cli(*tables_audited, *CHECK, *(f"--write={format}=out/{format}" for format in FORMATS))
    Path("out/empty").touch()
    report = audit("sound.csv", select="duplicate-rows")
    for name in (*FORMATS, "empty"):
        report.to_json(f"out/{name}")
        assert Path("out", name).read_text() == report.to_json()


def test_a_comparison_replaces_an_earlier_one_and_no_table(cli):
    compare = ("compare", "sound.csv", "--target", "outcome", "--repeats", "2", "--resample", "random-under")
    assert cli(*compare, "-o", "a.txt", "--write", "json=a.json", "--html", "a.html").status == 0
    assert cli("sound.csv", *CHECK, "-o", "a.txt", "--write", "json=a.json", "--html", "a.html").status == 0
    assert "not an earlier report" in cli(*compare, "-o", "leaky.csv").err


@pytest.mark.parametrize(
    "text",
    [
        visits(5).to_csv(),
        visits(5).to_json(orient="records"),
        visits(5).to_json(orient="table"),
        visits(5).to_html(),
        visits(5).to_string(),
        '[{"check_name": "a", "description": "b"}]',
        '{"version": 1, "tables": {}}',
        "result\nPassed: 1 error, 0 warnings\nFailed: 2 errors, 0 warnings\n",
        "table,dataset,file,row,rule,severity,columns,score,suggestion,my verdict\r\n",
        "PAR1\0\xff",
    ],
    ids=range(10),
)
def test_a_report_replaces_nothing_else_whatever_the_suffix(cli, text):
    report = audit("sound.csv", select="duplicate-rows")
    for name in ("kept.json", "kept.txt", "kept.html", "kept"):
        Path(name).write_bytes(text.encode("latin-1"))
        for flag in ("--output", "--html", "--flagged"):
            assert "not an earlier report" in cli("sound.csv", flag, name).err
        with pytest.raises(AuditError, match="not an earlier report"):
            report.to_markdown(name)
        assert Path(name).read_bytes() == text.encode("latin-1")


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("output_is_link", [False, True])
@pytest.mark.parametrize(
    "inputs",
    [
        "lake/day/part.csv",
        "lake",
        "'lake/*/*.csv'",
        "'lake/d*'",
        "'~/lake'",
        "sound.csv --test lake",
        "sound.csv --edges lake/day/part.csv",
        "sound.csv --predictions 'lake/**/*.csv'",
        "sound.csv --config lake/day/part.csv",
    ],
)
def test_no_output_replaces_an_input_behind_a_link(shell, monkeypatch, link, output_is_link, inputs):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    real, other = (Path(name).absolute() for name in ("out.csv", "lake/day/part.csv")[:: -1 if output_is_link else 1])
    Path("lake/day").mkdir(parents=True)
    real.write_text("seed = 1" if "--config" in inputs else visits().to_csv(index=False))
    link(real, other)
    before = contents()
    for line in (f"audit fix {inputs} --out out.csv --force", f"audit {inputs} --flagged out.csv"):
        assert "out.csv is an input" in shell(line).err
    assert contents() == before


@pytest.mark.parametrize("args", [[".", "--html", "new.html"], ["sound.csv", "--html", "out", "--output", "out"]])
def test_an_output_joins_no_input_folder_and_no_other_output(cli, args):
    before = contents()
    assert cli(*args).status == 2
    assert contents() == before


def test_a_format_sent_to_stdout_takes_the_place_of_the_text(cli):
    assert cli("leaky.csv", *CHECK, "--write", "json=-").json["exit_status"] == 1


def test_the_step_summary_is_added_to(cli, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    Path("summary").write_text("Earlier words\n")
    assert cli("sound.csv", *CHECK, "--write", "markdown=summary").status == 0
    assert Path("summary").read_text().startswith("Earlier words\n## Dataset audit: passed")


def test_a_redirected_stdout_keeps_what_it_holds():
    bash(f"(echo before; {AUDIT} sound.csv --select duplicate-rows --format markdown -o /dev/stdout) >log 2>&1")
    log = Path("log").read_text()
    assert log.startswith("before\nPassed: ")
    assert "\n## Dataset audit: passed" in log
    assert log.endswith("Wrote /dev/stdout\n")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("leaky.csv CHECK >&-", 2),
        ("leaky.csv CHECK >/dev/full", 2),
        ("sound.csv CHECK -o /dev/stdout <&- >&-", 2),
        ("leaky.csv CHECK -o report.txt >&- 2>/dev/full", 1),
        ("sound.csv CHECK --timings 2>&-", 0),
        ("leaky.csv CHECK -o /dev/stdout | true; exit ${PIPESTATUS[0]}", 1),
        ("--nonsense 2>/dev/full", 2),
        ("--nonsense >&- 2>&-", 2),
        ("--help >&-", 2),
    ],
)
def test_the_status_is_2_only_if_the_result_did_not_arrive(line, status):
    run = bash(f"{AUDIT} {line.replace('CHECK', shlex.join(CHECK))}")
    assert (run.returncode, "Traceback" in run.stderr + run.stdout) == (status, False)
