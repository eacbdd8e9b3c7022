from tables import Case, findings, sound_table

RULE = "constant-column"


def faulty():
    return Case(sound_table().assign(country="US", version=3, notes=None))


def sound():
    return Case(sound_table().assign(flag=[1, None] * 600))


def test_finds_constant_and_empty_columns():
    assert {finding.columns[0]: finding.message for finding in faulty().findings(RULE)} == {
        "country": "The same value in all 1,200 training rows.",
        "version": "The same value in all 1,200 training rows.",
        "notes": "Empty in all 1,200 training rows.",
    }


def test_a_constant_target_is_an_error():
    [finding] = findings(RULE, sound_table().assign(label="yes"))
    assert (finding.severity, finding.columns) == ("error", ("label",))
