import numpy as np

from tables import Case, findings, sound_table

RULE = "simpson-reversal"


def trial(effect):
    """Severe cases get the drug more often, and recover less."""
    rng = np.random.default_rng(0)
    severe = rng.random(4000) < 0.5
    treated = rng.random(4000) < np.where(severe, 0.85, 0.15)
    recovered = rng.random(4000) < np.where(severe, 0.2, 0.75) + effect * treated
    table = sound_table(4000)[["height", "tenure"]]
    return table.assign(ward=np.where(severe, "acute", "general"), treated=treated, label=recovered)


def faulty():
    return Case(trial(0.2))


def sound():
    return Case(sound_table())


def test_a_drug_that_helps_in_each_ward_but_seems_to_harm():
    (finding,) = faulty().findings(RULE)
    assert (finding.columns, finding.severity) == (("treated", "ward"), "warning")


def test_a_correlation_that_only_vanishes_is_noted():
    (finding,) = findings(RULE, trial(0.0))
    assert finding.severity == "info"
    assert "vanishes" in finding.message
