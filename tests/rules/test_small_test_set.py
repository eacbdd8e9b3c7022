import re

import numpy as np

from tables import Case, findings, halves, sound_table

RULE = "small-test-set"


def faulty():
    return Case(*halves(sound_table(1000), 0.96))


def sound():
    return Case(*halves(sound_table(3000)))


def test_the_rows_that_it_asks_for_are_enough():
    (found,) = faulty().findings(RULE)
    assert found.severity == "warning"
    needed = int(re.search(r"about ([\d,]+) rows", found.message)[1].replace(",", ""))
    assert findings(RULE, faulty().train, sound_table(needed, seed=1)) == []


def test_a_fair_share_of_a_small_table_is_only_noted():
    assert [found.severity for found in findings(RULE, *halves(sound_table(150)))] == ["info"]


def test_a_perfect_score_on_few_rows_is_still_unsure():
    table = sound_table(600)
    table["label"] = np.where(table["score"] + table["tenure"] / 5 > 1, "yes", "no")
    assert findings(RULE, *halves(table, 0.97))


def test_names_a_subgroup_with_few_test_rows():
    train, test = halves(sound_table(4000))
    test = test[(test["region"] != "west") | (test.index % 40 == 0)]
    (found,) = findings(RULE, train, test, subgroup="region")
    assert f'region "west" ({(test["region"] == "west").sum()})' in found.message
