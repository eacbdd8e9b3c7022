import numpy as np

from tables import Case, findings, sound_table

RULE = "capped-values"


def faulty():
    table = sound_table(task="regression")
    return Case(table.assign(label=table["label"].clip(upper=65), height=table["height"].clip(lower=160)))


def sound():
    rng, table = np.random.default_rng(0), sound_table(task="regression")
    return Case(table.assign(gain=table["score"].clip(0), rate=table["score"].clip(0, 1), orders=rng.zipf(2, 1200)))


def test_a_cap_is_a_warning_in_the_target_and_a_note_elsewhere():
    case = faulty()
    assert [(found.columns, found.severity, found.subject, found.rows_affected) for found in case.findings(RULE)] == [
        (("label",), "warning", "largest", (case.train["label"] == 65).sum()),
        (("height",), "info", "smallest", (case.train["height"] == 160).sum()),
    ]


def test_a_code_for_missing_is_no_cap():
    table = sound_table()
    assert findings(RULE, table.assign(height=table["height"].mask(table.index % 10 == 0, -999))) == []
