"""`audit rules`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from dataset_audit.cli import console, options
from dataset_audit.errors import AuditError, unknown

if TYPE_CHECKING:
    from dataset_audit.rule import Rule


def _known_rules(config: object = None) -> tuple[Rule, ...]:
    from dataset_audit.config.jobs import job_for
    from dataset_audit.engine.catalog import discover

    return discover(job_for(None, {"config": config}).rule_files)


def complete_selector(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    try:
        known = _known_rules(config=False)  # Pressing Tab must not run a config's rule files.
    except AuditError:
        return []
    earlier, comma, last = incomplete.rpartition(",")
    names = sorted({name for rule in known for name in (rule.name, rule.family)})
    return [earlier + comma + name for name in names if name.startswith(last)]


@click.command(cls=options.Command, short_help="List the rules, or explain one.", params=[options.config_option])
@click.argument("name", required=False, metavar="[RULE]", shell_complete=complete_selector)
def rules(name: str | None, config: object) -> None:
    """List the rules, or those of one family, or explain one RULE."""
    known = _known_rules(config)
    chosen = [rule for rule in known if name in (None, rule.name, rule.family)]
    if not chosen:
        raise unknown("rule", str(name), [each for rule in known for each in (rule.name, rule.family)])
    lines = _explained(chosen[0]) if chosen[0].name == name else _listed(chosen)
    console.show("\n".join(lines) + "\n")


def _listed(chosen: Sequence[Rule]) -> Iterator[str]:
    from dataset_audit.reporting.manual import Manual

    terminal = console.terminal()
    margin = max(len(rule.name) for rule in chosen) + 4
    for family in dict.fromkeys(rule.family for rule in chosen):
        yield terminal.style(family, "strong")
        for rule in chosen:
            if rule.family == family:
                yield from terminal.wrap(Manual.of(rule.manual).summary, margin, f"  {rule.name}", "info")
        yield ""
    yield "`audit rules RULE` explains one."


def _explained(rule: Rule) -> Iterator[str]:
    from dataset_audit.reporting.manual import Manual, options_as_toml

    terminal, manual = console.terminal(), Manual.of(rule.manual)
    yield f"{terminal.style(rule.name, 'strong')} ({rule.family})"
    yield from terminal.wrap(manual.summary)
    for heading, body in manual.sections.items():
        yield "\n" + terminal.style(heading, "strong")
        for paragraph in Manual.paragraphs(body):
            yield from terminal.wrap(paragraph, 2)
    if rule.options:
        yield "\n" + terminal.style("Options, with their defaults", "strong")
        yield from (f"  {line}" for line in options_as_toml(rule.name, rule.options).splitlines())
