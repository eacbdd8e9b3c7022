"""Roles and the task, as inferred and as declared."""

import numpy as np
import pandas as pd
import pytest

from dataset_audit import AuditError, audit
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
        ({"target": ("lable",)}, "did you mean 'label'"),
        ({"target": ("label",), "exclude": ("label",)}, "two roles"),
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


def types_and_task(table, **options):
    results = audit(table, select="constant-column", config=False, **options).verdicts[0].results
    return {column.name: (column.type, column.role) for column in results.datasets[0].columns}, results.task


@pytest.mark.parametrize("as_file", [False, True])
def test_numbers_written_as_yyyymmdd_are_dates_unless_one_is_none(as_file, tmp_path):
    days = pd.date_range("2023-01-01", periods=100).strftime("%Y%m%d").astype(int).repeat(120)
    table = sound_table(len(days)).assign(
        x=days, late_slip=[*days[:-1], 20231345], seats=20230101 + np.arange(len(days)) % 28
    )
    if as_file:
        table.to_csv(tmp_path / "days.csv", index=False)
        table = tmp_path / "days.csv"
    columns = types_and_task(table)[0]
    assert [columns[name] for name in ("x", "late_slip", "seats")] == [
        ("datetime", "time"),
        *[("number", "feature")] * 2,
    ]


@pytest.mark.parametrize(
    ("name", "periods", "role"),
    [("week", 100, "time"), ("date_block_num", 34, "time"), ("week", 52, "feature"), ("tenure_week", 100, "feature")],
)
def test_a_counter_of_periods_is_a_clock(name, periods, role):
    assert types_and_task(sound_table().assign(**{name: np.arange(1200) % periods}))[0][name][1] == role


@pytest.mark.parametrize("mean", [0.6, 1.5, 3])
def test_a_count_is_no_set_of_rare_classes(mean):
    assert (
        types_and_task(sound_table(5000).assign(label=np.random.default_rng(0).poisson(mean, 5000)))[1] == "regression"
    )


def test_numbered_classes_of_uneven_size_are_no_count():
    label = np.repeat(range(6), [700, 100, 250, 40, 100, 10])
    assert types_and_task(sound_table().assign(label=label))[1] == "classification"


@pytest.mark.parametrize(("first", "is_time"), [(1970, True), (70, True), (1, False)])
def test_a_file_that_is_listed_by_year_is_dated_by_it(first, is_time):
    report = audit(sound_table().assign(year=first + np.arange(1200) // 100), select="constant-column")
    assert (report.datasets[0].columns[-1].role == "time") is is_time
