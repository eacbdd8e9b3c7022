"""Renderings of a report. Each format is a module with `render(verdicts)`, imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from dataset_audit.errors import AuditError, unknown

if TYPE_CHECKING:
    from dataset_audit.engine.verdict import Verdict

_FOR_CI = ("sarif", "junit", "github", "gitlab")
FORMATS = ("text", "json", "html", "markdown", *_FOR_CI, "flagged")
BY_SUFFIX = {".json": "json", ".html": "html", ".md": "markdown", ".sarif": "sarif", ".xml": "junit"}
FLAGGED_HEADER = ("table", "dataset", "file", "row", "rule", "severity", "columns", "score", "suggestion")
_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".data", ".jsonl", ".ndjson", ".parquet", ".pq", ".feather", ".arrow"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".gz", ".bz2", ".xz", ".zst", ".zip"),
}


def render(format: str, verdicts: Sequence[Verdict]) -> str:
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    text: str = import_module(f"{__name__}.ci.{format}" if format in _FOR_CI else f"{__name__}.{format}").render(
        verdicts
    )
    return text


def check_replaceable(format: str, output: Path) -> None:
    """A report replaces earlier reports but never a table, as `audit --html a.csv b.csv` would."""
    if not output.is_file() or output.suffix.lower() not in _TABLE_SUFFIXES:
        return
    with output.open("rb") as file:
        start = file.read(200)
    if start and not (format == "flagged" and ",".join(FLAGGED_HEADER).encode() + b"\r\n" in start):
        raise AuditError(f"{output} looks like a table, not an earlier report; write to another file")
