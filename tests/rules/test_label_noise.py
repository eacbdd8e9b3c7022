import numpy as np
import pytest

from tables import Case, findings, sound_table

RULE = "label-noise"


def flipped(rows=1500):
    """Classes that the features decide, with every twentieth label wrong."""
    table = sound_table(rows)
    truth = table["score"] + (table["age"] - 49) / 30 > 0
    return table.assign(label=np.where(truth ^ (table.index % 20 == 0), "yes", "no"))


def faulty():
    return Case(flipped())


def sound():
    return Case(sound_table(1500))


def test_ranks_the_flipped_rows_and_suggests_their_labels():
    table = flipped()
    (found,) = findings(RULE, table, all_rows=True)
    assert found.severity == "warning"
    wrong = [row for row in found.rows if row.number % 20 == 0]
    assert len(wrong) >= max(55, 0.9 * len(found.rows))
    assert all(row.suggestion != table["label"][row.number] for row in wrong)
    assert [row.score for row in found.rows] == sorted((row.score for row in found.rows), reverse=True)


def test_all_rows_reaches_past_the_sample():
    table = flipped(12_000)
    (estimated,), (counted,) = findings(RULE, table), findings(RULE, table, all_rows=True)
    assert (estimated.basis, counted.basis) == ("sampled", "exact")
    assert sum(row.number % 20 == 0 for row in counted.rows) >= 500
    assert estimated.rows_affected == pytest.approx(counted.rows_affected, rel=0.2)
    assert estimated.fingerprint == counted.fingerprint


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("strength", "offset"), [(0.5, 0), (1, 0), (3, 0), (2, 5), (1, 3)])
def test_hard_rows_and_minority_rows_are_not_wrong(strength, offset, seed):
    table = sound_table(3000, seed)
    luck = np.random.default_rng(seed + 9).logistic(size=3000)
    assert findings(RULE, table.assign(label=(strength * table["score"] + luck > offset).astype(int))) == []


def test_finds_wrong_values():
    table = sound_table(1500)
    truth = 50 + 10 * table["score"] + table["tenure"] + np.random.default_rng(0).normal(size=1500)
    (found,) = findings(RULE, table.assign(label=truth + 40 * (table.index % 30 == 0)), all_rows=True)
    assert sum(row.number % 30 == 0 for row in found.rows) >= max(45, 0.95 * len(found.rows))
    assert float(found.rows[0].suggestion) == pytest.approx(truth[found.rows[0].number], abs=6)


def test_a_long_tail_is_not_wrong():
    table = sound_table(3000, task="regression")
    found = findings(RULE, table.assign(label=np.exp(table["label"] / 10)))
    assert sum(finding.rows_affected for finding in found) <= 0.005 * len(table)


def test_a_point_mass_of_true_zeros_is_not_wrong():
    table = sound_table(1500)
    assert findings(RULE, table.assign(label=(50 + 5 * table["score"]).mask(table.index % 25 == 0, 0))) == []


def test_errors_that_cluster_in_an_excluded_column_are_not_listed():
    table, shops = sound_table(4000), np.random.default_rng(1).integers(0, 100, 4000)
    table = table.assign(shop=[f"s{shop}" for shop in shops], label=((table["score"] > 0) ^ (shops < 5)).astype(int))
    (finding,) = findings(RULE, table, exclude="shop")
    assert not finding.rows
    assert "they cluster" in finding.message


def test_a_source_of_two_columns_is_searched_for_peers():
    table = sound_table(30_000).assign(site=np.arange(30_000) % 50, bed=np.arange(30_000) // 500)
    table["label"] = np.where((table["score"] > 0) ^ (table.index % 23 == 0), "yes", "no")
    assert findings(RULE, table, group="site+bed")
