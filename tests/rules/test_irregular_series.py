import numpy as np
import pandas as pd
import pytest

from tables import Case, findings, panel, sound_table, timed

RULE = "irregular-series"


def without(table, store, weeks):
    return table.drop(table.index[table["store"] == store][weeks])


def faulty():
    return Case(without(panel(), "S7", slice(20, 32)))


def sound():
    return Case(panel())


@pytest.mark.parametrize("stores", [30, 400])
def test_names_the_member_that_lacks_periods(stores):
    (found,) = findings(RULE, without(panel(stores), "S7", slice(20, 32)).sample(frac=1, random_state=0), examples=1)
    assert (found.severity, found.subject, found.columns) == ("warning", "gaps", ("store", "week"))
    assert "store S7 lacks 12 periods between 2022-05-20 and 2022-08-19" in found.message


@pytest.mark.parametrize("table", [panel(), timed(sound_table())], ids=["panel", "one series"])
def test_counts_rows_that_repeat_a_key_with_other_values(table):
    again = table.iloc[100:125].assign(label=table["label"].iloc[:25].to_numpy())
    (found,) = findings(RULE, pd.concat([table, again], ignore_index=True))
    assert (found.severity, found.subject, found.rows_affected) == ("warning", "repeats", 25)


def test_a_late_start_an_early_end_and_a_common_holiday_are_no_gaps():
    table = without(without(panel(), "S1", slice(0, 40)), "S2", slice(70, 100))
    assert findings(RULE, table[table["week"].dt.month != 8]) == []


def test_scattered_gaps_in_many_members_are_a_note():
    (found,) = findings(RULE, panel().sample(frac=0.95, random_state=0))
    assert found.severity == "info"


def test_a_log_of_events_is_no_series():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 3000), "D")
    table = sound_table(3000).assign(day=days, customer=[f"C{each}" for each in rng.integers(0, 200, 3000)])
    assert findings(RULE, table) == []


def test_events_that_now_and_then_share_a_moment_are_no_series():
    seconds = np.random.default_rng(0).integers(0, 40_000, 2000)
    table = sound_table(2000).assign(seen=pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s"))
    assert Case(table).report(RULE).rules[0].status == "skipped"


@pytest.mark.parametrize(("members", "weeks"), [(1, 1), (12, 5)], ids=["short", "common"])
def test_only_a_long_gap_that_few_members_have_is_a_warning(members, weeks):
    table = panel()
    store, week = table.index % 30, table.index // 30
    lacking = (store < members) & (week >= 10 + 6 * store) & (week < 10 + 6 * store + weeks)
    assert [each.severity for each in findings(RULE, table[~lacking])] == ["info"]


def test_a_member_who_is_a_person_is_not_named():
    table = panel().rename(columns={"store": "patient"})
    lacking = (table["patient"] == "S7") & (table.index // 30).isin(range(20, 30))
    (finding,) = findings(RULE, table[~lacking])
    assert finding.message.startswith("One series of patient")


def test_members_of_a_row_or_two_are_no_panel():
    rng = np.random.default_rng(0)
    table = sound_table(1500).assign(a=rng.integers(0, 70, 1500), b=rng.integers(0, 70, 1500)).drop(columns="age")
    table["seen"] = pd.date_range("2024-01-01", periods=5).repeat(300)
    assert Case(table).report(RULE).rules[0].status == "skipped"
