import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from dataset_audit.remedies.resamplers import resample


@pytest.mark.parametrize("classes", [2, 3, 7])
@pytest.mark.parametrize("on_a_grid", [False, True])
def test_condensed_rows_classify_every_row_rightly(classes, on_a_grid):
    rng = np.random.default_rng(classes)
    points = rng.normal(size=(1500, 3))
    points = np.unique((4 * points).round(), axis=0) if on_a_grid else points
    signal = points[:, 0] / points.std() + 0.1 * rng.normal(size=len(points))
    labels = np.digitize(signal, np.linspace(1.2, -1, classes - 1))
    kept = resample("condensed", points, labels, seed=0).kept
    assert KNeighborsClassifier(1).fit(points[kept], labels[kept]).score(points, labels) == 1
    assert np.isin(np.flatnonzero(labels == np.bincount(labels).argmin()), kept).all()
    assert len(kept) < 0.7 * len(points)


def test_condensing_ends_where_equal_rows_have_other_labels():
    points, labels = np.r_[np.zeros(6), np.arange(10, 30)][:, None], np.r_[1, 1, 1, np.zeros(23, int)]
    assert np.isin(np.arange(6), resample("condensed", points, labels, seed=0).kept).all()
