"""`relabel` and `drop_suspects` mend labels that are wrong at random, and leave true ones alone."""

import numpy as np
import pandas as pd
import pytest

from dataset_audit import fix
from tables import findings

ROWS = 6000


def lawful(classes=2, rows=ROWS):
    """Two of the columns decide the label, which is a value where `classes` is 0."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 5)).round(4), columns=list("abcde"))
    if not classes:
        return table.assign(label=(10 * table.a + 5 * table.b + rng.normal(size=rows)).round(3))
    return table.assign(label=((np.arctan2(table.a, table.b) / np.pi + 1) / 2 * classes).astype(int) % classes)


def changed(table, rows, classes=2):
    other = (table.label + classes // 2) % classes if classes else table.label + 30 * (-1) ** table.index.to_numpy()
    return table.assign(label=table.label.mask(rows, other))


def chance(share, rows=ROWS):
    return np.random.default_rng(1).random(rows) < share


def with_shops(table, size):
    """One shop in twenty is odd."""
    shops = np.random.default_rng(2).integers(0, len(table) // size, len(table))
    return table.assign(shop=shops), shops % 20 == 7


def relabelled(table, **options):
    return (fix(table, relabel=True, **options).label != table.label).to_numpy()


def is_only_noted(table, **options):
    (note,) = findings("label-noise", table, **options)
    return note.message.startswith("Could not tell") and note.severity == "info" and not note.rows


@pytest.mark.parametrize(
    ("classes", "size", "named", "options"),
    [(2, 25, True, {}), (2, 10, False, {}), (4, 100, True, {"group": "shop"}), (0, 20, False, {})],
)
def test_shops_with_a_law_of_their_own_keep_their_labels(classes, size, named, options):
    table, odd = with_shops(lawful(classes), size)
    table = changed(table.assign(shop=table.shop.map("s{}".format)) if named else table, odd, classes)
    assert relabelled(table, **options).sum() <= 5
    assert is_only_noted(table, **options)


def test_a_sample_with_one_row_a_shop_does_not_accuse_them():
    assert is_only_noted(changed(*with_shops(lawful(rows=60_000), 10)))


def test_the_users_model_may_miss_a_law_too():
    table, odd = with_shops(lawful(), 50)
    predictions = 1 / (1 + np.exp(-9 * table.a.to_numpy()))
    assert not relabelled(changed(table, odd), predictions=np.c_[1 - predictions, predictions]).any()


def test_a_period_keeps_its_labels():
    table = lawful().assign(seen=pd.date_range("2024-01-01", periods=ROWS, freq="h"))
    table = changed(table, table.seen.between("2024-03-01", "2024-03-06"))
    assert relabelled(table, time="seen").sum() <= 5
    assert is_only_noted(table, time="seen")


def test_a_region_keeps_its_labels():
    table = lawful(0)
    table = changed(table, (table.c > 0.8) & (table.d < -0.8) & (table.e > 0.5), 0)
    assert relabelled(table).sum() <= 5
    assert is_only_noted(table)


@pytest.mark.parametrize(("classes", "seen", "hidden"), [(2, 2.5, 0.007), (2, 1.8, 0.01), (4, 2.0, 0.008)])
def test_a_rare_class_keeps_the_rows_whose_cause_the_table_lacks(classes, seen, hidden):
    table = lawful(classes, 12_000)
    rare = (table.c > seen) | chance(hidden, 12_000)
    table["label"] = rare.astype(int) if classes == 2 else table.label.mask(rare, classes)
    assert table.index[rare].isin(fix(table, drop_suspects=True).index).all()
    assert is_only_noted(table)


@pytest.mark.parametrize(("classes", "share"), [(2, 0.02), (2, 0.1), (4, 0.05), (0, 0.03)])
def test_random_flips_are_mended_beside_odd_shops(classes, share):
    table, odd = with_shops(lawful(classes), 30)
    flipped = chance(share) & ~odd
    mended = relabelled(changed(table, flipped | odd, classes))
    assert mended[flipped].mean() >= 0.75
    assert flipped[mended].mean() >= 0.95


def test_flips_both_ways_are_mended_in_a_small_class():
    table, flipped = lawful(), chance(0.05)
    mended = relabelled(changed(table.assign(label=(table.a + table.b > 1.2).astype(int)), flipped))
    assert mended[flipped].mean() >= 0.85


def test_amounts_that_a_hidden_cause_raises_stay_and_slips_are_mended():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 3)), columns=list("abc"))
    truth, odd = 10 * table["a"] + rng.normal(size=3000), rng.random(3000) < 0.02
    raised = table.assign(label=truth + 18 * odd)
    assert findings("label-noise", raised)
    assert fix(raised, relabel=True)["label"].equals(raised["label"])

    slipped = table.assign(label=truth + 18 * odd * rng.choice([-1, 1], 3000))
    assert ((fix(slipped, relabel=True)["label"] - truth).abs() > 9).sum() < odd.sum() / 3


def test_a_few_large_shops_keep_their_labels_though_their_column_is_excluded():
    table = lawful().assign(shop=np.arange(ROWS) % 10)
    assert relabelled(changed(table, table.shop < 2), exclude="shop").sum() < 10
