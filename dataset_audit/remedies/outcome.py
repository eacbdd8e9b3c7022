"""The summaries that `prepare`, `split` and `fix` print."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dataset_audit.analysis import privacy
from dataset_audit.config.commands import Invocation
from dataset_audit.config.jobs import Job
from dataset_audit.config.settings import Settings
from dataset_audit.data.dataset import Dataset
from dataset_audit.findings import Finding, Severity
from dataset_audit.io.write.output_schema import OutputSchema, storage_for
from dataset_audit.remedies.rows import Rows
from dataset_audit.reporting.sentences import escape_for_shell, printable
from dataset_audit.reporting.text import escape_ci_commands
from dataset_audit.scan.binning import Levels
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats, Ints

CLASSES_SHOWN = 5
MALFORMED_NAME = "malformed.txt"
# Where a returned frame keeps the text that the command would have printed.
SUMMARY_KEY = "dataset_audit"


@dataclass(frozen=True, repr=False)
class Outcome:
    """The `files` written, the `command` that audits them, and the leakage `findings` of a split's own check.

    A split is `unchecked` if its result could not be read back.
    """

    lines: tuple[str, ...]
    files: tuple[Path, ...] = ()
    command: str | None = None
    findings: tuple[Finding, ...] = ()
    unchecked: bool = False

    @property
    def exit_status(self) -> int:
        return 2 if self.unchecked else int(any(finding.severity is Severity.ERROR for finding in self.findings))

    def attach_to(self, frames: Sequence[pd.DataFrame]) -> None:
        for frame in frames:
            frame.attrs[SUMMARY_KEY] = repr(self)

    @property
    def closing(self) -> Sequence[str]:
        return ["", "Audit the result with:", f"  {escape_for_shell(self.command)}"] if self.command else []

    def __repr__(self) -> str:
        return "\n".join(map(escape_ci_commands, [*map(printable, self.lines), *self.closing]))


def pooled_labels(rows: Rows) -> tuple[Floats, tuple[str, ...]]:
    """Each row's class number or value, and the names of the classes. Those that train lacks come last."""
    data = rows.data
    if (target := data.target) is None or target.levels is None:
        return rows.labels(), ()
    held = (level for table in data.held_out for level in table.profiles[target.column].counts or ())
    levels = Levels(target.column, tuple(dict.fromkeys([*target.levels.values, *held])))
    codes = rows.gather(levels.codes)
    return np.where(codes < levels.size - 1, codes, np.nan), privacy.names(data, levels)[:-1]


def describe(data: Dataset, labels: Floats, classes: Sequence[str], rows: Ints, weights: Floats | None = None) -> str:
    """`800 rows: no 70%, yes 30%` of the rows at these positions."""
    size = words.counted(len(rows), "row")
    if data.target is None or data.target.task == "multi-label":
        return size
    known = rows[~np.isnan(labels[rows])]
    size += f", {len(rows) - len(known):,} without a label" if len(known) < len(rows) else ""
    if not len(known):
        return size
    values, weights = labels[known], weights[known] if weights is not None and weights[known].any() else None
    if not classes:
        return f"{size}: mean {data.roles.target} {words.number(float(np.average(values, weights=weights)))}"
    totals = np.bincount(values.astype(np.intp), weights, len(classes))
    named = [
        f"{name} {words.percent(total / totals.sum())}" for name, total in zip(classes, totals, strict=True) if total
    ]
    if len(named) > CLASSES_SHOWN:
        named[CLASSES_SHOWN - 1 : -1] = [f"{len(named) - CLASSES_SHOWN} more"]
    return f"{size}: {', '.join(named)}"


def malformed_note(outputs: Sequence[OutputSchema], files: Sequence[Path]) -> list[str]:
    count = sum(output.malformed_count for output in outputs)
    kept_in = words.listed(str(path) for path in files if path.name.endswith(MALFORMED_NAME))
    fate = f"are kept as typed in {kept_in}" if files else "were left out"
    return [f"Lines that do not fit the header ({count:,}) {fate}."] if count else []


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows]


def output_settings(data: Dataset, output: Path | None, dropped: Collection[str] = ()) -> Settings:
    """The audit's settings, less those that no longer fit what was written."""
    settings, table = data.settings, data.train.input
    changes: dict[str, Any] = {"predictions": None, "reference": None, "all_rows": False}
    changes |= dict.fromkeys(("sheet", "table", "query"))
    changes |= {role: None for role in ("weight", "time") if getattr(settings, role) in dropped}
    for role in ("subgroup", "id", "text", "exclude", "known"):
        changes[role] = tuple(column for column in getattr(settings, role) if column not in dropped)
    changes["group"] = tuple(each.name for each in data.groupings if set(each.columns).isdisjoint(dropped))
    changes["types"] = {column: kind for column, kind in settings.types.items() if column not in dropped}
    if settings.group and settings.group[0] in dropped:
        changes["group_pattern"] = None
    if output is not None:
        storage = storage_for(output.name, table)
        if storage.format != table.storage.format:
            changes["encoding"] = None
        if storage.dialect != table.storage.dialect:
            changes["delimiter"] = None
    return replace(settings, **changes)


def check_command(
    job: Job, settings: Settings, train: Path, held_out: Mapping[str, str], dropped: Collection[str] = ()
) -> str:
    """The config is passed on too, unless it may name a column that has gone."""
    given = job.settings
    named = {
        given.weight,
        given.time,
        *given.group,
        *given.subgroup,
        *given.id,
        *given.text,
        *given.exclude,
        *given.known,
    }
    is_stale = not {*named, *given.types}.isdisjoint(dropped)
    config = job.config and ("none" if is_stale else str(job.config))
    return (
        Invocation(str(train), held_out.get("test"), settings, valid=held_out.get("valid")).check_command(config=config)
        or ""
    )
