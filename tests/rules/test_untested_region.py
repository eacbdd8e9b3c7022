from tables import Case, findings, halves, sound_table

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
