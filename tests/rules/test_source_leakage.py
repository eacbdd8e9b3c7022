from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from corpora import texts
from dataset_audit import AuditError, split
from tables import Case, findings, grouped, halves, panel, rare, sound_table, timed, visits

RULE = "source-leakage"


def faulty():
    return Case(visits())


def sound():
    rng = np.random.default_rng(0)
    return Case(sound_table().assign(shelf=rng.integers(0, 40, 1200), aisle=rng.choice(list("ABCDEFGHIJKL"), 1200)))


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_finds_the_source_with_no_hint_and_measures_the_gap(task):
    (finding,) = findings(RULE, visits(task=task).rename(columns={"patient": "c7"}))
    assert (finding.columns, finding.severity) == (("c7",), "warning")
    assert finding.impact.apparent > max(finding.impact.corrected + 0.05, finding.impact.corrected_interval[1])


def test_finds_the_source_in_the_stem_of_an_id():
    table = visits()
    table["patient"] = "S" + table["patient"].astype(str) + "_" + table.groupby("patient").cumcount().astype(str)
    (finding,) = findings(RULE, table)
    assert "800 rows come from 80 sources" in finding.message
    assert "group_pattern" in finding.remedies[0].python


def test_finds_a_panel_whose_features_say_nothing_of_the_source():
    rng = np.random.default_rng(0)
    table = sound_table(1600, task="regression").assign(shop=rng.integers(0, 40, 1600))
    table["label"] += rng.normal(0, 25, 40)[table["shop"]]
    assert [finding.columns for finding in findings(RULE, table)] == [("shop",)]


def test_a_coarse_measurement_that_many_columns_follow_is_no_source():
    rng = np.random.default_rng(0)
    size = rng.uniform(0, 12, 1200)
    table = pd.DataFrame({f"m{i}": (size + rng.normal(0, 0.2, 1200)).round(2) for i in range(6)})
    assert findings(RULE, table.assign(grade=size.astype(int), label=size.astype(int) % 3)) == []


def test_samples_whole_sources_from_a_large_table():
    (finding,) = findings(RULE, visits(patients=10_000, each=4))
    assert finding.impact.apparent > finding.impact.corrected + 0.05


def test_declared_sources_in_train_and_test_are_counted_exactly():
    train, test = halves(visits())
    test.loc[test.index[:40], "patient"] = 9999
    (finding,) = findings(RULE, train, test, group="patient")
    assert (finding.severity, finding.dataset, finding.rows_affected) == ("error", "test", len(test) - 40)


def test_a_forward_split_is_only_a_warning():
    (finding,) = findings(RULE, *halves(timed(visits())), group="patient")
    assert finding.severity == "warning"


def test_a_split_by_source_passes():
    assert findings(RULE, *halves(visits().sort_values("patient")), group="patient") == []


def test_a_group_of_distinct_values_is_refused():
    with pytest.raises(AuditError, match="every row has its own value"):
        findings(RULE, sound_table().assign(visit=pd.RangeIndex(1200)), group="visit")


def test_copies_do_not_make_a_source_of_a_column_that_they_share():
    table = sound_table(300).assign(shelf=np.arange(300) % 50)
    assert findings(RULE, pd.concat([table] * 3)) == []


def warned(table, **options):
    return [finding.columns for finding in findings(RULE, table, **options) if finding.severity != "info"]


def test_a_source_in_two_columns_is_found_and_can_be_declared():
    table, groups = grouped(4000, 10)
    table = table.assign(site=[f"s{group // 20}" for group in groups], number=groups % 20)
    (finding,) = findings(RULE, table)
    assert (finding.columns, finding.severity) == (("site", "number"), "warning")
    train, test = split(table, **finding.remedies[0].step.options)
    assert train.merge(test, on=["site", "number"]).empty
    assert findings(RULE, *halves(table), group="site+number")[0].severity == "error"


@pytest.mark.parametrize("values", [(3000, 3000, 3000), (40, 30, 12, 6)])
def test_a_source_in_no_column_shows_in_its_attributes(values):
    rng, (table, groups) = np.random.default_rng(0), grouped(4000, 10)
    attributes = {f"a{place}": (rng.integers(0, count, 400) / 8)[groups] for place, count in enumerate(values)}
    (columns,) = warned(table.assign(**attributes))
    assert set(columns) <= set(attributes)
    train, test = split(table.assign(**attributes, group=groups), exclude="group")
    assert not set(train["group"]) & set(test["group"])


