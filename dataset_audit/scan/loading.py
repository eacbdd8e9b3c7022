"""The one pass over the input: type each batch, keep it, and summarise it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dataset_audit.config.settings import Settings
from dataset_audit.errors import AuditError, unknown
from dataset_audit.io.arrow import among, as_text, floats_of
from dataset_audit.io.images.thumbnails import CATEGORIES, NUMBERS, property_name
from dataset_audit.io.read.inputs import TableInput
from dataset_audit.io.read.names import spelled_like
from dataset_audit.io.read.parts import HEAD_ROWS, Cells, with_columns
from dataset_audit.io.types.convert import ColumnFormat, ColumnType
from dataset_audit.io.types.dates import check_date_format, yyyymmdd_seconds
from dataset_audit.io.types.distinct import Notation
from dataset_audit.io.types.schema import Schema, Survey
from dataset_audit.io.types.strings import TARGET_NAMES
from dataset_audit.io.types.turns import holds_chats
from dataset_audit.scan import row_ids
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.profile import Profile, profile
from dataset_audit.scan.runner import Runner
from dataset_audit.utils.splits import SPLIT_NAMES

# Cells of images, and the folder that their paths start at -> the columns that describe them.
Decode = Callable[[pa.Array, Path | None], dict[str, pa.Array]]
FORCEABLE = (ColumnType.NUMBER, ColumnType.CATEGORY, ColumnType.DATETIME, ColumnType.TEXT)
HEAD_CELLS = 500_000
MOST_READINGS = 4
MALFORMED_KEPT = 1_000


@dataclass(frozen=True)
class Scan:
    """The summary of one table. `malformed` holds the row ids of the first malformed rows.

    `assumptions` gives the file and row at which the reader first made each.
    """

    rows: int
    profiles: Mapping[str, Profile]
    survey: Survey
    malformed_count: int
    malformed: tuple[int, ...]
    assumptions: Mapping[str, str]

    def merge(self, other: Scan) -> Scan:
        return Scan(
            rows=self.rows + other.rows,
            profiles={name: mine.merge(other.profiles[name]) for name, mine in self.profiles.items()},
            survey=self.survey.merge(other.survey),
            malformed_count=self.malformed_count + other.malformed_count,
            malformed=(self.malformed + other.malformed)[:MALFORMED_KEPT],
            assumptions={**other.assumptions, **self.assumptions},
        )


def load(
    inputs: Mapping[str, TableInput],
    schema: Schema,
    split_column: str | None,
    runner: Runner,
    tick: Callable[[int], None],
    decode: Decode | None = None,
) -> tuple[Schema, dict[str, Scan]]:
    """Read with the guessed types, and again if the whole of a column overturns the guess."""
    parts = [part for table in inputs.values() for part in table.parts]
    origins = tuple((name, part.label) for name, table in inputs.items() for part in table.parts)
    for _ in range(MOST_READINGS):
        scans: dict[str, Scan] = {}
        for name, scan in runner.load(parts, partial(_prepare, schema, origins, split_column, decode)):
            scans[name] = scans[name].merge(scan) if name in scans else scan
            tick(sum(scan.rows for scan in scans.values()))
        scans = {name: scans[name] for name in row_ids.TABLES if name in scans and scans[name].rows}
        for name, table in inputs.items():
            if name not in scans or (split_column and len(scans) == 1):
                wanted = "test or valid" if name in scans else name
                marked = f" marked {wanted} in {split_column!r}" if split_column else ""
                raise AuditError(f"{table.path or name} has no rows{marked}")
        revised = schema.revised(*(scan.survey for scan in scans.values()))
        if revised.converts_like(schema):
            notes = sorted(f"{where}: {note}" for scan in scans.values() for note, where in scan.assumptions.items())
            return replace(revised, notes=(*notes, *revised.notes)), scans
        schema = revised
    raise AuditError("the columns' types cannot be inferred; give them under `types` in the config")


def _prepare(
    schema: Schema,
    origins: Sequence[tuple[str, str]],
    split_column: str | None,
    decode: Decode | None,
    part: int,
    cells: Cells,
) -> Iterator[tuple[str, Batch, Scan]]:
    """`origins` gives each part's table and label."""
    table, label = origins[part]
    tables = _split(cells, split_column, label) if split_column else {table: cells}
    for name, own in tables.items():
        yield name, *_typed(schema, own, row_ids.first_id(name, part), label, decode)


def _typed(schema: Schema, cells: Cells, first_id: int, label: str, decode: Decode | None) -> tuple[Batch, Scan]:
    ids = cells.rows + first_id
    # Every table gets every column, empty where it has none, so that rules need not ask.
    table = with_columns(cells.table, list(schema.types), {})
    described = decode(table.column(schema.image), cells.folder) if decode else {}
    for name in schema.properties:
        table = table.set_column(table.schema.get_field_index(name), name, described.pop(name))
    typed, survey = schema.convert(table, ids, typed=cells.typed)
    for name, column in described.items():
        typed = typed.append_column(name, column)
    content = np.zeros(len(ids), np.uint64)
    batch, profiles = Batch(typed, ids, content), {}
    for name in schema.types:
        hashes = batch.hashes(name)
        content += hashes
        profiles[name] = profile(batch, name, hashes)
    content += sum(map(batch.hashes, described), np.uint64(0))
    kept = tuple(first_id + row.number for row in cells.malformed[:MALFORMED_KEPT])
    assumptions = {note: f"{label}, row {row:,}" for note, row in cells.assumptions.items()}
    return batch, Scan(len(batch), profiles, survey, len(cells.malformed), kept, assumptions)


