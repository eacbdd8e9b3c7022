import numpy as np
import pytest

from tables import Case, findings, sound_table

RULE = "duplicate-columns"


def faulty():
    table = sound_table()
    codes = table["region"].map({"north": 3, "south": 1, "east": 4, "west": 2})
    return Case(table.assign(copy=table["score"], debt=-table["income"], region_code=codes))


def sound():
    return Case(sound_table())


def test_finds_copies_reversals_and_recodings():
    assert {finding.message for finding in faulty().findings(RULE)} == {
        "score and copy are copies of each other.",
        "income and debt are recodings of each other.",
        "region and region_code are recodings of each other.",
    }


def test_flags_that_are_almost_never_set_match_by_chance():
    table = sound_table()
    assert findings(RULE, table.assign(first=table.index == 5, second=table.index == 5)) == []


@pytest.mark.parametrize(("levels", "count"), [(300, 1), (600, 0)])
def test_two_columns_of_names_match_only_by_their_repeats(levels, count):
    codes = np.arange(600) % levels
    table = sound_table(600).assign(a=[f"Big {each}" for each in codes], b=[f"Old {each * 7}" for each in codes])
    assert len(findings(RULE, table)) == count
