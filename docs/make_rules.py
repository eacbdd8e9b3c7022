"""Write docs/rules.md from the rules' docstrings: `python docs/make_rules.py`."""

from collections.abc import Iterator
from pathlib import Path

from dataset_audit.engine.catalog import FAMILIES, discover
from dataset_audit.reporting.manual import Manual, options_as_toml
from dataset_audit.rule import Role, Rule

PAGE = Path(__file__).with_name("rules.md")
OPENING = """\
<!-- Written by docs/make_rules.py from the rules' docstrings. Edit those, then run it. -->

# Rules

`audit rules RULE` prints the same text. `--select` and `--ignore` take the name of a rule or of a family. Each
option is shown with its default, as it is set in the [config](ci.md#the-config)."""


def page() -> str:
    rules = [rule for family in FAMILIES for rule in discover() if rule.family == family]
    index = ["| Family | Rule | Finds |", "|---|---|---|"]
    index += [f"| {rule.family} | [`{rule.name}`](#{rule.name}) | {Manual.of(rule.manual).summary} |" for rule in rules]
    return "\n\n".join([OPENING, "\n".join(index), *(part for rule in rules for part in entry(rule))]) + "\n"


def entry(rule: Rule) -> Iterator[str]:
    manual = Manual.of(rule.manual)
    needs = " and ".join(role.name.lower() for role in Role if role in rule.needs)
    yield f"## {rule.name}"
    yield manual.summary + (f" Needs: {needs}." if needs else "")
    for heading, body in manual.sections.items():
        yield f"**{heading}.**\n{body}"
    if rule.options:
        yield f"```toml\n{options_as_toml(rule.name, rule.options)}\n```"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
