import numpy as np
import pandas as pd

from tables import Case, findings, sound_table

RULE = "small-sample"


def wide(rows, positives):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 40))).add_prefix("x")
    return table.assign(label=np.where(table.index < positives, "yes", "no"))


def faulty():
    return Case(wide(81, 40))


def sound():
    return Case(sound_table())


def test_reports_what_noise_would_fit_and_how_many_rows_to_collect():
    (finding,) = faulty().findings(RULE)
    assert finding.severity == "warning"
    assert "50% of the target" in finding.message
    assert "319 more rows" in finding.remedies[0].text


def test_a_small_minority_counts_though_the_rows_are_many():
    (finding,) = findings(RULE, wide(1000, 50))
    assert finding.severity == "info"
    assert ("a batch of 32 rows", f"{0.95**32:.1%}") in finding.evidence[0].rows
