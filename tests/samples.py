"""Tables and hand-made reports for the tests of the interfaces."""

from math import inf, nan

import numpy as np
import pandas as pd

from dataset_audit import Finding, Remedy, Report, Severity
from dataset_audit.engine.verdict import Verdict
from dataset_audit.evidence import Bars, Grid, Listing, Series
from dataset_audit.findings import ColumnSummary, DatasetSummary, FlaggedRow, Impact, Results, RuleResult, Status

HOSTILE = 'a\n::error::b %0A | <img src=x onerror="document.title=1"> [l](u) `c` \x1b[31m\x00 ]]> {0} @team'
MANUAL = "A summary.\n\n## Why it matters\nIt inflates\nthe `score`.\n\n## What to do\nMend it."
QUICK = ("--select", "target-leakage,duplicate-rows")


def visits(rows=600, seed=0):
    """A sound table with the target `outcome`."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(20, 90, rows),
            "dose": random.normal(50, 10, rows).round(3),
            "weight": random.normal(75, 12, rows).round(2),
            "ward": random.choice(["north", "south", "east"], rows),
        }
    )
    frame["outcome"] = (frame["dose"] + random.normal(0, 15, rows) > 50).astype(int)
    return frame


def leaky(frame, column="billed"):
    return frame.assign(**{column: frame["outcome"].map({0: "closed", 1: "open"})})


def repeated(frame, share):
    return pd.concat([frame, frame.head(round(share * len(frame)))], ignore_index=True)


def every_chart(name):
    steps = tuple(f"2024-{month:02}-01" for month in range(1, 13))
    ranges = tuple(f"{low} to {low + 10}" for low in range(0, 100, 10))
    cells = tuple(tuple(0.0 if 2 < x < 5 and 0 < y < 3 else 9.0 * x * y + 5 for x in range(10)) for y in range(4))
    return (
        Bars("Classes", (name, "other"), {"rows": (950.0, 50.0)}, marked=(1,), intervals=((930, 970), (30, 70))),
        Bars("Shares", (name, "b", "c"), {"train": (0.5, 0.5, 0.0), name: (0.2, nan, 0.8)}, "share", marked=(2,)),
        Bars("Correlations", ("up", "down"), {"r": (0.4, -0.3)}, "value"),
        Bars("Ranges", ranges, {"train": (*range(10),), "test": (*range(10, 0, -1),)}, marked=(3, 4), ordered=True),
        Series(name, steps, {name: (1, 2, nan, 2, nan, 5, 6, 5, 6, inf, 7, 6), "b": (3,) * 12}, marked=(5, 11)),
        Grid("Rows", name, ranges, "ward", (name, "b", "c", "d"), cells, marked=((1, 3), (1, 4), (2, 3), (2, 4))),
        Listing("Values", (name, "rows"), ((name, "3"),)),
    )


def findings_about(name):
    impact = Impact("auc", 0.99, 0.71, f"with {name}", "without it", (0.98, 1.0), (0.68, 0.74))
    remedy = Remedy(f"Leave out {name}.", command="audit visits.csv --exclude billed", python=f"audit({name!r})")
    return (
        Finding(
            Severity.ERROR,
            f"{name} restates the target.",
            (name,),
            rule="target-leakage",
            impact=impact,
            remedies=(remedy,),
            evidence=every_chart(name),
            examples=Listing("Example rows", ("row", name), (("2", name),)),
        ),
        Finding(
            Severity.WARNING, "90 rows repeat.", rule="duplicate-rows", rows_affected=90, rows=(FlaggedRow("train", 7),)
        ),
        Finding(Severity.INFO, "ward is constant.", ("ward",), rule="constant-column"),
    )


def report_of(findings, columns=("billed", "ward"), path="visits.csv", **verdict):
    summaries = (
        ColumnSummary("outcome", "category", "target"),
        *(ColumnSummary(name, "number", "feature", False, 3, 90, (0.05, 0.2, 0.1) * 4, "0 to 9") for name in columns),
    )
    rules = (
        *(RuleResult(name, "leakage", MANUAL, Status.FOUND) for name in dict.fromkeys(f.rule for f in findings)),
        RuleResult("outliers", "values", MANUAL, Status.PASSED),
        RuleResult("time-gap", "drift", MANUAL, Status.SKIPPED, "no time column", "--time COL"),
    )
    results = Results((DatasetSummary("train", path, 1000, summaries),), tuple(findings), rules, command="audit x.csv")
    return Report((Verdict(path, results, **verdict),))
