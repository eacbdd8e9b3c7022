from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dataset_audit import AuditError, audit, fix
from dataset_audit.config.remedy_options import RESAMPLERS, UNDER_SAMPLERS
from dataset_audit.io.read import parts
from dataset_audit.remedies.fix import resampling
from tables import halves, sound_table, timed


def lopsided(rows=900):
    """About one `yes` in ten, with categories and nulls."""
    table = sound_table(rows)
    table = table[(table["label"] == "no") | (np.arange(rows) % 7 == 0)].reset_index(drop=True)
    table.loc[::9, "income"] = np.nan
    table.loc[::11, "region"] = None
    return table


def separable(rows=1500):
    table = sound_table(rows)
    return table.assign(label=np.where(table["score"] + (table["age"] - 49) / 20 > 0, "yes", "no"))


def weight_by(table, *columns):
    return table.groupby(list(columns))["sample_weight"].sum()


def test_spellings_are_unified_on_request(shell):
    table = pd.concat([sound_table(300)] * 2, ignore_index=True)
    typed = table.copy()
    typed.loc[5, "region"] = table.loc[5, "region"].upper()
    typed.to_csv("in.csv", index=False)

    done = shell("audit fix in.csv --unify-spellings --out fixed.csv")

    pd.testing.assert_frame_equal(pd.read_csv("fixed.csv"), table)
    assert "before  600 rows: no" in done.out
    (change,) = pd.read_csv("fixed.changes.csv").itertuples()
    assert (change.row, change.column, change.before, change.after) == (7, "region", *typed["region"][[5, 305]])


def test_duplicates_are_judged_after_the_column_repairs():
    table = sound_table(200)
    shouted = table.head(20).assign(region=table["region"].str.upper(), plan="other")

    fixed = fix(pd.concat([table, shouted], ignore_index=True), drop="plan", unify_spellings=True, drop_duplicates=True)

    pd.testing.assert_frame_equal(fixed, table.drop(columns="plan"))
    assert "Dropped 20 rows" in fixed.attrs["dataset_audit"]


def test_each_dropped_row_is_recorded_with_its_reason():
    train, test = halves(sound_table(200))
    pd.concat([train, train.head(1), test.head(1)]).to_csv("train.csv", index=False)

    fix("train.csv", test, out="fixed.csv", drop_duplicates=True, drop_overlap=True)

    record = pd.read_csv("fixed.changes.csv")
    assert record[["row", "reason"]].to_numpy().tolist() == [[142, "the same as an earlier row"], [143, "also in test"]]


@pytest.mark.parametrize("options", [{"resample": "smote"}, {"resample": "random-under"}, {"weights": "class"}])
def test_test_rows_of_a_split_column_are_left_alone(options, monkeypatch):
    monkeypatch.setattr(parts, "BATCH_ROWS", 150)
    table = pd.concat([lopsided()] * 2, ignore_index=True)
    table["part"] = np.where(np.arange(len(table)) % 3, "train", "test")

    fixed = fix(table, split_column="part", drop_duplicates=True, **options)

    held = fixed[fixed["part"] == "test"]
    pd.testing.assert_frame_equal(held[table.columns], table[table["part"] == "test"])
    assert (held.get("sample_weight", pd.Series([1])) == 1).all()


def test_column_repairs_reach_the_test_set_and_nothing_else_does():
    table = sound_table(600).assign(leak=lambda table: table["label"] == "yes")
    table.loc[::10, "height"] = -999
    train, test = halves(table)
    test = pd.concat([test, test]).assign(label=lambda test: test["label"] + ".")

    fixed, held = fix(train, test, blank_missing=True, drop_leaks=True, drop_duplicates=True, unify_spellings=True)

    assert "leak" not in {*fixed, *held}
    assert len(held) == len(test)
    assert set(held["label"]) == {"yes", "no"}
    assert held["height"].isna().equals(test["height"] == -999)


def test_the_check_command_forgets_dropped_columns(shell):
    timed(sound_table(200)).assign(site=np.arange(200) % 9).to_csv("in.csv", index=False)

    done = shell("audit fix in.csv --time seen --group site --delimiter , --drop seen --drop SITE --out out.tsv")

    assert done.check_command == "audit out.tsv"


def test_label_issues_are_dropped_or_relabelled():
    table = separable()
    flipped = (table["score"] + (table["age"] - 49) / 20).abs().nlargest(400).index[::10]
    noisy = table.copy()
    noisy.loc[flipped, "label"] = table.loc[flipped, "label"].map({"yes": "no", "no": "yes"})

    assert (fix(noisy, relabel=True)["label"] != table["label"]).sum() < 10
    assert flipped.isin(fix(noisy, drop_suspects=True).index).sum() < 5


@pytest.mark.parametrize("classes", [("no", "yes"), (0, 1), (False, True)])
def test_pseudo_labels_are_right_and_marked(classes):
    table = separable(600)
    truth = table["label"].map(dict(zip(("no", "yes"), classes, strict=True))).convert_dtypes()
    hidden = np.arange(600) % 2 == 0

    fixed = fix(table.assign(label=truth.mask(hidden)), pseudo_label=0.9)

    marked = fixed["audit_pseudo_label"] == 1
    assert marked.equals(fixed["label"].notna() & hidden)
    assert 150 < marked.sum() < 300
    assert (fixed["label"] == truth)[marked].mean() > 0.98
    assert fixed["label"].dtype == truth.dtype


