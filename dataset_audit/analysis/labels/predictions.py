"""Read `--predictions`: match its rows to train and its columns to the classes. Without it, the probe predicts."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.leakage.target import non_leaking_predictions
from dataset_audit.config.settings import Settings
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.target import Target
from dataset_audit.errors import AuditError
from dataset_audit.io.read.inputs import open_input
from dataset_audit.models.cross_validation import Predicted
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Levels
from dataset_audit.scan.loading import guess_schema, load
from dataset_audit.scan.threads import ThreadRunner
from dataset_audit.stats.association import correlations
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints, Mask
from dataset_audit.utils.caching import memoised

# Probabilities are often saved with few decimals.
ROUNDING = 0.05


@dataclass(frozen=True, eq=False)
class Supplied:
    """The user's predictions for the training rows with these rising `ids`.

    `values` has one column a class, or a single one that holds a predicted class number or value.
    """

    ids: Ints
    values: Floats
    classes: int

    @property
    def names_classes(self) -> bool:
        """They give a class for each row, and no probabilities."""
        return bool(self.classes > self.values.shape[1])

    def of(self, batch: Batch) -> Floats:
        values = self.values[np.searchsorted(self.ids, batch.ids)]
        return (values == np.arange(self.classes)).astype(float) if self.names_classes else values


@memoised
def model_predictions(data: Dataset) -> Predicted:
    """Out-of-sample predictions for a sample of the labelled training rows."""
    if data.settings.predictions is None:
        return non_leaking_predictions(data)
    label, own = data.label, supplied(data)
    sample = label.labelled(data.train.sample)
    return Predicted(sample, label.answers(sample), own.of(sample), label.metric, np.arange(len(sample)))


@memoised
def supplied(data: Dataset) -> Supplied:
    """Read `--predictions`, and match its rows to the training rows."""
    label = data.label
    rows, columns = _read(data)
    if len(rows) != data.train.rows:
        raise AuditError(
            f"--predictions has {words.counted(len(rows), 'row')}, but there are "
            f"{words.counted(data.train.rows, 'training row')}; give one prediction for each"
        )
    ids = np.concatenate(data.train.fold(lambda batch: [batch.ids]))
    labels = np.concatenate(data.train.fold(lambda batch: [label.values(batch)]))
    if key := next((column for column in data.roles.having("id") if column in columns), None):
        rows = rows.take(_indices_by_id(data, rows, key))
    values = _predicted_values(data, rows, columns, labels)
    order = np.argsort(ids)
    return Supplied(ids[order], values[order], len(label.counts))


def _read(data: Dataset) -> tuple[Batch, tuple[str, ...]]:
    scratch = Path(mkdtemp(dir=data.scratch))
    settings = Settings(encoding=data.settings.encoding)
    table_input = open_input(data.settings.predictions, settings, scratch)
    # Ids are compared by their hashes, so both tables must read them as one type.
    types = {column: str(data.type_of(column)) for column in data.roles.having("id") if column in table_input.columns}
    schema = guess_schema([table_input], Settings(types=types))
    with closing(ThreadRunner(1, scratch)) as runner:
        load({"train": table_input}, schema, None, runner, lambda rows: None)
        rows = Batch.join(list(runner.map(lambda batch: batch, ["train"])))
    # pandas heads a nameless column with 0 and its index with nothing, which reads as one more row.
    heading = rows.cells.column(table_input.columns[-1])[0].as_py()
    has_spare_row = table_input.storage.header is None and len(rows) == data.train.rows + 1
    if has_spare_row and heading in (0, "0") and all(rows.nulls(name)[0] for name in table_input.columns[:-1]):
        return rows.take(np.arange(1, len(rows))), table_input.columns[-1:]
    return rows, table_input.columns


def _indices_by_id(data: Dataset, rows: Batch, key: str) -> Ints:
    """For each training row, the index of its prediction."""
    wanted, given = np.concatenate(data.train.fold(lambda batch: [batch.hashes(key)])), rows.hashes(key)
    if np.array_equal(wanted, given):
        return np.arange(len(given))
    if absent := int((~np.isin(wanted, given)).sum()):
        raise AuditError(f"--predictions lacks the {key!r} of {words.counted(absent, 'training row')}")
    if len(np.unique(wanted)) < len(wanted):
        raise AuditError(f"{key!r} repeats, so --predictions cannot be joined on it; keep the training rows' order")
    order = np.argsort(given)
    return order[np.searchsorted(given[order], wanted)]


def _predicted_values(data: Dataset, rows: Batch, columns: Sequence[str], labels: Floats) -> Floats:
    """One column a class, or a single one of class numbers or values. Rows without a label may lack a prediction."""
    label, labelled = data.label, ~np.isnan(labels)
    own, classes = _own_columns(data, rows, columns), words.listed(privacy.class_names(data))
    if by_class := _class_columns(label, own):
        values = np.stack([_numbers(rows, column, labelled) for column in by_class], axis=1)
        return _probabilities(values, labelled)
    if len(label.classes) == 2 and len(own) == 2:
        # A probability is more informative than the predicted class beside it.
        own = [column for column in own if np.isnan(_class_numbers(label, rows, column)[labelled]).any()]
    if len(own) != 1:
        each = f", or one for each class ({classes})" if label.classes else ""
        raise AuditError(f"--predictions must have one column of predictions{each}; it has {words.listed(columns)}")
    if not label.classes:
        return _numbers(rows, own[0], labelled)[:, None]
    codes = _class_numbers(label, rows, own[0])
    if not np.isnan(codes[labelled]).any():
        return codes[:, None]
    if len(label.classes) > 2 or rows.holds_strings(own[0]):
        raise _refusal(own[0], np.isnan(codes) & labelled, f"class of {label.column!r} ({classes})")
    probability = _numbers(rows, own[0], labelled)
    pair = np.c_[1 - probability, probability]
    return _probabilities(pair if _class_meant(data, own[0], probability, labels) else pair[:, ::-1], labelled)


def _own_columns(data: Dataset, rows: Batch, columns: Sequence[str]) -> list[str]:
    """Ids and copies of training columns are passed over, unless one of those is all that there is."""
    ids = data.roles.having("id")
    rest = [column for column in columns if column not in ids and not _counts_rows(rows, column)]
    new = [column for column in rest if column not in data.train.columns]
    return new or [column for column in rest if len(rest) == 1 or column == data.label.column]


def _counts_rows(rows: Batch, column: str) -> bool:
    """The index that pandas writes."""
    if rows.holds_strings(column) or not column.casefold().startswith(("unnamed", "index")):
        return False
    return bool((rows.numbers(column) % 1 == 0).all())


def _class_named(label: Target, column: str) -> int | None:
    """The class that a name such as `yes`, `p_yes` or `P(yes)` ends in; the longest, if several fit."""
    if column in label.classes:
        return label.classes.index(column)
    named = [name for name in label.classes if re.search(rf"(?i)(^|[\s_:=(\[]){re.escape(name)}(\.0)?[)\]]?$", column)]
    return label.classes.index(max(named, key=len)) if named else None


def _class_columns(label: Target, columns: Sequence[str]) -> list[str]:
    """The column of each class, or nothing. Columns that are only numbered follow the sorted classes."""
    if label.levels is None:
        return []
    count = len(label.classes)
    numbered = [re.sub(r"\D*", "", column, count=1) for column in columns]
    named = {klass: column for column in columns if (klass := _class_named(label, column)) is not None}
    if len(named) == count:
        return [named[klass] for klass in range(count)]
    if any(numbered == [str(first + index) for index in range(count)] for first in (0, 1)):
        ordered = sorted(label.levels.values)
        return [columns[ordered.index(value)] for value in label.levels.values]
    return []


def _class_numbers(label: Target, rows: Batch, column: str) -> Floats:
    if rows.holds_strings(column):
        codes = Levels(column, label.classes).codes(rows)
    else:
        values, indices = np.unique(rows.numbers(column), return_inverse=True)
        known = {name: klass for klass, name in enumerate(label.classes)}
        codes = np.array([known.get(words.level(value), len(known)) for value in values.tolist()])[indices]
    return np.where(codes < len(label.classes), codes, np.nan)


def _class_meant(data: Dataset, column: str, probability: Floats, labels: Floats) -> int:
    """Whose probability a single column holds: the class that it names, `--positive`, or the one it rises with."""
    # A bare array's column is called 0, whatever it holds.
    if column != "0" and (named := _class_named(data.label, column)) is not None:
        return named
    if data.settings.positive is not None:
        return data.label.positive
    labelled = ~np.isnan(labels)
    return int(correlations(probability[labelled, None].clip(0, 1), labels[labelled])[0] >= 0)


def _numbers(rows: Batch, column: str, labelled: Mask) -> Floats:
    if rows.holds_strings(column):
        raise AuditError(f"column {column!r} of --predictions must hold numbers")
    values = rows.numbers(column)
    if (unusable := ~(np.abs(values) < 1e100) & labelled).any():
        raise _refusal(column, unusable, "number")
    return values


def _probabilities(values: Floats, labelled: Mask) -> Floats:
    known = values[labelled]
    wrong = (known < 0).any(axis=1) | (np.abs(known.sum(axis=1) - 1) > ROUNDING)
    if wrong.any():
        raise AuditError(
            "--predictions must hold probabilities from 0 to 1 that add up to 1 over the classes, "
            f"but does not in {words.counted(wrong.sum(), 'row')}"
        )
    return values


def _refusal(column: str, wrong: Mask, wanted: str) -> AuditError:
    return AuditError(
        f"column {column!r} of --predictions holds no {wanted} in {words.counted(int(wrong.sum()), 'row')}"
    )
