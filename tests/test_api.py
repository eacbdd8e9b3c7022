import json
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from dataset_audit import AuditError, audit
from dataset_audit.io.atomic import atomic_write
from dataset_audit.reporting import FORMATS
from samples import leaky, repeated, visits
from tables import sound_table


def test_a_frame_and_its_file_give_the_same_findings():
    frame = leaky(visits())
    untouched = frame.copy()
    frame.to_csv("visits.csv", index=False)
    reports = [audit(table, target="outcome", select="target-leakage") for table in (frame, Path("visits.csv"))]
    assert [[finding.columns for finding in report.findings] for report in reports] == [[("billed",)]] * 2
    assert not reports[0]
    assert json.loads(reports[0].to_json())["passed"] is False
    pd.testing.assert_frame_equal(frame, untouched)


def test_one_string_serves_as_a_list_of_one():
    for exclude in ("billed", ["billed"]):
        assert audit(leaky(visits()), target="outcome", exclude=exclude, select="target-leakage").passed


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"targt": "outcome"}, "unknown keyword 'targt'; did you mean 'target'"),
        ({"time": ["a", "b"]}, "time must be one name"),
        ({"fail_on": "errors"}, "one of error, warning"),
        ({"seed": -1}, "whole number"),
        ({"rules": {"duplicate-rows": {"warning_share": "half"}}}, "must be a number"),
        ({"rules": {"duplicate-row": {"severity": "info"}}}, "did you mean 'duplicate-rows'"),
        ({"per_column_ignores": {"a": "leakge"}}, "did you mean 'leakage'"),
    ],
)
def test_a_bad_keyword_is_named(keywords, cause):
    with pytest.raises(AuditError, match=cause):
        audit(visits(), **keywords)


def test_the_assertion_shows_the_findings():
    audit(visits(), target="outcome", select="target-leakage").assert_passed()
    with pytest.raises(AssertionError, match="error target-leakage  billed"):
        audit(leaky(visits()), target="outcome", select="target-leakage").assert_passed()


def test_a_report_is_not_written_over_its_input():
    visits().to_csv("visits.txt", index=False)
    with pytest.raises(AuditError, match="is an input"):
        audit("visits.txt", select="duplicate-rows").to_html("visits.txt")


def test_a_failed_write_leaves_the_earlier_file_alone():
    output = Path("report.html")
    output.write_text("earlier")

    def fill_the_disk():
        with atomic_write(output) as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(AuditError, match="No space left"):
        fill_the_disk()
    assert [(file, file.read_text()) for file in Path().iterdir()] == [(output, "earlier")]


def test_no_format_holds_ids_or_free_text_unless_examples_are_asked_for():
    frame = visits()
    frame["patient_id"] = [f"PRIVATE{number * 7919:07}" for number in range(len(frame))]
    frame["remark"] = [f"seen on the ward by the doctor for PRIVATE{number} today" for number in range(len(frame))]
    frame = repeated(frame, 0.3)
    report = audit(frame, target="outcome")
    assert "duplicate-rows" in {finding.rule for finding in report.findings}
    assert [format for format in FORMATS if "private" in report.render(format).lower()] == []
    with_rows = audit(frame, select="duplicate-rows", examples=2)
    assert all("PRIVATE" in with_rows.render(format) for format in ("text", "json", "html"))


def test_a_command_that_python_prints_runs_where_audit_is_not_on_the_path(monkeypatch):
    table = sound_table(400)
    table.assign(copy=table["label"]).to_csv("rows.csv", index=False)
    monkeypatch.setenv("PATH", "")
    command = audit("rows.csv", select="target-leakage").findings[0].remedies[0].command
    assert subprocess.run(shlex.split(command), capture_output=True, check=False).returncode == 0
