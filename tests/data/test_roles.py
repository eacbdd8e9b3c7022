"""Roles and the task, as inferred and as declared."""

import numpy as np
import pandas as pd
import pytest

from dataset_audit import AuditError
from dataset_audit.config.settings import Settings
from dataset_audit.engine import run
from tables import sound_table, timed

RNG = np.random.default_rng(0)


def described(table, **settings):
    return run.run(table, None, Settings(**settings), rules=[])


def roles(table, **settings):
    columns = described(table, **settings).datasets[0].columns
    return {column.name: column.role for column in columns if column.role != "feature"}


def test_conventional_columns_need_no_option():
    table = timed(sound_table(300)).assign(
        code=[f"c{row}" for row in range(300)],
        counter=np.arange(300) + 17,
        sample_weight=1.5,
        birth_date=pd.date_range("1970-01-01", periods=300),
        full_name=[f"Patient Number{row}" for row in range(300)],
        cents=RNG.integers(0, 10**9, 300),
    )
    assert roles(table[table.columns[::-1]]) == {
        "label": "target",
        "seen": "time",
        "code": "id",
        "counter": "id",
        "sample_weight": "weight",
    }


def test_a_coordinate_is_no_target_and_likely_ones_are_named():
    table = sound_table(300).rename(columns={"score": "x", "height": "y", "label": "churned"})
    assert roles(table) == {}
    assert described(table).target_candidates[0] == "churned"


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (RNG.integers(0, 2, 900), "classification"),
        (RNG.choice([0.5, 1.5], 900), "classification"),
        (RNG.integers(1, 8, 900), "classification"),
        (RNG.integers(0, 26, 900), "classification"),
        (RNG.geometric(0.55, 900) - 1, "regression"),
        (RNG.poisson(6, 900), "regression"),
        (RNG.integers(18, 90, 900), "regression"),
        (RNG.normal(size=900), "regression"),
    ],
)
def test_the_task_follows_from_the_target(values, task):
    assert described(sound_table(900).assign(label=values)).task == task


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target": "lable"}, "did you mean 'label'"),
        ({"target": "label", "exclude": ("label",)}, "two roles"),
        ({"task": "regression"}, "one number a row"),
        ({"positive": "ys"}, "did you mean 'yes'"),
        ({"time": "region"}, "neither dates nor numbers"),
        ({"weight": "score"}, "none below zero"),
        ({"group_pattern": "x"}, "needs --group"),
        ({"group": ("region",), "group_pattern": "("}, "not a regular expression"),
        ({"split_column": "region"}, "must hold train, test or valid"),
    ],
)
def test_a_role_that_does_not_fit_is_refused(settings, cause):
    with pytest.raises(AuditError, match=cause):
        described(sound_table(100), **settings)
