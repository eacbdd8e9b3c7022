from tables import Case, halves, sound_table

RULE = "unseen-class"


def relabelled(name):
    train, test = halves(sound_table())
    test.iloc[:36, test.columns.get_loc("label")] = name
    return Case(train, test)


def faulty():
    return relabelled("maybe")


def sound():
    return relabelled("yes.")


def test_is_an_error_with_the_ceiling_on_accuracy():
    (finding,) = faulty().findings(RULE)
    assert (finding.severity, finding.dataset, finding.rows_affected) == ("error", "test", 36)
    assert "(maybe)" in finding.message
    assert "cannot pass 90%" in finding.message


def test_numbered_classes():
    train, test = halves(sound_table().assign(label=[0, 1] * 590 + [2] * 20))
    assert [finding.rows_affected for finding in Case(train, test).findings(RULE)] == [20]


def test_a_test_set_without_labels_is_skipped():
    train, test = halves(sound_table())
    assert Case(train, test.drop(columns="label")).report(RULE).rules[0].status == "skipped"
