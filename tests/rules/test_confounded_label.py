import numpy as np

from tables import Case, findings, sound_table, visits

RULE = "confounded-label"


def faulty():
    table = sound_table()
    return Case(table.assign(site=np.where(table["label"] == "yes", 0, 2) + table.index % 2), options={"group": "site"})


def sound():
    return Case(sound_table().assign(site=np.arange(1200) % 4), options={"group": "site", "subgroup": "plan"})


def test_a_few_sites_that_each_hold_one_class():
    (finding,) = faulty().findings(RULE)
    assert (finding.columns, finding.severity) == (("site",), "warning")


def test_many_patients_with_one_diagnosis_each_are_normal():
    assert findings(RULE, visits(), group="patient") == []
