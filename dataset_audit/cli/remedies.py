"""`audit split`, `audit fix` and `audit compare`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dataset_audit import reporting
from dataset_audit.cli import console, options
from dataset_audit.cli.options import INPUT, OUTPUT, Function, option, section
from dataset_audit.config.remedy_options import COMPARISON_FORMATS, METRICS, MODELS, RESAMPLERS, WEIGHTS


def _flag(name: str, help: str) -> Any:
    return option(name, is_flag=True, help=help)


def _table_options(command: Function) -> Function:
    """The audit's own options, which the command in a finding repeats."""
    predictions = option("--predictions", type=INPUT, metavar="FILE", help="Your model's out-of-sample predictions.")
    shared = (options.role_options, options.test_options, options.reading_options, options.running_options)
    for decorate in reversed((*shared, section("Running", predictions))):
        command = decorate(command)
    return command


def _split_options(*more: Any) -> Callable[[Function], Function]:
    return section(
        "The split (by --group, by --time, by both, or else as the audit finds)",
        option("--test-size", type=float, metavar="SHARE", help="The test set's share of the rows. Default: 0.2."),
        option("--gap", metavar="LENGTH", help="Leave this long between train and test: 7d, 12h, or a number."),
        *more,
    )


@click.command(cls=options.Command, short_help="Write a leak-free train and test set, or folds.")
@click.argument("file", type=INPUT)
@section(
    "Output",
    option("--out", type=OUTPUT, required=True, metavar="FOLDER", help="Where to write train and test."),
    _flag("--force", "Overwrite an earlier split."),
)
@_split_options(option("--folds", type=int, metavar="K", help="Write K folds, each in a folder of its own."))
@_table_options
def split(file: str, **keywords: Any) -> int:
    """Split FILE so that no source, time or copy leaks from test to train, and check the result.

    With a test set, both tables are pooled and split again.
    """
    from dataset_audit.data.opening import no_progress
    from dataset_audit.remedies.split.run import run_split

    with console.progress_bar() as progress:
        outcome, _ = run_split(file, keywords, progress or no_progress)
    console.show(f"{outcome}\n")
    return outcome.exit_status


@click.command(cls=options.Command, short_help="Write a repaired, reweighted or resampled training file.")
@click.argument("file", type=INPUT)
@section(
    "Output",
    option("--out", type=OUTPUT, required=True, metavar="FILE", help="The new training file."),
    option("--test-out", type=OUTPUT, metavar="FILE", help="Also write the test set, with the same column repairs."),
    _flag("--force", "Overwrite earlier outputs."),
)
@section(
    "Columns",
    option("--drop", multiple=True, metavar="COL", help="Drop a column. Repeatable."),
    _flag("--drop-leaks", "Drop the columns that restate the target."),
    _flag("--blank-missing", "Empty the cells that stand for a missing value, such as -999."),
    _flag("--unify-spellings", "Give each level its commonest spelling."),
)
@section(
    "Training rows",
    _flag("--drop-duplicates", "Drop rows that repeat an earlier one."),
    _flag("--drop-overlap", "Drop rows that also stand in the test set."),
    _flag("--drop-conflicts", "Drop rows that share their inputs with a row of another label."),
    _flag("--drop-suspects", "Drop rows whose label is probably wrong."),
    _flag("--relabel", "Give those rows their likeliest label instead."),
    option(
        "--pseudo-label", type=float, metavar="CONFIDENCE", help="Label the unlabelled rows of which a model is sure."
    ),
    option("--weights", metavar="KIND", help=f"Add a sample_weight column: {', '.join(WEIGHTS)}."),
    option("--by", multiple=True, metavar="COL", help="The columns that the weights are about. Repeatable."),
    option("--resample", metavar="METHOD", help=f"Even out the classes: {', '.join(RESAMPLERS)}."),
)
@_table_options
def fix(file: str, **keywords: Any) -> None:
    """Write a repaired copy of FILE, and a record of each changed row.

    Nothing changes without its option, and test rows are never removed,
    relabelled or resampled.
    """
    from dataset_audit.data.opening import no_progress
    from dataset_audit.remedies.fix.run import run_fix

    with console.progress_bar() as progress:
        outcome, _ = run_fix(file, keywords, progress or no_progress)
    console.show(f"{outcome}\n")


@click.command(cls=options.Command, short_help="Measure whether a remedy or another model helps.")
@click.argument("file", type=INPUT)
@section(
    "Contenders",
    option("--models", multiple=True, metavar="NAMES", help=f"Add models: {', '.join(MODELS[2:])}, or all."),
    option(
        "--resample", multiple=True, metavar="METHODS", help=f"Try these resamplers: {', '.join(RESAMPLERS)}, or all."
    ),
    option("--metric", metavar="NAME", help=f"What decides: {', '.join(METRICS)}. Default: f1, or r2."),
)
@_split_options(option("--repeats", type=int, metavar="N", help="How many splits to score on. Default: 10."))
@section(
    "Output",
    option(
        "--format",
        type=click.Choice(COMPARISON_FORMATS),
        metavar="FORMAT",
        help="text, json or html. Default: text, or what the suffix of --output says.",
    ),
    option("--output", "-o", type=OUTPUT, metavar="FILE", help="Write there instead of to stdout."),
    option("--html", type=OUTPUT, metavar="FILE", help="Also write the page with its interval plots."),
)
@_table_options
def compare(file: str, format: str | None, output: Path | None, html: Path | None, **keywords: Any) -> None:
    """Score remedies for imbalance, and models, over repeated leak-free splits of FILE.

    A winner is named only where the difference exceeds the noise, and doing nothing can win.
    """
    from dataset_audit.config.remedy_options import COMPARE, job_and_options
    from dataset_audit.data.opening import no_progress
    from dataset_audit.io.atomic import check_outputs
    from dataset_audit.remedies.compare.run import run_compare

    by_suffix = reporting.BY_SUFFIX.get(output.suffix.lower() if output else "")
    format = format or (by_suffix if by_suffix in COMPARISON_FORMATS else None) or "text"
    to_files = [(kind, path) for kind, path in ((format, output), ("html", html)) if path and path != Path("-")]
    check_outputs([path for _, path in to_files], job_and_options(file, keywords, COMPARE)[0].inputs)
    for kind, path in to_files:
        reporting.check_replaceable(kind, path)
    with console.progress_bar() as progress:
        comparison = run_compare(file, keywords, progress or no_progress)
    if output in (None, Path("-")):
        format = "html" if html == Path("-") else format
        console.show(comparison.render(format), encoding=None if format == "text" else "utf-8")
    for kind, path in to_files:
        comparison.write(kind, path)
        console.tell(f"Wrote {path}")
