import pytest

from tables import Case, findings, sound_table, visits

RULE = "low-diversity"


def faulty():
    return Case(visits(30, 100).drop(columns=["patient", "age"]))


def sound():
    return Case(sound_table(3000))


def test_counts_the_clusters():
    (finding,) = faulty().findings(RULE)
    assert finding.severity == "warning"
    assert 3000 - finding.rows_affected == pytest.approx(30, abs=5)


def test_declared_sources_account_for_it():
    assert [finding.severity for finding in findings(RULE, visits(30, 100), group="patient")] == ["info"]


def test_few_columns_crowd_rows_by_necessity():
    assert findings(RULE, sound_table(3000)[["score", "plan", "label"]]) == []
