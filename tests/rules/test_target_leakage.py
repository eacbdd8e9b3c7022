import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from tables import Case, findings, grouped, rare, sound_table, timed, visits, wander

RULE = "target-leakage"


def faulty():
    table = sound_table()
    return Case(table.assign(status=table["label"].map({"yes": "closed", "no": "open"})))


def sound():
    return Case(sound_table())


def leaks(table):
    return {(finding.columns, str(finding.severity)) for finding in findings(RULE, table)}


def test_a_recoded_target_is_an_error_with_its_cost():
    (finding,) = faulty().findings(RULE)
    assert (finding.columns, finding.severity) == (("status",), "error")
    assert finding.impact.apparent > 0.99
    assert finding.impact.corrected_interval[1] < 0.95


def test_a_leak_with_a_duplicate_and_a_few_slips_is_still_a_leak():
    table = faulty().train
    table.loc[:7, "status"] = "open"
    assert leaks(table.assign(code=table["status"] == "open")) == {(("status",), "error"), (("code",), "error")}


def test_a_column_that_is_filled_only_for_one_class():
    table = sound_table()
    (finding,) = findings(RULE, table.assign(refund=table["height"].where(table["label"] == "yes")))
    assert finding.message == "Whether refund is empty gives label exactly."


def test_a_transformed_regression_target():
    table = sound_table(task="regression")
    assert leaks(table.assign(logged=np.log(table["label"]))) == {(("logged",), "error")}


def test_bands_cut_from_a_regression_target():
    table = sound_table(task="regression")
    assert leaks(table.assign(high=table["label"] > 52)) == {(("high",), "warning")}


@pytest.mark.parametrize(
    ("label", "columns"),
    [
        (lambda t: t["a"] + t["b"], ("a", "b")),
        (lambda t: t["a"] + t["small"], ("a", "small")),
        (lambda t: t["a"] + t["b"] - t["c"] + t["d"], ("a", "b", "c", "d")),
        (lambda t: 3 * t["a"] - 2 * t["c"], ("a", "c")),
        (lambda t: t["a"] / t["b"] ** 2, ("a", "b")),
        (lambda t: t["a"] * (1 - t["b"] / 100), ("a", "b")),
        (lambda t: t["a"] > t["b"], ("a", "b")),
        (lambda t: t["a"] / t["c"] > 1.7, ("a", "c")),
        (lambda t: t["a"] + t["b"] > t["c"] + 60, ("a", "b", "c")),
        (lambda t: (t["p"] == 0) | (t["q"] == 0) | (t["r"] == 0), ("p", "q", "r")),
        (lambda t: (t["p"] + t["q"]) % 3 == 0, ("p", "q")),
    ],
)
def test_columns_that_give_the_target_together(label, columns):
    rng = np.random.default_rng(1)
    table = sound_table(2000)
    table[["a", "b", "c", "d"]] = rng.uniform(10, 100, (2000, 4)).round(2)
    table["small"] = rng.uniform(0, 12, 2000).round(2)
    table[["p", "q", "r"]] = rng.integers(0, 6, (2000, 3))
    assert [finding.columns for finding in findings(RULE, table.assign(label=label(table)))] == [columns]


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer])
def test_honestly_strong_features_are_no_leak(load):
    assert leaks(load(as_frame=True).frame) == set()


def test_the_condition_that_drives_an_experiment_is_no_leak():
    table = sound_table()
    speed = np.arange(1200) % 14
    assert leaks(table.assign(speed=speed / 10, label=np.exp(speed / 2 + table["score"] / 6))) == set()


def test_an_amount_that_is_zero_for_one_class():
    table = sound_table()
    spent = table["income"].where((table["label"] == "yes") & (table.index % 25 > 0), 0)
    (finding,) = findings(RULE, table.assign(spent=spent))
    assert finding.message.startswith("Whether spent is zero gives label away")


def test_the_chart_of_a_formula_hides_the_values_of_an_identifying_term():
    rng = np.random.default_rng(0)
    table = sound_table(task="regression")
    table["account"], table["offset"] = rng.integers(1000, 1400, (2, len(table)))
    (finding,) = findings(RULE, table.assign(label=table["account"] + table["offset"]))
    assert set(finding.columns) == {"account", "offset"}
    assert not any(map(str.isdigit, "".join(finding.evidence[0].labels)))


