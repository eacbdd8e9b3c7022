"""`audit rules`."""

from collections.abc import Iterator, Sequence

import click

from dataset_audit.cli import console
from dataset_audit.cli.options import command, complete_selector
from dataset_audit.config.jobs import job_for
from dataset_audit.config.settings import OPTIONS
from dataset_audit.engine.catalog import discover, selectors
from dataset_audit.errors import unknown
from dataset_audit.reporting.manual import Manual, options_as_toml
from dataset_audit.rule import Rule


@command({"config": OPTIONS["config"]}, "List the rules, or explain one.")
@click.argument("name", required=False, metavar="[RULE]", shell_complete=complete_selector)
def rules(name: str | None, config: object) -> None:
    """List the rules, or those of one family, or explain one RULE."""
    known = discover(job_for(None, {"config": config}).rule_files)
    chosen = [rule for rule in known if name in (None, rule.name, rule.family)]
    if not chosen:
        raise unknown("rule", str(name), selectors(known))
    lines = _explained(chosen[0]) if chosen[0].name == name else _listed(chosen)
    console.print_result("\n".join(lines) + "\n")


def _listed(chosen: Sequence[Rule]) -> Iterator[str]:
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
