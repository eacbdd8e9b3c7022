import numpy as np
import pytest

from tables import Case, findings, sound_table

RULE = "identifier-feature"


def faulty():
    rng = np.random.default_rng(0)
    mailboxes = [f"user{number}@example.org" for number in rng.integers(0, 2000, 1200)]
    return Case(sound_table().assign(mailbox=mailboxes, serial=rng.permutation(1200)))


def sound():
    return Case(sound_table().assign(cents=np.random.default_rng(0).integers(0, 10**9, 1200)))


def test_names_both_kinds_of_identifier_without_showing_a_value():
    found = faulty().findings(RULE)
    assert {finding.columns for finding in found} == {("mailbox",), ("serial",)}
    assert "example.org" not in repr(found)


def test_declared_ids_are_not_features():
    assert findings(RULE, faulty().train, id=["mailbox", "serial"]) == []


def test_a_name_that_spells_the_label_is_a_warning():
    table = sound_table()
    (finding,) = findings(RULE, table.assign(file="scan-" + table["label"] + "-" + table.index.astype(str)))
    assert finding.severity == "warning"


@pytest.mark.parametrize(("options", "severity"), [({}, "warning"), ({"known": "file"}, "info")])
def test_a_name_that_spells_the_label_is_a_warning_unless_it_is_known(options, severity):
    table = sound_table(400)
    (finding,) = findings(RULE, table.assign(file=table["label"] + "_" + table.index.astype(str)), **options)
    assert (finding.severity, "explains" in finding.message) == (severity, severity == "warning")
