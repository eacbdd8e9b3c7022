import numpy as np
import pytest

from tables import Case, findings, halves, sound_table, timed, visits, wander

RULE = "uncovered-region"
CUTS = {
    ("age",): "40 <= age <= 49",
    ("age", "tenure"): "age > 60 and tenure > 7",
    ("score", "region"): "score > 0 and region in ['north', 'west']",
    ("age", "tenure", "plan"): "age > 48 and tenure < 5 and plan == 'plus'",
}


def without(cut, rows=3000, seed=0):
    train, test = halves(sound_table(rows, seed))
    return Case(train[~train.eval(cut)], test)


def faulty():
    return without(CUTS["age", "tenure"])


def sound():
    return Case(*halves(sound_table(3000)))


@pytest.mark.parametrize("columns", CUTS)
def test_one_hole_is_one_finding_on_the_fewest_columns(columns):
    (finding,) = without(CUTS[columns]).findings("coverage")
    assert (finding.rule, finding.severity, finding.columns) == (RULE, "warning", columns)


def test_the_condition_is_readable_and_counted_exactly():
    case = without(CUTS["age",])
    (finding,) = case.findings(RULE)
    assert "where age is 40 to 49, but train has 0 rows" in finding.message
    assert finding.rows_affected == case.test["age"].between(40, 49).sum()


def test_the_heat_map_marks_the_empty_cells():
    train, test = faulty().findings(RULE)[0].evidence
    assert sum(train.cells[y][x] for y, x in train.marked) <= 2
    assert sum(test.cells[y][x] for y, x in test.marked) > 50


def test_the_fingerprint_survives_other_rows():
    first, second = (without(CUTS["age", "tenure"], rows, seed).findings(RULE) for rows, seed in ((3000, 0), (4000, 1)))
    assert first[0].fingerprint == second[0].fingerprint


def test_found_among_many_columns():
    table = sound_table(1500)
    noise = np.random.default_rng(1).normal(size=(1500, 60))
    train, test = halves(table.assign(**{f"x{place}": column for place, column in enumerate(noise.T)}))
    assert [finding.columns for finding in findings(RULE, train[train["x59"].abs() > 0.3], test)] == [("x59",)]


@pytest.mark.parametrize("seed", range(8))
def test_random_splits_are_quiet(seed):
    assert findings([RULE, "untested-region"], *halves(sound_table(150 * (seed + 1), seed))) == []


def test_a_shifted_column_is_left_to_feature_shift():
    train, test = halves(sound_table(6000))
    assert findings([RULE, "untested-region"], train, test.assign(score=test["score"] + 0.9)) == []


def test_later_years_and_new_sources_are_no_regions():
    table = sound_table(2000)
    assert findings(RULE, *halves(table.assign(year=2015 + table.index // 200))) == []
    assert findings(RULE, *halves(timed(table).assign(sequence=table.index // 5))) == []
    patients = visits(40, 50).sort_values("patient")
    assert findings(RULE, *halves(patients), group="patient") == []
    assert findings(RULE, *halves(patients.assign(patient="p" + patients["patient"].astype(str)))) == []


def test_months_that_train_has_not_reached_are_no_region():
    table = timed(sound_table(2800))
    table["month"] = table["seen"].dt.month_name()
    assert findings(RULE, *halves(table)) == []


def test_a_counter_that_goes_on_in_test_is_no_region():
    assert findings(RULE, *halves(sound_table(3000).assign(batch=np.arange(3000) // 10))) == []


def test_an_odometer_that_goes_on_in_a_later_test_set_is_no_region():
    table = timed(sound_table(3000))
    assert findings(RULE, *halves(table.assign(mileage=table["tenure"].cumsum()))) == []


def test_nulls_that_only_test_has_are_left_to_feature_shift():
    train, test = halves(sound_table(3000))
    assert findings(RULE, train, test.assign(height=test["height"].mask(test.index % 4 == 0))) == []


def test_a_split_by_an_undeclared_category_leaves_out_its_attributes_by_chance():
    rng, make = np.random.default_rng(0), np.arange(3000) // 100
    table = sound_table(3000).assign(make=[f"m{each}" for each in make], power=rng.normal(size=30).round(2)[make])
    assert [each.columns for each in findings(RULE, *halves(table)) if "power" in each.columns] == []


def test_a_slow_series_visits_new_values_by_chance():
    table = timed(sound_table(3000)).assign(a=wander(3000, 0.995, 1), b=wander(3000, 0.995, 2))
    assert findings(RULE, *halves(table)) == []


def test_whole_numbers_far_beyond_train_are_no_counter():
    train, test = halves(sound_table(3000))
    assert [each.columns for each in findings(RULE, train, test.assign(age=test["age"] + 200))] == [("age",)]


def test_a_month_that_a_random_split_lacks_is_a_region():
    train, test = halves(sound_table(3000).assign(month=np.arange(3000) % 12 + 1))
    assert [each.columns for each in findings(RULE, train[train["month"] != 6], test)] == [("month",)]
