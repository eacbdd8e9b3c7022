"""From files or frames to a `Dataset`, and the cleaning up afterwards."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from dataset_audit.config.settings import Settings
from dataset_audit.data import roles
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.group_counts import refuse_distinct_groups
from dataset_audit.data.multi_label import MultiLabel
from dataset_audit.data.placeholders import placeholder_labels
from dataset_audit.data.reference import read_profile
from dataset_audit.data.table import Table
from dataset_audit.data.tags import Tagging, tagging_of
from dataset_audit.data.target import Target, target_of
from dataset_audit.errors import AuditError
from dataset_audit.io.images.cells import holds_images
from dataset_audit.io.read.dask import is_dask_frame, open_partitions
from dataset_audit.io.read.inputs import TableInput, open_input, open_parts
from dataset_audit.io.types.schema import ColumnType, Schema
from dataset_audit.scan import row_ids
from dataset_audit.scan.loading import Decode, guess_schema, head_rows, likely_targets, load
from dataset_audit.scan.runner import Runner
from dataset_audit.scan.threads import ThreadRunner
from dataset_audit.utils import system, words
from dataset_audit.utils.progress import Progress, no_progress
from dataset_audit.utils.threads import job_count
lazy from dataset_audit.io.images.decoding import decoded
lazy from dataset_audit.scan.cluster import ClusterRunner

IMAGE_ROWS_TRIED = 100


@contextmanager
def open_dataset(
    train: object, test: object | None, settings: Settings, progress: Progress = no_progress, valid: object = None
) -> Iterator[Dataset]:
    """Read the tables once. They can be asked about until the block ends, and leave no file behind."""
    given = {"train": train} | {name: each for name, each in (("test", test), ("valid", valid)) if each is not None}
    if len(given) > 1 and settings.split_column:
        raise AuditError(f"give either --{[*given][1]} or --split-column, not both")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="dataset-audit-")))
        background = stack.enter_context(ThreadPoolExecutor(1, "load"))
        runner = stack.enter_context(closing(_runner(settings, scratch, any(map(is_dask_frame, given.values())))))
        progress("reading", None)
        inputs = _inputs(given, settings, scratch)
        settings = roles.with_real_names(settings, inputs["train"].columns)
        settings, inputs["train"] = _with_images(inputs["train"], settings)
        if (earlier := read_profile(settings.reference)) and earlier.target in inputs["train"].columns:
            settings = replace(settings, target=settings.target or (str(earlier.target),))
        settings, taggings, notes = _taggings(inputs["train"], settings)
        inputs["train"] = replace(inputs["train"], notes=(*inputs["train"].notes, *notes))
        schema = guess_schema(list(inputs.values()), settings, taggings)

        # Importing scikit-learn takes about as long as reading a million rows, so the two go side by side.
        reading = background.submit(_read, inputs, schema, settings, taggings, runner, scratch, progress)
        system.import_library("sklearn.tree")
        # Fits run side by side, one thread each: nested thread pools cost far more than they gain.
        stack.enter_context(threadpool_limits(1))
        yield reading.result()


def _inputs(given: Mapping[str, object], settings: Settings, scratch: Path) -> dict[str, TableInput]:
    """In the order of `row_ids.TABLES`."""
    found = _open(given["train"], settings, scratch)
    for name, table in given.items():
        if name != "train" and name in found:
            raise AuditError(
                f"{found[name].path or 'the data'} holds a {name} part already; "
                f"leave out --{name}, or name the training rows alone"
            )
        if name != "train":
            # Of a benchmark that comes with parts of its own, that one is meant.
            parts = _open(table, settings, scratch, found["train"])
            found[name] = replace(parts.get(name) or [*parts.values()][-1], is_implied=False)
    if (settings.table or settings.query) and all(each.files or each.path is None for each in found.values()):
        raise AuditError(
            f"--{'table' if settings.table else 'query'} needs a database: a SQLite or DuckDB file, or a PostgreSQL URL"
        )
    return {name: found[name] for name in row_ids.TABLES if name in found}


def _open(given: object, settings: Settings, scratch: Path, like: TableInput | None = None) -> dict[str, TableInput]:
    if is_dask_frame(given):
        return {"train": open_partitions(given, lambda frame: open_input(frame, settings, scratch, like))}
    return open_parts(given, settings, scratch, like)


def _with_images(train: TableInput, settings: Settings) -> tuple[Settings, TableInput]:
    """The first column that holds images is declared from here on, unless it has another role."""
    taken = {*settings.target, *settings.id, *settings.text, *settings.exclude, *settings.types}
    head, note = train.head(IMAGE_ROWS_TRIED), None
    found = (
        {}
        if settings.image
        else {name: holds_images(head.table.column(name), head.folder) for name in train.columns if name not in taken}
    )
    image = settings.image or next(filter(found.get, found), None)
    if image and not find_spec("PIL"):
        raise AuditError(
            f"the images in {image!r} need Pillow: install dataset-audit with its `images` extra, or --exclude them"
        )
    if absent := [name for name in found if found[name] is None and not image]:
        note = f"column {absent[0]!r} names images, but none is there; paths start at the table's folder"
    elif others := [name for name in found if found[name] and name != image]:
        note = f"only the images in {image!r} are read; --image picks another column, such as {others[0]!r}"
    return replace(settings, image=image), replace(train, notes=(*train.notes, *filter(None, [note])))


def _decoder(settings: Settings) -> Decode | None:
    if (column := settings.image) is None:
        return None

    # Bound here, since a lazy import that is still to be made cannot be sent to a cluster.
    decode = partial(decoded, threads=job_count(settings.jobs), previews=bool(settings.examples))
    return lambda cells, folder: decode(cells, column, folder)


def _taggings(train: TableInput, settings: Settings) -> tuple[Settings, dict[str, Tagging], list[str]]:
    """The targets that hold several labels a cell. A separator that was inferred is declared from here on."""
    rows = head_rows(len(train.columns))
    head = train.head(rows).table if (targets := likely_targets(train.columns, settings)) else None
    found = {name: tagging_of(name, head.column(name), settings) for name in targets if head}
    taggings = {name: tagging for name, (tagging, _) in found.items() if tagging}
    if settings.label_separator and len(found) != 1:
        raise AuditError("--label-separator needs one --target")
    if settings.predictions is not None and targets and targets[0] in taggings:
        raise AuditError(f"--predictions needs one label a row, and {targets[0]!r} has several")
    if len(found) == len(taggings) == 1:
        settings = replace(settings, label_separator=taggings[targets[0]].separator)
    return settings, taggings, [note for _, note in found.values() if note]


def _is_benchmark(table: Table, schema: Schema, assigned: roles.Roles, settings: Settings) -> bool:
    """It has texts under other names than train has, and shares nothing else that a model would use."""
    ours, theirs = (
        {name for name in names if schema.types[name] is ColumnType.TEXT} for names in (assigned.of, table.columns)
    )
    shared = set(assigned.having("feature", "subgroup", "target")).intersection(table.columns) - ours
    return bool(ours - theirs and theirs - ours) and (settings.keep_test or not shared)


def _runner(settings: Settings, scratch: Path, has_dask_frame: bool) -> Runner:
    if settings.scheduler and not find_spec("distributed"):
        raise AuditError("--scheduler needs dask.distributed; install dataset-audit with its `cluster` extra")
    if settings.scheduler:
        cluster: ClusterRunner | None = ClusterRunner.connect(settings.scheduler)
    else:
        cluster = ClusterRunner.current() if has_dask_frame and find_spec("distributed") else None
    if cluster:
        return cluster.computing_frames() if has_dask_frame else cluster
    return ThreadRunner(job_count(settings.jobs), scratch)


def _read(
    inputs: Mapping[str, TableInput],
    schema: Schema,
    settings: Settings,
    taggings: Mapping[str, Tagging],
    runner: Runner,
    scratch: Path,
    progress: Progress,
) -> Dataset:
    def scanned(schema: Schema) -> tuple[Schema, tuple[Table, ...]]:
        schema, scans = load(
            inputs,
            schema,
            settings.split_column,
            runner,
            lambda rows: progress(f"reading, {rows:,} rows so far", None),
            _decoder(settings),
        )
        return schema, tuple(
            Table(name, inputs.get(name, inputs["train"]), scan, runner, settings, schema.properties)
            for name, scan in scans.items()
        )

    schema, tables = scanned(schema)
    assigned, targets = roles.assign(tables, schema, settings), list[Target]()
    assigned = replace(assigned, focus=next(iter(settings.target), None))
    for column in settings.target or assigned.having("target"):
        if column in taggings:
            targets.append(MultiLabel.of(column, taggings[column], tables))
            continue
        found = placeholder_labels([table.profiles[column] for table in tables])
        if found and settings.positive not in found and column not in settings.types:
            # Read again, so that no count or rule takes them for labels. Writers still see the cells as they are.
            usual = schema.formats[column].notation.na_values
            schema, tables = scanned(schema.with_nulls(column, (*usual, *found)))
            note = f"column {column!r}: {words.listed(found)} is read as no label"
            note += f"; if it is a class, pass --types {column}=category"
            schema = replace(schema.with_nulls(column, usual), notes=(*schema.notes, note))
        own = replace(settings, positive=None) if targets else settings
        targets.append(target_of(column, schema.types[column], tables[0].profiles[column], own))
    part_labels = tuple(part.label for each in inputs.values() for part in each.parts)
    benchmarks = tuple(table for table in tables[1:] if _is_benchmark(table, schema, assigned, settings))
    data = Dataset(
        tables,
        schema,
        assigned,
        next(iter(targets), None),
        settings,
        runner,
        part_labels,
        scratch,
        tuple(targets),
        benchmarks,
    )
    refuse_distinct_groups(data)
    return data
