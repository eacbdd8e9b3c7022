import pandas as pd

from tables import Case, findings, sound_table, visits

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
