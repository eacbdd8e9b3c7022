"""`audit check`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dataset_audit import reporting
from dataset_audit.cli import console, options
from dataset_audit.cli.options import INPUT, OUTPUT, option, section
from dataset_audit.cli.rules import complete_selector
from dataset_audit.errors import unknown
from dataset_audit.utils.words import counted

if TYPE_CHECKING:
    from dataset_audit.findings import Results


def _formats_and_files(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> list[tuple[str, Path]]:
    wanted = []
    for text in values:
        format, _, file = text.partition("=")
        if not file:
            raise click.BadParameter(f"{text!r} is not {param.metavar}")
        if format not in reporting.FORMATS:
            raise unknown("format", format, reporting.FORMATS)
        wanted.append((format, Path(file)))
    return wanted


_output_options = section(
    "Output",
    option(
        "--format",
        type=click.Choice(reporting.FORMATS),
        metavar="FORMAT",
        help=f"One of {', '.join(reporting.FORMATS)}. Default: text, or what the suffix of --output says.",
    ),
    option("--output", "-o", type=OUTPUT, metavar="FILE", help="Write there instead of to stdout."),
    option("--html", type=OUTPUT, metavar="FILE", help="Also write the HTML report."),
    option("--flagged", type=OUTPUT, metavar="FILE", help="Also write every flagged row's number, as CSV."),
    option(
        "--write",
        multiple=True,
        callback=_formats_and_files,
        metavar="FORMAT=FILE",
        help="Also write another format. Repeatable.",
    ),
    option("--examples", type=int, metavar="N", help="Show N raw rows for each finding. Default: none."),
    option("--timings", is_flag=True, help="Print where the time went to stderr."),
)
_gate_options = section(
    "Gate",
    option(
        "--select",
        multiple=True,
        metavar="RULES",
        shell_complete=complete_selector,
        help="Run only these rules or families.",
    ),
    option(
        "--ignore",
        multiple=True,
        metavar="RULES",
        shell_complete=complete_selector,
        help="Leave out these rules or families.",
    ),
    option(
        "--fail-on",
        type=click.Choice(["error", "warning", "info", "never"]),
        metavar="LEVEL",
        help="Exit 1 from this severity up: error (the default), warning, info or never.",
    ),
    option("--baseline", type=INPUT, metavar="FILE", help="Fail only on findings that are new or worse than these."),
    option("--update-baseline", is_flag=True, help="Accept today's findings into the baseline."),
    option("--name", metavar="NAME", help="The table's name in the baseline and the config. Default: its path."),
)
_own_model_options = section(
    "Running",
    option("--scheduler", metavar="ADDRESS", help="Scan on this Dask cluster."),
    option("--predictions", type=INPUT, metavar="FILE", help="Judge labels by your model's out-of-sample predictions."),
)


@click.command(cls=options.Command, short_help="Audit tables (the default command).")
@click.argument("files", nargs=-1, type=INPUT, metavar="[FILE]...")
@options.role_options
@options.test_options
@_output_options
@_gate_options
@options.goal_options
@options.reading_options
@options.running_options
@_own_model_options
def check(
    files: tuple[str, ...],
    format: str | None,
    output: Path | None,
    html: Path | None,
    flagged: Path | None,
    write: list[tuple[str, Path]],
    timings: bool,
    **keywords: Any,
) -> int:
    """Audit each FILE, or with none the datasets of the config.

    A folder or a quoted glob is one table, and - is stdin.
    """
    from dataset_audit.api import run_jobs
    from dataset_audit.config.jobs import jobs_for
    from dataset_audit.io.atomic import check_outputs
    from dataset_audit.reporting import sentences, text

    format = format or reporting.BY_SUFFIX.get(output.suffix.lower() if output else "", "text")
    asked = [(format, output or Path("-")), ("html", html), ("flagged", flagged), *write]
    to_stdout = [kind for kind, file in asked if file == Path("-")]
    to_files = [(kind, file) for kind, file in asked if file and file != Path("-")]
    if len(to_stdout) > 1:
        raise click.UsageError("only one format can go to stdout; choose it with --format")

    jobs = jobs_for(files, {**keywords, "all_rows": any(kind == "flagged" and file for kind, file in asked)})
    check_outputs([file for _, file in to_files], [path for job in jobs for path in job.inputs])
    for kind, file in to_files:
        reporting.check_replaceable(kind, file)
    with console.progress_bar() as progress:
        report = run_jobs(jobs, progress)

    if to_stdout == ["text"]:
        console.show(text.render(report.verdicts, console.terminal()))
    elif to_stdout:
        console.show(report.render(to_stdout[0]), encoding="utf-8")
    else:
        console.tell(sentences.last_word(report.verdicts))
    for kind, file in to_files:
        report.write(kind, file)
        console.tell(f"Wrote {file}")
    if keywords["update_baseline"]:
        baselines = sentences.listing(str(verdict.baseline) for verdict in report.verdicts)
        console.tell(f"Accepted {counted(len(report.findings), 'finding')} into {baselines}")
    for verdict in report.verdicts:
        if timings:
            _tell_timings(verdict.name, verdict.results)
        if to_stdout != ["text"]:
            for problem in verdict.problems:
                console.complain(problem)
    return report.exit_status


def _tell_timings(name: str, results: Results) -> None:
    console.tell(f"{results.seconds:7.2f} s  {name}")
    for stage, seconds in results.timings.items():
        console.tell(f"{seconds:7.2f} s    {stage}")
    console.tell("Slowest rules (they run side by side, and share their measurements):")
    for rule in sorted(results.rules, key=lambda rule: -rule.seconds)[:8]:
        console.tell(f"{rule.seconds:7.2f} s    {rule.name}")
