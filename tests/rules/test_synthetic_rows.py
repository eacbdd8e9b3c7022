import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE

from dataset_audit import fix, split
from tables import Case, findings, rare, sound_table

RULE = "synthetic-rows"
MEASURED = ["income", "score", "height", "tenure"]


def oversampled(rows=2000, share=0.08, ratio=1.0, seed=0):
    """Shuffled, and indexed so that the made rows come from `rows` on."""
    table = rare(sound_table(rows, seed), share, seed)
    scaled = table[MEASURED] / table[MEASURED].std()
    features, labels = SMOTE(sampling_strategy=ratio, random_state=seed).fit_resample(scaled, table["label"])
    return features.round(4).assign(label=labels).sample(frac=1, random_state=seed)


def faulty():
    return Case(oversampled())


def sound():
    return Case(rare(sound_table(2000), 0.08))


@pytest.mark.parametrize(("rows", "share", "ratio"), [(2000, 0.08, 1.0), (2000, 0.2, 0.5), (40_000, 0.01, 0.3)])
def test_the_made_rows_are_counted(rows, share, ratio):
    table = oversampled(rows, share, ratio)
    (finding,) = findings(RULE, table)
    assert finding.rows_affected == pytest.approx(len(table) - rows, rel=0.3)


@pytest.mark.parametrize("seed", range(2))
def test_fix_and_split_leave_out_the_made_rows_and_keep_the_real_ones(seed):
    table = oversampled(seed=seed)
    real = set(table.loc[table.index < 2000, "income"])
    for kept in (fix(table, drop_synthetic=True), pd.concat(split(table))):
        rare_rows = kept.loc[kept["label"] == "yes", "income"]
        assert rare_rows.isin(real).sum() >= 150
        assert (~rare_rows.isin(real)).sum() <= 0.03 * (len(table) - 2000)


def test_codes_that_hold_fractions():
    rng, table = np.random.default_rng(0), sound_table(2000)
    codes = rng.integers(0, 4, (2000, 2)).astype(float)
    codes[1000:] = rng.uniform(0, 3, (1000, 2))
    (finding,) = findings(RULE, table.assign(meals=codes[:, 0], drinks=codes[:, 1]))
    assert finding.rows_affected == 1000


def test_shares_that_pile_up_at_their_ends_are_no_codes():
    shares = np.random.default_rng(0).normal(0.5, 0.5, (2000, 2)).clip(0, 1)
    assert findings(RULE, sound_table(2000).assign(used=shares[:, 0], paid=shares[:, 1])) == []


def test_columns_that_are_computed_from_each_other_line_up_in_every_class():
    table = sound_table(2000)[["income", "label"]]
    total = table["income"] * (1 + table.index % 3)
    assert findings(RULE, table.assign(total=total, tax=total / 20)) == []


def test_rows_in_a_plane_line_up_by_chance():
    table = sound_table(2000)[["height", "tenure", "score", "label"]]
    flat = (table["height"] + table["tenure"]).where(table["label"] == "yes", table["score"] + 170)
    assert findings(RULE, table.assign(score=flat)) == []


def test_rows_that_fix_made_and_marked_are_not_reported():
    assert findings(RULE, fix(rare(sound_table(2000), 0.08), resample="smote")) == []


def counted(classes, seed=0):
    """Two columns of whole numbers, in which a third of the rows of these classes have long fractions."""
    rng, table = np.random.default_rng(seed), sound_table(3000, seed)[["region", "plan", "label"]]
    is_long = table["label"].isin(classes) & (rng.random(3000) < 1 / 3)
    numbers = rng.integers(20, 90, (2, 3000)) + rng.random((2, 3000)) * is_long.to_numpy()
    return table.assign(weight=numbers[0], pulse=numbers[1]), is_long


def test_long_fractions_in_one_class_of_round_measurements():
    table, made = counted(["yes"])
    assert [finding.rows_affected for finding in findings(RULE, table)] == [made.sum()]
    assert len(fix(table, drop_synthetic=True)) == (~made).sum()


def test_imputed_fractions_fall_in_every_class():
    assert findings(RULE, counted(["yes", "no"])[0]) == []


def test_amounts_that_one_class_never_has_are_not_interpolated():
    table, _ = counted(["yes"])
    table.loc[table["label"] == "no", ["weight", "pulse"]] = 0
    assert findings(RULE, table) == []


def test_large_whole_numbers_still_lie_on_their_lines():
    table = oversampled()
    table[MEASURED] = (table[MEASURED] * 20_000).round()
    assert len(findings(RULE, table)) == 1


def rounded_but_for(rows, values):
    table = sound_table(2000, task="multiclass").round({"height": 0, "tenure": 0})
    chosen = rows(table)
    return table.assign(**{name: table[name].mask(chosen, values(table[name])) for name in ("height", "tenure")})


def jittered(column):
    return column + np.random.default_rng(0).uniform(0, 1, len(column))


@pytest.mark.parametrize(
    ("rows", "values", "count"),
    [
        (lambda table: (table["label"] == "mid") & (table.index % 3 > 0), jittered, 1),
        (lambda table: table["label"] == "mid", jittered, 0),
        (lambda table: (table["label"] == "mid") & (table.index % 8 == 0), jittered, 0),
        (lambda table: (table["label"] == "mid") & (table.index % 3 > 0), lambda column: column.mean() / 0.997, 0),
    ],
    ids=["made", "a whole class measured otherwise", "a few rows", "one imputed mean"],
)
def test_long_fractions_are_made_rows_only_if_many_and_varied_and_beside_real_ones(rows, values, count):
    assert len(findings(RULE, rounded_but_for(rows, values))) == count
