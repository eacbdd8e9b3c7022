import numpy as np
import pytest

from tables import Case, findings, sound_table

RULE = "subgroup-label-skew"


def skewed(task="binary"):
    table = sound_table(task=task)
    noise = np.random.default_rng(1).normal(size=len(table))
    return table.assign(sex=np.where(table["score"] + noise > 0, "m", "f"))


def faulty():
    return Case(skewed(), options={"subgroup": "sex"})


def sound():
    return Case(sound_table(), options={"subgroup": ["region", "plan"]})


def test_gives_each_groups_rate():
    (finding,) = faulty().findings(RULE)
    rates = (skewed()["label"] == "yes").groupby(skewed()["sex"]).mean()
    assert f"{rates['m']:.1%} where sex is m" in finding.message


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_other_tasks(task):
    assert [finding.columns for finding in findings(RULE, skewed(task), subgroup=["sex", "plan"])] == [("sex",)]


def test_weights_that_undo_the_association_clear_it():
    table = skewed()
    weights = 1 / table.groupby(["sex", "label"])["sex"].transform("size")
    assert findings(RULE, table.assign(sample_weight=weights), subgroup="sex") == []
