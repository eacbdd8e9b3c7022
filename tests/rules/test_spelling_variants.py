import string

import pytest

from dataset_audit.analysis.values.spelling import usual_spellings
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


@pytest.mark.parametrize("role", ["group", "id"])
def test_sources_and_ids_have_no_variants(role):
    assert findings(RULE, sound_table().assign(clinic=["roe", "Roe ", *["Roe"] * 8] * 120), **{role: "clinic"}) == []


@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["MW", "mW", "kW"], ["AA"] * 25 + ["Aa"] * 13 + ["aa"] * 2])
def test_common_levels_that_differ_by_case_are_only_a_note(levels):
    table = sound_table().assign(label=levels * (1200 // len(levels)))
    [finding] = findings(RULE, table)
    assert (finding.severity, finding.subject) == ("info", "case")
    assert usual_spellings(table["label"].value_counts().to_dict()) == {}


def test_a_slip_is_found_beside_levels_that_differ_by_case():
    assert usual_spellings({"MW": 500, "mW": 400, "mw": 2, "mW.": 3}) == {"mw": "MW", "mW.": "mW"}


@pytest.mark.parametrize("padded", [1, 400, 799])
def test_a_padded_spelling_is_a_warning_however_common(padded):
    units = ["finishing "] * padded + ["finishing"] * (800 - padded) + ["sewing"] * 400
    [finding] = findings(RULE, sound_table().assign(unit=units))
    assert (finding.severity, finding.rows_affected) == ("warning", padded)
    assert "'finishing ' for 'finishing'" in finding.message


def test_padding_counts_only_where_the_tables_differ_in_it():
    train, test = halves(sound_table())
    padded_train, padded_test = (table.assign(region=" " + table["region"]) for table in (train, test))
    assert findings(RULE, padded_train, padded_test) == []
    [finding] = findings(RULE, train, padded_test)
    assert (finding.severity, finding.dataset, finding.rows_affected) == ("warning", "test", len(test))
