"""Options that several commands share. Each arrives as the Python keyword of the same name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from dataset_audit.config.settings import Goal, Task

Function = TypeVar("Function", bound=Callable[..., Any])
INPUT = click.Path(readable=False)
OUTPUT = click.Path(readable=False, path_type=Path)


class _Option(click.Option):
    section = "Options"


class Command(click.Command):
    """A command whose help lists its options by section."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        list_options(self.get_params(ctx), ctx, formatter)


def list_options(params: Sequence[click.Parameter], ctx: click.Context, formatter: click.HelpFormatter) -> None:
    sections: dict[str, list[tuple[str, str]]] = {}
    for param in params:
        if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
            sections.setdefault(getattr(param, "section", "Options"), []).append(record)
    for title, records in sections.items():
        with formatter.section(title):
            formatter.write_dl(records)


def option(*names: str, **attributes: Any) -> _Option:
    return _Option(names, **attributes)


def section(title: str, *options: _Option) -> Callable[[Function], Function]:
    """A decorator that adds these options to a command, under one heading of its help."""
    for each in options:
        each.section = title

    def decorate(function: Function) -> Function:
        # As click's own decorators do: they apply from the bottom up, and click reverses the list.
        vars(function).setdefault("__click_params__", []).extend(reversed(options))
        return function

    return decorate


def pairs(convert: Callable[[str], Any] = str) -> Callable[[click.Context, click.Parameter, Sequence[str]], Any]:
    """A callback that turns repeated NAME=VALUE into a dict. The name may hold "=", as "<=50K" does."""

    def callback(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> dict[str, Any] | None:
        table = {}
        for text in values:
            try:
                name, value = text.rsplit("=", 1)
                table[name] = convert(value)
            except ValueError:
                raise click.BadParameter(f"{text!r} is not {param.metavar}") from None
        return table or None

    return callback


def _repeated(name: str, help: str, metavar: str = "COL") -> _Option:
    return option(name, multiple=True, metavar=metavar, help=f"{help} Repeatable.")


def _config_or_none(ctx: click.Context, param: click.Parameter, value: str | None) -> str | bool | None:
    return False if value == "none" else value


test_options = section(
    "Test set",
    option("--test", type=INPUT, metavar="FILE", help="The test set. It may lack the target."),
    option("--split-column", metavar="COL", help="A column that says train, test or valid."),
)
role_options = section(
    "Roles of columns (inferred where not given)",
    option("--target", metavar="COL", help="The label."),
    option("--task", type=click.Choice(get_args(Task)), metavar="TASK", help="classification or regression."),
    option("--positive", metavar="LABEL", help="The class that recall and F1 are about. Default: the rarer."),
    option("--weight", metavar="COL", help="Row weights."),
    _repeated("--group", "The source of a row: patient, device, customer."),
    option("--group-pattern", metavar="REGEX", help="The part of a group's cell that names the source."),
    option("--time", metavar="COL", help="When a row was recorded."),
    _repeated("--subgroup", "A column whose levels must each be served well."),
    _repeated("--id", "A row's identifier."),
    _repeated("--text", "Free text."),
    _repeated("--exclude", "A column that the model will not see."),
    option("--edges", type=INPUT, metavar="FILE", help="Links between rows: two columns of ids."),
)
goal_options = section(
    "Advice on imbalance",
    option("--goal", type=click.Choice(get_args(Goal)), metavar="GOAL", help="rank, probability or decision."),
    option(
        "--costs",
        multiple=True,
        callback=pairs(float),
        metavar="CLASS=COST",
        help="The cost of missing a row of a class. Repeatable.",
    ),
)
reading_options = section(
    "Reading",
    option("--encoding", metavar="NAME", help="The text encoding. Default: UTF-8."),
    option("--delimiter", metavar="CHAR", help="The character between cells."),
    option("--date-format", metavar="FORMAT", help="How dates are written, such as %d/%m/%Y."),
    _repeated("--na-values", "A cell that means no value.", "TEXT"),
    option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    option(
        "--types",
        multiple=True,
        callback=pairs(),
        metavar="COL=TYPE",
        help="Read a column as number, category, datetime or text. Repeatable.",
    ),
)
config_option = option(
    "--config",
    type=INPUT,
    callback=_config_or_none,
    metavar="FILE",
    help="The config, or `none`. Default: the nearest dataset-audit.toml or pyproject.toml.",
)
running_options = section(
    "Running",
    config_option,
    option("--seed", type=int, metavar="N", help="The seed of all sampling. Default: 0."),
    option("--jobs", type=int, metavar="N", help="Threads to use. Default: one a core."),
)
