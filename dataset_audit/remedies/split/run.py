"""`split`: write a leak-free train and test set, or folds."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, overload

import numpy as np

from dataset_audit.config import remedy_options
from dataset_audit.config.jobs import Job
from dataset_audit.config.options import PathLike, with_keywords
from dataset_audit.config.settings import Settings
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.opening import Progress, no_progress, open_dataset
from dataset_audit.errors import AuditError
from dataset_audit.findings import Finding, Severity
from dataset_audit.io.atomic import check_outputs, is_input
from dataset_audit.io.read.locate import TABLE_NAME
from dataset_audit.io.write.frames import FrameWriter
from dataset_audit.io.write.output_schema import OutputSchema, suffix_like
from dataset_audit.io.write.raw_batch import read_raw_batches
from dataset_audit.io.write.transaction import Writer, atomic_writes
from dataset_audit.remedies.auditing import Audit
from dataset_audit.remedies.graph import edges_cut
from dataset_audit.remedies.outcome import (
    SUMMARY_KEY,
    Outcome,
    aligned,
    check_command,
    make_up,
    output_settings,
    pooled_labels,
)
from dataset_audit.remedies.rows import Rows
from dataset_audit.remedies.split.constraints import LEFT_OUT, PART_NAMES, TEST, TEST_SIZE, TRAIN
from dataset_audit.remedies.split.plan import Plan, plan_split
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

    Pair = tuple[pd.DataFrame, pd.DataFrame]

MALFORMED_NAME = "malformed.txt"
# Past this many rows in all folds together, only the last fold is read back.
ROWS_CHECKED = 500_000


@overload
def split(train: object, test: object = None, *, out: None = None, folds: None = None, **options: Any) -> Pair: ...
@overload
def split(train: object, test: object = None, *, out: None = None, folds: int, **options: Any) -> list[Pair]: ...
@overload
def split(
    train: object, test: object = None, *, out: PathLike, folds: int | None = None, **options: Any
) -> Outcome: ...
@with_keywords(remedy_options.SPLIT)
def split(train: object, test: object = None, **options: Any) -> Pair | list[Pair] | Outcome:
    """Split a table, pooled with its test set if it has one, so that nothing leaks.

    Keywords mirror the options of `audit split`. With `out`, files are written to that folder. Without, the result
    is a pair of frames, train and test, or with `folds` a list of pairs.

    >>> import pandas as pd
    >>> from dataset_audit import split
    >>> visits = pd.DataFrame({"patient": [*"abcdefghij"] * 10, "pulse": range(100)})
    >>> train, test = split(visits, group="patient")
    >>> len(train), len(test), set(train["patient"]) & set(test["patient"])
    (80, 20, set())
    """
    outcome, pairs = run_split(train, {**options, "test": test})
    if not pairs:
        return outcome
    for pair in pairs:
        for frame in pair:
            frame.attrs[SUMMARY_KEY] = repr(outcome)
    return pairs if options.get("folds") else pairs[0]


def run_split(train: object, given: Mapping[str, Any], progress: Progress = no_progress) -> tuple[Outcome, list[Pair]]:
    job, options = remedy_options.job_and_options(train, given, remedy_options.SPLIT)
    out, count = options.get("out"), options.get("folds")
    if count and "test_size" in options:
        raise AuditError("give either --test-size or --folds, not both")
    if out and out.exists() and not out.is_dir():
        raise AuditError(f"{out} is a file; name a folder for the split")
    with open_dataset(job.train, job.test, job.settings, progress) as data:
        files = _files(out, count, suffix_like(data.train.input)) if out else []
        earlier = _earlier_split(out, suffix_like(data.train.input), job) if out else []
        if out:
            paths = {*(path for fold in files for path in fold), out / MALFORMED_NAME, *earlier}
            check_outputs(sorted(paths), job.inputs, overwrite=options.get("force", False))
        progress("choosing sides", None)
        rows = Rows(data, data.tables)
        plan = plan_split(Audit(job, data), rows, options.get("gap"))
        if count:
            folds = list(plan.constraints.folds(count, data.random("split")))
        else:
            folds = [plan.constraints.split(options.get("test_size", TEST_SIZE), data.random("split"))]
        progress("writing", None)
        written, pairs = (_write(rows, folds, files, out), []) if out else ((), _frames(rows, folds))
        _remove(set(earlier).difference(written))
        lines = [*plan.notes, *_sizes(rows, folds, files), *_remarks(rows, folds, out)]
        lines += [] if data.settings.edges is None else [edges_cut(rows, folds)]
        settings = _settings(data, plan, files[0][TRAIN] if out else None)
        is_large = len(rows) * len(folds) > ROWS_CHECKED

    progress("checking the split", None)
    results = [(fold[TRAIN], fold[TEST]) for fold in files or pairs]
    checked = _check(job, results[-1:] if is_large else results, settings, len(results))
    command = check_command(job, settings, files[-1][TRAIN], str(files[-1][TEST])) if out else None
    return replace(checked, lines=(*lines, *checked.lines), files=written, command=command), pairs


def _files(out: Path, folds: int | None, suffix: str) -> list[list[Path]]:
    folders = [out / f"fold-{fold}" for fold in range(1, folds + 1)] if folds else [out]
    return [[folder / f"{side}{suffix}" for side in PART_NAMES] for folder in folders]


def _earlier_split(out: Path, suffix: str, job: Job) -> list[Path]:
    """The files of an earlier split in this folder, which would pass for parts of this one. An input is none."""
    in_folds = (path for path in out.glob("fold-*/*") if re.fullmatch(r"fold-\d+", path.parent.name))
    found = [path for path in in_folds if TABLE_NAME.sub("", path.name).removesuffix(suffix) in PART_NAMES]
    found += [out / name for name in (MALFORMED_NAME, *(part + suffix for part in PART_NAMES))]
    return [path for path in found if path.is_file() and not is_input(path, job.inputs)]


def _remove(stale: set[Path]) -> None:
    for path in stale:
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()  # Only if that was its last file.


def _write(rows: Rows, folds: Sequence[Ints], files: Sequence[Sequence[Path]], out: Path) -> tuple[Path, ...]:
    form = OutputSchema(rows.data, rows.data.inputs)
    wanted = {path: (sides, side) for sides, paths in zip(folds, files, strict=True) for side, path in enumerate(paths)}
    written = [path for path, (sides, side) in wanted.items() if (sides == side).any()]
    with atomic_writes() as delivery:
        aside = None
        if any(table.malformed.count for table in rows.tables):
            aside = delivery.text(out / MALFORMED_NAME)
        _stream(rows, form, [(*wanted[path], delivery.table(path, form)) for path in written], aside)
    return (*written, out / MALFORMED_NAME) if aside else tuple(written)


def _frames(rows: Rows, folds: Sequence[Ints]) -> list[Pair]:
    form = OutputSchema(rows.data, rows.data.inputs)
    pairs = [(FrameWriter(form), FrameWriter(form)) for _ in folds]
    routes = [(sides, side, pair[side]) for sides, pair in zip(folds, pairs, strict=True) for side in (TRAIN, TEST)]
    _stream(rows, form, routes, None)
    return [(train.frame, test.frame) for train, test in pairs]


def _stream(rows: Rows, form: OutputSchema, routes: Sequence[tuple[Ints, int, Writer]], aside: IO[str] | None) -> None:
    for source in form.inputs:
        for piece, malformed in read_raw_batches(rows.data, source):
            positions = rows.positions(piece.ids)
            for sides, side, writer in routes:
                writer.write(piece.take(sides[positions] == side))
            if aside:
                aside.writelines(f"{row.text}\n" for row in malformed)


def _sizes(rows: Rows, folds: Sequence[Ints], files: Sequence[Sequence[Path]]) -> list[str]:
    labels, classes = pooled_labels(rows)
    table = []
    for fold, sides in enumerate(folds):
        for side, name in enumerate(PART_NAMES):
            if (chosen := sides == side).any():
                place = str(files[fold][side]) if files else f"fold {fold + 1} {name}" if len(folds) > 1 else name
                table.append((place, make_up(rows.data, classes, labels, np.flatnonzero(chosen))))
    return aligned(table)


def _remarks(rows: Rows, folds: Sequence[Ints], out: Path | None) -> list[str]:
    data, remarks = rows.data, []
    if len(rows.tables) > 1:
        remarks.append(f"Pooled {words.listed(table.name for table in rows.tables)} before splitting.")
    if data.settings.split_column:
        remarks.append(
            f"The column {data.settings.split_column} still tells of the old split; keep it out of the model."
        )
    if any((sides == LEFT_OUT).any() for sides in folds):
        remarks.append("Left-out rows fit neither side without a leak.")
    if malformed := sum(table.malformed.count for table in rows.tables):
        place = f"stand as typed in {out / MALFORMED_NAME}" if out else "are in neither frame"
        remarks.append(f"Lines that do not fit the header ({malformed:,}) {place}.")
    return remarks


def _settings(data: Dataset, plan: Plan, output: Path | None) -> Settings:
    """How to audit the split: with the source and time that it kept apart declared."""
    settings = output_settings(data, output)
    return replace(
        settings,
        group=tuple(grouping.column for grouping in plan.groupings),
        group_pattern=plan.groupings[0].pattern if plan.groupings else None,
        id=tuple(column for column in settings.id if all(column != each.column for each in plan.groupings)),
        time=plan.time,
        split_column=None,
        exclude=(*settings.exclude, *filter(None, [settings.split_column])),
    )


def _check(job: Job, pairs: Sequence[tuple[object, object]], settings: Settings, folds: int) -> Outcome:
    """Read the result back, and audit it for leaks between its parts."""
    findings: list[Finding] = []
    for train, test in pairs:
        try:
            with open_dataset(train, test, settings) as data:
                found = Audit(job, data).findings("source-leakage", "time-leakage", "train-test-overlap")
        except AuditError as error:
            return Outcome((f"The result could not be checked: {error}.",), unchecked=True)
        findings += [finding for finding in found if finding.severity is not Severity.INFO]
    checked = "Checked the result" if folds == 1 else f"Checked {len(pairs)} of {folds} folds"
    lines = [f"  {each.severity} {each.rule}  {each.message}" for each in findings]
    return Outcome(
        (f"{checked}:{'' if lines else ' no source, time or copy leaks from test to train.'}", *lines),
        findings=tuple(findings),
    )
