import itertools

import numpy as np
import pandas as pd
import pytest

from dataset_audit import split
from tables import Case, findings, halves, recording, sound_table, timed, wander

RULE = "time-leakage"


def faulty():
    return Case(*halves(timed(sound_table()).sample(frac=1, random_state=0)), {"time": "seen"})


def sound():
    return Case(*halves(timed(sound_table())), {"time": "seen"})


def test_counts_the_training_rows_after_the_first_test_row():
    case = faulty()
    (finding,) = case.findings(RULE)
    assert finding.severity == "warning"
    assert finding.rows_affected == (case.train["seen"] > case.test["seen"].min()).sum()


def test_ties_at_the_boundary_are_no_leak():
    table = timed(sound_table())
    table["seen"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.index // 100, unit="D")
    assert findings(RULE, *halves(table)) == []


def test_a_harmless_inferred_date_is_only_noted():
    (finding,) = faulty().findings(RULE, time=None)
    assert finding.severity == "info"


def test_one_file_shows_the_gap_between_random_and_forward_validation():
    table = timed(sound_table(2000, task="regression"))
    assert findings(RULE, table) == []
    trend = np.linspace(0, 1, 2000) ** 3
    (finding,) = findings(
        RULE, table.assign(label=table["label"] + 100 * trend, meter=trend * 5 + table["tenure"] / 50)
    )
    assert finding.impact.apparent > finding.impact.corrected + 0.3


@pytest.mark.parametrize("rows", [3000, 100_000])
def test_a_recording_with_no_clock_is_split_in_blocks_and_never_shuffled(rows):
    table = recording(rows)
    (finding,) = findings(RULE, table)
    assert (finding.severity, finding.subject) == ("warning", "runs")
    assert finding.impact.apparent > 0.85 > 0.7 > finding.impact.corrected
    assert all("Shuffle the rows" not in each.remedies[0].text for each in findings("order-shortcut", table))
    train, test = split(table.assign(row=table.index), exclude="row")
    assert np.isin(test["row"] + 1, train["row"]).mean() < 0.05
    assert findings(RULE, train, test, exclude="row") == []


def test_a_test_set_that_lies_among_the_rows_of_a_recording():
    table = recording()
    (finding,) = findings(RULE, table[table.index % 5 > 0], table[::5])
    assert "test scores as if it lay among them" in finding.message


@pytest.mark.parametrize("by", ["label", "score", ["label", "score"]])
@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_file_that_is_merely_sorted_is_no_recording(by, task):
    table = sound_table(2000, task=task)
    table = table.assign(twice=2 * table["score"] + table["tenure"] / 10).sort_values(by)
    assert [finding.severity for finding in findings(RULE, table)] in ([], ["info"])


def test_a_list_of_all_combinations_is_no_recording():
    table = pd.DataFrame(itertools.product(range(3), repeat=7)).add_prefix("cell")
    lines = [table.iloc[:, start : start + 3].nunique(axis=1) == 1 for start in (0, 2, 4)]
    assert findings(RULE, table.assign(label=np.any(lines, axis=0))) == []


def test_bursts_do_not_fade_in_a_large_table():
    rng, table = np.random.default_rng(0), timed(sound_table(200_000))
    burst = table.index // 100
    table = table.assign(tenure=rng.normal(size=2000)[burst].round(3), height=rng.normal(size=2000)[burst].round(3))
    (finding,) = findings(RULE, table.assign(label=table["score"] + 3 * rng.normal(size=2000)[burst] > 1))
    assert finding.impact.apparent > finding.impact.corrected + 0.1


@pytest.mark.parametrize("seed", range(3))
def test_what_copies_are_worth_is_not_laid_to_time(seed):
    table = timed(sound_table(800, seed))
    assert not [each for each in findings(RULE, pd.concat([table, table]), seed=seed) if each.severity != "info"]


def test_what_a_model_learns_from_the_time_itself_counts():
    table = timed(sound_table(4000, task="regression"))
    (finding,) = findings(RULE, table.assign(label=table["label"] + 10 * wander(4000, 0.99)))
    assert finding.severity == "warning"
    assert finding.impact.apparent > finding.impact.corrected + 0.1


def test_runs_that_are_a_known_source_or_have_a_clock_are_not_reported_as_runs():
    table = recording()
    assert findings(RULE, table.assign(take=table.index // 200), group="take") == []
    assert [finding.columns for finding in findings(RULE, timed(table))] == [("seen",)]


def test_a_slow_series_with_a_rising_price_index_is_no_sorted_file():
    rows, rng = 480, np.random.default_rng(0)
    table = pd.DataFrame({"index": np.cumsum(rng.uniform(0, 1, rows)), "a": wander(rows, 0.9, 1)})
    table = table.assign(b=wander(rows, 0.9, 2), label=np.sin(np.arange(rows) / 40) + rng.normal(0, 0.04, rows))
    assert [each.severity for each in findings(RULE, table.round(4))] == ["warning"]


def by_district(spread):
    rng, district = np.random.default_rng(0), np.arange(4000) // 100
    table = sound_table(4000, task="regression")
    for column in ("height", "tenure", "income"):
        table[column] += 4 * table[column].std() * rng.normal(size=40)[district]
    return table.assign(label=table["label"] + spread * rng.normal(size=40)[district])


def test_a_file_that_is_listed_by_district_and_loses_a_little_is_a_note():
    (finding,) = findings(RULE, by_district(6))
    assert (finding.severity, "may gain a little" in finding.message) == ("info", True)


def test_a_little_loss_is_a_warning_where_it_adds_much_to_the_error():
    table = by_district(6.9)
    table["label"] += 9 * table["score"] + table["age"] / 2 - sound_table(4000, task="regression")["label"]
    (finding,) = findings(RULE, table)
    assert finding.severity == "warning"
    assert finding.impact.apparent - finding.impact.corrected < 0.1


def test_a_stray_date_in_a_forward_split_is_a_note():
    train, test = halves(timed(sound_table(2000)))
    train.loc[0, "seen"] = test["seen"].max()
    assert [each.severity for each in findings(RULE, train, test, time="seen")] == ["info"]


def test_no_scenario_excuses_a_test_set_without_the_declared_time():
    train, test = halves(timed(sound_table()))
    (finding,) = findings(RULE, train, test.drop(columns="seen"), time="seen", scenario="same")
    assert (finding.severity, "has no such column" in finding.message) == ("error", True)


def test_a_file_that_is_sorted_by_its_target_is_no_series():
    table = sound_table(2000, task="regression").sort_values("label")
    for seed, column in enumerate(("height", "tenure")):
        table[column] = wander(2000, 0.9, seed).round(3)
    assert "warning" not in [each.severity for each in findings(RULE, table)]


def test_runs_of_one_label_whose_measurements_are_unlike_are_no_recording():
    table = sound_table(2000).assign(label=np.arange(2000) // 100 % 2)
    assert Case(table).report(RULE).rules[0].status == "skipped"


def test_slow_measurements_beside_a_label_that_jumps_are_no_recording():
    table = sound_table(2000).assign(height=wander(2000, 0.99), tenure=wander(2000, 0.99, 1))
    assert Case(table).report(RULE).rules[0].status == "skipped"
