import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from dataset_audit.stats.metrics import auc
from dataset_audit.stats.significance import fisher_neg_log_p, share_interval


@pytest.mark.parametrize("digits", [0, 1, 8])
def test_auc_is_scikit_learns_also_with_ties(digits):
    rng = np.random.default_rng(digits)
    positive = rng.random(500) < 0.2
    scores = (positive + rng.normal(size=500)).round(digits)
    assert auc(positive, scores) == pytest.approx(roc_auc_score(positive, scores))


@pytest.mark.parametrize(("count", "total"), [(0, 10), (10, 10), (3, 7), (30, 2000)])
def test_the_share_interval_is_wilsons(count, total):
    wilson = stats.binomtest(count, total).proportion_ci(method="wilson")
    assert share_interval(count, total) == pytest.approx(tuple(wilson), abs=1e-4)


@pytest.mark.parametrize("table", [[[2, 30], [40, 28]], [[9, 1], [3, 7]], [[0, 0], [4, 6]], [[0, 0], [0, 0]]])
def test_a_lack_of_rows_gets_fishers_one_sided_p(table):
    inside, kind = (np.repeat(flags, np.ravel(table)) for flags in ([True, True, False, False], [True, False] * 2))
    assert np.exp(-fisher_neg_log_p(inside, kind)) == pytest.approx(stats.fisher_exact(table, "less").pvalue)


def test_a_p_below_the_smallest_float_keeps_its_logarithm():
    inside = np.arange(20_000) < 10_000
    assert 10_000 < fisher_neg_log_p(inside, ~inside) < np.inf
