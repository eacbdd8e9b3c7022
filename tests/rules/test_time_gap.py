import numpy as np
import pandas as pd
import pytest

from tables import Case, findings, sound_table, timed

RULE = "time-gap"
HOURS = pd.date_range("2024-01-01", "2024-05-01", freq="h")
OFFICE = HOURS[(HOURS.day_of_week < 5) & (HOURS.hour >= 9) & (HOURS.hour < 17)]
DAYS = pd.date_range("2020-01-01", "2023-12-31")


def at(times):
    return pd.DataFrame({"seen": times, "size": np.random.default_rng(0).normal(size=len(times))})


def faulty():
    table = timed(sound_table())
    return Case(table[(table["seen"] <= "2024-03-01") | (table["seen"] >= "2024-03-21")])


def sound():
    return Case(timed(sound_table()))


def test_reports_when_and_how_many_rows():
    (found,) = faulty().findings(RULE)
    assert found.severity == "warning"
    assert "between 2024-03-01 and 2024-03-21 (20 days)" in found.message
    assert "about 160 rows" in found.message


@pytest.mark.parametrize(
    "times",
    [
        OFFICE,
        OFFICE[:72],
        DAYS[DAYS.month != 8],
        pd.date_range("2015-01-01", periods=90, freq="MS").repeat(5),
        DAYS[np.random.default_rng(0).integers(0, len(DAYS), 200)],
        HOURS.append(pd.DatetimeIndex(["1970-01-01"])),
    ],
    ids=["office hours", "one weekend", "closed each August", "monthly", "sparse", "a stray date"],
)
def test_regular_pauses_are_no_gap(times):
    assert findings(RULE, at(times)) == []


def test_finds_a_lost_week_among_weekends():
    (found,) = findings(RULE, at(OFFICE[OFFICE.isocalendar().week != 8]))
    assert "between 2024-02-16 and 2024-02-26" in found.message


def test_the_ends_are_exact_in_a_sampled_table():
    steps = np.arange(60_000)
    (found,) = findings(RULE, at(steps[(steps <= 20_000) | (steps >= 30_000)]), time="seen")
    assert "between seen 20,000 and seen 30,000" in found.message


def test_a_month_that_other_years_have_is_a_gap():
    seen = pd.date_range("2021-01-01", "2023-12-31")
    table = sound_table(len(seen)).assign(seen=seen)
    assert findings(RULE, table[(seen.month != 8)]) == []
    assert len(findings(RULE, table[(seen.month != 8) | (seen.year != 2022)])) == 1
