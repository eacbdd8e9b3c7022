"""What the columns of the user's predictions mean."""

import re
from collections.abc import Sequence

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.target import Target
from dataset_audit.errors import AuditError
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.binning import Levels
from dataset_audit.stats.association import correlations
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Mask

# Probabilities are often saved with few decimals.
ROUNDING = 0.05


def predicted_values(data: Dataset, rows: Batch, columns: Sequence[str], labels: Floats) -> Floats:
    """One column a class, or a single one of class numbers or values. Rows without a label may lack a prediction."""
    label, labelled = data.label, ~np.isnan(labels)
    own, classes = _own_columns(data, rows, columns), words.listed(privacy.class_names(data))
    if by_class := _class_columns(label, own):
        values = np.stack([_numbers(rows, column, labelled) for column in by_class], axis=1)
        return _probabilities(values, labelled)
    if len(label.classes) == 2 and len(own) == 2:
        # A probability says more than the predicted class beside it.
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
        _refuse(own[0], np.isnan(codes) & labelled, f"class of {label.column!r} ({classes})")
    chance = _numbers(rows, own[0], labelled)
    pair = np.c_[1 - chance, chance]
    return _probabilities(pair if _class_meant(data, own[0], chance, labels) else pair[:, ::-1], labelled)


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
    if any(numbered == [str(first + place) for place in range(count)] for first in (0, 1)):
        ordered = sorted(label.levels.values)
        return [columns[ordered.index(value)] for value in label.levels.values]
    return []


def _class_numbers(label: Target, rows: Batch, column: str) -> Floats:
    assert label.levels is not None
    if rows.holds_strings(column):
        codes = Levels(column, tuple(map(words.level, label.levels.values))).codes(rows)
    else:
        values, places = np.unique(rows.numbers(column), return_inverse=True)
        known = {name: klass for klass, name in enumerate(label.classes)}
        codes = np.array([known.get(words.level(value), len(known)) for value in values.tolist()])[places]
    return np.where(codes < len(label.classes), codes, np.nan)


def _class_meant(data: Dataset, column: str, chance: Floats, labels: Floats) -> int:
    """Whose probability a single column holds: the class that it names, `--positive`, or the one it rises with."""
    # A bare array's column is called 0, whatever it holds.
    if column != "0" and (named := _class_named(data.label, column)) is not None:
        return named
    if data.settings.positive is not None:
        return data.label.positive
    labelled = ~np.isnan(labels)
    return int(correlations(chance[labelled, None].clip(0, 1), labels[labelled])[0] >= 0)


def _numbers(rows: Batch, column: str, labelled: Mask) -> Floats:
    if rows.holds_strings(column):
        raise AuditError(f"column {column!r} of --predictions must hold numbers")
    values = rows.numbers(column)
    if (unusable := ~(np.abs(values) < 1e100) & labelled).any():
        _refuse(column, unusable, "number")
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


def _refuse(column: str, wrong: Mask, wanted: str) -> None:
    raise AuditError(f"column {column!r} of --predictions holds no {wanted} in {words.counted(wrong.sum(), 'row')}")
