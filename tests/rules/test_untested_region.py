import pytest

from tables import Case, findings, halves, sound_table, timed

RULE = "untested-region"


def faulty():
    train, test = halves(sound_table(2000))
    return Case(train, test[test["age"] <= 65])


def sound():
    return Case(*halves(sound_table(2000)))


def test_counts_the_training_rows_that_go_untested():
    case = faulty()
    (finding,) = case.findings(RULE)
    assert "where age > 65, but test has 0 rows" in finding.message
    assert (finding.severity, finding.rows_affected) == ("warning", (case.train["age"] > 65).sum())


def test_a_level_that_test_spells_otherwise_is_not_untested():
    train, test = halves(sound_table(2000))
    assert findings(RULE, train, test.replace({"north": "North"})) == []


@pytest.mark.parametrize(("dated", "severity"), [(False, "warning"), (True, "info")])
def test_a_later_test_set_need_not_cover_all_of_train(dated, severity):
    train, test = halves(timed(sound_table(4000)) if dated else sound_table(4000))
    assert [each.severity for each in findings(RULE, train, test[test["age"] < 65])] == [severity]


def test_a_small_untested_region_is_a_note():
    train, test = halves(sound_table(12_000), 0.5)
    assert [each.severity for each in findings(RULE, train, test[test["age"] < 77])] == ["info"]
