import numpy as np
import pandas as pd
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


@pytest.mark.parametrize(("each", "severities"), [(6, []), (14, ["info"]), (40, ["warning"])])
def test_the_rows_of_a_cluster_decide(each, severities):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1120 // each, 8)).repeat(each, axis=0)
    table = pd.DataFrame(points + rng.normal(0, 0.01, points.shape)).add_prefix("x")
    assert [found.severity for found in findings(RULE, table)] == severities
