from tables import Case, findings, halves, sound_table, timed

RULE = "missing-values"


def emptied(table, column, every):
    return table.assign(**{column: table[column].mask(table.index % every == 0)})


def faulty():
    return Case(emptied(sound_table(), "income", 10))


def sound():
    return Case(sound_table().assign(country=["DE", "FR", "NA"] * 400, veneer=["None", "Brick"] * 600))


def test_ordinary_gaps_are_a_note():
    [finding] = faulty().findings(RULE)
    assert (finding.severity, finding.message) == ("info", "Empty in 120 of 1,200 rows (10%).")
    assert [row.number for row in finding.rows[:2]] == [0, 10]


def test_gaps_only_in_test_are_a_warning_unless_they_may_be_chance():
    train, test = halves(sound_table())
    assert [finding.severity for finding in findings(RULE, train, emptied(test, "region", 5))] == ["warning"]
    assert [finding.severity for finding in findings(RULE, train, emptied(test, "region", 1000))] == ["info"]


def test_gaps_in_the_declared_time_are_a_warning():
    [finding] = findings(RULE, emptied(timed(sound_table()), "seen", 20), time="seen")
    assert finding.severity == "warning"


def test_cells_that_do_not_fit_are_not_empty():
    [finding] = findings(RULE, sound_table().assign(dose=["?", "pending", None, *[1.5, 2.5, 4] * 399]))
    assert [row.number for row in finding.rows] == [2]
    assert finding.rows_affected == 1
