"""Read a table as an audit does, and hold the result as plain Python values."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

from dataset_audit.config.settings import Settings
from dataset_audit.io.read.inputs import TableInput, open_input
from dataset_audit.io.types.schema import Schema, Survey
from dataset_audit.scan.loading import MOST_READINGS, guess_schema


@dataclass
class Loaded:
    """`values` holds each column as a list, with None for null."""

    input: TableInput
    schema: Schema
    survey: Survey
    values: dict
    rows: list
    malformed: dict

    @property
    def types(self):
        return dict(self.schema.types)

    @property
    def notes(self):
        return " ".join([*self.input.notes, *self.schema.notes])


def load(table, **options):
    """`table` is what `audit` takes, or a file's content as bytes."""
    settings = Settings(**options)
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(table, bytes):
            (path := Path(scratch, "table")).write_bytes(table)
            table = path
        opened = open_input(table, settings, Path(scratch))
        schema = guess_schema([opened], settings)
        for _ in range(MOST_READINGS):
            loaded = _read(opened, schema)
            loaded.schema = schema.revised(loaded.survey)
            if loaded.schema.converts_like(schema):
                return loaded
            schema = loaded.schema
    raise AssertionError("the schema did not converge")


def column(cells, delimiter=",", **options):
    """Read the cells as the column `x` of a delimited file."""
    rows = [f'"{cell}"{delimiter}{number}' for number, cell in enumerate(cells)]
    return load("\n".join([f"x{delimiter}n", *rows]).encode(), **options)


def _read(opened, schema):
    loaded = Loaded(opened, schema, Survey(), {name: [] for name in opened.columns}, [], {})
    for part in opened.parts:
        for cells in part.read():
            batch, survey = schema.convert(cells.table, cells.rows, typed=cells.typed)
            batch.validate(full=True)
            loaded.survey = loaded.survey.merge(survey)
            loaded.rows += cells.rows.tolist()
            loaded.malformed |= {row.number: row.text for row in cells.malformed}
            for name, values in batch.to_pydict().items():
                loaded.values[name] += [None if isinstance(v, float) and math.isnan(v) else v for v in values]
    return loaded
