import numpy as np

from tables import Case, findings, halves, sound_table

RULE = "label-shift"


def faulty():
    train, test = halves(sound_table(2000))
    return Case(train, test[(test["label"] == "no") | (test.index % 3 == 0)])


def sound():
    return Case(*halves(sound_table()))


def test_gives_both_shares():
    case = faulty()
    (found,) = case.findings(RULE)
    assert (found.columns, found.severity) == (("label",), "warning")
    for table in (case.train, case.test):
        assert f"{(table['label'] == 'yes').mean():.1%}".replace(".0%", "%") in found.message


def test_a_rare_class_that_triples_is_a_warning():
    table = sound_table(20_000)
    chance = np.where(table.index < 14_000, 0.01, 0.03)
    table["label"] = (np.random.default_rng(0).random(20_000) < chance).astype(int)
    assert [found.severity for found in findings(RULE, *halves(table))] == ["warning"]


def test_a_regression_target_is_compared_by_its_values():
    train, test = halves(sound_table(task="regression"))
    (found,) = findings(RULE, train, test.assign(label=test["label"] + 10))
    assert "median" in found.message


def test_other_spellings_and_unseen_classes_are_left_to_their_rules():
    train, test = halves(sound_table())
    assert findings(RULE, train, test.assign(label=test["label"] + ".")) == []
    assert findings(RULE, train, test.assign(label=test["label"].mask(test.index % 3 == 0, "maybe"))) == []


def test_is_skipped_without_test_labels():
    train, test = halves(sound_table())
    assert Case(train, test.drop(columns="label")).report(RULE).rules[0].status == "skipped"
