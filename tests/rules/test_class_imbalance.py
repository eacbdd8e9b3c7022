import numpy as np
import pytest

from dataset_audit.errors import AuditError
from dataset_audit.stats.weights import balancing_weights, effective_rows
from tables import Case, findings, sound_table

RULE = "class-imbalance"


def labelled(**sizes):
    labels = np.repeat(list(sizes), list(sizes.values()))
    return sound_table(len(labels)).assign(label=labels)


def faulty():
    return Case(labelled(no=950, yes=50))


def sound():
    return Case(sound_table())


def test_gives_the_majority_accuracy_the_weights_and_the_prior_correction():
    (finding,) = faulty().findings(RULE)
    assert finding.severity == "warning"
    assert "19.0 to 1" in finding.message
    assert "95% accuracy" in finding.message
    assert "no by 0.526 and yes by 10" in finding.remedies[0].text
    assert "odds of yes by 0.0526" in finding.remedies[0].text


@pytest.mark.parametrize(("majority", "severities"), [(390, []), (400, ["info"]), (1000, ["warning"])])
def test_severity_follows_the_ratio(majority, severities):
    assert [finding.severity for finding in findings(RULE, labelled(no=majority, yes=100))] == severities


@pytest.mark.parametrize(("goal", "weighs"), [("rank", False), ("probability", False), ("decision", True)])
def test_only_decisions_call_for_weights(goal, weighs):
    (finding,) = faulty().findings(RULE, goal=goal)
    assert any(remedy.step for remedy in finding.remedies) == weighs


def test_costs_set_the_threshold():
    (finding,) = faulty().findings(RULE, costs={"yes": 9})
    assert "yes when its probability is over 0.1." in finding.remedies[0].text


def test_the_cost_of_a_class_counts_though_its_name_is_hidden():
    (finding,) = findings(RULE, labelled(no=950, **{"ICD 1234567": 50}), costs={"ICD 1234567": 9})
    assert "[hidden 2] when its probability is over 0.1." in finding.remedies[0].text


def test_a_cost_of_an_unknown_class_is_refused():
    with pytest.raises(AuditError, match="did you mean 'yes'"):
        faulty().findings(RULE, costs={"yess": 9})


def test_balanced_weights_clear_it():
    table = faulty().train
    assert findings(RULE, table.assign(sample_weight=np.where(table["label"] == "yes", 10, 0.526))) == []


def test_rare_classes_and_other_spellings_are_left_to_their_rules():
    assert findings(RULE, labelled(a=500, b=400, c=3)) == []
    assert findings(RULE, labelled(no=500, yes=400, Yes=30)) == []


def test_thin_ranges_of_a_regression_target():
    table = sound_table(2000, task="regression")
    assert findings(RULE, table) == []
    (finding,) = findings(RULE, table.assign(label=np.exp(1.5 * table["score"])))
    assert finding.severity == "info"


@pytest.mark.parametrize("seed", range(5))
def test_balancing_weights_even_out_the_groups_and_keep_the_total(seed):
    counts = np.append(np.random.default_rng(seed).integers(1, 500, 6), 0)
    totals = balancing_weights(counts) * counts
    assert totals == pytest.approx([counts.sum() / 6] * 6 + [0])
    assert effective_rows(np.repeat(balancing_weights(counts), counts)) < counts.sum()
    assert effective_rows(np.full(7, 3.0)) == pytest.approx(7)
