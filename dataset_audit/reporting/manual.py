"""A rule's manual, taken apart and put together."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from dataset_audit.config.file import toml_line


@dataclass(frozen=True)
class Manual:
    """`sections` holds the Markdown under each heading."""

    summary: str
    sections: Mapping[str, str]

    @classmethod
    def of(cls, docstring: str) -> Self:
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
    return "\n".join([f"[rules.{rule}]", *(toml_line(name, value) for name, value in options.items())])
