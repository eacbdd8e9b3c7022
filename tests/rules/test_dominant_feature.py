import numpy as np
import pandas as pd
import pytest

from dataset_audit import fix
from tables import Case, findings, sound_table

RULE = "dominant-feature"


def with_strong(name, seed=0, target="churn_status"):
    table = sound_table(2000, seed).drop(columns="score")
    strong = np.random.default_rng([seed, 5]).normal(size=len(table)) + 2.8 * (table["label"] == "yes")
    return table.assign(**{name: strong.round(2)}).rename(columns={"label": target})


def faulty():
    return Case(with_strong("churn_risk"), options={"target": "churn_status"})


def sound():
    rng = np.random.default_rng(0)
    label = rng.integers(0, 2, 1200)
    return Case(pd.DataFrame(rng.normal(size=(1200, 12)) + 0.7 * label[:, None]).add_prefix("m").assign(label=label))


@pytest.mark.parametrize("seed", range(3))
def test_the_column_that_carries_the_score_is_asked_about(seed):
    (finding,) = findings(RULE, with_strong("minutes", seed), target="churn_status")
    assert (finding.columns, finding.severity) == (("minutes",), "info")
    assert finding.message.endswith("Is it known at the moment of prediction?")
    assert finding.impact.apparent > 0.95 > 0.8 > finding.impact.corrected


def test_columns_that_stand_in_for_each_other_are_named_together():
    table = with_strong("minutes")
    table["seconds"] = table["minutes"] * 60 + table["tenure"]
    (finding,) = findings(RULE, table, target="churn_status")
    assert set(finding.columns) == {"minutes", "seconds"}


@pytest.mark.parametrize(
    ("name", "target", "severity"),
    [
        ("churn_risk", "churn_status", "warning"),
        ("account_status", "churn_status", "info"),
        ("prior_churn", "churn_status", "info"),
        ("rain_today", "rain_tomorrow", "info"),
    ],
)
def test_only_a_telling_word_of_the_target_makes_it_a_warning(name, target, severity):
    assert [finding.severity for finding in findings(RULE, with_strong(name, target=target), target=target)] == [
        severity
    ]


def test_a_word_that_many_features_share_tells_nothing():
    table = with_strong("churn_risk").rename(columns={"age": "churn_age", "income": "churn_income"})
    assert [finding.severity for finding in findings(RULE, table, target="churn_status")] == ["info"]


def test_known_answers_the_question_and_keeps_the_column():
    case = faulty()
    assert [finding for finding in case.findings(RULE, known="churn_risk") if "churn_risk" in finding.columns] == []
    assert "churn_risk" not in fix(case.train, drop_leaks=True, **case.options)
    assert "churn_risk" in fix(case.train, drop_leaks=True, known="churn_risk", **case.options)


def test_a_column_named_like_the_target_is_not_hidden_by_many_stand_ins():
    table, rng = sound_table(4000).rename(columns={"label": "relapsed"}), np.random.default_rng(0)
    event = (table["relapsed"] == "yes") ^ (rng.random(4000) < 0.05)
    table = table.assign(ever_relapsed=event, **{f"code{n}": event * rng.integers(1, 9 + n, 4000) for n in range(4)})
    assert ("ever_relapsed",) in [
        each.columns for each in findings(RULE, table, target="relapsed") if each.severity == "warning"
    ]


def test_columns_that_carry_the_score_only_together_are_asked_about():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 6))).add_prefix("m")
    (finding,) = findings(RULE, table.assign(label=table.to_numpy() @ [1.2, 1.2, 1, 1, 1, 0.8] + rng.normal(size=3000)))
    assert (set(finding.columns), finding.severity) == ({"m0", "m1"}, "info")


def test_a_score_of_nothing_rests_on_nothing():
    table = sound_table(600)
    assert findings(RULE, table.assign(label=np.random.default_rng(0).permutation(table["label"]))) == []


def test_a_kindred_name_is_only_asked_about_where_it_tells_little():
    rng = np.random.default_rng(0)
    school, other, noise = rng.normal(size=(3, 2000))
    table = pd.DataFrame({"school_marks": school, "age": other, "college_marks": school + 1.5 * noise})
    assert [each.severity for each in findings(RULE, table, target="college_marks")] == ["info"]


def test_a_column_is_named_if_the_error_triples_without_it():
    rng = np.random.default_rng(0)
    table = sound_table(2000, task="regression")
    parts = rng.normal(size=(2000, 2))
    table["label"] = 2.2 * parts[:, 0] + parts[:, 1] + 0.3 * rng.normal(size=2000)
    table = table.assign(exact=parts[:, 0], rough=parts[:, 0] + 0.55 * rng.normal(size=2000), other=parts[:, 1])
    assert [each.columns for each in findings(RULE, table)] == [("exact",)]


def test_many_columns_that_stand_in_for_each_other_are_an_ordinary_table():
    rng = np.random.default_rng(0)
    cause = rng.normal(size=2000)
    table = pd.DataFrame(cause[:, None] + 0.1 * rng.normal(size=(2000, 5))).add_prefix("gauge")
    table = table.join(sound_table(2000)[["height", "tenure"]])
    assert findings(RULE, table.assign(label=cause + 0.7 * rng.normal(size=2000))) == []


@pytest.mark.parametrize(("noise", "severity"), [(0.4, "warning"), (1.0, "info")])
def test_a_shared_word_is_a_warning_only_where_much_is_explained(noise, severity):
    table, rng = sound_table(3000), np.random.default_rng(1)
    first = rng.normal(size=3000)
    table = table.drop(columns="label").assign(exam_mock=first, exam_final=first + noise * rng.normal(size=3000))
    assert [each.severity for each in findings(RULE, table, target="exam_final")] == [severity]
