"""Where a command's document goes: one format to stdout, and any to files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dataset_audit.cli import console
from dataset_audit.config.options import NAMES, PATH, Option, one_of
from dataset_audit.config.settings import OUTPUT
from dataset_audit.errors import AuditError, unknown
from dataset_audit.reporting import BY_SUFFIX
from dataset_audit.reporting.document import Document, check_report_files

_STDOUT = Path("-")
_FORMATS_WITH_A_FLAG = {"html": "the HTML report", "flagged": "every flagged row's number, as CSV"}


def output_options(formats: Sequence[str]) -> dict[str, Option]:
    """The flags that `Outputs` reads. In Python, the result's methods do their job."""
    choice = f"One of {', '.join(formats)}. Default: text, or by the suffix of --output."
    also = {name: what for name, what in _FORMATS_WITH_A_FLAG.items() if name in formats}
    return {
        "format": Option(OUTPUT, one_of(*formats), choice, "FORMAT"),
        "output": Option(OUTPUT, PATH, "Write there instead of to stdout.", short="-o"),
        **{name: Option(OUTPUT, PATH, f"Also write {what}.") for name, what in also.items()},
        "write": Option(OUTPUT, NAMES, "Also write another format.", "FORMAT=FILE"),
    }


class Outputs:
    def __init__(self, formats: Sequence[str], keywords: dict[str, Any]) -> None:
        """Takes its own flags out of `keywords`."""
        given = {name: value for name in output_options(formats) if (value := keywords.pop(name)) not in (None, ())}
        asked = [(name, PATH(name, given[name])) for name in _FORMATS_WITH_A_FLAG if name in given]
        for word in given.get("write", ()):
            format, _, file = word.partition("=")
            if not file:
                raise AuditError(f"--write takes FORMAT=FILE, not {word!r}")
            if format not in formats:
                raise unknown("format", format, formats)
            asked.append((format, PATH("write", file)))
        if given.keys() & {"format", "output"} or all(path != _STDOUT for _, path in asked):
            output = PATH("output", given.get("output", _STDOUT))
            by_suffix = BY_SUFFIX.get(output.suffix.lower(), "text")
            asked.insert(0, (given.get("format", by_suffix if by_suffix in formats else "text"), output))
        self.formats = [format for format, _ in asked]
        self.files = [(format, path) for format, path in asked if path != _STDOUT]
        if len(asked) > len(self.files) + 1:
            raise AuditError("only one format can go to stdout; choose it with --format")
        self.stdout = next((format for format, path in asked if path == _STDOUT), None)

    def check(self, inputs: Sequence[str]) -> None:
        check_report_files([path for _, path in self.files], inputs)

    def write(self, document: Document, text: str) -> None:
        """`text` is the text format as it suits this terminal."""
        if self.stdout == "text":
            console.print_result(text)
        elif self.stdout:
            console.print_result(document.render(self.stdout), encoding="utf-8")
        for format, path in self.files:
            document.write(format, path)
            console.print_status(f"Wrote {path}")
