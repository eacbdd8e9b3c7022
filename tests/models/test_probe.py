"""The probe behind every measured score."""

import numpy as np
import pandas as pd

from tables import findings


def test_a_few_telling_columns_are_found_among_many_idle_ones():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1500, 600)).round(2)).add_prefix("x")
    label = table["x7"] - table["x400"] + rng.logistic(size=1500) * 0.5 > 0
    (finding,) = findings("target-leakage", table.assign(label=label, copy=label))
    assert finding.impact.corrected > 0.85
