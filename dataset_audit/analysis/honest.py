"""The probe's predictions as the data stands, and with faults taken out one on top of another."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dataset_audit.analysis.duplicates.exact import repeats
from dataset_audit.analysis.duplicates.identity import identity
from dataset_audit.analysis.duplicates.near import find_near_duplicates
from dataset_audit.analysis.duplicates.near_contents import (
    MOST_OF_A_CLUSTER,
    find_near_duplicate_contents,
    identifying_contents,
)
from dataset_audit.analysis.duplicates.near_overlap import near_overlap
from dataset_audit.analysis.duplicates.synthetic import synthetic_ids
from dataset_audit.analysis.experiments import FEWEST_SCORED, SECOND_EFFORT, probe_inputs, random_folds
from dataset_audit.analysis.leakage.series import regular_step, series_key, series_rows
from dataset_audit.analysis.sources.detection import known_sources, numbered_keys, whole_sources
from dataset_audit.analysis.sources.history import source_means
from dataset_audit.analysis.sources.loose_copies import loose_copies
from dataset_audit.analysis.sources.order import PERIODS, block_count
from dataset_audit.analysis.sources.scenario import Scenario, scenario
from dataset_audit.data.columns import SPATIAL
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.samples import (
    MODEL_ROWS,
    class_counts,
    first_units,
    learning_sample,
    order_of,
    run_sample,
    unit_sample,
)
from dataset_audit.data.table import Table
from dataset_audit.models.cross_validation import Predicted, cross_validate_inputs, hold_out_inputs
from dataset_audit.models.neighbours import joined
from dataset_audit.models.probe import Inputs
from dataset_audit.rule import Skip
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.grouping import Grouping
from dataset_audit.scan.sampling import Key, only_keys
from dataset_audit.stats import metrics
from dataset_audit.stats.folds import TEST_SIZE, assign_folds, contiguous_blocks
from dataset_audit.stats.ranks import dense_codes, first_of_each, run_starts
from dataset_audit.utils.arrays import Hashes, Ints, Mask
from dataset_audit.utils.caching import memoised

RARE_SHARE = 0.1


@dataclass(frozen=True)
class Setup:
    """How a model is fitted and scored: on `columns`, and on the given `test` set or else by cross-validation.

    Rows whose label is one of the `placeholders` are left out, and the made rows if `real`. Copies stay on one side
    if `copies` or `near`, and `split` is kept to.
    """

    columns: tuple[str, ...]
    test: Table | None = None
    placeholders: tuple[float, ...] = ()
    real: bool = False
    copies: bool = False
    near: bool = False
    split: Scenario = Scenario()  # noqa: RUF009 (it is frozen)


@memoised
def predictions(data: Dataset, setup: Setup, final: Setup) -> Predicted:
    """`final` is the setup with every fault out. It says which evidence the sample must keep until then."""
    if setup.test is not None:
        return _on_test(data, setup, final, setup.test)
    sample, keys = _sample(data, setup, final), numbered_keys(data, final.split.sources)
    keys = tuple(each for each in keys if each.name in setup.columns)
    units, kept = _units(data, sample, setup)
    if not (kept := kept & _has_label(data, sample, setup)).all():
        sample, units = sample.take(kept), None if units is None else units[kept]
    if units is None and not keys and not setup.split.time and not _met_again(data, final):
        return random_folds(data, sample, setup.columns)
    inputs = probe_inputs(data, sample, setup.columns, keys)
    if not setup.split.time:
        return cross_validate_inputs(data, sample, _with_history(data, inputs, sample, final), units)
    earlier, later = _forward(data, sample, units)
    inputs = _with_history(data, inputs, sample, final, float(data.time.values(sample)[earlier].max(initial=-math.inf)))
    periods = contiguous_blocks(data.time.values(sample)[later], np.zeros(later.sum(), np.intp), PERIODS // 2)
    found = hold_out_inputs(data, sample.take(earlier), inputs.take(earlier), sample.take(later), inputs.take(later))
    return replace(found, units=periods)


def _met_again(data: Dataset, final: Setup) -> tuple[Grouping, ...]:
    """Blocks of a file are not held out of a source's history, so there it would leak."""
    if any(each.blocks or each.sources for each in (final.split, scenario(data))):
        return ()
    return known_sources(data) or tuple(filter(None, [series_key(data)]))