@pytest.mark.parametrize("layout", ["{passage} {question}", "{question} {passage}", "{question} {passage} {question}"])
def test_a_source_in_a_passage_that_texts_share(layout):
    table, groups = grouped(1500, 6)
    passages, questions = (
        texts(250, seed=1, words=30, on_topic=0)["text"],
        texts(1500, seed=2, words=8, on_topic=0)["text"],
    )
    written = [
        layout.format(passage=f"{passages[group]}.", question=f"{each}?")
        for group, each in zip(groups, questions, strict=True)
    ]
    (finding,) = findings(RULE, table[["label"]].assign(text=written))
    assert finding.severity == "warning"
    assert " sources (a passage that texts share)" in finding.message


def test_a_rare_class_in_few_customers_of_a_large_table():
    rng, table = np.random.default_rng(0), sound_table(150_000)
    accounts = rng.permutation(len(table)) // 10
    is_bad = (rng.random(15_000) < 0.005)[accounts] & (rng.random(len(table)) < 0.6)
    assert warned(table.assign(account=[f"a{each}" for each in accounts], label=is_bad)) == [("account",)]


def test_a_rare_class_that_falls_at_random_makes_no_source():
    table = rare(sound_table(150_000), 0.005).assign(customer=np.arange(150_000) // 10)
    (finding,) = findings(RULE, table)
    assert finding.severity == "info"


@pytest.mark.parametrize("seed", range(8))
def test_the_verdict_on_the_example_does_not_hang_on_the_seed(seed):
    assert warned(Path(__file__).parents[2] / "examples" / "clinic_train.csv", target="readmitted", seed=seed) == [
        ("patient",)
    ]


def test_a_closed_set_of_levels_is_a_category_unless_they_are_people():
    rng, table = np.random.default_rng(0), sound_table(4000, task="regression")
    states = rng.integers(0, 30, len(table))
    table = table.assign(state=[f"s{each}" for each in states], label=table["label"] + rng.normal(0, 25, 30)[states])
    (finding,) = findings(RULE, table)
    assert (finding.severity, finding.subject) == ("info", "category")
    assert warned(table.rename(columns={"state": "speaker"})) == [("speaker",)]


def test_the_members_of_a_panel_are_sources_only_if_they_keep_arriving():
    rng, table = np.random.default_rng(0), sound_table(3000, task="regression")
    shops, days = np.arange(3000) // 30, np.arange(3000) % 30
    table = table.assign(shop=[f"s{each}" for each in shops], label=table["label"] + rng.normal(0, 25, 100)[shops])
    assert warned(table.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))) == []
    assert warned(table.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days + 5 * shops, "D"))) == [("shop",)]


def test_a_pile_in_a_measurement_is_no_source():
    table = sound_table(4000)
    balance = (table["income"] / 3).round().where(table.index % 8 > 0, 0) / 4
    assert warned(table.assign(income=balance, label=table["label"].where(balance > 0, "no"))) == []


