import numpy as np
import pandas as pd
import pytest

from tables import Case, findings, halves, sound_table, timed, visits

RULE = "feature-shift"


def faulty():
    train, test = halves(sound_table())
    return Case(train, test.assign(height=test["height"] + 8))


def sound():
    return Case(*halves(sound_table()))


def test_names_the_column_and_its_medians():
    case = faulty()
    (found,) = case.findings(RULE)
    assert (found.columns, found.severity, found.dataset) == (("height",), "warning", "test")
    assert f"{case.test['height'].median():.0f}"[:2] in found.message
    assert "median" in found.message


def test_the_worst_column_comes_first():
    train, test = halves(sound_table(3000))
    test = test.assign(age=test["age"] + 14, tenure=test["tenure"] + 6)
    assert [found.columns for found in findings(RULE, train, test)] == [("tenure",), ("age",)]


@pytest.mark.parametrize(
    ("column", "change", "said"),
    [
        ("income", lambda cells: cells.mask(cells.index % 4 == 0), "empty cells is 0% in train and 25% in test"),
        ("region", lambda cells: cells.mask(cells.index % 2 == 0, "west"), 'share of "west"'),
        ("score", lambda cells: cells * 3, "share of values"),
    ],
)
def test_reports_what_moved(column, change, said):
    train, test = halves(sound_table(2000))
    (found,) = findings(RULE, train, test.assign(**{column: change(test[column])}))
    assert found.columns == (column,)
    assert said in found.message


def test_a_correlation_that_reverses_is_found_jointly():
    table = sound_table(3000)
    noise = np.random.default_rng(1).normal(size=3000) * 0.4
    table["echo"] = np.where(table.index < 2100, table["score"], -table["score"]) + noise
    (found,) = findings(RULE, *halves(table))
    assert (set(found.columns), found.subject, found.severity) == ({"score", "echo"}, "joint", "warning")


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_split_by_source_is_no_shift(seed, declared):
    table = visits(40, 60, seed)
    held = table["patient"] < 112
    options = {"group": "patient"} if declared else {}
    assert findings(RULE, table[~held], table[held], **options) == []


def test_the_calendar_and_counters_are_no_shift():
    table = timed(sound_table(2400))
    table = table.assign(m=table["seen"].dt.month, total=table["tenure"].cumsum())
    assert findings(RULE, *halves(table)) == []


def test_other_spellings_are_no_shift():
    train, test = halves(sound_table())
    assert findings(RULE, train, test.assign(plan=test["plan"].replace("plus", "Plus"))) == []


def test_weights_clear_a_shift_but_cannot_cause_one():
    table = sound_table(4000)
    train, test = halves(table)
    test = pd.concat([test[test["plan"] == "plus"], test[test["plan"] == "basic"].iloc[::4]])
    weighted = train.assign(sample_weight=np.where(train["plan"] == "plus", 4.0, 1.0))
    (found,) = findings(RULE, train, test)
    assert found.remedies[-1].step.options == {"weights": "shift"}
    assert findings(RULE, weighted, test) == []
    assert findings(RULE, weighted, halves(table)[1]) == []


def test_weights_are_not_offered_where_train_has_no_such_rows():
    train, test = halves(sound_table())
    (found,) = findings(RULE, train, test.assign(height=test["height"] / 2.54))
    assert not any(remedy.step for remedy in found.remedies)


def test_weights_are_not_offered_where_they_would_leave_few_rows():
    train, test = halves(sound_table(4000))
    moved = {name: test[name] + test[name].std() for name in ("score", "height")}

    def offered(test):
        return any(remedy.python for each in findings(RULE, train, test) for remedy in each.remedies)

    assert offered(test.assign(height=test["height"] + 4))
    assert not offered(test.assign(height=moved["height"], score=moved["score"], income=test["income"] * 1.6))


def test_a_small_shift_is_a_note():
    train, test = halves(sound_table(12_000), 0.5)
    assert [each.severity for each in findings(RULE, train, test.assign(height=test["height"] + 2.9))] == ["info"]


def test_a_code_for_missing_in_train_and_nulls_in_test_are_no_shift():
    table = sound_table(3000)
    train, test = halves(table.assign(height=table["height"].mask(table.index % 3 == 0)))
    assert findings(RULE, train.fillna({"height": -999}), test) == []


def test_columns_that_shift_apart_have_causes_of_their_own():
    train, test = halves(sound_table(3000))
    found = findings(RULE, train, test.assign(height=test["height"] + 8, score=test["score"] + 0.8))
    assert len({each.cause for each in found}) == 2


def test_a_column_that_nearly_always_has_one_value_may_have_only_that_in_test():
    train, test = halves(sound_table(3000))
    train["score"] = (train["score"] > -0.6).astype(int)
    (finding,) = findings(RULE, train, test.assign(score=1))
    assert "one value there" not in finding.message


def test_a_split_in_time_may_leave_a_column_one_value():
    train, test = halves(timed(sound_table(3000)))
    (finding,) = findings(RULE, train, test.assign(age=40))
    assert finding.severity == "warning"


def test_a_joint_shift_that_is_hard_to_tell_is_a_note():
    train, test = halves(sound_table(8000), 0.5)
    for table, tie in ((train, 0.38), (test, -0.38)):
        table["height"] = 170 + 9 * tie * table["score"] + (table["height"] - 170) * (1 - tie**2) ** 0.5
    assert [(each.subject, each.severity) for each in findings(RULE, train, test)] == [("joint", "info")]
