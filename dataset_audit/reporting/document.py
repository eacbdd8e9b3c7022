"""A result that can be shown or written, and the check that writing it destroys nothing."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import ClassVar, overload

from dataset_audit.config.options import PATH, PathLike
from dataset_audit.errors import AuditError
from dataset_audit.io.atomic import check_outputs, shared_stream, write_text
from dataset_audit.reporting import flagged

_BYTES_AT_EACH_END = 2**14
# How the formats begin, and for plain text also end. Files of earlier releases must still match.
_SIGNATURES = (
    r"\s*\Z",
    r"(::(error|warning|notice) file=|[^\n]+  (\S+ rows? x |not audited)).*\n(Passed|Failed|Incomplete): [^\n]+\s*\Z",
    r"(Passed|Failed|Incomplete): [\d,]+ errors?, [^\n]+\s*\Z",  # GitHub, with no annotation
    r"[^\n]+  \S+ rows, \d+ splits\r?\n.*\(--metric chooses another\)",
    r'\{\s*"version": \d+,\s*"tool_version": "[^"]+",\s*"(passed|winner)":',
    r'<!DOCTYPE html>.*<meta name="generator" content="dataset-audit ',
    r"## Dataset audit: ",
    r'\{\s*"\$schema": "[^"]+sarif.*?"driver": \{\s*"name": "dataset-audit"',
    r'<\?xml [^>]+>\s*<testsuites name="dataset-audit"',
    r'\[\]\s*\Z|\[\s*\{\s*"check_name": "([^"]+)",\s*"description": "\1: ',  # GitLab
    ",".join(flagged.HEADER) + r"\r?\n",
)


def check_report_files(outputs: Sequence[Path], inputs: Sequence[str]) -> None:
    """A report replaces an earlier report of ours, or an empty file, and nothing else."""
    check_outputs(outputs, inputs)
    for output in outputs:
        if output.is_file() and not shared_stream(output) and not _is_report(output):
            raise AuditError(f"{output} exists and is not an earlier report; delete it, or write to another file")


def _is_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = file.read(_BYTES_AT_EACH_END)
            file.seek(max(len(head), path.stat().st_size - _BYTES_AT_EACH_END))
            ends = (head + file.read()).decode("utf-8-sig", "replace")
    except OSError:
        return False
    return any(re.match(signature, ends, re.DOTALL) for signature in _SIGNATURES)


class Document(ABC):
    """`inputs` are the paths that it was made from."""

    title: ClassVar[str]
    inputs: tuple[str, ...]

    @abstractmethod
    def render(self, format: str) -> str: ...

    def write(self, format: str, path: PathLike) -> None:
        output = PATH("path", path)
        check_report_files([output], self.inputs)
        write_text(output, self.render(format))

    @overload
    def to_html(self) -> str: ...
    @overload
    def to_html(self, path: PathLike) -> None: ...
    def to_html(self, path: PathLike | None = None) -> str | None:
        return self._text_or_file("html", path)

    @overload
    def to_json(self) -> str: ...
    @overload
    def to_json(self, path: PathLike) -> None: ...
    def to_json(self, path: PathLike | None = None) -> str | None:
        return self._text_or_file("json", path)

    def _text_or_file(self, format: str, path: PathLike | None) -> str | None:
        if path is None:
            return self.render(format)
        self.write(format, path)
        return None

    def __repr__(self) -> str:
        return self.render("text").rstrip("\n")

    def _repr_html_(self) -> str:
        """The page in a sandboxed frame, so that it and a notebook leave each other alone."""
        # Without this base, a link within the page would load the notebook into the frame.
        page = self.to_html().replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="{self.title}" sandbox="allow-scripts" srcdoc="{escape(page)}" '
            'style="width:100%;height:760px;border:1px solid #8884;border-radius:8px;resize:vertical"></iframe>'
        )
