import numpy as np
import pytest

from tables import Case, findings, halves, sound_table

RULE = "unseen-category"


def renamed(name):
    train, test = halves(sound_table())
    test.iloc[:30, test.columns.get_loc("region")] = name
    return Case(train, test)


def faulty():
    return renamed("centre")


def sound():
    return renamed("North ")


def test_names_the_level_and_counts_its_rows_in_one_finding():
    (finding,) = faulty().findings("coverage")
    assert (finding.rule, finding.severity, finding.rows_affected) == (RULE, "warning", 30)
    assert "(centre)" in finding.message


@pytest.mark.parametrize("seed", range(4))
def test_the_rare_levels_of_a_random_split_are_chance(seed):
    table = sound_table(2000).assign(town=[f"t{town}" for town in np.random.default_rng(seed).zipf(1.4, 2000)])
    assert findings(RULE, *halves(table)) == []


def test_new_sources_are_no_new_levels():
    assert (
        findings(RULE, *halves(sound_table().assign(site=[f"s{row // 60}" for row in range(1200)])), group="site") == []
    )


def test_a_column_of_names_is_left_to_identifier_feature():
    codes = np.where(np.arange(1200) % 2, np.arange(1200), np.arange(1200) // 100 * 100)
    table = sound_table().assign(name=[f"Shop {each}" for each in codes])
    assert findings(RULE, *halves(table)) == []
