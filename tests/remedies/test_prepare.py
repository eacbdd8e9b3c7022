import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from dataset_audit import AuditError, audit, prepare
from dataset_audit.remedies.prepare import layout
from tables import halves, panel, rare, recording, sound_table, stays, timed


def parts(folder="ready"):
    return {path.stem: pd.read_csv(path) for path in Path(folder).glob("*.csv")}


def own_score(train, test):
    columns = list(train.drop(columns="label").select_dtypes("number"))
    model = HistGradientBoostingClassifier(max_iter=40).fit(train[columns], train["label"])
    return roc_auc_score(test["label"], model.decision_function(test[columns]))


@pytest.fixture
def faulty_split():
    table = stays()
    table[:1900].to_csv("train.csv", index=False)
    table[1800:].to_csv("test.csv", index=False)


def test_the_printed_commands_all_succeed_and_the_last_ends_clean(faulty_split, shell):
    commands = re.findall(r"audit (?:prepare|fix|split) .*", shell("audit train.csv --test test.csv").out)
    runs = [shell(command) for command in commands]
    assert commands[-1].startswith("audit prepare")
    assert not any(run.status for run in runs)
    written = parts()
    train, test = written["train"], written["test"]
    assert "billed" not in train
    assert "billed" not in test
    assert train["score"].min() > -10
    assert not set(train["patient"]) & set(test["patient"])
    assert len(train) + len(test) == 2500
    assert set(written["changes"]["change"]) == {"dropped", "blanked"}
    assert runs[-1].out.rstrip().endswith("they agree")
    assert shell("audit --config ready/dataset-audit.toml").status == 0


@pytest.mark.parametrize("table", [stays(4000), recording(6000)], ids=["stays", "recording"])
def test_another_model_scores_the_honest_score_on_the_result(table):
    honest = audit(table).score.honest
    assert own_score(*halves(table.sample(frac=1, random_state=0))) > honest + 0.15
    assert own_score(*prepare(table)) == pytest.approx(honest, abs=0.1)


def test_the_check_fails_a_split_that_still_leaks(monkeypatch):
    plan_split = layout.plan_split

    def at_random(*args):
        plan = plan_split(*args)
        return replace(plan, constraints=replace(plan.constraints, sources=()))

    monkeypatch.setattr(layout, "plan_split", at_random)
    result = prepare(recording(), out="ready")
    assert result.exit_status == 1
    assert "they disagree: a leak may remain" in repr(result)
    with pytest.raises(AuditError, match="failed its check"):
        prepare(recording())


def test_a_repair_that_uncovers_copies_is_followed_up():
    table = sound_table(1500)
    train, test = table[:1000].copy(), pd.concat([table[1000:], table[:200].assign(region=table["region"] + " ")])
    train, test = prepare(train, test)
    assert len(train) == 800
    assert len(test) == 700
    assert test["region"].nunique() == 4


def test_a_dry_run_writes_nothing_and_an_earlier_result_is_not_overwritten_unasked(faulty_split, shell):
    assert "Drop billed" in shell("audit prepare train.csv --out ready --dry-run").out
    assert not Path("ready").exists()
    assert shell("audit prepare train.csv --out ready --valid-size 0.2").status == 0
    assert shell("audit prepare train.csv --out ready").status == 2
    assert shell("audit prepare train.csv --out ready --force").status == 0
    assert set(parts()) == {"train", "test", "changes"}
    assert shell("audit prepare train.csv --out . --force").status == 2


def test_the_user_answers_for_a_column():
    assert "billed" in prepare(stays(), known="billed")[0]
    result = prepare(stays(), drop="tenure", out="ready")
    assert "Drop tenure (--drop)" in repr(result)
    assert "tenure" not in pd.read_parquet(result.files[0])


def test_a_sound_split_is_kept():
    given = halves(sound_table())
    for before, after in zip(given, prepare(*given), strict=True):
        pd.testing.assert_frame_equal(after, before)


@pytest.mark.parametrize("unlabelled", [False, True])
def test_a_benchmark_is_never_pooled(unlabelled):
    train, test = halves(stays())
    test = test.drop(columns="label") if unlabelled else test
    prepare(train, test, out="ready", target="label", keep_test=not unlabelled)
    assert pd.read_parquet("ready/test.parquet")["income"].tolist() == test["income"].tolist()
    assert Path("ready/valid.parquet").exists() == unlabelled


def test_three_parts_share_no_source():
    patients = [set(part["patient"]) for part in prepare(stays(), valid_size=0.15)]
    assert [round(len(each) / 300, 1) for each in patients] == pytest.approx([0.65, 0.15, 0.2], abs=0.06)
    assert sum(map(len, patients)) == 300


def test_a_panel_is_split_in_time_unless_the_stores_will_be_new():
    train, test = prepare(panel())
    assert train["week"].max() < test["week"].min()
    assert len(train) + len(test) == 3000
    prepare(panel(), scenario="new-sources", out="ready")
    assert not set.intersection(*(set(pd.read_parquet(f"ready/{name}.parquet")["store"]) for name in ("train", "test")))


def test_fraud_is_split_in_time_and_weighted_only_for_a_decision():
    table = timed(rare(sound_table(6000), 0.02))
    train, test = prepare(table)
    assert train["seen"].max() < test["seen"].min()
    assert "sample_weight" not in train
    train, test = prepare(table, goal="decision")
    assert np.ptp(train.groupby("label")["sample_weight"].sum()) < 0.1
    assert "sample_weight" not in test


@pytest.mark.parametrize("seed", range(4))
def test_no_row_is_lost_and_each_that_is_left_out_has_its_reason(seed):
    rng = np.random.default_rng(seed)
    table = [sound_table(900, seed), stays(900, seed), panel(10, 90, seed), timed(stays(900, seed))][seed]
    table = table.assign(row_id=rng.permutation(900), label=table["label"].mask(rng.random(900) < 0.05))
    table.to_csv("data.csv", index=False)
    prepare("data.csv", out="ready", valid_size=0.1)
    written = parts()
    changes = written.pop("changes")
    assert sorted(pd.concat(written.values())["row_id"]) == list(range(900))
    assert (changes["change"] == "left out").sum() == len(written.pop("left_out"))
    assert not pd.concat(written.values())["label"].isna().any()


def test_a_table_without_labels_is_a_clear_error():
    with pytest.raises(AuditError, match="too few rows have a label"):
        prepare(sound_table().assign(label=None))


def test_the_printed_command_still_runs_beside_an_earlier_result(cli, shell):
    stays(600).to_csv("stays.csv", index=False)
    commands = []
    for _ in range(2):
        commands.append(cli("stays.csv", "--format", "json").json["tables"][0]["prepare"]["command"])
        assert shell(commands[-1]).status == 0
    assert [command.split()[-1] for command in commands] == ["ready", "ready-2"]
