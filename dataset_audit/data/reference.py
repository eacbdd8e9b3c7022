"""The profile of one version of a table, as `audit profile` writes it and `--reference` reads it."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from dataset_audit.config.settings import Task
from dataset_audit.errors import AuditError
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.scan.binning import Binning, Levels, Ranges
from dataset_audit.utils.arrays import Floats

FORMAT, VERSION = "dataset-audit profile", 1
LARGEST_BYTES = 2**27


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """`counts` holds the rows of each code of `binning`, and `by_target` those of each code and outcome.

    A column whose values may not be shown has no binning. `importance` is the share of the score that rests on it.
    """

    type: ColumnType
    is_used: bool
    nulls: int
    zeros: int
    importance: float
    binning: Binning | None = None
    counts: Floats | None = None
    by_target: Floats | None = None


@dataclass(frozen=True, eq=False)
class TableProfile:
    """`outcomes` are the classes or ranges of the target that each column is counted by."""

    rows: int
    columns: Mapping[str, ColumnProfile]
    target: str | None = None
    task: Task | None = None
    outcomes: Binning | None = None

    def to_json(self) -> str:
        """A line for each fact, so that a diff shows what changed."""
        head = {"format": FORMAT, "version": VERSION, "rows": self.rows, "target": self.target, "task": self.task}
        head["outcomes"] = _bins(self.outcomes) or None
        columns = {name: _object(_lines(_entry(column)), 2) for name, column in self.columns.items()}
        return _object({**_lines(head), "columns": _object(columns, 1)}, 0) + "\n"


def read_profile(given: object) -> TableProfile | None:
    """None for anything that does not say that it is a profile, which is then a table."""
    if not isinstance(given, str | os.PathLike) or not (file := Path(given)).is_file():
        return None
    with file.open("rb") as stream:
        head = stream.read(16)
        is_object = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and file.stat().st_size <= LARGEST_BYTES
        if not is_object or json.dumps(FORMAT).encode() not in (content := head + stream.read()):
            return None
    try:
        document = json.loads(content)
        if (version := document["version"]) != VERSION:
            raise AuditError(
                f"{file}: this release reads profile version {VERSION}, not {version!r}; upgrade dataset-audit"
            )
        return _parsed(document)
    except ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError:
        raise AuditError(f"the profile {file} is damaged; restore it, or write it again with `audit profile`") from None


def _lines(values: Mapping[str, Any]) -> dict[str, str]:
    return {key: json.dumps(value, allow_nan=False) for key, value in values.items()}


def _object(texts: Mapping[str, str], depth: int) -> str:
    indent = "  " * depth
    return "{\n" + ",\n".join(f"{indent}  {json.dumps(key)}: {text}" for key, text in texts.items()) + f"\n{indent}}}"


def _bins(binning: Binning | None) -> dict[str, Any]:
    if binning is None:
        return {}
    return {"levels": binning.values} if isinstance(binning, Levels) else {"edges": binning.edges.tolist()}


def _entry(column: ColumnProfile) -> dict[str, Any]:
    facts = {"type": column.type, "used": column.is_used, "importance": column.importance}
    tables = {"counts": column.counts, "by_target": column.by_target}
    counted = {key: table.astype(int).tolist() for key, table in tables.items() if table is not None}
    return {**facts, "nulls": column.nulls, "zeros": column.zeros, **_bins(column.binning), **counted}


def _parsed(document: Any) -> TableProfile:
    rows, target, task = int(document["rows"]), document["target"], document["task"]
    outcomes, columns = _binning(target, document["outcomes"] or {}), {}
    _require(rows > 0 and task in (None, *get_args(Task)) and target in (None, *document["columns"]))
    for name, entry in document["columns"].items():
        binning, kind = _binning(name, entry), ColumnType(entry["type"])
        counts = by_target = None
        if binning is not None:
            counts = _counts(entry["counts"], binning.size)
            _require(counts.sum() == rows and (isinstance(binning, Levels) or kind is ColumnType.NUMBER))
        if binning is not None and outcomes is not None and "by_target" in entry:
            by_target = _counts(entry["by_target"], binning.size, outcomes.size)
        nulls, zeros, importance = int(entry["nulls"]), int(entry["zeros"]), float(entry["importance"])
        _require(0 <= nulls <= nulls + zeros <= rows and 0 <= importance <= 1)
        columns[name] = ColumnProfile(kind, bool(entry["used"]), nulls, zeros, importance, binning, counts, by_target)
    return TableProfile(rows, columns, target, task, outcomes)


def _binning(name: str, entry: Any) -> Binning | None:
    if "levels" in entry:
        levels = tuple(each if isinstance(each, str) else float(each) for each in entry["levels"])
        _require(len(set(map(type, levels))) <= 1)
        return Levels(name, levels)
    if "edges" in entry:
        edges = np.array(entry["edges"], float)
        _require(edges.ndim == 1 and np.isfinite(edges).all() and (np.diff(edges) > 0).all())
        return Ranges(name, edges, math.inf, discrete=False)
    return None


def _counts(values: Any, *shape: int) -> Floats:
    counts = np.array(values, float)
    _require(counts.shape == shape and np.isfinite(counts).all() and (counts >= 0).all())
    return counts


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