def _with_history(data: Dataset, inputs: Inputs, rows: Batch, final: Setup, until: float = math.inf) -> Inputs:
    """A model may learn each source's own outcome where it will meet that source again."""
    means = (Inputs(source_means(data, each, rows, until)) for each in _met_again(data, final))
    return Inputs.side_by_side([inputs, *means])


def average_precision(data: Dataset, found: Predicted, table: Table) -> float | None:
    """Of the rarer of two classes, if it is rare, at its true share of the table."""
    counts, drawn = class_counts(data, table), found.answers.sum(axis=0)
    if len(counts) != 2 or counts[1] >= RARE_SHARE * counts.sum() or not drawn.all():
        return None
    weights = found.answers @ (counts / drawn)
    return metrics.average_precision(found.answers[:, 1] == 1, found.predictions[:, 1], weights)


def naive_forecast(data: Dataset, test: Table | None) -> float | None:
    """What repeating each series' last value scores on the test set or the latest rows, if they are regular series."""
    rows, series = series_rows(data)
    if not (step := regular_step(data, rows, series)):
        return None
    if test is not None:
        series = (
            dense_codes(key.keys(test.sample)) if (key := series_key(data)) else np.zeros(len(test.sample), np.intp)
        )
        order = np.lexsort([data.time.values(test.sample), series])
        rows, series = test.sample.take(order), series[order]
    times, known = data.time.values(rows), data.label.known(rows)
    follows = ~run_starts(series) & known & np.roll(known, 1) & (times - np.roll(times, 1) < 1.5 * step)
    if follows.sum() < FEWEST_SCORED:
        return None
    scored = np.flatnonzero(follows & (times >= np.quantile(times[follows], 0 if test else 1 - TEST_SIZE)))
    answers = data.label.answers(rows)
    found = metrics.score(data.label.metric, answers[scored], answers[scored - 1])
    return found if np.isfinite(found) else None


def _sample(data: Dataset, setup: Setup, final: Setup) -> Batch:
    """Rows keep their relatives until those are held out. From then on, a uniform sample has more to learn from."""
    if setup.real:
        return _real_rows(data)
    if final.near:
        return _clustered(data)[0]
    if data.train.rows <= MODEL_ROWS or setup == replace(final, columns=setup.columns, placeholders=setup.placeholders):
        # A split in time takes one fit, not one a fold, and can afford more rows.
        return learning_sample(data, MODEL_ROWS * (SECOND_EFFORT if setup.split.time else 1))
    if final.split.time or final.split.blocks:
        return run_sample(data, MODEL_ROWS)
    if final.split.sources:
        return whole_sources(data, final.split.sources[0], MODEL_ROWS)
    return _whole_copies(data) if final.copies else learning_sample(data)


def _has_label(data: Dataset, rows: Batch, setup: Setup) -> Mask:
    return ~np.isin(data.label.values(rows), setup.placeholders)


def _units(data: Dataset, sample: Batch, setup: Setup) -> tuple[Ints | None, Mask]:
    """What is held out together, and the rows that take part."""
    keys: list[Hashes | Ints] = [grouping.units(sample) for grouping in setup.split.sources]
    if setup.split.blocks:
        classes = data.label.strata(sample) * bool(data.label.classes)
        keys.append(contiguous_blocks(order_of(data, sample), classes, block_count(data)))
    copies: list[Hashes | Ints] = [identity(data).keys(sample)] if setup.copies else []
    copies += [_clustered(data)[1]] if setup.near and not setup.real else []
    rows = np.arange(len(sample))
    if not (keys or copies):
        return None, rows >= 0
    if 2 * np.bincount(units := joined([*keys, *copies])).max() <= len(sample):
        return units, rows >= 0
    # Sources or copies that cross each other join all rows into one unit. Then each copy counts once.
    kept = np.isin(rows, first_of_each(joined(copies))) if copies else rows >= 0
    return dense_codes(keys[0]) if keys else None, kept


