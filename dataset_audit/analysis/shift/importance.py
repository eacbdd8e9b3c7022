"""Importance weights, which make train resemble the test set, and whether a model is the worse for them."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.preprocessing import OneHotEncoder

from dataset_audit.analysis.leakage.target import non_leaking_features
from dataset_audit.data.columns import TABULAR
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import learning_sample
from dataset_audit.models.cross_validation import hold_out
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.metrics import clustered_error
from dataset_audit.stats.weights import effective_rows
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats
from dataset_audit.utils.caching import memoised

RANGES = 16
# Estimated odds are capped at this many times their mean, so that a few rows cannot take all the weight.
HEAVIEST = 20
# Weights help only if they leave the training rows at least this share of their effective sample size.
LEAST_EFFECTIVE_SHARE = 0.2
LEAST_LOSS = 0.005


def weighable(data: Dataset, columns: Iterable[str]) -> tuple[str, ...]:
    profiles = data.held_out[0].profiles
    return tuple(sorted({name for name in columns if profiles[name].filled and data.type_of(name) in TABULAR}))


@memoised
def density_ratio(data: Dataset, columns: tuple[str, ...]) -> Callable[[Batch], Floats]:
    """Gives each row's density in the test set over that in train, from a logistic model of these columns."""

    sample = Batch.join([data.train.sample, data.held_out[0].sample])
    is_test = np.arange(len(sample)) >= len(data.train.sample)
    binnings = [data.binning(name, RANGES) for name in columns]
    encoder = OneHotEncoder(categories=[range(binning.size) for binning in binnings])
    matrix = encoder.fit_transform(np.stack([binning.codes(sample) for binning in binnings], axis=1))
    # Stretching the columns weakens the penalty, whose keyword differs between releases of scikit-learn.
    slopes = 3 * LogisticRegression(max_iter=1_000).fit(3 * matrix, is_test).coef_[0]
    parts = list(zip(binnings, np.split(slopes, np.cumsum([each.size for each in binnings])[:-1]), strict=True))

    def logits(batch: Batch) -> Floats:
        return np.asarray(np.sum([effect[binning.codes(batch)] for binning, effect in parts], axis=0))

    trained = logits(data.train.sample)
    offset = np.logaddexp.reduce(trained) - np.log(len(trained))
    return lambda batch: np.exp(np.minimum(logits(batch) - offset, np.log(HEAVIEST)))


def harm_of_weights(data: Dataset, columns: tuple[str, ...]) -> str | None:
    """Why weights for these columns would do harm, if they would."""
    weigh = density_ratio(data, columns)
    if (share := effective_rows(weigh(data.train.sample)) / len(data.train.sample)) < LEAST_EFFECTIVE_SHARE:
        return f"weights would leave train worth {words.percent(share)} of its rows"
    with suppress(Skip):
        train, test = learning_sample(data), learning_sample(data, table=data.held_out[0])
        features = [name for name in non_leaking_features(data) if data.held_out[0].profiles[name].filled]
        # The probe takes no weights, so rows are drawn by them instead (a Poisson bootstrap).
        draws, weights = data.random("importance").exponential(size=len(train)), weigh(train)
        plain, weighted = (
            hold_out(data, train.take(draws < each), test, features) for each in (1, weights / weights.mean())
        )
        noise = clustered_error(plain.influences - weighted.influences, plain.units)
        if plain.score - weighted.score > max(noise, LEAST_LOSS):
            return f"weights lower a quick model's score on it by {plain.score - weighted.score:.2f}"
    return None
