"""The baseline: findings that a team has accepted, in a sorted JSON file."""

import json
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


@dataclass(frozen=True)
class Accepted:
    """A finding as it was when it was accepted. `share` is the share of its dataset's rows that it affected."""

    rule: str
    dataset: str
    columns: tuple[str, ...]
    subject: str
    severity: Severity
    share: float | None
    fingerprint: str

    @classmethod
    def of(cls, finding: Finding, rows: int) -> Self:
        share = None if finding.rows_affected is None or not rows else float(f"{finding.rows_affected / rows:.4g}")
        columns = tuple(sorted(finding.columns))
        return cls(
            finding.rule, finding.dataset, columns, finding.subject, finding.severity, share, finding.fingerprint
        )

    def covers(self, finding: Finding, rows: int) -> bool:
        """Whether the finding is no worse than it was."""
        if finding.severity.rank > self.severity.rank:
            return False
        if self.share is None or finding.rows_affected is None:
            return True
        allowed = min(self.share * _WORSE_RATIO, self.share + _WORSE_POINTS) * rows
        return finding.rows_affected <= max(allowed, self.share * rows + _WORSE_ROWS)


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
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise AuditError(f"{file} is not a baseline that --update-baseline wrote") from None


def _accepted(entry: Any) -> Accepted:
    rule, dataset, subject, fingerprint = (entry[key] for key in ("rule", "dataset", "subject", "fingerprint"))
    columns, share = entry["columns"], entry["share"]
    if not isinstance(columns, list) or not all(
        isinstance(text, str) for text in (rule, dataset, subject, fingerprint, *columns)
    ):
        raise TypeError
    if share is not None and not 0 <= share < 1e9:
        raise ValueError
    return Accepted(rule, dataset, tuple(columns), subject, Severity(entry["severity"]), share, fingerprint)


def write_baseline(file: Path, tables: Mapping[str, Sequence[Accepted]]) -> None:
    def order(entry: Accepted) -> tuple[object, ...]:
        return entry.rule, entry.dataset, entry.columns, entry.subject

    listed = {table: [asdict(entry) for entry in sorted(tables[table], key=order)] for table in sorted(tables)}
    write_text(file, json.dumps({"version": VERSION, "tables": listed}, indent=2, ensure_ascii=False) + "\n")
