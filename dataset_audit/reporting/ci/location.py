"""Where a CI service should pin a finding."""

import os
from pathlib import Path

from dataset_audit.engine.verdict import Verdict
from dataset_audit.findings import Finding


def file_of(verdict: Verdict, finding: Finding | None = None) -> str:
    """The file at fault, from the root of the checkout. Findings are about a whole table, so they go on line 1."""
    dataset = verdict.dataset_of(finding) if finding else verdict.results.datasets[0]
    if dataset.path is None or not Path(dataset.path).exists():
        return dataset.path or verdict.name
    root = os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR") or "."
    return Path(os.path.relpath(dataset.path, root)).as_posix()
