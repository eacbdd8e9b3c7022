"""Ask the audit for only what a remedy needs."""

from __future__ import annotations

from dataset_audit.data.dataset import Dataset
from dataset_audit.data.target import Target
from dataset_audit.engine import catalog, run
from dataset_audit.errors import AuditError
from dataset_audit.findings import Results, Status
from dataset_audit.rule import Skip


def ask(data: Dataset, *names: str) -> Results:
    """What these rules find. A remedy must not take a crashed rule's silence for sound data."""
    results = run.run_rules(data, [rule for rule in catalog.discover() if rule.name in names])
    for rule in results.rules:
        if rule.status is Status.CRASHED:
            raise AuditError(f"the rule {rule.name} crashed: {rule.reason}")
    return results


def require_label(data: Dataset, what: str, *, classes: bool = False) -> Target:
    try:
        label = data.label
    except Skip as skip:
        raise AuditError(f"{what} cannot run: {skip.reason}" + (f"; give {skip.hint}" if skip.hint else "")) from None
    if classes and not label.classes:
        raise AuditError(f"{what} needs classes, but {label.column!r} is a measurement; --task overrides that")
    return label
