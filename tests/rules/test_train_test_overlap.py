import numpy as np
import pandas as pd
import pytest

from dataset_audit import prepare
from tables import Case, findings, halves, rare, sound_table

RULE = "train-test-overlap"


def faulty():
    train, test = halves(sound_table())
    return Case(train, pd.concat([test, train.head(120)]))


def sound():
    return Case(*halves(sound_table()))


def test_counts_copies_whatever_their_id_and_without_a_test_label():
    case = faulty()
    train = case.train.assign(record=[f"a{row}" for row in range(len(case.train))])
    test = case.test.assign(record=[f"b{row}" for row in range(len(case.test))]).drop(columns="label")
    (finding,) = findings(RULE, train, test)
    assert (finding.severity, finding.rows_affected, finding.rows[0].number) == ("error", 120, 360)


def test_measures_what_the_copies_add_to_the_score():
    (finding,) = faulty().findings(RULE)
    assert finding.impact.apparent > finding.impact.corrected


def test_near_duplicates_are_a_warning():
    train, test = halves(sound_table())
    nudged = train.head(60).assign(income=lambda rows: rows["income"] + 20)
    (finding,) = findings(RULE, train, pd.concat([test, nudged]))
    assert (finding.severity, finding.subject) == ("warning", "near")
    assert 50 <= finding.rows_affected <= 65


def test_near_duplicates_are_found_in_a_table_too_large_to_sample_both_of_a_pair():
    train, test = halves(sound_table(100_000))
    nudged = train.head(3_000).assign(income=lambda rows: rows["income"] + 20)
    (finding,) = findings(RULE, train, pd.concat([test, nudged]))
    assert 2_000 <= finding.rows_affected <= 4_000


def test_rows_of_few_levels_match_by_necessity():
    table = sound_table()[["region", "plan", "label"]].assign(shift=np.arange(1200) % 3)
    assert findings(RULE, *halves(table)) == []


def test_each_part_of_a_split_column_is_checked():
    train, test = halves(sound_table())
    table = pd.concat([train.assign(part="train"), test.assign(part="test"), train.head(50).assign(part="Valid")])
    (finding,) = findings(RULE, table, split_column="part")
    assert (finding.dataset, finding.rows_affected) == ("valid", 50)


def test_coarse_rows_match_as_often_as_training_rows_match_each_other():
    table = sound_table(5000)[["age", "region", "plan", "label"]]
    step = np.random.default_rng(0).integers(0, 2, (2, 5000))
    table = table.assign(years_worked=table["age"] - 18 - step[0], sum_of_both=table["age"] * 7 + step.sum(axis=0))
    assert findings(RULE, *halves(table)) == []


def test_a_few_repeats_that_a_random_split_separates_are_only_noted():
    table = sound_table(4000)
    (finding,) = findings(RULE, *halves(pd.concat([table, table.head(60)]).sample(frac=1, random_state=0)))
    assert finding.severity == "info"


def test_a_copy_with_padded_cells_is_still_a_copy():
    train, test = halves(sound_table())
    copies = train.head(50).assign(region=train["region"] + " ")
    (finding,) = findings("train-test-overlap", train, pd.concat([test, copies]))
    assert finding.rows_affected == 50


def test_a_rare_class_that_is_copied_is_an_error_however_few_rows_that_is():
    train, test = halves(rare(sound_table(60_000), 0.002))
    copies = train[train["label"] == "yes"].head(36)
    (finding,) = findings(RULE, train, pd.concat([test, copies]))
    assert finding.severity == "error"
    assert "with label yes, 36 of" in finding.message
    assert finding.impact.apparent > finding.impact.corrected


@pytest.mark.parametrize("rows", [12_000, 60_000])
def test_near_copies_of_a_rare_class_are_found_and_leave_train(rows):
    train, test = halves(rare(sound_table(rows), 300 / rows))
    assert findings(RULE, train, test) == []
    nudged = train[train["label"] == "yes"].head(50).assign(income=lambda rows: rows["income"] + 20)
    (finding,) = findings(RULE, train, pd.concat([test, nudged]))
    assert (finding.severity, "with label yes" in finding.message) == ("warning", True)
    assert 45 <= finding.rows_affected <= 52
    kept = prepare(train, pd.concat([test, nudged]), config=False)[0]
    assert kept["height"].mul(kept["tenure"]).isin(nudged["height"] * nudged["tenure"]).sum() <= 3


def test_rows_beyond_the_end_of_a_counter_are_no_copies():
    rng, seconds = np.random.default_rng(0), np.arange(9000) * 40
    table = pd.DataFrame({"seconds": seconds, "days": seconds // 20_000, "a": rng.random(9000), "b": rng.random(9000)})
    table = table.assign(c=table["seconds"] ** 2, label=rng.integers(0, 2, 9000))
    assert findings(RULE, table[:7000], table[7000:]) == []


def test_a_few_near_copies_are_a_note():
    train, test = halves(sound_table(8000), 0.5)
    near = train.head(60).assign(income=train["income"] * 1.001, height=train["height"] + 0.02)
    assert [each.severity for each in findings(RULE, train, pd.concat([test, near]))] == ["info"]


def test_many_copies_are_an_error_even_if_train_repeats_itself_as_much():
    table = sound_table(1500)
    train, test = halves(pd.concat([table, table.head(400)]).sample(frac=1, random_state=0))
    assert "error" in [each.severity for each in findings(RULE, train, test)]


def test_a_few_copies_are_an_error_where_train_has_no_repeats():
    train, test = halves(sound_table(4000), 0.5)
    assert [each.severity for each in findings(RULE, train, pd.concat([test, train.head(60)]))] == ["error"]


def test_near_copies_about_as_common_as_within_train_are_no_overlap():
    rng = np.random.default_rng(0)
    base = pd.DataFrame(rng.normal(size=(9000, 6))).add_prefix("x")
    train = pd.concat([base[:4000], base[:1400] * 1.0001])
    test = pd.concat([base[1400:3800] * 1.0001, base[7400:]])
    assert findings(RULE, train, test) == []


@pytest.mark.parametrize("order", [1, -1])
def test_values_beyond_all_of_train_do_not_make_rows_alike(order):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 4, (3000, 3))).add_prefix("x")
    table = table.assign(a=np.arange(3000) / 7, b=np.arange(3000) ** 1.5, c=rng.normal(size=3000))[::order]
    assert findings(RULE, *halves(table)) == []
