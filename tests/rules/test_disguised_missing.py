import numpy as np
import pandas as pd
import pytest

from tables import Case, findings, halves, sound_table, timed

RULE = "disguised-missing"


def planted(table, column, value, every=20):
    cells = table[column].astype(object) if isinstance(value, str) else table[column]
    return table.assign(**{column: cells.mask(table.index % every == 0, value)})


def faulty():
    return Case(planted(planted(sound_table(), "height", -999), "region", "?"))


def sound(seed=0):
    rng, rows = np.random.default_rng(seed), 1200
    return Case(
        sound_table(rows, seed).assign(
            visits=rng.poisson(3, rows),
            spending=rng.lognormal(4, 1, rows).round(2) * (rng.random(rows) < 0.6),
            garage_area=rng.normal(500, 90, rows).round() * (rng.random(rows) < 0.9),
            percentile=rng.integers(0, 100, rows),
            vote=rng.choice([-1, 0, 1], rows),
            change=rng.poisson(9, rows) - 1,
            price=rng.choice([49, 99, 149, 199, 999], rows),
            degrees=rng.normal(12, 6, rows).round(),
            strand=rng.choice(["+", "-"], rows),
        )
    )


@pytest.mark.parametrize("seed", range(1, 6))
def test_ordinary_zeros_nines_and_signs_are_no_finding(seed):
    assert sound(seed).findings(RULE) == []


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *[("score", -999), ("score", 99), ("score", -200), ("age", 999), ("age", -1), ("income", -9)],
        *[("height", 0), ("tenure", -1), ("income", 9999999), ("height", "?"), ("age", "unknown")],
    ],
)
def test_finds_a_code_among_numbers(column, value):
    [finding] = findings(RULE, planted(sound_table(), column, value))
    assert (finding.severity, finding.columns, finding.subject) == ("warning", (column,), str(value))
    assert finding.rows_affected == 60


def test_finds_a_code_inside_the_range():
    table = sound_table()
    [finding] = findings(RULE, planted(table.assign(score=table["score"] * 5000), "score", -999))
    assert finding.subject == "-999"


def test_finds_each_code_of_a_codebook():
    table = sound_table().assign(answer=[1, 2, 3, 4, 5, 2, 3, 97, 98, 99] * 120)
    assert sorted(finding.subject for finding in findings(RULE, table)) == ["97", "98", "99"]


def test_finds_a_placeholder_date():
    [finding] = findings(RULE, planted(timed(sound_table()), "seen", pd.Timestamp("1970-01-01")))
    assert finding.subject == "1970-01-01"


def test_a_placeholder_level_is_a_note_but_a_placeholder_class_a_warning():
    table = planted(planted(sound_table(), "region", "Unknown"), "label", "n.a.")
    assert {finding.subject: finding.severity for finding in findings(RULE, table)} == {
        "Unknown": "info",
        "n.a.": "warning",
    }


def test_finds_a_code_that_only_test_has():
    train, test = halves(sound_table())
    assert [finding.dataset for finding in findings(RULE, train, planted(test, "age", -99))] == ["test"]


def test_a_declared_null_is_no_longer_disguised():
    assert faulty().findings(RULE, na_values=["-999", "?"]) == []


def test_one_placeholder_in_many_number_columns_is_one_warning():
    table = sound_table().astype({"age": object, "score": object})
    table.loc[:9, "age"] = table.loc[:29, "score"] = "?"
    found = findings("disguised-missing", table)
    assert [(each.columns, each.severity, each.twin_of) for each in found] == [
        (("score",), "warning", None),
        (("age",), "info", "score"),
    ]


@pytest.mark.parametrize("word", ["N/A", "null", "NA", "nan"])
def test_a_null_word_in_typed_data_is_reported_only_in_a_feature(word):
    table = sound_table().assign(site=[f"s{row % 40}" for row in range(1200)])
    for column in ("region", "label", "site"):
        table = planted(table, column, word)
    [finding] = findings(RULE, table, group="site")
    assert (finding.columns, finding.subject, finding.rows_affected) == (("region",), word, 60)


@pytest.mark.parametrize("codes", [["DE", "FR", "NA"], ["EMEA", "APAC", "NA"]])
def test_na_among_regions_is_a_region(codes):
    assert findings(RULE, sound_table().assign(region=codes * 400)) == []
