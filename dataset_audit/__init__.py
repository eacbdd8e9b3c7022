"""A linter for machine-learning data.

The public API is `__all__` here and in the modules `rule`, `evidence` and `testing`.
"""

from pathlib import Path

# Loaded on first use, so that `audit --help` imports no numerical library.
lazy from dataset_audit.analysis.privacy import may_show
lazy from dataset_audit.api import audit
lazy from dataset_audit.data.dataset import Dataset
lazy from dataset_audit.data.table import Table
lazy from dataset_audit.errors import AuditError
lazy from dataset_audit.findings import Finding, Remedy, Severity
lazy from dataset_audit.remedies.compare.run import compare
lazy from dataset_audit.remedies.fix.run import fix
lazy from dataset_audit.remedies.prepare.run import prepare
lazy from dataset_audit.remedies.profile import profile
lazy from dataset_audit.remedies.samplers import AnnealedBalanceSampler, CrossDatasetSampler
lazy from dataset_audit.remedies.split.run import split
lazy from dataset_audit.remedies.split.splitter import LeakFreeSplit
lazy from dataset_audit.reporting.report import Report
lazy from dataset_audit.scan.batch import Batch

__all__ = [
    "AnnealedBalanceSampler",
    "AuditError",
    "Batch",
    "CrossDatasetSampler",
    "Dataset",
    "Finding",
    "LeakFreeSplit",
    "Remedy",
    "Report",
    "Severity",
    "Table",
    "audit",
    "compare",
    "fix",
    "may_show",
    "prepare",
    "profile",
    "split",
]
__version__ = "0.1.0"

# `rules` and `templates` install inside the package, but in a checkout they lie beside it.
_HERE = Path(__file__).parent
if not (_HERE / "rules").is_dir():
    __path__.append(str(_HERE.parent))
