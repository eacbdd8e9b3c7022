"""Remedies act on what the audit found, and on nothing else."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dataset_audit import AuditError, audit, compare, fix, split
from dataset_audit.remedies import steps
from tables import halves, sound_table, visits


def coarse(rows, seed):
    """Five answers of a survey, so that most rows repeat by chance."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.choice(4, (rows, 5), p=[0.55, 0.25, 0.15, 0.05]), columns=list("abcde"))
    return table.assign(label=(table["a"] + rng.logistic(size=rows) > 1).astype(int))


def test_with_no_option_fix_changes_nothing_and_lists_the_repairs():
    table = pd.concat([sound_table(300)] * 2, ignore_index=True)
    table = table.assign(label=["AA", "Aa", "aa"] * 200, unit=["MW", "mW"] * 300)
    table.loc[5, "region"] = table["region"][5].upper()

    fixed = fix(table)

    pd.testing.assert_frame_equal(fixed, table)
    assert "fix --drop-duplicates" in fixed.attrs["dataset_audit"]
    assert "fix --unify-spellings" in fixed.attrs["dataset_audit"]


def test_unifying_spellings_shows_the_classes_before_and_spares_sources():
    table = sound_table(400).assign(account=["6Vm9r"] * 390 + ["6VM9R"] * 10)
    table.loc[:19, "label"] = table["label"][:20].str.upper()

    fixed = fix(table, group="account", unify_spellings=True)

    before, after = (line for line in fixed.attrs["dataset_audit"].splitlines() if "400 rows" in line)
    assert ("NO" in before, "NO" in after) == (True, False)
    assert fixed["account"].equals(table["account"])


@pytest.mark.parametrize("option", ["drop_overlap", "drop_duplicates", "drop_conflicts"])
def test_rows_that_match_by_chance_stay(option):
    train, test = coarse(4200, 0), coarse(1000, 1)
    assert audit(train, test, select="duplicates,train-test-overlap", fail_on="warning").passed

    fixed, _ = fix(train, test, **{option: True})

    assert len(fixed) == len(train)
    assert "changed nothing" in fixed.attrs["dataset_audit"]


def test_true_copies_go_and_the_common_row_beside_them_stays():
    table = sound_table(3000)
    table.iloc[::4, :-1] = table.iloc[0, :-1].tolist()
    table = table[["age", "region", "plan", "score", "label"]]
    table["score"] = table["score"].where(table.index % 4 > 0)
    train, test = halves(table)
    copied = train[train["score"].notna()].head(600)
    test = pd.concat([test, copied])

    fixed, _ = fix(train, test, drop_overlap=True)

    assert fixed.index.intersection(copied.index).empty
    assert fixed["score"].isna().sum() == train["score"].isna().sum()


def test_split_keeps_equal_rows_together_only_where_the_audit_calls_them_copies():
    def shared(table):
        train, test = split(table)
        return len(test.merge(train.drop_duplicates())) / len(test)

    assert shared(coarse(2000, 0)) > 0.5
    assert shared(pd.concat([sound_table(500)] * 2)) == 0


@pytest.mark.parametrize("config", ['[per-column-ignores]\nbilled = ["target-leakage"]', 'ignore = ["leakage"]'])
def test_a_leak_that_the_config_exempts_is_kept(config):
    table = sound_table(400)
    table["billed"] = table["label"] == "yes"
    assert "billed" not in fix(table, drop_leaks=True)

    Path("dataset-audit.toml").write_text(config)

    assert "billed" in fix(table, drop_leaks=True)
    assert compare(table, repeats=2).score("linear", "nothing", "auc").mean > 0.99


def test_a_source_that_the_config_exempts_does_not_decide_the_split():
    Path("dataset-audit.toml").write_text('[per-column-ignores]\npatient = ["source-leakage"]')
    train, test = split(visits().drop(columns=["height", "tenure"]))
    assert train.attrs["dataset_audit"].startswith("Split at random")
    assert len(test)


def test_shift_weights_use_only_the_columns_that_the_audit_names():
    train, test = halves(sound_table(12_000), 0.5)
    test["score"] += 0.6
    test["height"] += 1.1
    assert [finding.columns for finding in audit(train, test, select="feature-shift").findings] == [("score",)]

    fixed, _ = fix(train, test, weights="shift")

    assert "resembles test in score." in fixed.attrs["dataset_audit"]


def test_compare_sees_the_many_levels_that_the_audit_sees():
    rng = np.random.default_rng(0)
    table, shops = sound_table(4000), rng.integers(150, size=4000)
    table["shop"] = [f"shop {shop}" for shop in shops]
    table["label"] = rng.normal(size=150)[shops] * 2 + rng.logistic(size=4000) > 0
    Path("dataset-audit.toml").write_text('[per-column-ignores]\nshop = ["source-leakage"]')
    (finding,) = audit(table, select="source-leakage", config=False).findings

    scores = compare(table, repeats=2, resample="random-under")

    for model in ("linear", "boosted"):
        assert scores.score(model, "nothing", "auc").mean > finding.impact.apparent - 0.02


def test_steps_come_in_order_and_some_exclude_each_other():
    asked = [steps.Reweight("class"), steps.DropDuplicates(), steps.Split(), steps.DropColumns(("a",))]
    assert steps.plan([*asked, steps.Split()]) == tuple(reversed(asked))
    for step in asked:
        assert step == steps.Split() or [*steps.steps_of(step.verb, step.options)] == [step]
    with pytest.raises(AuditError, match="either --weights or --resample"):
        steps.plan([*asked, steps.Resample("smote")])
