import pytest

from tables import Case, findings, halves, sound_table

RULE = "schema-mismatch"


def faulty():
    train, test = halves(sound_table())
    return Case(train, test.drop(columns="tenure").assign(age="young", region=None, remarks="none"))


def sound():
    train, test = halves(sound_table().assign(row_id=range(1200)))
    return Case(train, test.drop(columns=["label", "row_id"]).rename(columns=str.upper).astype({"AGE": str}))


def test_grades_each_difference():
    assert {finding.columns[0]: finding.severity for finding in faulty().findings(RULE)} == {
        "tenure": "error",
        "age": "error",
        "region": "warning",
        "remarks": "info",
    }


def test_a_renamed_column_is_one_finding():
    train, test = halves(sound_table())
    [finding] = findings(RULE, train, test.rename(columns={"height": "height_cm"}))
    assert finding.columns == ("height", "height_cm")


def test_another_order_is_a_note():
    train, test = halves(sound_table())
    assert [finding.severity for finding in findings(RULE, train, test.iloc[:, ::-1])] == ["info"]


def test_a_sparse_column_may_be_empty_in_a_small_test_set():
    train, test = halves(sound_table().assign(rare=[1.5, 2.5] + [None] * 1198))
    assert findings(RULE, train, test) == []


def test_an_excluded_column_may_be_absent():
    train, test = halves(sound_table())
    assert findings(RULE, train, test.drop(columns="tenure"), exclude="tenure") == []


def test_the_target_under_another_name_is_known_by_its_classes():
    train, test = halves(sound_table())
    (finding,) = findings(RULE, train, test.rename(columns={"label": "verdict"}))
    assert finding.columns == ("label", "verdict")


def test_an_empty_target_or_a_second_column_of_classes_is_no_error():
    train, test = halves(sound_table())
    assert findings(RULE, train, test.assign(label=None)) == []
    assert [each.severity for each in findings(RULE, train, test.assign(guess=test["label"]))] == ["info"]


@pytest.mark.parametrize(
    ("name", "options", "drops"), [("y", {}, False), ("y", {"target": "y"}, True), ("label", {}, True)]
)
def test_an_absent_column_is_dropped_only_once_the_label_is_sure(name, options, drops):
    train, test = halves(sound_table().rename(columns={"label": name}))
    (finding,) = findings(RULE, train, test.drop(columns="height"), **options)
    assert (finding.remedies[0].step is not None) is drops
