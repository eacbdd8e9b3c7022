"""A linter for machine-learning data."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dataset_audit.api import audit as audit
    from dataset_audit.errors import AuditError as AuditError
    from dataset_audit.findings import Finding as Finding
    from dataset_audit.findings import Remedy as Remedy
    from dataset_audit.findings import Severity as Severity
    from dataset_audit.remedies.comparing import compare as compare
    from dataset_audit.remedies.fixing import fix as fix
    from dataset_audit.remedies.samplers import AnnealedBalanceSampler as AnnealedBalanceSampler
    from dataset_audit.remedies.samplers import CrossDatasetSampler as CrossDatasetSampler
    from dataset_audit.remedies.splitter import LeakFreeSplit as LeakFreeSplit
    from dataset_audit.remedies.splitting import split as split
    from dataset_audit.report import Report as Report

__version__ = "0.1.0"

# Loaded on first use, so that `audit --help` imports no numerical library.
_HOMES = {
    "AuditError": "errors",
    "Finding": "findings",
    "Remedy": "findings",
    "Report": "report",
    "Severity": "findings",
    "audit": "api",
    "AnnealedBalanceSampler": "remedies.samplers",
    "CrossDatasetSampler": "remedies.samplers",
    "LeakFreeSplit": "remedies.splitter",
    "compare": "remedies.comparing",
    "fix": "remedies.fixing",
    "split": "remedies.splitting",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