def _split(cells: Cells, column: str, label: str) -> dict[str, Cells]:
    """The rows that a split column assigns to each table. The malformed ones count as train's."""
    marks = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(cells.table.column(column))))
    masks = {name: among(marks, aliases) for name, aliases in SPLIT_NAMES.items()}
    if len(strays := cells.rows[~np.any(list(masks.values()), axis=0)]):
        # The cell is not quoted: the wrong column may hold people's names.
        where = f"row {strays[0]:,} of {label}"
        raise AuditError(f"the split column {column!r} must hold train, test or valid; {where} does not")
    tables = {
        name: Cells(cells.table.filter(mask), cells.rows[mask], (), cells.typed, folder=cells.folder)
        for name, mask in masks.items()
    }
    return tables | {"train": replace(tables["train"], malformed=cells.malformed, assumptions=cells.assumptions)}


def likely_targets(columns: Sequence[str], settings: Settings) -> tuple[str, ...]:
    """As declared, or else by name. The profiles may yet show another."""
    named = {name.casefold(): name for name in reversed(columns)}
    return settings.target or tuple(named[name] for name in TARGET_NAMES if name in named)[:1]


def head_rows(columns: int) -> int:
    return min(HEAD_ROWS, max(HEAD_CELLS // columns, 20))


def guess_schema(inputs: Sequence[TableInput], settings: Settings, tagged: Collection[str] = ()) -> Schema:
    """A schema for the columns of all inputs, from the first rows of each. Train comes first.

    The `tagged` columns hold several labels a cell, and are read as they are written.
    """
    columns = tuple(dict.fromkeys(name for table in inputs for name in table.columns))
    heads = [table.head(head_rows(len(columns))) for table in inputs]
    forced = _forced_types(settings, columns) | dict.fromkeys(tagged, ColumnType.CATEGORY)
    cells = (each for head in heads for each in zip(head.table.schema.names, head.table.columns, strict=True))
    chats = {name for name, own in cells if forced.get(name, "text") == "text" and holds_chats(own)}
    forced |= dict.fromkeys(chats, ColumnType.TEXT)
    if image := settings.image:
        described = {
            property_name(image, name): ColumnType.NUMBER if name in NUMBERS else ColumnType.CATEGORY
            for name in (*NUMBERS, *CATEGORIES)
        }
        if taken := [name for name in described if name in columns]:
            raise AuditError(f"the column {taken[0]!r} has the name of a property of the images; rename it")
        forced, columns = forced | described | {image: ColumnType.IMAGE}, (*columns, *described)
    time = spelled_like([settings.time], columns)[0] if settings.time else None
    if settings.date_format:
        check_date_format(settings.date_format)
    shared = Notation(tuple(str(text).strip() for text in settings.na_values), date_format=settings.date_format)
    formats = {}
    for name in columns:
        is_dated = name == time or forced.get(name) == "datetime"
        kind = ColumnType.DATETIME if settings.date_format and name == time else ColumnType.EMPTY
        kind = ColumnType.IMAGE if name == image else kind
        own = replace(shared, digits_are_dates=is_dated, opaque=name in settings.group, turns=name in chats)
        formats[name] = ColumnFormat(kind, own)
    targets = likely_targets(columns, settings)
    delimiters = frozenset(table.storage.dialect.delimiter for table in inputs if table.storage.dialect)
    schema = Schema(formats, forced, time, targets, settings.id, delimiters, image=image)

    schema = replace(schema, has_text=not all(head.typed for head in heads))
    surveys = [schema.convert(head.table, typed=head.typed)[1] for head in heads]
    schema = schema.decided(*surveys)
    free = (name for name in inputs[0].columns if name not in (*forced, *targets, *settings.group, *settings.id))
    numbers = [name for name in free if schema.types[name] is ColumnType.NUMBER and 1e7 < surveys[0][name].low < 1e8]
    return schema.with_yyyymmdd([name for name in numbers if _all_days(schema, heads[0], name)], is_dates=True)


def _all_days(schema: Schema, head: Cells, column: str) -> bool:
    values = floats_of(schema.convert(head.table.select([column]))[0].column(0))
    return bool(np.isfinite(yyyymmdd_seconds(values[~np.isnan(values)])).all())


def _forced_types(settings: Settings, columns: Sequence[str]) -> dict[str, ColumnType]:
    wanted = {**dict.fromkeys(settings.text, "text"), **settings.types}
    forced = {}
    for name, kind in zip(spelled_like(list(wanted), columns), wanted.values(), strict=True):
        if name not in columns:
            raise unknown("column", name, columns)
        if kind not in FORCEABLE:
            raise unknown("column type", str(kind), map(str, FORCEABLE))
        forced[name] = ColumnType(kind)
    return forced
