import numpy as np
import pandas as pd
import pytest

from corpora import texts
from dataset_audit import split
from tables import Case, findings, panel, recording, sound_table, visits

RULE = "near-duplicates"


def faulty():
    table = sound_table()
    return Case(pd.concat([table, table.head(300).assign(height=lambda rows: rows["height"].round(0) + 0.005)]))


def sound():
    return Case(sound_table())


def test_estimates_the_share_of_copies():
    (finding,) = faulty().findings(RULE)
    assert finding.severity == "warning"
    assert 270 <= finding.rows_affected <= 330
    assert finding.impact.apparent > finding.impact.corrected


def test_an_exact_repeat_is_not_also_a_near_one():
    assert findings(RULE, pd.concat([sound_table()] * 2)) == []


def test_rows_of_one_source_are_left_to_source_leakage():
    assert findings(RULE, visits(patients=300, each=3), group="patient") == []


def test_rows_of_coarse_columns_lie_close_by_chance():
    table = sound_table(500)
    assert findings(RULE, table[["age", "region", "plan", "label"]].assign(senior=table["tenure"] // 4)) == []


def test_rows_without_a_source_do_not_share_one():
    table = faulty().train.reset_index(drop=True)
    patient = pd.Series(table.index // 2).where(table.index.isin(range(300, len(table) - 300)))
    (finding,) = findings(RULE, table.assign(patient=patient), group="patient")
    assert 270 <= finding.rows_affected <= 330


@pytest.mark.parametrize(("copies", "jitter"), [(5, 0.15), (30, 0.05)])
def test_loose_copies_are_found_and_kept_together(copies, jitter):
    rng, count = np.random.default_rng(0), 4500 // copies
    points, originals = rng.normal(size=(count, 7)), rng.permutation(4500) % count
    table = pd.DataFrame(points[originals] + rng.normal(0, jitter, (4500, 7))).add_prefix("m")
    table["label"] = (points[:, 0] + rng.logistic(size=count) > 0)[originals]
    (finding,) = findings(RULE, table)
    assert finding.impact.apparent > finding.impact.corrected + 0.1
    train, test = split(table.assign(original=originals), exclude="original")
    assert test["original"].isin(train["original"]).mean() < 0.25


def test_neighbours_on_a_fine_pattern_are_no_copies():
    table = pd.DataFrame(np.random.default_rng(0).random((4000, 3))).add_prefix("m")
    report = Case(table.assign(label=(table * 3).astype(int).sum(axis=1) % 2)).report(RULE)
    assert list(report.findings) == []


def with_near_copies(table, count):
    again = table.head(count).assign(income=table["income"] * 1.001, height=table["height"] + 0.02)
    return pd.concat([table, again], ignore_index=True).sample(frac=1, random_state=0)


def test_a_few_near_copies_are_a_note():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 8))).add_prefix("x")
    assert [each.severity for each in findings(RULE, pd.concat([table, table.head(120) * 1.0001]))] == ["info"]


def test_rows_along_a_curve_cannot_be_told_from_copies():
    along = np.random.default_rng(0).uniform(0, 1, 1500)
    table = pd.DataFrame({"x": along, "y": along**2, "z": np.sin(3 * along)})
    assert Case(table).report(RULE).rules[0].status == "skipped"


def test_rows_with_other_texts_are_no_copies_however_close_their_numbers():
    table = with_near_copies(sound_table(500), 300)
    assert findings(RULE, table.assign(note=texts(800)["text"].to_numpy())) == []


def test_the_windows_of_a_recording_are_left_to_time_leakage():
    assert [each for each in findings(RULE, recording()) if "share its label" in each.message] == []


def test_the_values_of_a_single_column_cannot_be_told_from_copies():
    assert Case(pd.DataFrame({"pulse": np.arange(100) / 4})).report(RULE).rules[0].status == "skipped"


def slow_panel():
    """Each store's measurements hold for two weeks at a time."""
    table, rng = panel(30, 100), np.random.default_rng(1)
    levels = rng.normal(size=(30, 50, 6))[table.index % 30, table.index // 60] + rng.normal(0, 0.001, (3000, 6))
    return table.drop(columns="price").join(pd.DataFrame(levels).add_prefix("x"))


@pytest.mark.parametrize("labelled", [False, True])
def test_the_next_week_of_a_panel_is_no_copy(labelled):
    table = slow_panel()
    table["label"] = np.random.default_rng(2).normal(size=(30, 50))[table.index % 30, table.index // 60]
    table["label"] += np.random.default_rng(3).normal(0, 0.1, 3000)
    assert findings(RULE, table if labelled else table.drop(columns="label")) == []
