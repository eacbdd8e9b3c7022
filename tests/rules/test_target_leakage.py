import numpy as np
import pytest
from sklearn import datasets

from tables import Case, findings, sound_table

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
