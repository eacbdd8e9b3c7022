"""`split`: write a leak-free train and test set, or folds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack, overload

from dataset_audit.config import remedy_options
from dataset_audit.config.jobs import Job
from dataset_audit.config.options import PathLike, TableOptions
from dataset_audit.config.settings import Settings
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.opening import Progress, no_progress, open_dataset
from dataset_audit.errors import AuditError
from dataset_audit.findings import Finding, Severity
from dataset_audit.io.atomic import check_outputs
from dataset_audit.io.write.output_schema import OutputSchema, suffix_like
from dataset_audit.io.write.raw_batch import read_raw_batches
from dataset_audit.io.write.transaction import Writer, atomic_writes
from dataset_audit.io.write.typed import FrameWriter
from dataset_audit.remedies.auditing import ask
from dataset_audit.remedies.graph import edges_cut
from dataset_audit.remedies.outcome import SUMMARY_KEY, Outcome, aligned, check_command, make_up, output_settings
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


class SplitOptions(TableOptions, total=False):
    test_size: float | None
    gap: str | float | timedelta | None
    force: bool


@overload
def split(
    train: object, test: object = None, *, out: None = None, folds: None = None, **options: Unpack[SplitOptions]
) -> Pair: ...
@overload
def split(
    train: object, test: object = None, *, out: None = None, folds: int, **options: Unpack[SplitOptions]
) -> list[Pair]: ...
@overload
def split(
    train: object, test: object = None, *, out: PathLike, folds: int | None = None, **options: Unpack[SplitOptions]
) -> Outcome: ...
def split(train: object, test: object = None, **options: Any) -> Pair | list[Pair] | Outcome:
    """Split a table, pooled with its test set if it has one, so that nothing leaks.

    Keywords mirror the options of `audit split`. With `out`, files are written to that folder. Without, the result
    is a pair of frames, train and test, or with `folds` a list of pairs.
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
        if out:
            paths = [*(path for fold in files for path in fold), out / MALFORMED_NAME]
            check_outputs(paths, job.inputs, overwrite=options.get("force", False))
        progress("choosing sides", None)
        rows = Rows(data, data.tables)
        plan = plan_split(rows, options.get("gap"))
        if count:
            folds = list(plan.constraints.folds(count, data.random("split")))
        else:
            folds = [plan.constraints.split(options.get("test_size", TEST_SIZE), data.random("split"))]
        progress("writing", None)
        written, pairs = (_write(rows, folds, files, out), []) if out else ((), _frames(rows, folds))
        lines = [*plan.notes, *_sizes(rows, folds, files), *_remarks(rows, folds, out)]
        lines += [] if data.settings.edges is None else [edges_cut(rows, folds)]
        settings = _settings(data, plan, files[0][TRAIN] if out else None)
        is_large = len(rows) * len(folds) > ROWS_CHECKED

    progress("checking the split", None)
    results = [(fold[TRAIN], fold[TEST]) for fold in files or pairs]
    verdict, findings = _check(results[-1:] if is_large else results, settings, len(results))
    command = _command(job, settings, files[-1]) if out else None
    return Outcome((*lines, *verdict), written, command, findings), pairs


def _files(out: Path, folds: int | None, suffix: str) -> list[list[Path]]:
    folders = [out / f"fold-{fold}" for fold in range(1, folds + 1)] if folds else [out]
    return [[folder / f"{side}{suffix}" for side in PART_NAMES] for folder in folders]


def _form(data: Dataset) -> OutputSchema:
    return OutputSchema(data, list({id(table.input): table.input for table in data.tables}.values()))


def _write(rows: Rows, folds: Sequence[Ints], files: Sequence[Sequence[Path]], out: Path) -> tuple[Path, ...]:
    form = _form(rows.data)
    wanted = {path: (sides, side) for sides, paths in zip(folds, files, strict=True) for side, path in enumerate(paths)}
    written = [path for path, (sides, side) in wanted.items() if (sides == side).any()]
    with atomic_writes() as delivery:
        aside = None
        if any(table.malformed.count for table in rows.tables):
            aside = delivery.text(out / MALFORMED_NAME)
        _stream(rows, form, [(*wanted[path], delivery.table(path, form)) for path in written], aside)
    written += [out / MALFORMED_NAME] if aside else []
    # Such a file passed `check_outputs`, so it is an earlier split's, and would pass for a part of this one.
    for stale in {*wanted, out / MALFORMED_NAME}.difference(written):
        stale.unlink(missing_ok=True)
    return tuple(written)


def _frames(rows: Rows, folds: Sequence[Ints]) -> list[Pair]:
    form = _form(rows.data)
    pairs = [(FrameWriter(form), FrameWriter(form)) for _ in folds]
    routes = [(sides, side, pair[side]) for sides, pair in zip(folds, pairs, strict=True) for side in (TRAIN, TEST)]
    _stream(rows, form, routes, None)
    return [(train.frame, test.frame) for train, test in pairs]


def _stream(rows: Rows, form: OutputSchema, routes: Sequence[tuple[Ints, int, Writer]], aside: IO[str] | None) -> None:
    for source in form.sources:
        for piece, malformed in read_raw_batches(rows.data, source):
            positions = rows.positions(piece.ids)
            if (positions < 0).any():
                raise AuditError(f"{source.path} changed while it was being split")
            for sides, side, writer in routes:
                writer.write(piece.take(sides[positions] == side))
            if aside:
                aside.writelines(f"{row.text}\n" for row in malformed)


def _sizes(rows: Rows, folds: Sequence[Ints], files: Sequence[Sequence[Path]]) -> list[str]:
    label = rows.data.target
    values = rows.gather(label.values) if label else None
    table = []
    for fold, sides in enumerate(folds):
        for side, name in enumerate(PART_NAMES):
            if (chosen := sides == side).any():
                place = str(files[fold][side]) if files else f"fold {fold + 1} {name}" if len(folds) > 1 else name
                table.append((place, make_up(label, None if values is None else values[chosen], int(chosen.sum()))))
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
    if out and len(folds) > 1 and (out / f"fold-{len(folds) + 1}").exists():
        remarks.append(f"The folders after {out / f'fold-{len(folds)}'} belong to an earlier split.")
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


def _check(
    pairs: Sequence[tuple[object, object]], settings: Settings, folds: int
) -> tuple[list[str], tuple[Finding, ...]]:
    """Read the result back, and audit it for leaks between its sides."""
    findings: list[Finding] = []
    for train, test in pairs:
        try:
            with open_dataset(train, test, settings) as data:
                results = ask(data, "source-leakage", "time-leakage", "train-test-overlap")
        except AuditError as error:
            return [f"The result could not be checked: {error}."], ()
        findings += [finding for finding in results.findings if finding.severity is not Severity.INFO]
    checked = "Checked the result" if folds == 1 else f"Checked {len(pairs)} of {folds} folds"
    if not findings:
        return [f"{checked}: no source, time or copy leaks from test to train."], ()
    return [f"{checked}:", *(f"  {each.severity} {each.rule}  {each.message}" for each in findings)], tuple(findings)


def _command(job: Job, settings: Settings, paths: Sequence[Path]) -> str:
    return check_command(job, settings, paths[TRAIN], str(paths[TEST]))
