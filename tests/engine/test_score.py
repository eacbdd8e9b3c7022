import json

import numpy as np
import pandas as pd
import pytest

from dataset_audit import AuditError, audit, prepare
from tables import grouped, halves, panel, rare, recording, sound_table, stays, timed, wander


def test_each_fault_is_taken_out_on_top_of_the_last():
    table = stays()
    score = audit(pd.concat([table, table.head(500)], ignore_index=True)).score
    assert [step.rule for step in score.steps] == ["target-leakage", "duplicate-rows", "source-leakage"]
    scores = [score.apparent, *(step.score for step in score.steps)]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > 0.99
    assert scores[-1] == score.honest < 0.68
    assert score.honest_interval[0] < score.honest < score.honest_interval[1]


@pytest.mark.parametrize(("task", "metric"), [("binary", "auc"), ("multiclass", "auc"), ("regression", "r2")])
def test_sound_data_has_no_steps(task, metric):
    score = audit(*halves(sound_table(task=task))).score
    assert (score.metric, score.steps, score.apparent) == (metric, (), score.honest)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (sound_table().drop(columns="label"), {}),
        (sound_table(20), {}),
        (stays(), {"select": "duplicates"}),
        (sound_table(task="regression").eval("label = label * 1e200"), {}),
    ],
    ids=["no target", "few rows", "some rules", "values past all use"],
)
def test_there_is_no_score_that_could_not_be_honest(table, options):
    report = audit(table, **options)
    assert report.score is None
    assert json.loads(report.to_json())["tables"][0]["score"] is None


def test_a_quantity_has_one_value_in_every_format():
    report = audit(stays())
    honest = report.score.honest
    (source,) = (finding for finding in report.findings if finding.rule == "source-leakage")
    assert source.impact.corrected == honest == json.loads(report.to_json())["tables"][0]["score"]["honest"]
    assert source.impact.apparent == report.score.steps[0].score
    assert all(f"{honest:.2f} on unseen sources" in report.render(name) for name in ("text", "markdown"))


def test_a_known_column_and_an_ignored_source_are_not_taken_out():
    assert not audit(stays(), known="billed", ignore="source-leakage").score.steps


def test_every_copy_of_a_test_row_leaves_train():
    table = sound_table(300).assign(label=np.random.default_rng(0).choice(["a", "b"], 300))
    score = audit(pd.concat([table] * 8, ignore_index=True), table.head(120)).score
    assert score.apparent > 0.99
    assert score.honest < 0.65


