from datetime import UTC, datetime

import pytest

from dataset_audit.errors import AuditError
from dataset_audit.scan import loading
from loaded import column, load


def utc(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.usefixtures("any_batch_size")
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2.5", "+3e2", ".5", "inf", " 7 "], [1, -2.5, 300, 0.5, float("inf"), 7]),
        (["1.5", "", "NA", "null", "NaN", "None", "#N/A"], [1.5, *[None] * 6]),
        (["1,234.5", "1,234", "12,34,567.8", "999"], [1234.5, 1234, 1234567.8, 999]),
        (["1.234,5", "1.234", "1,234", "0,5"], [1234.5, 1234, 1.234, 0.5]),
        (["1 234,5", "1\xa0234\xa0567", "1'234,5"], [1234.5, 1234567, 1234.5]),
        (["$1,200.50", "-$3.10", "$-4", "5 €", "USD 6", "12.5%"], [1200.5, -3.1, -4, 5, 6, 12.5]),
        (["(1.5)", "2.5-", "\u22123.5", "($4.50)", "$(5.50)"], [-1.5, -2.5, -3.5, -4.5, -5.5]),
        (["1.5e2", "1.234", *["0,5"] * 20], [150, 1234, *[0.5] * 20]),
        (["1,234", "2,0"], [1.234, 2]),
        (["1,5e-3", "2,5E+2"], [0.0015, 250]),
        (["1.5", "?", "?", "-999"], [1.5, None, None, -999]),
        (["1000000000000000000", *["5"] * 30], [1e18, *[5] * 30]),
    ],
)
def test_numbers(cells, values):
    loaded = column(cells)
    assert (loaded.types["x"], loaded.values["x"], loaded.notes) == ("number", values, "")


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [(["1.234", "56"], ";", [1.234, 56]), (["1,234", "56"], ",", [1234, 56]), (["1,234", "56"], ";", [1.234, 56])],
)
def test_an_ambiguous_number_is_named(cells, delimiter, values):
    loaded = column(cells, delimiter)
    assert loaded.values["x"] == values
    assert f"column 'x': numbers like {cells[0]}" in loaded.notes


def test_another_column_resolves_an_ambiguous_number():
    loaded = load(b"x;y\n1.234;0,5\n56;1,25\n")
    assert (loaded.values["x"], loaded.notes) == ([1234, 56], "")


@pytest.mark.parametrize(
    "cells",
    [
        ["00123", "45678", "00007"],
        ["9007199254740993", "9007199254740992"],
        ["True", "False"],
        ["0", "1", "2", "3+"],
        ["1.2.10", "1.3.11", "2.10.12"],
        ["2011-12", "2012-13", "2013-14"],
        ["DE", "FR", "NA"],
        ["None", "Brick", "?", "unknown"],
        ["Braund, Mr. Owen Harris", "Cumings, Mrs. John Bradley (Florence Briggs Thayer)", "Ludwig van Beethoven"],
        ["did not say why at all", "moved to a new town"] * 5,
    ],
)
def test_categories_keep_their_text(cells):
    loaded = column(cells)
    assert (loaded.types["x"], loaded.values["x"]) == ("category", cells)


@pytest.mark.parametrize("levels", [["male", "female"], ["CA", "NY", "TX"], ["Gd", "TA", "Ex"]])
def test_na_is_null_except_among_countries(levels):
    assert column([*levels, "NA"]).values["x"] == [*levels, None]


@pytest.mark.parametrize(
    "sentence", ["Where is my new card", "Где моя новая карта", "我的新卡在哪里请告诉我", "أين هي بطاقتي الجديدة الآن"]
)
def test_sentences_in_any_script_are_text(sentence):
    assert column([f"{sentence} {number}" for number in range(5)]).types["x"] == "text"


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31", "2024/1/31", "31.01.2024", "1/31/2024", "31/01/24", "31 Jan 2024", "31-JAN-24", "31JAN2024"],
        *["January 31st, 2024", "Wed, 31 Jan 2024 00:00:00 GMT", "Wed Jan 31 00:00:00 +0000 2024", "2024年1月31日"],
        *["2024-01-31T05:30:00+05:30", "2024-01-30 19:00-0500", "1/31/2024 12:00 AM", "2024-01-31 00:00:00.000000000"],
    ],
)
def test_date_formats(cell):
    assert column([cell, ""]).values["x"] == [utc(2024, 1, 31), None]


def test_zones_and_far_years_may_share_a_column():
    loaded = column(["2024-01-31T01:00:00Z", "2024-01-31 02:00", "6200-01-01"])
    assert loaded.values["x"] == [utc(2024, 1, 31, 1), utc(2024, 1, 31, 2), utc(6200, 1, 1)]


def test_an_ambiguous_date_order_is_named_and_refused_as_time():
    cells = ["01/02/2024", "03/04/2024"]
    loaded = column(cells)
    assert loaded.schema.ambiguous_dates == {"x"}
    assert "--date-format" in loaded.notes
    with pytest.raises(AuditError, match="--date-format"):
        column(cells, time="x")
    assert column(cells, time="x", date_format="%m/%d/%Y").values["x"] == [utc(2024, 1, 2), utc(2024, 3, 4)]
    assert column(cells, date_format="%d/%m/%Y").values["x"] == [utc(2024, 2, 1), utc(2024, 4, 3)]


def test_serial_dates_are_named():
    assert "'order_date': the numbers look like" in load(b"order_date,pay\n45300,45300\n45310,45310\n").notes


def test_a_format_makes_dates_of_digits_only_in_the_time_column():
    assert column(["20240131"], date_format="%Y%m%d", time="x").values["x"] == [utc(2024, 1, 31)]
    assert column(["20240131"], date_format="%Y%m%d").types["x"] == "number"


@pytest.mark.usefixtures("any_batch_size")
@pytest.mark.parametrize(
    ("early", "late", "first"),
    [
        ("01/02/2024", "01/13/2024", utc(2024, 1, 2)),
        ("1.234", "1,5", 1234),
        ("123", "007", "123"),
        ("", "word", None),
        ("", "1.5", None),
    ],
)
def test_late_rows_overturn_the_guess(early, late, first, monkeypatch):
    monkeypatch.setattr(loading, "HEAD_ROWS", 5)
    values = column([early] * 30 + [late] * 3, ";").values["x"]
    assert values[0] == first
    assert values[-1] is not None


@pytest.mark.usefixtures("any_batch_size")
def test_misfits_are_recorded_with_their_rows():
    survey = column(["1.5"] * 30 + ["pending", "?", "2.5", "n/k"]).survey["x"]
    assert (survey.unparsed.rows, survey.unparsed.examples) == ((32, 35), ("pending", "n/k"))
    assert survey.placeholders["?"].rows == (33,)


def test_options_override_the_decision():
    assert column(["1", "2"], types={"x": "category"}).values["x"] == ["1", "2"]
    assert column(["007", "x"], types={"x": "number"}).values["x"] == [7, None]
    assert column(["a", "b"], text=("x",)).types["x"] == "text"
    assert column(["-999.0", "x", "1"], na_values=("-999", "x")).values["x"] == [None, None, 1]
    assert column(["DE", "FR", "NA"], na_values=("NA",)).values["x"] == ["DE", "FR", None]
