"""A time is the same to every rule and command, however it is stored."""

import pandas as pd
import pytest

from dataset_audit import audit, split
from tables import sound_table, timed


def stored(table, unit):
    return table.assign(seen=(table["seen"] - pd.Timestamp(0)) // pd.Timedelta(1, unit))


@pytest.mark.parametrize("unit", ["s", "ms", "us"])
def test_unix_times_read_as_the_dates_that_they_are(unit):
    table = timed(sound_table(1500))
    table.loc[900:, "height"] += 30

    def messages(table):
        report = audit(table[::2], table[1::2], time="seen", select="time-leakage,temporal-drift")
        return [(finding.message, repr(finding.evidence)) for finding in report.findings], report.datasets[0].columns[
            -1
        ].span

    assert len(messages(table)[0]) == 2
    assert messages(stored(table, unit)) == messages(table)


@pytest.mark.parametrize("unit", ["s", "ms"])
def test_a_gap_in_days_suits_unix_times(unit):
    table = timed(sound_table(800))
    wanted = split(table, time="seen", gap="7d")
    for part, same in zip(split(stored(table, unit), time="seen", gap="7d"), wanted, strict=True):
        assert part.index.equals(same.index)
