import numpy as np
import pytest

from tables import Case, findings, halves, sound_table, timed

RULE = "spurious-correlation"


def with_cue(table, direction):
    """`cue` follows the label where `direction` is 1, opposes it at -1, and is noise at 0."""
    label = table["label"]
    high = label > label.median() if label.dtype == float else label == label.iloc[0]
    return table.assign(cue=(direction * 2 * (high - 0.5) + np.random.default_rng(5).normal(size=len(table))).round(3))


def faulty():
    return Case(*halves(with_cue(sound_table(2000), np.arange(2000) < 1400)))


def sound():
    return Case(*halves(with_cue(timed(sound_table(2000)), 1)))


def test_a_correlation_that_the_test_set_lacks():
    (finding,) = faulty().findings(RULE)
    assert (finding.columns, finding.severity) == (("cue",), "warning")
    assert "fades in test" in finding.message
    assert finding.impact.apparent > finding.impact.corrected


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_correlation_that_reverses_in_some_sources(task):
    site = np.arange(3000) % 6
    table = with_cue(sound_table(3000, task=task), np.where(site < 3, 1, -1)).assign(site=site)
    (finding,) = findings(RULE, table, group="site")
    assert finding.columns == ("cue",)
    assert "in 3 of 6 sources by site" in finding.message
    assert "reverses" in finding.message


def test_a_correlation_that_ends_over_time():
    (finding,) = findings(RULE, timed(with_cue(sound_table(3000), np.arange(3000) < 1800)))
    assert (finding.columns, finding.subject) == (("cue",), "period")
