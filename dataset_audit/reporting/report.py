"""What `audit` returns."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import overload

from dataset_audit import reporting
from dataset_audit.config.options import PathLike
from dataset_audit.engine.verdict import Verdict
from dataset_audit.findings import DatasetSummary, Finding, RuleResult
from dataset_audit.io.atomic import check_outputs, write_text


@dataclass(frozen=True, repr=False)
class Report:
    """A verdict for each table audited. Each `to_` method returns its text or, given a path, writes it there."""

    verdicts: tuple[Verdict, ...]
    inputs: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        """0 if the gate passed, 1 if it failed, 2 if the audit is incomplete."""
        return max(verdict.exit_status for verdict in self.verdicts)

    @property
    def passed(self) -> bool:
        return self.exit_status == 0

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Worst first, without the suppressed ones."""
        return tuple(finding for verdict in self.verdicts for finding in verdict.results.findings)

    @property
    def rules(self) -> tuple[RuleResult, ...]:
        return tuple(rule for verdict in self.verdicts for rule in verdict.results.rules)

    @property
    def datasets(self) -> tuple[DatasetSummary, ...]:
        return tuple(dataset for verdict in self.verdicts for dataset in verdict.results.datasets)

    def assert_passed(self) -> None:
        """Fail a test, showing the findings, unless the gate passed."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(f"the dataset audit did not pass\n\n{self}")

    def render(self, format: str) -> str:
        """The report in any format that `--format` takes."""
        return reporting.render(format, self.verdicts)

    def write(self, format: str, path: PathLike) -> None:
        check_outputs([Path(path)], self.inputs)
        reporting.check_replaceable(format, Path(path))
        write_text(Path(path), self.render(format))

    @overload
    def to_html(self) -> str: ...
    @overload
    def to_html(self, path: PathLike) -> None: ...
    def to_html(self, path: PathLike | None = None) -> str | None:
        return self._give("html", path)

    @overload
    def to_json(self) -> str: ...
    @overload
    def to_json(self, path: PathLike) -> None: ...
    def to_json(self, path: PathLike | None = None) -> str | None:
        return self._give("json", path)

    @overload
    def to_markdown(self) -> str: ...
    @overload
    def to_markdown(self, path: PathLike) -> None: ...
    def to_markdown(self, path: PathLike | None = None) -> str | None:
        return self._give("markdown", path)

    def _give(self, format: str, path: PathLike | None) -> str | None:
        if path is None:
            return self.render(format)
        self.write(format, path)
        return None

    def __bool__(self) -> bool:
        # Otherwise `assert audit(...)` could never fail.
        return self.passed

    def __repr__(self) -> str:
        return self.render("text").rstrip("\n")

    def _repr_html_(self) -> str:
        from dataset_audit.reporting.page import framed

        return framed(self.render("html"), "Dataset audit")
