import re

import numpy as np
import pandas as pd
import pytest

from tables import Case, findings, sound_table, timed, visits

RULE = "temporal-drift"
ROWS = 3000
PLACE = np.arange(ROWS) / ROWS


def with_height(added, seed=0):
    table = timed(sound_table(ROWS, seed))
    return table.assign(height=table["height"] + added)


def faulty():
    return Case(with_height(8 * (PLACE >= 0.6)).sample(frac=1, random_state=0))


def sound():
    return Case(with_height(0))


def test_dates_a_step_in_shuffled_rows():
    (found,) = faulty().findings(RULE)
    assert (found.columns, found.severity) == (("height",), "warning")
    said = pd.Timestamp(re.search(r"\d{4}-\d\d-\d\d", found.message)[0])
    assert abs(said - with_height(0)["seen"][1800]) <= pd.Timedelta(days=4)
    before, after = map(float, re.search(r"rises from (\S+) to (\S+)\.$", found.message).groups())
    assert after - before == pytest.approx(8, abs=1.5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("added", "shape", "severity"),
    [
        (10 * (PLACE >= 0.3), "step", "warning"),
        (16 * PLACE, "trend", "info"),
        (20 * (np.abs(PLACE - 0.5) < 0.04), "burst", "warning"),
        (8 * np.sin(2 * np.pi * 4 * PLACE), "season that repeats every 9", "info"),
        (12 * (np.arange(ROWS) // 8 % 7 >= 5), "season that repeats every week", "info"),
    ],
    ids=["step", "trend", "burst", "season", "weekly"],
)
def test_names_the_shape(added, shape, severity, seed):
    (found,) = findings(RULE, with_height(added, seed))
    assert shape in found.message
    assert found.severity == severity


def test_follows_empty_cells_and_the_target():
    table = with_height(0)
    table["income"] = table["income"].mask((PLACE > 0.8) & (table.index % 2 == 0))
    table["label"] = table["label"].mask((PLACE > 0.5) & (table.index % 3 == 0), "yes")
    found = {finding.columns: finding.message for finding in findings(RULE, table)}
    assert found.keys() == {("income",), ("label",)}
    assert "empty cells rises from 0%" in found["income",]


def test_the_calendar_and_counters_are_no_drift():
    table = with_height(0)
    dates = table["seen"].dt
    restated = {"m": dates.month_name(), "h": dates.hour, "year": dates.year, "is_weekend": dates.day_of_week >= 5}
    table = table.assign(**restated, total=table["tenure"].cumsum(), due=table["seen"] + pd.Timedelta(days=30))
    assert findings(RULE, table) == []


def test_a_switch_on_the_first_of_a_month_is_drift():
    table = with_height(0)
    (found,) = findings(RULE, table.assign(currency=np.where(table["seen"] < "2024-07-01", "HRK", "EUR")))
    assert "step at 2024-07-01" in found.message


def test_sources_that_come_one_after_another_are_only_noted():
    table = timed(visits(40, 50).sort_values("patient"))
    (found,) = findings(RULE, table, group="patient")
    assert (found.columns, found.severity) == (("patient",), "info")
    assert "New sources" in found.message


def test_levels_that_keep_arriving_are_found():
    product = (PLACE * 400 + np.random.default_rng(0).integers(0, 30, ROWS)).astype(int)
    table = with_height(0).assign(product=[f"p{number * 7919 % 1000}" for number in product])
    (found,) = findings(RULE, table)
    assert found.columns == ("product",)
    assert found.message.startswith("New ")


def test_the_fingerprint_survives_appended_rows():
    table = with_height(8 * (PLACE >= 0.5))
    (early,), (late,) = findings(RULE, table.head(2200)), findings(RULE, table)
    assert early.fingerprint == late.fingerprint


def test_a_missing_value_code_is_not_taken_for_a_measurement():
    table = timed(sound_table(2000))
    table.loc[1200::2, "height"] = -999
    (finding,) = findings("temporal-drift", table)
    assert "empty" in finding.message


def test_a_trend_is_a_warning_in_the_target_or_where_later_rows_are_harder():
    table = timed(sound_table(ROWS, task="regression"))
    table = table.assign(height=table["height"] + 40 * PLACE, label=table["label"] + 60 * PLACE)
    found = findings(RULE, table)
    assert {(each.columns[0], str(each.severity)) for each in found} == {("height", "warning"), ("label", "warning")}
    assert len({each.cause for each in found}) == 1


def hourly(days, start="2024-01-05"):
    seen = pd.date_range(start, periods=24 * days * 4, freq="15min")
    return sound_table(len(seen)).assign(seen=seen), np.sin(seen.hour / 24 * 2 * np.pi).to_numpy()


@pytest.mark.parametrize(("strength", "count"), [(0.25, 0), (1.5, 1)])
def test_only_a_strong_daily_cycle_is_reported(strength, count):
    table, wave = hourly(100)
    assert len(findings(RULE, table.assign(height=table["height"] + 9 * strength * wave))) == count


def test_a_weekend_beside_a_daily_cycle_is_no_trend():
    table, wave = hourly(8)
    table["height"] += 30 * wave + 12 * (table["seen"].dt.day_of_week >= 5)
    assert ["has a season" in each.message for each in findings(RULE, table)] == [True]


@pytest.mark.parametrize("years", [1.8, 3])
def test_growth_shows_behind_a_season(years):
    days = np.linspace(0, 365 * years, 3000)
    table = sound_table(3000).assign(seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(days.round(), "D"))
    table["height"] += 25 * np.sin(days / 365.25 * 2 * np.pi) + 12 * days / 365
    assert ["follows a trend" in each.message for each in findings(RULE, table)] == [True]


@pytest.mark.parametrize(("column", "severity"), [("height", "info"), ("label", "warning")])
def test_a_long_swing_that_comes_back_matters_only_in_the_target(column, severity):
    table = timed(sound_table(3000, task="regression"))
    table.loc[700:2100, column] += 1.2 * table[column].std()
    (finding,) = findings(RULE, table)
    assert (finding.severity, "swings over time" in finding.message) == (severity, True)


def test_a_small_step_is_a_note():
    table = timed(sound_table(8000))
    table.loc[4000:, "height"] += 2.9
    assert [each.severity for each in findings(RULE, table)] == ["info"]


@pytest.mark.parametrize(("rows", "late"), [(12_000, 50), (150, 3)], ids=["too small a share", "within chance"])
def test_a_few_late_levels_are_no_turnover(rows, late):
    table = timed(sound_table(rows))
    table["make"] = np.random.default_rng(1).choice([f"m{each}" for each in range(12)], rows)
    table.loc[np.linspace(0.72 * rows, rows - 1, late).astype(int), "make"] = "new"
    assert not [each for each in findings(RULE, table) if "keep appearing" in each.message]


def test_the_name_of_each_month_is_no_new_level():
    table = timed(sound_table(2800))
    assert findings(RULE, table.assign(month=table["seen"].dt.month_name())) == []


def test_irregular_ups_and_downs_are_a_swing():
    table = timed(sound_table(6000))
    table["height"] += 7 * np.random.default_rng(1).normal(size=60).repeat(100)
    assert ["swings over time" in each.message for each in findings(RULE, table)] == [True]


def test_many_names_of_weeks_are_no_new_levels():
    table = timed(sound_table(2800))
    assert findings(RULE, table.assign(week=table["seen"].dt.strftime("week %W"))) == []
