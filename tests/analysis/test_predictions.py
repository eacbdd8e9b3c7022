"""`--predictions` in the shapes that people save them in."""

import numpy as np
import pandas as pd
import pytest

from dataset_audit import AuditError
from tables import findings, sound_table

ROWS = 800
# Only the user's model knows the truth: no feature does.
TRUTH = np.random.default_rng(5).normal(size=ROWS) + 0.5
PROBABILITY = 1 / (1 + np.exp(-9 * TRUTH))
IDS = [f"r{number}" for number in range(ROWS)]
TABLE = sound_table(ROWS).assign(key=IDS, label=np.where((TRUTH > 0) ^ (np.arange(ROWS) % 20 == 0), "yes", "no"))
BY_CLASS = pd.DataFrame({"yes": PROBABILITY, "no": 1 - PROBABILITY})


def flagged(predictions, table=TABLE):
    return [
        row.number
        for found in findings("label-noise", table, predictions=predictions, all_rows=True)
        for row in found.rows
    ]


def test_the_users_model_finds_what_the_features_cannot():
    found = flagged(BY_CLASS)
    assert sum(number % 20 == 0 for number in found) >= max(25, 0.9 * len(found))
    assert flagged(None) == []


@pytest.mark.parametrize(
    "predictions",
    [
        BY_CLASS.add_prefix("p_"),
        BY_CLASS.assign(key=IDS, label=TABLE["label"]).sample(frac=1, random_state=0),
        pd.DataFrame(np.c_[1 - PROBABILITY, PROBABILITY]),
        pd.Series(PROBABILITY),
        pd.Series(PROBABILITY, name="score"),
        pd.DataFrame({"P(no)": 1 - PROBABILITY}),
        pd.DataFrame({"guess": np.where(PROBABILITY > 0.5, "yes", "no"), "chance": PROBABILITY}),
    ],
    ids=["prefixed", "by id", "numbered", "nameless", "named as a feature", "the other class", "beside its class"],
)
@pytest.mark.parametrize("index", [False, True])
def test_every_shape_gives_the_same_label_issues(predictions, index, tmp_path):
    predictions.to_csv(tmp_path / "predictions.csv", index=index)
    assert set(flagged(tmp_path / "predictions.csv")) == set(flagged(BY_CLASS))


@pytest.mark.parametrize("probabilities", [PROBABILITY, 1 - PROBABILITY], ids=["of 1", "of 0"])
@pytest.mark.parametrize("commonest", [0, 1])
def test_a_bare_array_is_the_probability_of_the_class_that_it_rises_with(probabilities, commonest):
    # The array's column is called 0, which is also the name of a class.
    table = TABLE.assign(label=np.where(TABLE["label"] == "yes", commonest, 1 - commonest))
    assert set(flagged(probabilities, table)) == set(flagged(BY_CLASS))


def test_predicted_classes_can_vouch_for_a_label():
    table = TABLE.assign(hint=TRUTH)
    predicted = pd.Series(np.where(TRUTH > 0, "yes", "no"))
    worst, *others = flagged(predicted, table)
    predicted[worst] = table["label"][worst]
    assert flagged(predicted, table) == others


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (BY_CLASS.head(700), "700 rows, but there are 800"),
        (BY_CLASS.assign(key=["stray", *IDS[1:]]), "lacks the 'key' of 1 training row"),
        (BY_CLASS.set_axis(["cat", "dog"], axis=1), "one for each class"),
        (BY_CLASS * 3, "add up to 1"),
        (pd.Series(TRUTH), "from 0 to 1"),
        (BY_CLASS.assign(yes=[np.nan, *PROBABILITY[1:]]), "no number in 1 row"),
        (pd.Series(["maybe"] * ROWS), "holds no class of 'label'"),
    ],
)
def test_a_mismatch_is_refused(predictions, message):
    with pytest.raises(AuditError, match=message):
        flagged(predictions)


@pytest.mark.parametrize("predictions", [BY_CLASS.set_axis(["cat", "dog"], axis=1), pd.Series(["maybe"] * ROWS)])
def test_a_refusal_does_not_name_a_class_of_one_row(predictions):
    with pytest.raises(AuditError, match=r"yes, no and \[hidden 3\]"):
        flagged(predictions, TABLE.assign(label=["Huntington", *TABLE["label"][1:]]))
