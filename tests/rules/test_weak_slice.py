import numpy as np
import pandas as pd
import pytest

from tables import Case, findings, sound_table

RULE = "weak-slice"


def plain(seed=0):
    """A table whose label its features all but decide."""
    table = sound_table(3000, seed)
    return table.assign(label=np.where(table["score"] + (table["age"] - 49) / 30 > 0, "yes", "no"))


def faulty():
    table = plain()
    guesses = np.random.default_rng(1).choice(["yes", "no"], len(table))
    return Case(table.assign(label=table["label"].mask(table.eval("region == 'west' and tenure > 5"), guesses)))


def sound():
    return Case(sound_table(3000))


def test_names_the_slice_with_random_labels():
    (finding,) = faulty().findings(RULE)
    assert (finding.severity, finding.columns) == ("warning", ("tenure", "region"))
    assert finding.rows_affected == pytest.approx(3000 / 8, rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_the_class_boundary_is_no_weak_slice(seed):
    table = sound_table(3000, seed)
    noise = np.random.default_rng(seed + 10).normal(size=3000)
    assert findings(RULE, table.assign(label=table["score"] + 0.3 * noise > 0)) == []


def test_regression():
    table = sound_table(3000, task="regression")
    noise = np.random.default_rng(1).normal(size=3000) * 25
    (finding,) = findings(RULE, table.assign(label=table["label"] + noise * (table["tenure"] > 8)))
    assert finding.columns == ("tenure",)


def test_judges_by_the_users_predictions():
    table = plain()
    wrong = (table["region"] == "east") & (table.index % 2 == 0)
    predicted = table["label"].mask(wrong, table["label"].map({"yes": "no", "no": "yes"}))
    (finding,) = findings(RULE, table, predictions=pd.DataFrame({"prediction": predicted}))
    assert finding.message.startswith("Where region is east")
    assert "your model" in finding.message


def test_a_slice_whose_values_are_far_off_is_a_warning_and_one_a_bit_off_a_note():
    table = sound_table(4000, task="regression")
    noise = np.random.default_rng(1).normal(size=4000) * (table["tenure"] > 8.5)
    severities = [findings(RULE, table.assign(label=table["label"] + size * noise))[0].severity for size in (45, 17)]
    assert severities == ["warning", "info"]