@pytest.mark.parametrize(("rows", "words"), [(6000, "at little cost"), (70, "cannot tell")])
def test_a_cost_is_called_little_only_where_that_was_shown(rows, words):
    (finding,) = findings(RULE, sound_table(rows).assign(ward=np.arange(rows) // 5), group="ward")
    assert words in finding.message


def with_own_outcomes(sources):
    rng, table = np.random.default_rng(1), sound_table(len(sources), task="regression")
    return table.assign(label=(table["label"] + 12 * rng.normal(size=sources.max() + 1)[sources]).round(2))


def test_a_number_of_any_name_can_name_the_source():
    sources = np.random.default_rng(0).permutation(6000) // 30
    (finding,) = findings(RULE, with_own_outcomes(sources).assign(unit=sources + 1000))
    assert (finding.columns, finding.severity) == (("unit",), "warning")


def test_a_file_that_is_listed_by_a_number_has_that_for_its_source():
    rng, animal, week = np.random.default_rng(0), np.arange(600) // 12 + 1, np.arange(600) % 12
    weight = 40 + week * rng.normal(14, 3, 51)[animal] + rng.normal(0, 3, 600)
    (finding,) = findings(RULE, pd.DataFrame({"lamb": animal, "age": week, "label": weight.round()}))
    assert (finding.columns, finding.severity) == (("lamb",), "warning")


def test_one_stray_row_of_an_inferred_source_is_a_note():
    table = visits(patients=160)
    train, test = table[table["patient"] < 220], table[table["patient"] >= 220]
    train, test = train[1:], pd.concat([test, train[:1]])
    assert [each.severity for each in findings(RULE, train, test)] == ["info"]
    assert [each.severity for each in findings(RULE, train, test, group="patient")] == ["error"]


def by_level(name, levels, values=None, rows=2400):
    """Each level has an outcome of its own, which no other column shows."""
    table, groups = grouped(rows, rows // levels)
    return table.assign(**{name: [f"v{each}" for each in groups] if values is None else np.asarray(values)[groups]})


def sources_of(table, **options):
    return [each.columns for each in findings(RULE, table, **options) if each.severity != "info"]


def test_a_declared_subgroup_is_no_source():
    assert sources_of(by_level("origin", 120)) == [("origin",)]
    assert sources_of(by_level("origin", 120), subgroup="origin") == []


def test_a_date_or_a_part_of_the_calendar_is_no_source():
    assert sources_of(by_level("day_of_year", 120, np.arange(120) * 3)) == []
    assert sources_of(timed(by_level("born", 120, pd.date_range("1970-01-01", periods=120, freq="97D")))) == []


def test_an_id_names_sources_even_if_neighbouring_numbers_are_alike():
    rng, shop = np.random.default_rng(0), np.random.default_rng(1).permutation(2400) // 12
    table = sound_table(2400, task="regression").assign(shop_id=shop)
    table["label"] += shop / 3.5 + 11 * rng.normal(size=200)[shop]
    assert sources_of(table) == [("shop_id",)]


def test_a_closed_set_of_numbered_ids_is_noted_as_a_category():
    (finding,) = findings(RULE, by_level("shop_id", 30, np.arange(30), rows=3000))
    assert (finding.subject, finding.columns) == ("category", ("shop_id",))


def test_a_closed_set_is_noted_where_its_rows_are_alike():
    table = visits(12, 200).rename(columns={"patient": "farm"}).astype({"farm": str})
    table = table.assign(farm="F" + table["farm"], label=np.random.default_rng(0).integers(0, 2, len(table)))
    assert [each.subject for each in findings(RULE, table)] == ["category"]


def test_a_measurement_that_holds_for_a_while_is_left_to_time_leakage():
    table, groups = grouped(2400, 12)
    table = table.assign(rate=np.random.default_rng(0).normal(size=200).round(4)[groups]).iloc[np.argsort(groups)]
    assert sources_of(table.reset_index(drop=True)) == []


def test_a_found_source_that_inflates_a_given_split_much_is_an_error():
    assert [each.severity for each in findings(RULE, *halves(by_level("patient", 200)))] == ["error"]


def test_a_found_source_that_inflates_a_given_split_a_little_is_a_warning():
    table = sound_table(4000).assign(patient=np.random.default_rng(0).integers(0, 200, 4000))
    risk = table["score"] + 1.1 * np.random.default_rng(1).normal(size=200)[table["patient"]]
    table["label"] = risk + np.random.default_rng(2).logistic(size=4000) > 0
    assert [each.severity for each in findings(RULE, *halves(table))] == ["warning"]


def test_a_few_shared_rows_of_a_found_source_are_a_note():
    table = by_level("patient", 200).sort_values("patient")
    train, test = halves(table)
    assert [each.severity for each in findings(RULE, train, pd.concat([test, train.tail(3).assign(age=1)]))] == ["info"]


def test_sources_are_found_without_a_target_where_the_features_identify_them():
    table = visits().drop(columns="label").rename(columns={"patient": "unit"})
    assert [each.columns for each in findings(RULE, table)] == [("unit",)]


def test_a_quarterly_figure_of_each_store_is_no_source():
    table, rng = panel(60, 78), np.random.default_rng(1)
    store, quarter = table.index % 60, table.index // 60 // 13
    table = table.join(pd.DataFrame(rng.normal(size=(len(table), 6))).add_prefix("weather"))
    table = table.assign(store=store + 1, unemployment=rng.normal(7, 2, (60, 6)).round(3)[store, quarter])
    table["cpi"] = rng.normal(size=(60, 6))[store, quarter] + rng.normal(0, 0.01, len(table))
    table["label"] += 30 * rng.normal(size=(60, 6))[store, quarter]
    assert sources_of(table) == []


def test_a_few_levels_that_only_the_target_follows_are_no_source():
    assert sources_of(by_level("make", 15, rows=600)) == []


def test_a_column_that_most_rows_leave_empty_is_no_source():
    table = by_level("make", 200)
    assert sources_of(table.assign(make=table["make"].where(table["make"].str[-1].isin([*"012"])))) == []


def test_a_number_that_is_not_listed_in_order_needs_a_large_gap():
    rng, code = np.random.default_rng(0), np.random.default_rng(1).integers(0, 200, 4000)
    table = sound_table(4000, task="regression").assign(code=code)
    table["label"] += 4.9 * rng.normal(size=200)[code]
    assert sources_of(table) == []
