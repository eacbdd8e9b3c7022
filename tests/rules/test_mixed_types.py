from tables import Case, findings, halves, sound_table, timed

RULE = "mixed-types"


def with_cells(table, column, cells):
    table = table.astype({column: object})
    for row, cell in cells.items():
        table.loc[row, column] = cell
    return table


def faulty():
    return Case(with_cells(sound_table(), "income", dict.fromkeys(range(900, 906), "pending") | {7: "ask Ms Roe"}))


def sound():
    table = sound_table()
    return Case(
        table.assign(children=["0", "1", "2", "3+"] * 300, ticket=[f"A{n}" if n % 3 else n for n in table.index])
    )


def test_lists_the_cells_and_quotes_only_shared_text():
    [finding] = faulty().findings(RULE)
    assert (finding.severity, finding.columns, finding.rows_affected) == ("warning", ("income",), 7)
    assert [row.number for row in finding.rows] == [7, *range(900, 906)]
    assert "'pending'" in finding.message
    assert "Roe" not in finding.message


def test_a_day_that_the_calendar_lacks_is_no_date():
    [finding] = findings(RULE, with_cells(timed(sound_table()), "seen", {5: "2024-02-30 10:00:00"}))
    assert [row.number for row in finding.rows] == [5]


def test_placeholders_are_left_to_disguised_missing():
    assert findings(RULE, with_cells(sound_table(), "income", {1: "?", 2: "unknown"})) == []


def test_finds_two_decimal_marks():
    [finding] = findings(RULE, with_cells(sound_table(), "income", {1: "1200,50"}))
    assert "decimal comma in 1" in finding.message


def test_measurements_among_many_words_are_a_note():
    [finding] = findings(RULE, with_cells(sound_table(), "height", {row: f"{row} cm" for row in range(400)}))
    assert (finding.severity, finding.rows_affected) == ("info", 400)


def test_a_column_that_differs_wholly_in_test_is_left_to_schema_mismatch():
    train, test = halves(sound_table())
    assert findings(RULE, train, test.assign(income="high")) == []
