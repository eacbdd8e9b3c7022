"""Renderings of a report. Each format is a module with `render(verdicts)`, imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from dataset_audit.errors import unknown

if TYPE_CHECKING:
    from dataset_audit.engine.verdict import Verdict

_FOR_CI = ("sarif", "junit", "github", "gitlab")
FORMATS = ("text", "json", "html", "markdown", *_FOR_CI, "flagged")
BY_SUFFIX = {".json": "json", ".html": "html", ".md": "markdown", ".sarif": "sarif", ".xml": "junit"}
FLAGGED_HEADER = ("table", "dataset", "file", "row", "rule", "severity", "columns", "score", "suggestion")


def render(format: str, verdicts: Sequence[Verdict]) -> str:
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    package = f"{__name__}.ci" if format in _FOR_CI else __name__
    text: str = import_module(f"{package}.{format}").render(verdicts)
    return text