def test_class_weights_even_out_the_classes_and_say_what_they_cost():
    table = lopsided()
    rare, common = sorted(table["label"].value_counts())

    fixed = fix(table, weights="class")

    assert weight_by(fixed, "label").tolist() == pytest.approx([len(table) / 2] * 2, rel=1e-4)
    summary = fixed.attrs["dataset_audit"]
    assert f"effective sample size is {4 * rare * common / len(table):.0f} rows" in summary
    assert f"odds of yes by {rare / common:.4g}" in summary


def test_new_weights_build_on_old_ones():
    table = lopsided().assign(sample_weight=lambda table: np.where(table["plan"] == "plus", 3, 1))
    fixed = fix(table, weights="class")

    assert np.ptp(weight_by(fixed, "label")) < 0.01
    means = fixed.groupby(["label", "plan"])["sample_weight"].mean()
    assert means["no", "plus"] / means["no", "basic"] == pytest.approx(3, rel=1e-4)


def test_subgroup_and_decorrelating_weights():
    table = sound_table(800)
    table["plan"] = np.where(table["score"] > 0.8, "plus", "basic")

    assert np.ptp(weight_by(fix(table, weights="subgroup", by=["plan", "region"]), "plan", "region")) < 0.01
    totals = weight_by(fix(table, weights="decorrelate", by="plan"), "plan", "label").unstack()
    assert np.ptp(totals["yes"] / totals["no"]) < 1e-4


def test_shift_weights_move_train_towards_test():
    train, test = halves(sound_table(3000))
    test = test.assign(height=test["height"] + 6)
    fixed, _ = fix(train, test, weights="shift")
    assert np.average(fixed["height"], weights=fixed["sample_weight"]) == pytest.approx(test["height"].mean(), abs=1)


def test_recency_weights_rise_with_time():
    weights = fix(timed(sound_table(400)), weights="recency")["sample_weight"]
    assert weights.is_monotonic_increasing
    assert weights.iloc[-1] / weights.iloc[0] == pytest.approx(16, rel=1e-3)


@pytest.mark.parametrize("method", RESAMPLERS)
def test_each_resampler_takes_categories_and_nulls(method):
    table = lopsided()
    table.to_csv("in.csv", index=False)

    fix("in.csv", out="out.csv", resample=method)

    fixed, typed = pd.read_csv("out.csv"), Path("in.csv").read_text().splitlines()
    assert (fixed["label"] == "yes").mean() > (table["label"] == "yes").mean()
    if method in UNDER_SAMPLERS:
        assert set(Path("out.csv").read_text().splitlines()) < set(typed)
        assert (fixed["label"] == "yes").sum() == (table["label"] == "yes").sum()
        return
    assert Path("out.csv").read_text().splitlines()[1 : len(typed)] == [f"{line},0" for line in typed[1:]]
    new, rare = fixed[len(table) :], table[table["label"] == "yes"]
    assert set(new["audit_synthetic"]) == {1}
    assert set(new["label"]) == {"yes"}
    assert new["age"].dtype == "int64"
    assert new["region"].dropna().isin(rare["region"]).all()
    assert new["income"].dropna().between(rare["income"].min(), rare["income"].max()).all()
    assert new["score"].isin(rare["score"]).all() == (method == "random-over")


def test_asmo_invents_no_row_between_the_clusters_of_a_scattered_class():
    rng = np.random.default_rng(0)
    points = np.r_[rng.normal(size=(300, 2)), np.repeat([[8, 8], [-8, -8]], 4, axis=0) + rng.normal(size=(8, 2)) / 4]
    table = pd.DataFrame(points, columns=["a", "b"]).assign(label=[0] * 300 + [1] * 8)

    between = {method: (fix(table, resample=method)["a"][308:].abs() < 6).sum() for method in ("smote", "asmo")}

    assert between["asmo"] == 0 < between["smote"]


def test_new_numbers_keep_the_decimal_comma():
    lopsided().to_csv("in.csv", index=False, sep=";", decimal=",")
    fix("in.csv", out="more.csv", resample="smote")
    fix("in.csv", out="weighted.csv", weights="class")
    assert "." not in Path("more.csv").read_text() + Path("weighted.csv").read_text()


@pytest.mark.parametrize("options", [{"resample": "smote"}, {"weights": "class"}])
def test_a_later_audit_does_not_take_added_columns_for_leaks(options):
    report = audit(fix(lopsided(), **options), select=["target-leakage", "class-imbalance"])
    assert not report.findings


def test_resampling_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr(resampling, "MOST_ROWS", 100)
    with pytest.raises(AuditError, match="at most 100 rows"):
        fix(lopsided(), resample="smote")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": "label"}, "cannot drop 'label'"),
        ({"drop": "hieght"}, "did you mean 'height'"),
        ({"drop_overlap": True}, "needs a test set"),
        ({"weights": "subgroup"}, "needs --by"),
        ({"weights": "recency"}, "needs --time"),
        ({"weights": "class", "resample": "smote"}, "not both"),
        ({"resample": "smote", "target": "score"}, "needs classes"),
        ({"test_out": "test.csv"}, "needs --test"),
        ({"out": "book.xls"}, r"written as \.xlsx"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(options, message):
    with pytest.raises(AuditError, match=message):
        fix(sound_table(100), **options)


def test_a_named_index_is_repaired_like_a_column():
    table = sound_table(200)
    shouted = table.assign(region=table["region"].mask(table.index == 3, table["region"].str.upper()))

    fixed = fix(shouted.set_index(["region", "plan"]), drop="plan", unify_spellings=True)

    pd.testing.assert_frame_equal(fixed, table.drop(columns="plan").set_index("region"))
