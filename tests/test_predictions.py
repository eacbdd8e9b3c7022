"""`--predictions` in the shapes that people save them in."""

import numpy as np
import pandas as pd
import pytest

from dataset_audit import AuditError
from tables import findings, sound_table

ROWS = 800
# Only the user's model knows the truth: no feature does.
TRUTH = np.random.default_rng(5).normal(size=ROWS) + 0.5
CHANCE = 1 / (1 + np.exp(-9 * TRUTH))
IDS = [f"r{number}" for number in range(ROWS)]
TABLE = sound_table(ROWS).assign(key=IDS, label=np.where((TRUTH > 0) ^ (np.arange(ROWS) % 20 == 0), "yes", "no"))
BY_CLASS = pd.DataFrame({"yes": CHANCE, "no": 1 - CHANCE})


def suspects(predictions, table=TABLE):
    return [
        row.number
        for found in findings("label-noise", table, predictions=predictions, all_rows=True)
        for row in found.rows
    ]


def test_the_users_model_finds_what_the_features_cannot():
    found = suspects(BY_CLASS)
    assert sum(number % 20 == 0 for number in found) >= max(25, 0.9 * len(found))
    assert suspects(None) == []


@pytest.mark.parametrize(
    "predictions",
    [
        BY_CLASS.add_prefix("p_"),
        BY_CLASS.assign(key=IDS, label=TABLE["label"]).sample(frac=1, random_state=0),
        pd.DataFrame(np.c_[1 - CHANCE, CHANCE]),
        pd.Series(CHANCE),
        pd.Series(CHANCE, name="score"),
        pd.DataFrame({"P(no)": 1 - CHANCE}),
        pd.DataFrame({"guess": np.where(CHANCE > 0.5, "yes", "no"), "chance": CHANCE}),
    ],
    ids=["prefixed", "by id", "numbered", "nameless", "named as a feature", "the other class", "beside its class"],
)
@pytest.mark.parametrize("index", [False, True])
def test_every_shape_gives_the_same_suspects(predictions, index, tmp_path):
    predictions.to_csv(tmp_path / "predictions.csv", index=index)
    assert set(suspects(tmp_path / "predictions.csv")) == set(suspects(BY_CLASS))


def test_predicted_classes_can_vouch_for_a_label():
    table = TABLE.assign(hint=TRUTH)
    guesses = pd.Series(np.where(TRUTH > 0, "yes", "no"))
    worst, *others = suspects(guesses, table)
    guesses[worst] = table["label"][worst]
    assert suspects(guesses, table) == others


@pytest.mark.parametrize(
    ("predictions", "said"),
    [
        (BY_CLASS.head(700), "700 rows, but there are 800"),
        (BY_CLASS.assign(key=["stray", *IDS[1:]]), "lacks the 'key' of 1 training row"),
        (BY_CLASS.set_axis(["cat", "dog"], axis=1), "one for each class"),
        (BY_CLASS * 3, "add up to 1"),
        (pd.Series(TRUTH), "from 0 to 1"),
        (BY_CLASS.assign(yes=[np.nan, *CHANCE[1:]]), "no number in 1 row"),
        (pd.Series(["maybe"] * ROWS), "holds no class of 'label'"),
    ],
)
def test_a_mismatch_is_refused(predictions, said):
    with pytest.raises(AuditError, match=said):
        suspects(predictions)