def is_yes(table):
    return (table["label"] == "yes").to_numpy()


def columns_of(table, **options):
    return {column for finding in findings(RULE, table, **options) for column in finding.columns}


@pytest.mark.parametrize("levels", [4, 21, 90, 400])
@pytest.mark.parametrize("kind", [str, int, float])
def test_a_code_of_any_type_and_number_of_levels(levels, kind):
    rng, table = np.random.default_rng(levels), sound_table(3000)
    codes = rng.permutation(levels)[2 * rng.integers(0, levels // 2, len(table)) + is_yes(table)]
    assert leaks(table.assign(code={str: "c" + pd.Series(codes).astype(str), int: codes, float: codes / 7}[kind])) == {
        (("code",), "error")
    }


@pytest.mark.parametrize("count", [2, 7, 25])
def test_any_number_of_flags_that_each_imply_a_class(count):
    table = sound_table(3000)
    reason = np.random.default_rng(0).integers(0, count, len(table))
    flags = {f"f{number}": is_yes(table) & (reason == number) for number in range(count)}
    assert leaks(table.assign(**flags)) == {(tuple(flags), "error")}


def test_a_sum_of_many_terms():
    parts = pd.DataFrame(np.random.default_rng(0).uniform(0, 50, (1200, 9)).round(2)).add_prefix("part")
    assert leaks(sound_table().join(parts).assign(label=parts.sum(axis=1))) == {(tuple(parts), "error")}


def test_classes_that_are_cut_from_a_power():
    table = sound_table(2000).assign(weight=np.random.default_rng(0).normal(78, 9, 2000).round(1))
    index = table["weight"] / (table["height"] / 100) ** 2
    assert columns_of(table.assign(label=np.digitize(index, [25, 30]))) == {"weight", "height"}


@pytest.mark.parametrize("seed", range(3))
def test_leaks_that_hide_each_other_are_all_named_as_one_cause(seed):
    rng, table = np.random.default_rng(seed), sound_table(3000, seed)
    first, second, third = (is_yes(table) ^ (rng.random(len(table)) < 0.04) for _ in range(3))
    table = table.assign(
        closed=first, days=rng.integers(0, 300, len(table)) + 400 * second, desk=np.where(third, "a", "b")
    )
    found = findings(RULE, table)
    assert {(finding.columns[0], str(finding.severity)) for finding in found} == {
        (name, "error") for name in ("closed", "days", "desk")
    }
    assert len({finding.cause for finding in found}) == 1


def test_a_near_copy_is_found_behind_its_own_stand_in():
    table = sound_table()
    spent = table["income"].where(is_yes(table) & (table.index % 25 > 0), 0)
    assert columns_of(table.assign(spent=spent, share=spent / table["height"] + table["tenure"] / 1000)) == {
        "spent",
        "share",
    }


@pytest.mark.parametrize("task", ["binary", "regression"])
@pytest.mark.parametrize("encoding", ["mean", "smoothed", "leave-one-out"])
def test_a_target_encoding(task, encoding):
    table = sound_table(4000, task=task).assign(shop=np.random.default_rng(0).integers(0, 1000, 4000))
    target = table["label"] if task == "regression" else pd.Series(is_yes(table), dtype=float)
    total, size = (target.groupby(table["shop"]).transform(name) for name in ("sum", "size"))
    encoded = {
        "mean": total / size,
        "smoothed": (total + 5 * target.mean()) / (size + 5),
        "leave-one-out": (total - target) / (size - 1),
    }
    (finding,) = findings(RULE, table.assign(risk=encoded[encoding]))
    assert finding.message.startswith("risk is a target encoding")


def test_a_mean_of_earlier_labels_is_no_target_encoding():
    table, shops = grouped(8000, 8)
    earlier = pd.Series(is_yes(table)[4000:]).groupby(shops[4000:]).mean()
    assert leaks(table[:4000].assign(shop=shops[:4000], risk=earlier.reindex(shops[:4000]).to_numpy())) == set()


def test_a_season_within_each_group_is_no_target_encoding():
    rng = np.random.default_rng(0)
    shops, quarters = np.arange(1200) // 4, np.arange(1200) % 4
    area = rng.normal(100, 10, 300).round(1)[shops]
    sales = area / 10 + rng.normal(0, 0.6, 300)[shops] + 2 * np.sin(quarters * np.pi / 2) + rng.normal(0, 0.3, 1200)
    assert (
        leaks(sound_table().assign(shop=shops, quarter=quarters, area=area, label=sales).sample(frac=1, random_state=0))
        == set()
    )


def test_imputing_by_class():
    table = sound_table(3000)
    height = table["height"].mask(table.index % 5 < 2)
    (finding,) = findings(RULE, table.assign(height=height.fillna(height.groupby(table["label"]).transform("mean"))))
    assert finding.message.startswith("height settles label in 40% of the sampled rows: it has 2 values")


def test_scaling_by_class():
    table = sound_table(3000)
    scaled = table.groupby("label")["age"].transform(lambda ages: (ages - ages.mean()) / ages.std())
    assert leaks(table.assign(age=scaled)) == {(("age",), "error")}


def test_a_level_that_settles_part_of_a_rare_class_in_a_large_table():
    table = rare(sound_table(120_000), 0.003)
    assert columns_of(table.assign(state=np.where(is_yes(table) & (table.index % 5 < 2), "charged", "open"))) == {
        "state"
    }


def test_a_precondition_that_settles_the_commonest_class_is_no_leak():
    table = sound_table(3000)
    assert leaks(table.assign(label=table["label"].where(table["plan"] == "plus", "no"))) == set()


def test_a_level_that_holds_one_value_of_the_target_is_no_band():
    table = sound_table(task="regression").assign(open=np.arange(1200) % 20 > 0)
    assert leaks(table.assign(label=table["label"] * table["open"]).sample(frac=1, random_state=0)) == set()


def test_a_full_factorial_design_has_no_leak():
    table = pd.DataFrame(itertools.product("abc", "abcd", "abcd", "abc", "abc"), columns=list("pqrst"))
    assert (
        leaks(table.assign(label=np.where(table["p"] == "a", "out", np.where(table["q"] > table["r"], "x", "y"))))
        == set()
    )


def test_many_features_that_each_give_the_label_are_an_easy_task():
    rng, table = np.random.default_rng(0), sound_table()[["age", "label"]]
    assert leaks(table.assign(**{f"m{n}": rng.normal(size=1200) + 6 * is_yes(table) for n in range(8)})) == set()


def test_a_source_whose_label_never_changes_is_no_leak():
    assert leaks(visits().rename(columns={"patient": "c7"})) == set()


WINDOWS = {
    "centred": lambda target: target.rolling(5, center=True).mean(),
    "unshifted": lambda target: target.rolling(7).mean(),
    "long": lambda target: target.rolling(20).sum(),
    "exponential": lambda target: target.ewm(span=40).mean(),
    "next": lambda target: target.shift(-1),
    "change": lambda target: target.diff(),
}


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("layout", ["timed", "in order", "panel"])
def test_a_window_over_the_target_is_a_leak_until_it_is_lagged(window, layout):
    table = sound_table(3000).assign(
        label=wander(3000, 0.7).round(4), shop=np.arange(3000) // (500 if layout == "panel" else 3000)
    )
    by_shop = table.groupby("shop")
    table["ahead"] = by_shop["label"].transform(WINDOWS[window])
    table["behind"] = table.groupby("shop")["ahead"].shift(3)
    if layout != "in order":
        table = table.assign(seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(by_shop.cumcount(), "D"))
        table = table.sample(frac=1, random_state=0)
    (finding,) = findings(RULE, table)
    assert finding.message.startswith("ahead looks ahead")


def test_a_look_ahead_is_found_in_a_large_panel():
    table = sound_table(60_000).assign(label=wander(60_000, 0.7).round(4), shop=np.arange(60_000) // 600)
    table["seen"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.index % 600, "D")
    table["ahead"] = table.groupby("shop")["label"].transform(WINDOWS["centred"])
    assert columns_of(table.sample(frac=1, random_state=0)) == {"ahead"}


def test_the_lag_of_a_slow_series_is_no_leak():
    table = timed(sound_table(3000)).assign(label=wander(3000, 0.999).round(4))
    assert leaks(table.assign(x=table["label"].shift(1))) == set()


def test_a_near_copy_that_is_named_as_an_earlier_value_is_left_as_a_question():
    table = sound_table(task="regression")
    close = table["label"] + np.random.default_rng(0).normal(0, 1.2, len(table))
    table = table.drop(columns="score")
    assert leaks(table.assign(estimate=close)) == {(("estimate",), "error")}
    assert leaks(table.assign(previous=close)) == set()


def test_a_known_column_is_no_leak_and_hides_no_other():
    table = faulty().train
    assert columns_of(table.assign(refund=table["height"].where(is_yes(table))), known="status") == {"refund"}


def test_a_column_that_the_others_merely_need_is_no_leak():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 2, (4000, 9))).add_prefix("square")
    label = (table @ [3, 1, 1, 1, 1, 1, 0, 0, 0] > 3) ^ (rng.random(4000) < 0.003)
    assert leaks(table.assign(label=label)) == set()


def test_a_trend_within_each_group_is_no_target_encoding():
    rng = np.random.default_rng(0)
    shops, months = np.arange(1200) // 12, np.arange(1200) % 12
    table = sound_table().assign(shop=shops, label=months > rng.integers(2, 10, 100)[shops])
    assert leaks(table.assign(size=rng.normal(size=100)[shops] - months / 1000).sample(frac=1, random_state=0)) == set()


def fares(fee):
    rng, table = np.random.default_rng(0), sound_table(2000)
    fare, tip = rng.gamma(3, 4, 2000).round(1), rng.gamma(1, 3, 2000).round(2)
    return table.assign(fare=fare, tip=tip, label=(fare + tip + fee(rng)).round(2))


def test_a_total_is_a_leak_even_with_a_fee_that_the_table_lacks():
    assert leaks(fares(lambda rng: rng.choice([0, 2.5, 4], 2000))) == {(("fare", "tip"), "error")}


def test_a_rate_is_a_leak_though_it_is_capped_in_half_the_rows():
    rng, table = np.random.default_rng(0), sound_table(1500)
    eligible = rng.integers(50, 5000, 1500)
    joined = (eligible * rng.uniform(0.5, 1.5, 1500)).round()
    table = table.assign(eligible=eligible, joined=joined, label=np.minimum(100 * joined / eligible, 100).round(1))
    assert {columns for columns, _ in leaks(table)} == {("eligible", "joined")}


def test_a_sum_with_noise_is_no_total():
    assert leaks(fares(lambda rng: rng.normal(0, 1.7, 2000))) == set()


def test_a_sum_with_rounded_noise_is_no_total():
    rng, table = np.random.default_rng(0), sound_table(2000)
    a, b = rng.integers(0, 20, (2, 2000))
    assert leaks(table.assign(a=a, b=b, label=a + b + rng.normal(0, 2, 2000).round())) == set()


def test_an_exact_formula_is_a_leak_even_where_other_columns_come_near():
    rng, table = np.random.default_rng(0), sound_table(1000)
    mass, fat = rng.normal(75, 14, 1000).round(1), rng.uniform(5, 30, 1000).round(2)
    lean = (mass * (1 - fat / 100)).round(2)
    table = table.assign(mass=mass, fat=fat, girth=(lean + rng.normal(0, 2.5, 1000)).round(1), label=lean)
    assert leaks(table) == {(("mass", "fat"), "error")}


def houses(decimals=2):
    rng, table = np.random.default_rng(0), sound_table(2000).drop(columns="label")
    area = rng.lognormal(4, 0.3, 2000).round(1)
    price = (30 * area * np.exp(0.2 * table["score"] + rng.normal(0, 0.25, 2000))).round()
    return table.assign(area=area, rate=(price / area).round(decimals), price=price)


@pytest.mark.parametrize("decimals", [1, 2, 12])
def test_of_a_rate_and_its_base_the_one_that_was_computed_last_is_blamed(decimals):
    assert [each.columns for each in findings(RULE, houses(decimals), target="price")] == [("rate",)]


def multiplied():
    table = houses()
    return table.assign(price=(table["area"] * table["rate"]).round(2))


def test_where_the_target_was_computed_last_all_terms_are_blamed():
    assert [each.columns for each in findings(RULE, multiplied(), target="price")] == [("area", "rate")]


def test_the_term_that_is_named_after_the_target_is_blamed():
    table = multiplied().rename(columns={"rate": "price_per_m2"})
    assert [each.columns for each in findings(RULE, table, target="price")] == [("price_per_m2",)]


def test_a_known_term_does_not_hide_the_formula():
    assert [each.columns for each in findings(RULE, multiplied(), target="price", known="area")] == [("rate",)]
    assert findings(RULE, multiplied(), target="price", known=["area", "rate"]) == []


@pytest.mark.parametrize("others", [["plan"], ["plan", "region"]])
def test_a_few_coarse_columns_are_no_designed_experiment(others):
    table = faulty().train[["status", *others, "label"]]
    lacking = table[~((table["status"] == "open") & (table["plan"] == "plus"))] if len(others) > 1 else table
    assert (("status",), "error") in leaks(lacking)


def test_a_pure_level_that_the_other_features_predict_anyway_is_no_leak():
    rng, table = np.random.default_rng(0), sound_table(3000)
    table["label"] = np.where(table["score"] + rng.normal(0, 0.3, 3000) > 0.5, "yes", "no")
    assert leaks(table.assign(alarm=np.where(table["score"] > 1.4, "on", "off"))) == set()


def test_a_level_that_settles_only_some_rows_is_a_warning():
    table = sound_table(3000)
    is_closed = (table["label"] == "yes") & (np.random.default_rng(0).random(3000) < 0.5)
    assert leaks(table.assign(state=np.where(is_closed, "closed", "open"))) == {(("state",), "warning")}


def test_several_measurements_of_one_thing_are_no_leak():
    rng, table = np.random.default_rng(0), sound_table(3000)
    size = rng.normal(size=3000)
    sides = {name: (size + rng.normal(0, 0.1, 3000)).round(2) for name in ("length", "width", "depth", "mass")}
    assert leaks(table.assign(**sides, label=np.exp(size / 2 + rng.normal(0, 0.05, 3000)).round(2))) == set()


def test_a_lookup_of_many_cells_in_an_easy_task_is_no_leak():
    rng = np.random.default_rng(0)
    species = pd.DataFrame(rng.integers(0, 4, (24, 16))).add_prefix("trait").assign(label=["a", "b"] * 12)
    table = species.sample(3000, replace=True, random_state=0).assign(size=rng.normal(size=3000))
    assert [each for each in leaks(table) if each[1] == "error"] == []


def test_a_weight_of_evidence_is_a_target_encoding():
    table, groups = grouped(3000, 12)
    table["label"] = np.random.default_rng(1).permutation(table["label"])
    share = ((table["label"] == "yes").groupby(groups).transform("sum") + 0.5) / 13
    table = table.assign(shop=[f"s{each}" for each in groups], woe=np.log(share / (1 - share)) + 5)
    assert [each.columns for each in findings(RULE, table) if "target encoding" in each.message] == [("woe",)]


def test_a_mean_that_leaves_its_row_out_is_found_under_a_numbered_key():
    table, groups = grouped(3000, 12)
    yes = (table["label"] == "yes").astype(float)
    table = table.assign(shop=groups, rate=(yes.groupby(groups).transform("sum") - yes) / 11)
    assert ("rate",) in [each.columns for each in findings(RULE, table)]


def test_a_fitted_weighted_sum_that_comes_close_is_an_easy_task():
    table = sound_table(task="regression")
    noise = np.random.default_rng(1).normal(size=len(table))
    table["label"] = 0.37 * table["height"] + 1.3 * table["tenure"] + 3.1 * table["score"] + 0.45 * noise
    assert findings(RULE, table[["height", "tenure", "score", "plan", "label"]]) == []


def test_the_factors_of_a_full_design_may_give_the_label_exactly():
    table = pd.DataFrame(itertools.product(range(4), repeat=5), columns=list("abcde"))
    for label in (table["a"] > 1, table["a"] + table["b"] > 3):
        assert findings(RULE, table.assign(label=label).sample(frac=1, random_state=0)) == []


def test_one_of_two_columns_of_a_lookup_does_not_take_the_blame_by_its_name():
    rng = np.random.default_rng(0)
    table = sound_table().assign(churn_code=rng.integers(0, 2, 1200), shift=rng.integers(0, 2, 1200))
    table = table.drop(columns="label").assign(churn=table["churn_code"] ^ table["shift"])
    (finding,) = findings(RULE, table, target="churn")
    assert (finding.columns, finding.severity) == (("churn_code", "shift"), "error")


def test_a_column_that_is_mostly_empty_does_not_give_the_whole_target():
    table = sound_table(task="regression")
    assert findings(RULE, table.assign(checked=table["label"].where(table["label"].rank(pct=True) < 0.45) * 2)) == []


def test_a_trend_that_a_slow_target_follows_is_no_leak():
    table = timed(sound_table(2000, task="regression"))
    level = wander(2000, 0.999)
    table = table.assign(label=level + 4 * np.linspace(0, 1, 2000), mileage=np.cumsum(table["tenure"]))
    assert findings(RULE, table) == []


@pytest.mark.parametrize("name", ["patient", "patientid", "patient_name"])
def test_people_with_one_label_each_are_sources_however_few(name):
    table = sound_table()
    people = np.random.default_rng(0).integers(0, 12, len(table))
    table = table.assign(label=people % 2)
    assert findings(RULE, table.assign(**{name: [f"p{each}" for each in people]})) == []


@pytest.mark.parametrize("name", ["patient_type", "stage_name"])
def test_a_few_levels_that_name_no_people_are_a_leak(name):
    table = sound_table()
    levels = np.random.default_rng(0).integers(0, 12, len(table))
    table = table.assign(label=levels % 2, **{name: [f"p{each}" for each in levels]})
    assert [each.columns for each in findings(RULE, table)] == [(name,)]


def test_a_closed_code_is_a_leak_even_where_its_rows_are_alike():
    table = sound_table(3000)
    code = np.random.default_rng(0).integers(0, 25, len(table))
    own = np.random.default_rng(1).normal(size=(25, 3))[code]
    table[["height", "tenure", "score"]] += own * table[["height", "tenure", "score"]].std().to_numpy()
    table = table.assign(label=code % 2, reason=[f"r{each}" for each in code])
    assert ("reason",) in [each.columns for each in findings(RULE, table)]


@pytest.mark.parametrize(("others", "count"), [(0.35, 0), (1.5, 1)])
def test_a_close_measurement_is_a_leak_only_far_ahead_of_the_rest(others, count):
    table, rng = sound_table(3000, task="regression"), np.random.default_rng(1)
    truth = rng.normal(size=3000)
    table = table.assign(label=truth, score=truth + others * rng.normal(size=3000))
    assert len(findings(RULE, table.assign(gauge=truth + 0.13 * rng.normal(size=3000)))) == count


def test_a_flag_that_cuts_a_target_of_few_values_is_a_leak():
    table = sound_table(task="regression")
    table["label"] = np.digitize(table["label"], [42, 47, 52, 57]) + 0.5
    (finding,) = findings(RULE, table.assign(high=table["label"] > 2), task="regression")
    assert "is cut from" in finding.message


def test_the_few_values_of_a_rare_class_cannot_show_a_leak():
    table = rare(sound_table(), 0.004)
    assert Case(table.assign(copy=table["label"])).report(RULE).rules[0].status == "skipped"


def test_a_leak_is_found_among_hundreds_of_idle_columns():
    table = sound_table(600, task="regression")
    table = table.join(pd.DataFrame(np.random.default_rng(1).normal(size=(600, 220))).add_prefix("x"))
    (finding,) = findings(RULE, table.assign(label=table["x210"] + table["x215"]))
    assert finding.columns == ("x210", "x215")
