import re

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from tables import Case, findings, halves, sound_table, visits

RULE = "unstable-split"


def faulty():
    return Case(sound_table(200))


def sound():
    return Case(sound_table(4000))


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_the_margin_is_that_of_real_test_sets(task):
    table = sound_table(600, task=task)
    signal = 1.5 * table["score"] + (table["age"] - 49) / 20
    guesses = 1 / (1 + np.exp(-signal)) if task == "binary" else 50 + 5 * signal
    (found,) = findings(RULE, table, predictions=guesses.to_numpy())
    score = roc_auc_score if task == "binary" else r2_score
    draws = np.random.default_rng(0).integers(0, 600, (200, 120))
    spread = np.std([score(table["label"][rows], guesses[rows]) for rows in draws])
    assert float(re.search(r"±([\d.]+) ", found.message)[1]) == pytest.approx(1.96 * spread, rel=0.25)


def test_few_sources_make_many_rows_unstable():
    table = visits(30, 100)
    guesses = (1 / (1 + np.exp(-table["score"]))).to_numpy()
    assert findings(RULE, table, predictions=guesses) == []
    assert findings(RULE, table, predictions=guesses, group="patient")


def test_is_skipped_where_the_split_is_given():
    assert Case(*halves(sound_table(200))).report(RULE).rules[0].status == "skipped"


def test_one_extreme_row_makes_no_warning():
    table = sound_table(3000, task="regression")
    table.loc[0, "label"] += 40 * table["label"].std()
    assert [each.severity for each in findings(RULE, table)] == ["info"]


def test_a_few_extreme_rows_make_no_warning():
    table = sound_table(3000, task="regression")
    table.loc[:14, "label"] += 25 * table["label"].std() * (table["score"][:15] + 3) / 3
    assert "warning" not in [each.severity for each in findings(RULE, table)]
