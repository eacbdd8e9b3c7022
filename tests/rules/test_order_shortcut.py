from tables import Case, findings, sound_table

RULE = "order-shortcut"


def faulty():
    return Case(sound_table().sort_values("label").assign(number=range(1200)))


def sound():
    return Case(sound_table().assign(number=range(1200)))


def test_a_counter_is_one_warning_with_its_cost_even_after_shuffling():
    for table in (faulty().train, faulty().train.sample(frac=1, random_state=0)):
        (finding,) = findings(RULE, table)
        assert (finding.columns, finding.severity) == (("number",), "warning")
        assert finding.impact.apparent > 0.99 > finding.impact.corrected


def test_a_sorted_file_is_only_noted():
    (finding,) = findings(RULE, faulty().train, id="number")
    assert (finding.columns, finding.severity) == ((), "info")
