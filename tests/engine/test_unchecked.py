"""The gate does not pass what it could not check."""

from pathlib import Path

import pytest

from dataset_audit import AuditError, audit
from tables import halves, sound_table, timed


def tables():
    return halves(timed(sound_table(600)).assign(site=[f"s{row // 20}" for row in range(600)]))


def errors(report):
    return [(finding.rule, finding.columns) for finding in report.findings if finding.severity == "error"]


@pytest.mark.parametrize("how", ["absent", "empty", "mostly empty"])
@pytest.mark.parametrize(
    ("role", "column", "rule"), [("group", "site", "source-leakage"), ("time", "seen", "time-leakage")]
)
def test_a_declared_role_that_test_does_not_give(role, column, rule, how):
    train, test = tables()
    assert audit(train, test, select=rule, **{role: column}).passed
    test[column] = test[column].where(test.index % 4 == 0 if how == "mostly empty" else test.index < 0)

    report = audit(train, test.drop(columns=column) if how == "absent" else test, select=rule, **{role: column})

    assert errors(report) == [(rule, (column,))]


def test_a_declared_time_that_train_leaves_empty():
    with pytest.raises(AuditError, match="seen"):
        audit(sound_table(100).assign(seen=None), time="seen")


@pytest.mark.parametrize("name", ["lable", "labels", "target", "answer"])
def test_a_target_under_another_name_in_test(name):
    train, test = halves(sound_table(600))
    report = audit(train, test.rename(columns={"label": name}), target="label")
    assert errors(report) == [("schema-mismatch", ("label", name))]
    assert audit(train, test.drop(columns="label").assign(row_id=test.index), target="label").passed


@pytest.mark.parametrize(
    "text", ["Access Denied\nYou are not allowed here\nTry again later\n", "name: demo\nitems:\n  - first\n"]
)
def test_a_few_lines_of_text(text, cli):
    Path("data.csv").write_text(text)
    assert cli("data.csv").status


def test_a_table_of_one_row():
    assert not audit(sound_table(50).head(1)).passed
    assert errors(audit(sound_table(300), sound_table(1, seed=1))) == [("small-test-set", ())]


@pytest.mark.parametrize("blank", [False, True])
def test_the_one_column_that_test_withholds_is_the_target(blank):
    train, test = halves(sound_table(600).rename(columns={"label": "Survived"}))
    report = audit(train, test.assign(Survived=None) if blank else test.drop(columns="Survived"))
    assert [(column.name, column.inferred) for column in report.datasets[0].columns if column.role == "target"] == [
        ("Survived", True)
    ]
    assert report.passed


@pytest.mark.parametrize(("lacking", "renamed"), [(["Survived", "age"], {}), (["Survived"], {"plan": "class"})])
def test_no_advice_drops_what_may_be_the_label(lacking, renamed):
    train, test = halves(sound_table(600).rename(columns={"label": "Survived", **renamed}))
    report = audit(train, test.drop(columns=lacking), select="schema-mismatch")
    assert not report.passed
    assert not any(remedy.python for finding in report.findings for remedy in finding.remedies)


@pytest.mark.parametrize("word", ["NA", "\\N", "NULL", "unknown"])
def test_a_null_word_in_place_of_every_test_source(word):
    train, test = tables()
    assert errors(audit(train, test.assign(site=word), group="site")) == [("source-leakage", ("site",))]


def test_a_group_pattern_that_finds_no_test_source():
    train, test = tables()
    train["site"], test["site"] = train["site"] + "_a", "s1-b"
    assert errors(audit(train, test, group="site", group_pattern=r"^(s\d+)_")) == [("source-leakage", ("site",))]


def test_a_source_that_train_hardly_gives():
    train, test = tables()
    train["site"] = train["site"].where(train.index < 10)
    assert errors(audit(train, test, group="site")) == [("source-leakage", ("site",))]
