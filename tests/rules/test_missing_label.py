import pytest

from tables import Case, findings, halves, sound_table

RULE = "missing-label"


def unlabelled(table):
    return table.assign(label=table["label"].mask(table.index % 100 == 0))


def faulty():
    return Case(unlabelled(sound_table()))


def sound():
    train, test = halves(sound_table())
    return Case(train, test.drop(columns="label"))


@pytest.mark.parametrize(("task", "remedies"), [("binary", 2), ("regression", 1)])
def test_lists_the_rows_and_offers_pseudo_labels_only_for_classes(task, remedies):
    [finding] = findings(RULE, unlabelled(sound_table(task=task)))
    assert (finding.severity, len(finding.remedies)) == ("warning", remedies)
    assert [row.number for row in finding.rows] == list(range(0, 1200, 100))


def test_no_labels_at_all_is_an_error():
    assert [finding.severity for finding in findings(RULE, sound_table().assign(label=None))] == ["error"]


def test_a_partly_labelled_test_set_is_reported():
    train, test = halves(sound_table())
    assert [finding.dataset for finding in findings(RULE, train, unlabelled(test))] == ["test"]
