import numpy as np
import pandas as pd

from tables import Case, findings, halves, sound_table, timed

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
