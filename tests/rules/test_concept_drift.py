import numpy as np
import pytest

from tables import Case, findings, sound_table, timed

RULE = "concept-drift"


def lost(task="binary"):
    table = timed(sound_table(1500, task=task))
    table.loc[900:, "label"] = np.random.default_rng(0).permutation(table.loc[900:, "label"])
    return table


def faulty():
    return Case(lost())


def sound():
    return Case(timed(sound_table(1500)))


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_dates_the_loss_and_measures_it(task):
    (found,) = findings(RULE, lost(task).sample(frac=1, random_state=0))
    assert "2024-04-" in found.message
    assert found.impact.apparent - found.impact.corrected > 0.15


def test_finds_a_reversal_that_hides_the_relationship_altogether():
    table = timed(sound_table(1500))
    table.loc[750:, "label"] = table.loc[750:, "label"].map({"yes": "no", "no": "yes"})
    (found,) = findings(RULE, table)
    assert "most for score" in found.message


def test_new_inputs_under_the_same_relationship_are_no_concept_drift():
    table = sound_table(3000)
    narrow = table["score"].abs() < 0.4
    assert findings(RULE, timed(table.iloc[np.argsort(narrow, kind="stable")])) == []


def test_a_new_mix_of_labels_is_no_concept_drift():
    table = sound_table(4000)
    kept = (table.index < 2000) | (table["label"] == "no") | (table.index % 12 == 0)
    assert findings(RULE, timed(table[kept])) == []
