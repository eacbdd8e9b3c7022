import string

import pytest

from tables import Case, findings, halves, sound_table

RULE = "spelling-variants"


def faulty():
    table = sound_table()
    table.loc[::10, "region"] = table["region"].str.upper()
    return Case(table)


def sound():
    return Case(sound_table().assign(mark=["A+", "A-", "C", "C++", "<=50K", ">50K", "1 2", "12"] * 150))


def test_counts_the_rows_with_the_rarer_spellings():
    [finding] = faulty().findings(RULE)
    assert (finding.severity, finding.columns, finding.rows_affected) == ("warning", ("region",), 120)
    assert [row.number for row in finding.rows[:3]] == [0, 10, 20]


@pytest.mark.parametrize("variant", ["são paulo", "São  Paulo", "SãoPaulo", "Sa\u0303o Paulo", "São Paulo."])
def test_one_slip_is_a_note(variant):
    [finding] = findings(RULE, sound_table().assign(city=[variant, "Lima"] + ["São Paulo"] * 1198))
    assert (finding.severity, finding.rows_affected) == ("info", 1)


def test_a_target_spelled_otherwise_in_test_is_an_error():
    train, test = halves(sound_table())
    [finding] = findings(RULE, train, test.assign(label=test["label"] + "."))
    assert (finding.severity, finding.dataset, finding.rows_affected) == ("error", "test", len(test))


def test_the_letters_of_an_alphabet_are_different_classes():
    assert findings(RULE, sound_table(1040).assign(label=list(string.ascii_letters) * 20)) == []


def test_does_not_name_sources():
    table = sound_table().assign(clinic=["Roe", "roe", "Doe", "Roe"] * 300)
    [finding] = findings(RULE, table, group="clinic")
    assert "roe" not in repr((finding.message, finding.evidence)).lower()
