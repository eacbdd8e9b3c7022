"""A rule's manual, taken apart and put together."""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Manual:
    """`sections` holds the Markdown under each heading."""

    summary: str
    sections: Mapping[str, str]

    @classmethod
    def of(cls, docstring: str) -> Manual:
        opening, *rest = re.split(r"^## +(.+)$", inspect.cleandoc(docstring), flags=re.MULTILINE)
        sections = {heading.strip(): body.strip() for heading, body in zip(rest[::2], rest[1::2], strict=True)}
        return cls(" ".join(opening.split("\n\n")[0].split()), sections)

    @staticmethod
    def paragraphs(body: str) -> list[str]:
        """A section's paragraphs and list items, each on one line."""
        return [" ".join(part.split()) for part in re.split(r"\n\s*\n|\n(?=- )", body)]

    @property
    def why(self) -> str:
        return self.sections.get("Why it matters", "")


def options_as_toml(rule: str, options: Mapping[str, object]) -> str:
    """The config table that sets a rule's options to their defaults."""
    lines = [
        f"# {key.replace('_', '-')} is not set"
        if value is None
        else f"{key.replace('_', '-')} = {json.dumps(value, default=str)}"
        for key, value in options.items()
    ]
    return "\n".join([f"[rules.{rule}]", *lines])
