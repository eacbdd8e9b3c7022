"""Evidence of how the target varies with something."""

from collections.abc import Sequence

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Bars, Grid, Unit
from dataset_audit.scan.batch import Batch
from dataset_audit.stats.ranks import dense_codes
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Hashes, Ints

MOST_BARS = 14
MOST_CLASSES = 10


def outcome(data: Dataset, sample: Batch, klass: int | None = None) -> tuple[Floats, str, Unit]:
    """The target as one number a row, with the name and unit of its mean. For classes: is it the positive one?"""
    label = data.label
    values = label.values(sample)
    if label.task == "regression":
        return values, f"mean {label.column}", "value"
    chosen = label.positive if klass is None else klass
    return (values == chosen).astype(float), f"share of {label.column} = {privacy.class_names(data)[chosen]}", "share"


def sources_by_size(keys: Hashes) -> tuple[Ints, tuple[str, ...]]:
    """Each row's source as its rank by rows, and a name for each rank. A source's own name may identify a person."""
    codes = dense_codes(keys)
    ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    names = ("largest source", *(f"{words.ordinal(rank)} largest" for rank in range(2, len(ranks) + 1)))
    return ranks[codes], names


def label_chart(
    data: Dataset,
    sample: Batch,
    codes: Ints,
    names: Sequence[str],
    by: str,
    *,
    ordered: bool = False,
    klass: int | None = None,
) -> Bars | Grid:
    """The target for each code of a labelled sample: its mean, its share of a class, or the counts of many classes."""
    label = data.label
    sizes = np.bincount(codes, minlength=len(names))
    shown = np.sort(np.argsort(-sizes, kind="stable")[: min(len(names) if ordered else MOST_BARS, (sizes > 0).sum())])
    ticks = tuple(names[code] for code in shown.tolist())
    notes = (
        [f"Counted on a sample of {len(sample):,} rows."]
        if len(sample) < data.train.profiles[label.column].filled
        else []
    )
    if left := (sizes > 0).sum() - len(shown):
        rows = words.counted(int(sizes.sum() - sizes[shown].sum()), "row")
        notes.append(f"Not shown: {words.counted(int(left), 'smaller group')}, with {rows}.")
    if len(label.classes) > 2 and klass is None:
        table = np.zeros((len(label.classes), len(sizes)))
        np.add.at(table, (label.strata(sample), codes), 1)
        cells = tuple(map(tuple, table[:MOST_CLASSES, shown].tolist()))
        classes = privacy.class_names(data)[:MOST_CLASSES]
        if rarer := len(label.classes) - len(classes):
            classes += (words.counted(rarer, "other"),)
            cells += (tuple(table[MOST_CLASSES:, shown].sum(axis=0).tolist()),)
        title = f"Rows of each {label.column}, by {by}"
        return Grid(title, by, ticks, label.column, classes, cells, note=" ".join(notes))
    values, name, unit = outcome(data, sample, klass)
    means = np.bincount(codes, values)[shown] / sizes[shown]
    title, counts = f"{name[0].upper()}{name[1:]}, by {by}", {name: tuple(map(float, sizes[shown]))}
    return Bars(title, ticks, {name: tuple(means.tolist())}, unit, ordered=ordered, sizes=counts, note=" ".join(notes))


def column_chart(data: Dataset, sample: Batch, column: str) -> Bars | Grid:
    """The target by the ranges, or the commonest levels, of one column."""
    binning = data.binning(column, MOST_BARS - 2)
    ordered = not sample.holds_strings(column)
    return label_chart(data, sample, binning.codes(sample), privacy.names(data, binning), column, ordered=ordered)
