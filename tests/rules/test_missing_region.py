import numpy as np
import pandas as pd
import pytest

from tables import Case, findings, sound_table

RULE = "missing-region"
CUTS = {
    ("age",): "40 <= age <= 49",
    ("tenure",): "4 < tenure < 5.5",
    ("age", "tenure"): "40 <= age <= 58 and 3.5 < tenure < 6.5",
    ("age", "income"): "30 <= age <= 45 and income > 25000",
    ("age", "tenure", "plan"): "35 <= age <= 62 and 2.5 < tenure < 7.5 and plan == 'plus'",
    ("age", "plan"): "age > 60 and plan == 'plus'",
}


def without(cut):
    return Case(sound_table(3000).query(f"not ({cut})"))


def faulty():
    return without(CUTS["age", "tenure"])


def sound():
    return Case(sound_table(3000))


@pytest.mark.parametrize("columns", CUTS)
def test_one_hole_is_one_finding(columns):
    assert [finding.columns for finding in without(CUTS[columns]).findings(RULE)] == [columns]


def test_reports_how_many_rows_to_collect():
    (finding,) = without(CUTS["age",]).findings(RULE)
    assert "0 rows where age is 40 to 49" in finding.message
    expected = int(finding.message.split()[-1].rstrip("."))
    assert expected == pytest.approx(sound_table(3000).eval(CUTS["age",]).sum(), rel=0.25)


def test_a_hole_in_correlated_columns():
    table = sound_table(5000)
    table["score"] += (table["height"] - 170) / 15
    found = findings(RULE, table.query("not (166 < height < 174 and -0.5 < score < 0.5)"))
    assert [finding.columns for finding in found] == [("score", "height")]


def shapes(rng, rows):
    x, y, noise = rng.normal(size=(3, rows))
    angle, cluster = rng.uniform(0, 2 * np.pi, rows), rng.integers(0, 3, rows)
    return {
        "correlated": (x, x + y),
        "weakly correlated": (x, x + 2.5 * y),
        "curve": (x, x**2 + 0.3 * y),
        "ring": (np.cos(angle) * (1 + 0.1 * noise), np.sin(angle) * (1 + 0.1 * noise)),
        "fan": (np.abs(x), np.abs(x) * y),
        "part and whole": (np.abs(x), np.abs(x) + np.abs(y)),
        "clusters": (x + 9 * (cluster == 1), y + 9 * (cluster == 2)),
        "discrete": (rng.choice([1, 2, 3, 6, 12, 24, 36], rows), y),
        "clock": (rng.integers(8, 12, rows) * 100 + rng.integers(0, 60, rows), y),
    }


@pytest.mark.parametrize("rows", [600, 5000])
def test_the_empty_parts_of_ordinary_shapes_are_no_finding(rows):
    drawn = shapes(np.random.default_rng(rows), rows)
    assert [name for name, (a, b) in drawn.items() if findings(RULE, pd.DataFrame({"a": a, "b": b}))] == []


def test_never_expects_more_rows_than_the_table_has():
    table = sound_table(2000)
    assert findings(RULE, table.assign(tenure=table["tenure"] + 500 * (table.index % 2))) == []


def test_a_column_that_another_fixes_leaves_no_combination_out():
    rng, table = np.random.default_rng(0), sound_table(3000)
    day = rng.integers(0, 1460, 3000)
    table = table.assign(sold=day, season=day % 365 // 31)
    assert [each.message for each in findings(RULE, table) if each.severity != "info"] == []


def test_a_small_hole_is_a_note():
    table = sound_table(8000)
    table = table[~(table["tenure"].between(4, 5.9) & table["age"].between(42, 53))]
    assert [each.severity for each in findings(RULE, table)] == ["info"]


def test_a_band_of_a_few_settings_is_a_note():
    table = sound_table(6000).assign(setting=np.random.default_rng(1).integers(0, 16, 6000) / 4)
    table = table[~(table["setting"].between(1.5, 2.5) & table["tenure"].between(3, 7))]
    assert [each.severity for each in findings(RULE, table)] == ["info"]


def test_a_copy_of_a_column_does_not_show_its_hole_again():
    table = sound_table(6000)
    table = table[~(table["tenure"].between(3, 7) & table["age"].between(38, 60))]
    noise = np.random.default_rng(1).normal(0, 0.05, len(table))
    assert len(findings(RULE, table.assign(months=12 * (table["tenure"] + noise)))) == 1


def test_a_column_that_is_empty_for_some_rows_leaves_no_hole():
    table = sound_table(4000)
    assert findings(RULE, table.assign(tenure=table["tenure"].mask((table["age"] < 40) & (table.index % 2 == 0)))) == []


def test_an_amount_that_is_never_zero_for_some_rows_leaves_no_hole():
    table = sound_table(4000)
    assert (
        findings(RULE, table.assign(tenure=table["tenure"].mask((table["age"] < 55) & (table.index % 3 == 0), 0))) == []
    )


def test_two_clusters_of_one_column_leave_no_band():
    table = sound_table(4000)
    assert findings(RULE, table.assign(score=table["score"] + 12 * (table.index % 2))) == []


def test_two_flags_that_exclude_each_other_leave_no_hole():
    table, rng = sound_table(4000), np.random.default_rng(1)
    male = rng.random(4000) < 0.5
    assert findings(RULE, table.assign(male=male.astype(int), pregnant=(~male & (rng.random(4000) < 0.2)) * 1)) == []


def test_a_column_of_a_few_far_apart_settings_has_no_band():
    settings = np.array([1, 2, 3, 4, 40, 41, 42, 43])
    assert findings(RULE, sound_table(4000).assign(dose=settings[np.arange(4000) % 8])) == []


def test_a_hole_in_a_fraction_of_many_values_is_a_warning():
    table = sound_table(6000)
    table = table[~(table["tenure"].between(3, 7) & table["age"].between(38, 60))]
    assert [each.severity for each in findings(RULE, table)] == ["warning"]
    assert findings(RULE, table, rules={RULE: {"info_share": 0.5, "warning_share": 0.5}}) == []
