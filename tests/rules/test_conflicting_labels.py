import pandas as pd
import pytest

from tables import Case, findings, sound_table

RULE = "conflicting-labels"


def faulty():
    table = sound_table(950)
    flipped = table.head(50).assign(label=lambda rows: rows["label"].map({"yes": "no", "no": "yes"}))
    return Case(pd.concat([table, flipped]))


def sound():
    return Case(pd.concat([sound_table(), sound_table().head(50)]))


def test_gives_the_accuracy_ceiling():
    (finding,) = faulty().findings(RULE)
    assert (finding.severity, finding.rows_affected) == ("warning", 100)
    assert "accuracy cannot pass 95%" in finding.message


def test_gives_the_ceiling_of_a_regression():
    table = sound_table(task="regression")
    both = pd.concat([table, table.assign(label=table["label"] + 10)])
    (finding,) = findings(RULE, both)
    assert f"R² cannot pass {1 - 25 / both['label'].var(ddof=0):.4g}" in finding.message


def test_conflicts_at_chance_level_are_only_noted():
    (finding,) = findings(RULE, sound_table()[["region", "plan", "label"]])
    assert finding.severity == "info"


@pytest.mark.parametrize(("step", "severity"), [(15, "warning"), (0.5, "info")])
def test_other_amounts_for_one_finely_measured_case_matter_by_their_size(step, severity):
    table = sound_table(task="regression")
    again = table.head(400).assign(label=table["label"] + step)
    assert [each.severity for each in findings(RULE, pd.concat([table, again]))] == [severity]
