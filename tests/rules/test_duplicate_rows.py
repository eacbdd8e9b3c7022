import numpy as np
import pandas as pd
import pytest

from tables import Case, findings, halves, rare, sound_table, timed

RULE = "duplicate-rows"


def faulty():
    table = sound_table()
    return Case(pd.concat([table, table.head(400)]))


def sound():
    return Case(sound_table())


@pytest.mark.parametrize("seed", range(4))
def test_the_count_is_that_of_pandas_whatever_the_ids(seed):
    table = sound_table(600, seed).sample(700, replace=True, random_state=seed)
    table.loc[table["age"] > 70, "income"] = np.nan
    (finding,) = findings(RULE, table.assign(record=[f"r{row}" for row in range(700)]))
    assert [row.number for row in finding.rows] == np.flatnonzero(table.duplicated())[:20].tolist()
    assert finding.rows_affected == table.duplicated().sum()


def test_measures_the_inflated_score():
    (finding,) = faulty().findings(RULE)
    assert finding.severity == "warning"
    assert finding.impact.apparent > finding.impact.corrected + 0.03


def test_a_time_or_a_source_makes_rows_different():
    table = faulty().train
    assert findings(RULE, timed(table)) == []
    assert findings(RULE, table.assign(shop=np.arange(len(table)) // 100), group="shop") == []


def is_put_down_to_chance(table):
    (finding,) = findings(RULE, table)
    return finding.severity == "info" and "chance may explain it" in finding.message and not finding.remedies[0].step


def test_columns_of_few_levels_that_go_together_repeat_by_chance():
    rng = np.random.default_rng(0)
    trait = rng.integers(0, 2, (600, 1))
    assert is_put_down_to_chance(pd.DataFrame(np.where(rng.random((600, 12)) < 0.85, trait, 1 - trait)))


def test_survey_answers_and_their_recodings_repeat_by_chance():
    table = sound_table(6000)[["age", "region", "plan", "label"]]
    assert is_put_down_to_chance(
        table.assign(decade=table["age"] // 10, lustrum=table["age"] // 5, even=table["age"] % 2)
    )


def test_a_rare_class_that_was_repeated_is_a_warning_however_few_rows_that_is():
    table = rare(sound_table(20_000), 0.005)
    (finding,) = findings(RULE, pd.concat([table, *[table[table["label"] == "yes"]] * 3]))
    assert finding.severity == "warning"
    assert "with label yes, 300 of 400 rows" in finding.message
    assert finding.impact.apparent > finding.impact.corrected + 0.03


def test_an_oversampled_class_shows_even_where_most_rows_repeat_by_chance():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 3, (4400, 7))).add_prefix("q").assign(label=["no"] * 4000 + ["yes"] * 400)
    assert [each for each in findings(RULE, table) if each.severity == "warning"] == []
    (finding,) = findings(RULE, pd.concat([table, table[4000:].sample(3600, replace=True, random_state=0)]))
    assert (finding.severity, "with label yes" in finding.message) == ("warning", True)


def test_repeats_within_the_test_set_alone():
    table = sound_table(1500)
    (finding,) = findings(RULE, table[:1000], pd.concat([table[1000:], table[1400:]]))
    assert (finding.dataset, finding.severity, finding.rows_affected) == ("test", "warning", 100)


def test_a_test_set_that_lacks_the_telling_columns_has_no_repeats():
    train, test = halves(sound_table())
    assert findings(RULE, train, test[["region", "plan", "label"]]) == []
