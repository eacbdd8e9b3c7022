"""The predictions by which labels and slices are judged: the user's own, or else the probe's."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from dataset_audit.analysis.labels.prediction_columns import predicted_values
from dataset_audit.analysis.leakage.target import honest_predictions
from dataset_audit.config.settings import Settings
from dataset_audit.data.dataset import Dataset
from dataset_audit.errors import AuditError
from dataset_audit.io.read.inputs import open_input
from dataset_audit.models.cross_validation import Predicted
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.loading import guess_schema, load
from dataset_audit.scan.threads import ThreadRunner
from dataset_audit.stats import metrics
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints
from dataset_audit.utils.caching import memoised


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
        return honest_predictions(data)
    label, own = data.label, supplied(data)
    sample = label.labelled(data.train.sample)
    metric = metrics.metric_for(own.classes)
    return Predicted(sample, label.values(sample), own.of(sample), metric, np.arange(len(sample)))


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
        rows = rows.take(_places_by_id(data, rows, key))
    values = predicted_values(data, rows, columns, labels)
    order = np.argsort(ids)
    return Supplied(ids[order], values[order], len(label.counts))


def _read(data: Dataset) -> tuple[Batch, tuple[str, ...]]:
    scratch = Path(mkdtemp(dir=data.scratch))
    settings = Settings(encoding=data.settings.encoding)
    source = open_input(data.settings.predictions, settings, scratch)
    # Ids are compared by their hashes, so both tables must read them as one type.
    types = {column: str(data.type_of(column)) for column in data.roles.having("id") if column in source.columns}
    schema = guess_schema([source], Settings(types=types))
    with closing(ThreadRunner(1, scratch)) as runner:
        load({"train": source}, schema, None, runner, lambda rows: None)
        rows = Batch.join(list(runner.map(lambda batch: batch, ["train"])))
    # pandas heads a nameless column with 0 and its index with nothing, which reads as one more row.
    heading = rows.cells.column(source.columns[-1])[0].as_py()
    has_spare_row = source.storage.header is None and len(rows) == data.train.rows + 1
    if has_spare_row and heading in (0, "0") and all(rows.nulls(name)[0] for name in source.columns[:-1]):
        return rows.take(np.arange(1, len(rows))), source.columns[-1:]
    return rows, source.columns


def _places_by_id(data: Dataset, rows: Batch, key: str) -> Ints:
    """For each training row, the place of its prediction."""
    wanted, given = np.concatenate(data.train.fold(lambda batch: [batch.hashes(key)])), rows.hashes(key)
    if np.array_equal(wanted, given):
        return np.arange(len(given))
    if absent := int((~np.isin(wanted, given)).sum()):
        raise AuditError(f"--predictions lacks the {key!r} of {words.counted(absent, 'training row')}")
    if len(np.unique(wanted)) < len(wanted):
        raise AuditError(f"{key!r} repeats, so --predictions cannot be joined on it; keep the training rows' order")
    order = np.argsort(given)
    return order[np.searchsorted(given[order], wanted)]
