import numpy as np
import pandas as pd

from tables import Case, findings, sound_table

RULE = "class-overlap"


def blobs(classes=4, each=200):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(classes), each)
    points = 5 * rng.normal(size=(classes, 6))[labels] + rng.normal(size=(len(labels), 6))
    return pd.DataFrame(points.round(3)).add_prefix("x").assign(label=[f"c{label}" for label in labels])


def renamed(table, old, new):
    return table.assign(label=table["label"].mask((table["label"] == old) & (table.index % 2 == 0), new))


def faulty():
    return Case(renamed(blobs(), "c0", "copy"))


def sound():
    return Case(blobs())


def test_names_the_pair_and_the_score_if_merged():
    (found,) = faulty().findings(RULE)
    assert found.severity == "warning"
    assert '"c0" and "copy"' in found.message
    assert found.impact.apparent < 0.92 < 0.98 < found.impact.corrected


def test_finds_a_class_within_another():
    table = blobs(each=500)
    inner = (table["label"] == "c0") & (table["x0"] > table["x0"][:500].median()) & (table.index % 2 == 0)
    (found,) = findings(RULE, table.assign(label=table["label"].mask(inner, "special")))
    assert '"special" lies within "c0"' in found.message


def test_stays_short_with_a_hundred_classes():
    table = blobs(80, 40)
    for klass in range(20):
        table = renamed(table, f"c{klass}", f"copy{klass}")
    (found,) = findings(RULE, table)
    assert len(found.message) < 300
    assert len(found.evidence[0].cells) <= 12


def test_spellings_and_neighbouring_grades_are_no_warning():
    assert findings(RULE, renamed(blobs(), "c0", "C0")) == []
    assert all(found.severity == "info" for found in findings(RULE, sound_table(task="multiclass")))


def test_notes_two_classes_that_nothing_separates():
    table = sound_table(3000)
    (found,) = findings(RULE, table.assign(label=table["label"].to_numpy()[::-1]))
    assert "little better than a guess" in found.message
