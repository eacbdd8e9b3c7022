"""`audit prepare`, `audit split`, `audit fix`, `audit compare` and `audit profile`."""

from typing import Any

import click

from dataset_audit.cli import console
from dataset_audit.cli.options import PATH, command, with_parts
from dataset_audit.cli.outputs import Outputs, output_options
from dataset_audit.config.remedy_options import (
    COMPARE,
    COMPARISON_FORMATS,
    FIX,
    PREPARE,
    PROFILE,
    SPLIT,
    job_and_options,
)
from dataset_audit.errors import AuditError
from dataset_audit.reporting.progress import progress_bar
lazy from dataset_audit.remedies.compare.run import run_compare
lazy from dataset_audit.remedies.fix.run import run_fix
lazy from dataset_audit.remedies.prepare.run import run_prepare
lazy from dataset_audit.remedies.profile import run_profile
lazy from dataset_audit.remedies.split.run import run_split


@command(PREPARE, "Write train and test sets on which the honest score holds.")
@with_parts
def prepare(file: str, **keywords: Any) -> int:
    """Apply the remedies of all errors and warnings of FILE, in order, and audit the result.

    It never changes a label. The exit status is 0 only if the result passes, and scores no higher than it should.
    """

    if not keywords["out"] and not keywords["dry_run"]:
        raise AuditError("name a folder with --out, or see the plan with --dry-run")
    with progress_bar() as progress:
        outcome, _ = run_prepare(file, keywords, progress)
    console.print_result(f"{outcome}\n")
    return outcome.exit_status


@command(SPLIT, "Write a leak-free train and test set, or folds.")
@with_parts
def split(file: str, **keywords: Any) -> int:
    """Split FILE so that no source, time or copy leaks from test to train, and check the result.

    With a test set, both tables are pooled and split again.
    """

    with progress_bar() as progress:
        outcome, _ = run_split(file, keywords, progress)
    console.print_result(f"{outcome}\n")
    return outcome.exit_status


@command(FIX, "Write a repaired, reweighted or resampled training file.")
@with_parts
def fix(file: str, **keywords: Any) -> None:
    """Write a repaired copy of FILE, and a record of each changed row.

    Nothing changes without its option, and test rows are never removed, relabelled or resampled.
    """

    with progress_bar() as progress:
        outcome, _ = run_fix(file, keywords, progress)
    console.print_result(f"{outcome}\n")


@command({**output_options(COMPARISON_FORMATS), **COMPARE}, "Measure whether a remedy or another model helps.")
@with_parts
def compare(file: str, **keywords: Any) -> None:
    """Score remedies for imbalance, and models, over repeated leak-free splits of FILE.

    A winner is named only where the difference exceeds the noise, and doing nothing can win.
    """

    outputs = Outputs(COMPARISON_FORMATS, keywords)
    outputs.check(job_and_options(file, keywords, COMPARE)[0].inputs)
    with progress_bar() as progress:
        comparison = run_compare(file, keywords, progress)
    outputs.write(comparison, comparison.render("text"))


@command(PROFILE, "Save a small summary, to compare later versions with.")
@click.argument("file", type=PATH)
def profile(file: str, **keywords: Any) -> None:
    """Write the profile of FILE. `audit NEW --reference PROFILE` then names what has changed.

    It holds counts, and no row or value that a report may not show.
    """

    with progress_bar() as progress:
        out = run_profile(file, keywords, progress)
    console.print_status(f"Wrote {out}. Compare a later version with it by --reference, or `reference` in the config.")
