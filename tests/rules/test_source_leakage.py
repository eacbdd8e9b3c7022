import numpy as np
import pandas as pd
import pytest

from dataset_audit import AuditError
from tables import Case, findings, halves, sound_table, timed, visits

RULE = "source-leakage"


def faulty():
    return Case(visits())


def sound():
    rng = np.random.default_rng(0)
    return Case(sound_table().assign(shelf=rng.integers(0, 40, 1200), aisle=rng.choice(list("ABCDEFGHIJKL"), 1200)))


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_finds_the_source_with_no_hint_and_measures_the_gap(task):
    (finding,) = findings(RULE, visits(task=task).rename(columns={"patient": "c7"}))
    assert (finding.columns, finding.severity) == (("c7",), "warning")
    assert finding.impact.apparent > max(finding.impact.corrected + 0.05, finding.impact.corrected_interval[1])


def test_finds_the_source_in_the_stem_of_an_id():
    table = visits()
    table["patient"] = "S" + table["patient"].astype(str) + "_" + table.groupby("patient").cumcount().astype(str)
    (finding,) = findings(RULE, table)
    assert "800 rows come from 80 sources" in finding.message
    assert "group_pattern" in finding.remedies[0].python


def test_finds_a_panel_whose_features_say_nothing_of_the_source():
    rng = np.random.default_rng(0)
    table = sound_table(1600, task="regression").assign(shop=rng.integers(0, 40, 1600))
    table["label"] += rng.normal(0, 25, 40)[table["shop"]]
    assert [finding.columns for finding in findings(RULE, table)] == [("shop",)]


def test_a_coarse_measurement_that_many_columns_follow_is_no_source():
    rng = np.random.default_rng(0)
    size = rng.uniform(0, 12, 1200)
    table = pd.DataFrame({f"m{i}": (size + rng.normal(0, 0.2, 1200)).round(2) for i in range(6)})
    assert findings(RULE, table.assign(grade=size.astype(int), label=size.astype(int) % 3)) == []


def test_samples_whole_sources_from_a_large_table():
    (finding,) = findings(RULE, visits(patients=10_000, each=4))
    assert finding.impact.apparent > finding.impact.corrected + 0.05


def test_declared_sources_in_train_and_test_are_counted_exactly():
    train, test = halves(visits())
    test.loc[test.index[:40], "patient"] = 9999
    (finding,) = findings(RULE, train, test, group="patient")
    assert (finding.severity, finding.dataset, finding.rows_affected) == ("error", "test", len(test) - 40)


def test_a_forward_split_is_only_a_warning():
    (finding,) = findings(RULE, *halves(timed(visits())), group="patient")
    assert finding.severity == "warning"


def test_a_split_by_source_passes():
    assert findings(RULE, *halves(visits().sort_values("patient")), group="patient") == []


def test_a_group_of_distinct_values_is_refused():
    with pytest.raises(AuditError, match="every row has its own value"):
        findings(RULE, sound_table().assign(visit=pd.RangeIndex(1200)), group="visit")


def test_copies_do_not_make_a_source_of_a_column_that_they_share():
    table = sound_table(300).assign(shelf=np.arange(300) % 50)
    assert findings(RULE, pd.concat([table] * 3)) == []