def _forward(data: Dataset, sample: Batch, units: Ints | None) -> tuple[Mask, Mask]:
    """The earlier rows, and the latest. No unit has rows in both."""
    times = data.time.values(sample)
    cut = np.nanquantile(times, 1 - TEST_SIZE, method="lower")
    earlier, later = times <= cut, times > cut
    if later.sum() < FEWEST_SCORED:
        earlier, later = times < cut, times >= cut
    if units is not None:
        is_known = np.isin(units, units[earlier])
        if 2 * (later & is_known).sum() > later.sum():
            # Most late rows come from known units, so some of those are kept out of training.
            is_known = assign_folds(units, later.astype(np.intp), [0.5, 0.5], data.random("forward")) == 0
        earlier, later = earlier & is_known, later & ~is_known
    if later.sum() < FEWEST_SCORED:
        raise Skip("too few rows after the first period")
    return earlier, later


def _on_test(data: Dataset, setup: Setup, final: Setup, table: Table) -> Predicted:
    train = _real_rows(data) if setup.real else learning_sample(data)
    test = learning_sample(data, MODEL_ROWS, table)
    if final.copies or final.near:
        originals = _originals(data, table)
        keys = identity(data, table).keys
        train = train.take(~np.isin(train.ids, originals.ids) & ~np.isin(keys(train), keys(test)))
        if not (setup.copies or setup.near or setup.real):
            train = Batch.join([train, originals])
    train, test = (rows.take(_has_label(data, rows, setup)) for rows in (train, test))
    known, new = (_with_history(data, probe_inputs(data, rows, setup.columns), rows, final) for rows in (train, test))
    found = hold_out_inputs(data, train, known, test, new)
    sources = final.split.sources
    if sources or data.roles.time or final.split.blocks:
        times = np.nan_to_num(order_of(data, test))
        units = (
            sources[0].units(test) if sources else contiguous_blocks(times, np.zeros(len(test), np.intp), PERIODS // 2)
        )
        return replace(found, units=dense_codes(units))
    return found


@memoised
def _originals(data: Dataset, table: Table) -> Batch:
    """The training rows that the sampled test rows are exact or near copies of."""
    same, test = identity(data, table), learning_sample(data, MODEL_ROWS, table)
    parts = [data.train.draw(only_keys(same.keys, same.keys(test)), cap=3)]
    if copies := near_overlap(data, table):
        ids, nearest = copies.found.ids, copies.found.nearest
        parts.append(data.train.fetch(np.unique(ids[nearest[copies.near & np.isin(ids, test.ids)]])))
    rows = Batch.join(parts)
    return data.label.labelled(rows.take(first_of_each(rows.ids)))


@memoised
def _real_rows(data: Dataset) -> Batch:
    label, made = data.label, synthetic_ids(data)

    def real_class(batch: Batch) -> Hashes:
        return np.where(label.known(batch) & ~np.isin(batch.ids, made), label.strata(batch) + 1, 0).astype(np.uint64)

    return data.train.draw(real_class, cap=max(MODEL_ROWS * 3 // (2 * len(label.counts)), FEWEST_SCORED))


@memoised
def _whole_copies(data: Dataset) -> Batch:
    return unit_sample(data, identity(data).keys, repeats(data).inputs)


@memoised
def _clustered(data: Dataset) -> tuple[Batch, Ints]:
    """A labelled sample of whole clusters of near duplicates, and each row's cluster."""
    key: Key
    if identifying_contents(data) and (texts := find_near_duplicate_contents(data)).near.any():
        sample, places = texts.probe_sample(data)
        key, clusters = identity(data).keys, dense_codes(texts.clusters[places])
    else:
        points, key = find_near_duplicates(data), partial(Batch.key, columns=data.features(*SPATIAL))
        sample, clusters = points.sample, loose.clusters if (loose := loose_copies(data)) else points.clusters
    # The searches see each row once, but its exact copies belong to the score as the data stands.
    wanted = key(sample)
    order, rows = np.argsort(wanted), data.train.draw(only_keys(key, wanted), cap=MOST_OF_A_CLUSTER)
    clusters = clusters[order[np.searchsorted(wanted[order], key(rows))]]
    kept = data.label.known(rows) & first_units(clusters, MODEL_ROWS)
    return rows.take(kept), clusters[kept]
