import numpy as np
import pytest

from tables import Case, findings, halves, rare, sound_table, timed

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


def test_missing_labels_in_test_are_no_shift():
    train, test = halves(sound_table(3000))
    assert findings(RULE, train, test.assign(label=test["label"].mask(test.index % 2 == 0))) == []


@pytest.mark.parametrize(("classes", "share", "count"), [(2, 0.045, 1), (2, 0.026, 0)])
def test_a_rare_class_must_double(classes, share, count):
    train, test = rare(sound_table(20_000), 0.018), rare(sound_table(20_000, 1), share, 1)
    assert len(findings(RULE, train, test)) == count


def more_of_one_class(table):
    train, test = halves(table, 0.5)
    return train, test[(test["label"] == "yes") | (test.index % 4 == 0)]


@pytest.mark.parametrize(
    ("table", "options", "advice"),
    [
        (sound_table(3000), {}, "pool the tables"),
        (timed(sound_table(3000)), {}, "moves with time"),
        (sound_table(3000), {"keep_test": True}, "from one test set to the next"),
        (sound_table(3000).assign(site=np.arange(3000) // 10), {"group": "site"}, "from one test set to the next"),
    ],
    ids=["random", "in time", "benchmark", "by source"],
)
def test_only_a_random_split_is_told_to_split_again(table, options, advice):
    (finding,) = findings(RULE, *more_of_one_class(table), **options)
    assert advice in finding.remedies[0].text


def links(train, test):
    return [each.message for each in findings(RULE, train, test) if each.subject == "link"]


def test_later_labels_may_lose_their_link_but_not_mirror_it():
    train, test = halves(timed(sound_table(4000)))
    assert links(train, test.assign(label=np.roll(test["label"], 1))) == []
    (message,) = links(train, test.assign(label=test["label"].map({"yes": "no", "no": "yes"})))
    assert "inverted" in message


def test_labels_are_sound_while_one_feature_keeps_its_link():
    train, test = halves(sound_table(6000))
    assert links(train, test.assign(score=-test["score"])) == []


def test_a_lone_feature_that_loses_its_link_does_not_blame_the_labels():
    train, test = halves(sound_table(4000).drop(columns="age"))
    assert links(train, test.assign(score=np.roll(test["score"], 1))) == []


def test_a_link_that_turns_only_a_little_in_later_rows_is_no_inversion():
    train, test = halves(timed(sound_table(8000)))
    flipped = test["label"].map({"yes": "no", "no": "yes"})
    assert links(train, test.assign(label=flipped.where(test.index % 10 < 7, test["label"]))) == []


def test_labels_that_are_merely_noisier_in_test_are_not_miscoded():
    train, test = halves(sound_table(6000))
    assert links(train, test.assign(label=test["label"].where(test.index % 5 < 2, np.roll(test["label"], 7)))) == []
