"""The baseline: findings that a team has accepted, in a sorted JSON file."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from dataset_audit.errors import AuditError
from dataset_audit.findings import Finding, Severity
from dataset_audit.io.atomic import write_text

VERSION = 1
# A finding is worse when its share of rows rises by half or by ten points, and by more than a few rows.
_WORSE_RATIO = 1.5
_WORSE_POINTS = 0.10
_WORSE_ROWS = 5
# So it is when its size, or the score that it costs, rises by this factor and by more than samples differ.
_WORSE_GROWTH, _WORSE_SIZE = 1.3, 0.05


@dataclass(frozen=True)
class Accepted:
    """A finding as it was when it was accepted. `share` is the share of its dataset's rows that it affected.

    `damage` is the score that it cost. A file may lack that and `size`.
    """

    rule: str
    dataset: str
    columns: tuple[str, ...]
    subject: str
    severity: Severity
    share: float | None
    fingerprint: str
    size: float | None = None
    damage: float | None = None

    @classmethod
    def of(cls, finding: Finding, rows: int) -> Self:
        share = None if finding.rows_affected is None or not rows else float(f"{finding.rows_affected / rows:.4g}")
        columns = tuple(sorted(finding.columns))
        damage = max(finding.impact.apparent - finding.impact.corrected, 0.0) if finding.impact else None
        measures = (
            round(float(each), 3) if each is not None and math.isfinite(each) else None
            for each in (finding.size, damage)
        )
        return cls(
            finding.rule,
            finding.dataset,
            columns,
            finding.subject,
            finding.severity,
            share,
            finding.fingerprint,
            *measures,
        )

    def covers(self, finding: Finding, rows: int) -> bool:
        """Whether the finding is no worse than it was."""
        if finding.severity.rank > self.severity.rank:
            return False
        now = self.of(finding, rows)
        for before, after in ((self.size, now.size), (self.damage, now.damage)):
            if before is not None and after is not None and after > _allowed(before):
                return False
        if self.share is None or finding.rows_affected is None:
            return True
        allowed = min(self.share * _WORSE_RATIO, self.share + _WORSE_POINTS) * rows
        # No further copy of a test row is harmless.
        allowed *= self.rule != "train-test-overlap"
        # Three standard errors of the difference between two samples.
        chance = 3 * math.sqrt(2 * rows * self.share * max(1 - self.share, 0))
        return finding.rows_affected <= max(allowed, self.share * rows + max(chance, _WORSE_ROWS))


def _allowed(size: float) -> float:
    """A large share cannot grow by a factor, so a fixed step counts too."""
    return min(size * _WORSE_GROWTH, size + 4 * _WORSE_SIZE) + _WORSE_SIZE


def read_baseline(file: Path, *, to_update: bool = False) -> dict[str, tuple[Accepted, ...]]:
    """The accepted findings of each table. A file `to_update` may be absent or empty, and must hold nothing else."""
    if to_update and not (file.exists() and file.stat().st_size):
        return {}
    try:
        document = json.loads(file.read_text(encoding="utf-8-sig"))
        if (version := document["version"]) != VERSION:
            raise AuditError(f"{file}: this release reads baseline version {VERSION}, not {version!r}")
        if to_update and document.keys() != {"version", "tables"}:
            raise ValueError
        return {table: tuple(map(_accepted, entries)) for table, entries in document["tables"].items()}
    except FileNotFoundError:
        raise AuditError(f"there is no baseline {file}; create it with --update-baseline") from None
    except OSError as error:
        raise AuditError(f"cannot read the baseline {file}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise AuditError(f"{file} is not a baseline: not valid JSON at line {error.lineno}") from None
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise AuditError(f"{file} is not a baseline that --update-baseline wrote") from None


def _accepted(entry: Any) -> Accepted:
    rule, dataset, subject, fingerprint = (entry[key] for key in ("rule", "dataset", "subject", "fingerprint"))
    columns, share = entry["columns"], entry["share"]
    if not isinstance(columns, list) or not all(
        isinstance(text, str) for text in (rule, dataset, subject, fingerprint, *columns)
    ):
        raise TypeError
    measures = entry.get("size"), entry.get("damage")
    if not all(each is None or abs(each) < 1e9 for each in measures) or (share is not None and not 0 <= share < 1e9):
        raise ValueError
    return Accepted(rule, dataset, tuple(columns), subject, Severity(entry["severity"]), share, fingerprint, *measures)


def write_baseline(file: Path, tables: Mapping[str, Sequence[Accepted]]) -> None:
    def order(entry: Accepted) -> tuple[object, ...]:
        return entry.rule, entry.dataset, entry.columns, entry.subject

    listed = {table: [asdict(entry) for entry in sorted(tables[table], key=order)] for table in sorted(tables)}
    write_text(file, json.dumps({"version": VERSION, "tables": listed}, indent=2, ensure_ascii=False) + "\n")