def test_a_source_numbered_by_outcome_is_no_feature():
    table = sound_table(1600).assign(subject=np.arange(1600) // 4)
    table["label"] = (table["subject"] > 280) ^ (table.index % 11 == 0)
    assert audit(table, scenario="new-sources").score.honest < 0.6


def test_placeholders_in_the_target_are_not_scored():
    table = sound_table(task="regression")
    score = audit(table.assign(label=table["label"].mask(table.index % 10 == 0, -999))).score
    assert score.apparent < 0.1
    assert score.honest > 0.45


def test_a_rare_class_has_its_average_precision_at_its_true_share():
    score = audit(rare(sound_table(30_000), 0.01)).score
    assert 0.01 < score.average_precision < 0.1
    assert score.honest > 0.6


def test_the_naive_forecast_stands_beside_the_score_of_a_series():
    table = timed(sound_table(2000)).assign(label=wander(2000, 0.95).round(3))
    assert audit(table).score.naive == pytest.approx(0.9, abs=0.08)


@pytest.mark.parametrize(
    ("table", "name"),
    [(sound_table(), "same"), (stays(), "new-sources"), (panel(), "future"), (recording(), "future")],
)
def test_the_scenario_is_inferred(table, name):
    assert json.loads(audit(table).to_json())["tables"][0]["scenario"] == {"name": name, "inferred": True}


def test_the_scenario_decides_what_leaks():
    train, test = halves(panel())

    def leaks(**options):
        return {each.rule for each in audit(train, test, **options).findings if each.severity != "info"}

    assert not leaks()
    assert not leaks(group="store")
    assert leaks(scenario="new-sources") == {"source-leakage"}


def test_new_sources_need_a_source():
    with pytest.raises(AuditError, match="name it with --group"):
        audit(sound_table(), scenario="new-sources")


def shops(count=40, weeks=120):
    """Each has sales of its own size, and a climate that changes slowly."""
    rng, shop, week = np.random.default_rng(0), np.repeat(np.arange(count), weeks), np.tile(np.arange(weeks), count)
    slow = {f"x{n}": (rng.normal(size=count)[shop] + wander(len(shop), 0.999, n) / 9).round(3) for n in range(3)}
    sales = rng.normal(size=count)[shop] + rng.normal(size=len(shop)) / 4
    day = pd.Timestamp("2022-01-07") + pd.to_timedelta(7 * week, "D")
    return pd.DataFrame({"shop": shop, "day": day, "noise": rng.normal(size=len(shop)), **slow, "label": sales})


def test_a_declared_source_that_is_met_again_is_learned_from():
    table = shops()[["shop", "day", "noise", "label"]]
    whole, parted = audit(table, group="shop"), audit(*prepare(table, group="shop"), group="shop")
    assert [each.score.honest for each in (whole, parted)] == pytest.approx([0.92, 0.92], abs=0.05)
    assert whole.score.naive == pytest.approx(parted.score.naive, abs=0.03)
    assert [each.rule for each in whole.findings if each.severity != "info"] == []
    assert audit(table, group="shop", scenario="new-sources").score.honest < 0.1


def test_the_weeks_of_a_panel_are_no_copies_and_its_members_no_quantity():
    found = audit(shops().drop(columns="noise")).findings
    assert [
        each
        for each in found
        if each.rule == "near-duplicates" or (each.rule == "missing-region" and "shop" in each.columns)
    ] == []


def test_many_small_sources_are_learned_from_all_their_rows():
    rng = np.random.default_rng(0)
    terminal = rng.integers(0, 4_000, 80_000)
    table = timed(pd.DataFrame({"terminal": terminal, "amount": rng.normal(size=80_000)}))
    table["label"] = rng.random(80_000) < np.where(rng.random(4_000) < 0.04, 0.5, 0.001)[terminal]
    report = audit(table)
    assert (json.loads(report.to_json())["tables"][0]["scenario"]["name"], report.score.honest > 0.85) == (
        "future",
        True,
    )


def test_a_score_at_chance_says_so():
    table = sound_table()
    shuffled = table.assign(label=table["label"].sample(frac=1, random_state=1).to_numpy())
    assert ["no better than guessing" in str(audit(each)) for each in (table, shuffled)] == [False, True]


def test_copies_within_train_call_for_no_new_split():
    train, test = halves(sound_table(2000))
    report = audit(pd.concat([train, train.head(400)]), test)
    assert ("duplicate-rows" in str(report), "prepare" in str(report)) == (True, False)


def scenario_of(train, test=None, **options):
    return json.loads(audit(train, test, **options).to_json())["tables"][0]["scenario"]["name"]


def with_sources(name):
    table, groups = grouped(1200, 10)
    return table.assign(**{name: [f"s{each}" for each in groups]})


@pytest.mark.parametrize("change", [lambda test: test.assign(label=None), lambda test: test.assign(usage="public")])
def test_a_benchmark_shows_that_the_model_will_meet_its_sources_again(change):
    train, test = halves(with_sources("customer"))
    assert scenario_of(train, change(test)) == "same"


@pytest.mark.parametrize(
    ("name", "options", "scenario"),
    [
        ("customer", {}, "future"),
        ("customer", {"group": "customer"}, "new-sources"),
        ("patient", {}, "new-sources"),
        ("patient", {"time": "seen"}, "both"),
    ],
)
def test_only_declared_sources_and_the_subjects_of_a_study_are_taken_to_be_new(name, options, scenario):
    assert scenario_of(timed(with_sources(name)), **options) == scenario


def test_sources_that_keep_arriving_will_be_new():
    assert scenario_of(timed(with_sources("customer").sort_values("customer"))) == "both"


def test_a_given_split_in_time_is_the_scenario():
    assert scenario_of(*halves(timed(sound_table()))) == "future"


def test_a_few_dates_call_for_no_split_in_time():
    assert scenario_of(sound_table().assign(seen=pd.date_range("2024-01-01", periods=6).repeat(200))) == "same"


def test_classes_of_ordinary_size_and_events_at_random_times_get_no_extra_scores():
    seconds = np.random.default_rng(0).choice(10**7, 1200, replace=False)
    score = audit(sound_table().assign(seen=pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s"))).score
    assert (score.average_precision, score.naive) == (None, None)


def test_exact_copies_count_as_the_data_stands_also_beside_near_ones():
    table = sound_table(500).assign(label=np.random.default_rng(1).choice(["a", "b"], 500))
    table = table.drop(columns=["age", "region", "plan"])
    near = table.head(150).apply(lambda column: column if column.name == "label" else column * 1.0001)
    score = audit(pd.concat([table, near, *[table.tail(350)] * 4]).sample(frac=1, random_state=0)).score
    assert [step.rule for step in score.steps] == ["duplicate-rows", "near-duplicates"]
    assert score.apparent > 0.95
    assert score.honest < 0.62


def test_near_copies_in_train_count_as_the_data_stands_in_a_large_table():
    table = sound_table(15_000).assign(label=np.random.default_rng(1).choice(["a", "b"], 15_000))
    score = audit(table, table.head(500).assign(income=table["income"] * 1.001, height=table["height"] + 0.02)).score
    assert score.apparent > 0.85
    assert score.honest < 0.6


def test_a_declared_scenario_of_both_finds_its_source_and_time():
    assert scenario_of(timed(with_sources("customer")), scenario="both") == "both"


def test_a_labelled_test_set_with_the_same_columns_is_no_benchmark():
    assert scenario_of(*halves(with_sources("customer"))) == "new-sources"
