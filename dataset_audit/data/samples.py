"""Samples of train that keep the evidence of a fault at any size: rare classes, whole units, and adjacent rows."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.data.table import Table
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.sampling import Key
from dataset_audit.stats.association import roughness
from dataset_audit.stats.ranks import dense_codes, midranks
from dataset_audit.utils.arrays import Floats, Hashes, Ints, Mask
from dataset_audit.utils.caching import memoised

MODEL_ROWS = 4_500
# A rare class is topped up to this share of a sample, which still leaves it rare for the rules about labels.
RARE_SHARE = 0.09
# Of a sample of units, the share that is not of the commonest class, if the table has so many such rows.
MINORITY_SHARE = 1 / 3
FEWEST_UNITS = 100
RUN_ROWS = MODEL_ROWS // FEWEST_UNITS


def learning_sample(
    data: Dataset, size: int = MODEL_ROWS, table: Table | None = None, rare_share: float = RARE_SHARE
) -> Batch:
    """Labelled rows of train, or another table, in random order: a uniform draw, with rare classes topped up."""
    table = table or data.train
    return _topped_up(data, table, min(size, max(table.rows, MODEL_ROWS)), rare_share)


@memoised
def _topped_up(data: Dataset, table: Table, size: int, rare_share: float) -> Batch:
    label = data.label
    sample = label.labelled(table.sample).head(size)
    if label.levels is None:
        return sample
    floor = min(round(rare_share * size), size // (2 * len(label.counts)))
    drawn = np.bincount(label.strata(sample), minlength=len(label.counts))
    too_few = np.flatnonzero(drawn < np.minimum(class_counts(data, table), floor))
    if not len(too_few):
        return sample

    def rare_class(batch: Batch) -> Hashes:
        classes = label.strata(batch)
        return np.where(np.isin(classes, too_few), classes + 1, 0).astype(np.uint64)

    joined = Batch.join([sample.take(rare_class(sample) == 0), table.draw(rare_class, cap=floor)])
    return joined.take(data.random("learning sample").permutation(len(joined)))


def class_counts(data: Dataset, table: Table) -> Ints:
    """A table's rows of each of train's classes."""
    counts, levels = table.profiles[data.label.column].counts or Counter(), data.label.levels
    return np.array([counts[value] for value in (levels.values if levels else ())], np.int64)


def screening_sample(data: Dataset) -> Batch:
    """A larger sample, for measurements that fit no model. With a target, its rows are labelled."""
    return data.train.sample if data.target is None else learning_sample(data, len(data.train.sample))


def unit_sample(data: Dataset, key: Key, units: float, size: int = MODEL_ROWS) -> Batch:
    """About `size` rows in random order that keep rows of equal `key` together, out of about `units` such keys.

    Where units are few and large, or a class is rare, more units are drawn and their common rows are thinned. Units
    are drawn whatever their labels, and rows whatever their unit; otherwise a unit would tell its label by chance.
    """
    counts = _strata_sizes(data)
    minority = counts.sum() - counts.max()
    wanted = size / counts.sum(), FEWEST_UNITS / units, MINORITY_SHARE * size / minority if minority else 0
    key_rate = min(max(wanted), 1.0)
    cap = size if data.train.rows <= size else round(max(size / 20, 3 * size / (units * key_rate)))
    drawn = data.train.draw(key, key_rate=key_rate, row_rate=class_rates(data, size / key_rate), cap=cap)
    return data.target.labelled(drawn) if data.target else drawn


def first_units(codes: Ints, size: int) -> Mask:
    """About `size` rows. Where units are numbered in random order, the first few are a sample of whole ones."""
    return np.asarray(codes <= np.searchsorted(np.cumsum(np.bincount(codes)), size))


def class_rates(data: Dataset, size: float) -> Callable[[Batch], Floats]:
    """Gives each row the chance that draws `size` training rows in all, by thinning only the commonest classes."""
    counts, label = _strata_sizes(data), data.target
    ordered = np.sort(counts)
    # Water-filling: the most rows that any class may keep.
    levels = (size - (np.cumsum(ordered) - ordered)) / np.arange(len(ordered), 0, -1)
    rates = np.minimum(next(iter(levels[levels < ordered]), np.inf) / counts, 1.0)
    if label is None or not label.classes:
        return lambda batch: np.full(len(batch), rates[0])
    return lambda batch: np.append(rates, [0.0, 0.0])[label.strata(batch)]


def _strata_sizes(data: Dataset) -> Ints:
    return data.target.counts if data.target and data.target.classes else np.array([data.train.rows])


@memoised
def run_sample(data: Dataset, size: int) -> Batch:
    """About `size` rows in random order that keep their neighbours in time, or in the file."""
    if data.train.rows <= size:
        return learning_sample(data, size) if data.target else data.train.sample
    return unit_sample(data, run_key(data, RUN_ROWS), data.train.rows / RUN_ROWS, size)


def adjacent_pairs(data: Dataset, sample: Batch) -> tuple[Ints, Ints]:
    """Each row of a sample but the earliest, and the row just before it."""
    order = np.lexsort([sample.ids, order_of(data, sample)])
    places = np.argsort(order)
    return np.flatnonzero(places), order[places[places > 0] - 1]


def label_jumps(data: Dataset, sample: Batch) -> float:
    """How much the label changes from one labelled row to the next: 0 never, 1 as by chance."""
    labels, classes = data.label.values(sample), len(data.label.counts)
    order = np.argsort(np.lexsort([sample.ids, order_of(data, sample)])).astype(float)
    return float(roughness(order[None], labels if classes else midranks(labels), classes)[0])


def run_key(data: Dataset, length: float) -> Key:
    """One key for each run of about `length` rows that are adjacent: in time or, with no time column, in the file."""
    if data.roles.time is None:
        return lambda batch: (batch.ids // max(round(length), 1) + 1).astype(np.uint64)
    time, ordered = data.time, data.sorted_values(data.time.column)
    moments, firsts = np.unique(ordered, return_index=True)
    places = firsts * (data.train.profiles[time.column].filled / max(len(ordered), 1) / length)

    def key(batch: Batch) -> Hashes:
        times = time.values(batch)
        return np.asarray(np.where(np.isnan(times), 0, np.interp(times, moments, places) + 1).astype(np.uint64))

    return key if len(moments) else lambda batch: np.zeros(len(batch), np.uint64)


def order_of(data: Dataset, sample: Batch) -> Floats:
    """What puts rows in order: their time or, with no time column, their place in the file."""
    return dense_codes(sample.ids).astype(float) if data.roles.time is None else data.time.values(sample)
