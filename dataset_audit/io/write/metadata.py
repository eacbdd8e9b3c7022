"""What a Parquet or Arrow file holds beside its columns: a pandas index, and descriptions of the columns."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dataset_audit.io.arrow import without_views
from dataset_audit.io.read.columnar import ColumnarPart, stored_columns
from dataset_audit.io.read.frames import FramePart, as_arrow
from dataset_audit.io.read.parts import Part
from dataset_audit.utils.arrays import Ints

_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
# The dtypes that pandas restores from their names alone.
_NULLABLE_DTYPE = re.compile(r"(U?Int|Float)\d+|boolean|string|\w+\[pyarrow\]")


@dataclass(frozen=True, eq=False)
class Metadata:
    """Of one part. `fields` are the columns that the audit reads; `index` holds the levels that it does not."""

    fields: Sequence[pa.Field] = ()
    schema: Mapping[bytes, bytes] = field(default_factory=dict)
    pandas: Mapping[str, Any] = field(default_factory=dict)
    index: Mapping[str, pa.Array | range] = field(default_factory=dict)

    @property
    def has_labels(self) -> bool:
        """Whether the index holds more than each row's position."""
        is_named = any(self._entries[level]["name"] is not None for level in self.index if level in self._entries)
        if is_named or (self.index and len(self.pandas["index_columns"]) > 1):
            return True
        return not all(isinstance(labels, range) and labels == range(len(labels)) for labels in self.index.values())

    def labels(self, level: str, rows: Ints) -> pa.Array:
        values = self.index.get(level)
        if isinstance(values, range):
            return pa.array(values.start + values.step * rows)
        return pa.nulls(len(rows)) if values is None else values.take(rows)

    def for_output(self, names: Mapping[str, str], retyped: Collection[str], *, has_added: bool) -> dict[bytes, bytes]:
        """The schema's metadata, true of an output that has the fields in `names`, each under the name given there."""
        dropped = [each.name for each in self.fields if each.name not in names]
        quoted = [json.dumps(name, ensure_ascii=escape).encode() for name in dropped for escape in (True, False)]
        kept = {key: value for key, value in self.schema.items() if not any(name in value for name in quoted)}
        if has_added:
            kept.pop(_SPARK_SCHEMA, None)  # Spark would read only the columns that it lists.
        if dropped and b"huggingface" in self.schema:
            described = json.loads(self.schema[b"huggingface"])
            for name in dropped:
                described.get("info", {}).get("features", {}).pop(name, None)
            kept[b"huggingface"] = json.dumps(described).encode()
        if self.pandas:
            entries = [
                (_entry(name, entry["name"]) if name in retyped else entry) | {"field_name": names[name]}
                for name, entry in self._entries.items()
                if name in names
            ]
            levels = [names[level] for level in self.pandas["index_columns"] if level in names]
            # These give the type of the column labels, which a new label may not have.
            label_types = [] if has_added else self.pandas.get("column_indexes", [])
            pandas = {**self.pandas, "columns": entries, "index_columns": levels, "column_indexes": label_types}
            kept[b"pandas"] = json.dumps(pandas).encode()
        return kept

    @cached_property
    def _entries(self) -> dict[str, dict[str, Any]]:
        return {entry.get("field_name", entry["name"]): entry for entry in self.pandas.get("columns", ())}


def metadata_of(part: Part) -> Metadata:
    if isinstance(part, FramePart):
        return _of_frame(part)
    return _of_columnar(part) if isinstance(part, ColumnarPart) else Metadata()


def _entry(field_name: str, name: object, dtype: object = None) -> dict[str, Any]:
    """One column in pandas' metadata. With the type `object`, pandas goes by the Arrow type."""
    numpy_type = str(dtype) if _NULLABLE_DTYPE.fullmatch(str(dtype)) else "object"
    name = None if name is None else str(name)
    return {"name": name, "field_name": field_name, "pandas_type": "object", "numpy_type": numpy_type, "metadata": None}


def _of_columnar(part: ColumnarPart) -> Metadata:
    schema = part.schema()
    fields, pandas = list(map(schema.field, stored_columns(schema))), schema.pandas_metadata or {}
    index: dict[str, pa.Array | range] = {}
    for position, level in enumerate(pandas.get("index_columns", ())):
        if isinstance(level, dict):
            # A range cannot describe some of its rows, so it becomes a column.
            name = pandas["index_columns"][position] = f"__index_level_{position}__"
            pandas["columns"].append(_entry(name, level["name"]))
            labels = range(level["start"], level["stop"], level["step"])
            # A tool that filtered the rows may have left the range as it was; pandas then ignores it.
            is_stale = labels != range(len(labels)) and len(labels) != sum(map(len, part.batches()))
            index[name] = range(0) if is_stale else labels
    if unread := sorted(set(schema.names) - {each.name for each in fields}):
        levels = pa.Table.from_batches(batch.select(unread) for batch in part.batches())
        index |= {name: levels[name].cast(without_views(levels[name].type)).combine_chunks() for name in unread}
    return Metadata(fields, schema.metadata or {}, pandas, index)


def _of_frame(part: FramePart) -> Metadata:
    frame, read = part.frame, part.index_levels()
    columns = zip(part.columns[len(read) :], frame.dtypes, strict=True)
    entries, levels = [_entry(name, name, dtype) for name, dtype in columns], []
    index: dict[str, pa.Array | range] = {}
    for level, name in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        levels.append(part.columns[read.index(level)] if level in read else f"__index_level_{level}__")
        entries.append(_entry(levels[-1], name, labels.dtype))
        if level not in read:
            is_default = np.array_equal(labels, np.arange(len(frame))) and frame.index.nlevels == 1
            index[levels[-1]] = range(len(frame)) if is_default else as_arrow(pd.Series(labels))
    fields = [pa.field(name, pa.null()) for name in part.columns]
    return Metadata(fields, {}, {"index_columns": levels, "columns": entries}, index)
