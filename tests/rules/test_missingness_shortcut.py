import numpy as np

from tables import Case, findings, sound_table

RULE = "missingness-shortcut"


def faulty():
    table = sound_table()
    return Case(table.assign(autopsy=table["height"].where((table["label"] == "no") & (table.index % 4 == 0))))


def sound():
    table = sound_table()
    return Case(table.assign(height=table["height"].where(table.index % 4 > 0)))


def test_a_cell_that_only_one_class_ever_fills():
    (finding,) = faulty().findings(RULE)
    assert (finding.columns, finding.severity) == (("autopsy",), "warning")


def test_columns_that_are_empty_together_fold_under_the_first():
    table = faulty().train
    found = findings(RULE, table.assign(pathologist=table["region"].where(table["autopsy"].notna())))
    assert [(finding.columns, finding.twin_of) for finding in found] == [
        (("autopsy",), None),
        (("pathologist",), "autopsy"),
    ]


def test_a_mild_association_is_only_noted():
    table = sound_table(task="regression")
    empty = np.random.default_rng(0).random(1200) < np.where(table["label"] > 50, 0.7, 0.3)
    (finding,) = findings(RULE, table.assign(height=table["height"].mask(empty)))
    assert finding.severity == "info"
