"""A code for "no label" is a missing label, and a real class that looks like one stays a class."""

import numpy as np
import pandas as pd
import pytest

from dataset_audit import audit, fix, split
from tables import halves, sound_table


def numbered(task="multiclass"):
    table = sound_table(1000, task=task)
    return table if task == "regression" else table.assign(label=pd.factorize(table["label"])[0])


def loud(report):
    return [(finding.rule, finding.rows_affected) for finding in report.findings if finding.severity != "info"]


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (numbered(), -1),
        (numbered("binary"), -1),
        (numbered(), 999),
        (numbered("regression"), -1),
        (sound_table(), "?"),
        (sound_table(), -1),
        (sound_table(), "unknown"),
    ],
)
def test_a_test_set_of_placeholders_is_unlabelled(table, code):
    train, test = halves(table)
    assert loud(audit(train, test.assign(label=code))) == []
    assert sum(map(len, split(train, test.assign(label=code)))) == len(train)


@pytest.mark.parametrize(("task", "code"), [("multiclass", -1), ("multiclass", -100), ("binary", -1), ("binary", 99)])
def test_a_few_placeholders_are_missing_labels_and_stay_as_written(task, code):
    table = numbered(task)
    table.loc[:11, "label"] = code
    table.to_csv("in.csv", index=False)

    assert loud(audit("in.csv")) == [("missing-label", 12)]
    assert ("rare-class", 12) in loud(audit("in.csv", types={"label": "category"}))
    fix("in.csv", out="out.parquet")
    assert pd.read_parquet("out.parquet")["label"].equals(table["label"])


@pytest.mark.parametrize(
    "classes", [(-1, 1), (-1, 0, 1), (-2, -1, 0, 1, 2), ("-", "+"), (97, 98, 99), ("unknown", "a", "b")]
)
def test_a_class_that_looks_like_a_placeholder_is_a_class(classes):
    table = sound_table(600).assign(label=np.resize(classes, 600))
    assert audit(*halves(table), select="missing-label").findings == ()
