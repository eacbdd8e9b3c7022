"""The repairs that the user asked `fix` for."""

from __future__ import annotations

from dataclasses import dataclass

from dataset_audit.errors import AuditError
from dataset_audit.remedies.resamplers import require_library


@dataclass(frozen=True)
class Recipe:
    """Each field is the option of the same name."""

    drop: tuple[str, ...] = ()
    drop_leaks: bool = False
    blank_missing: bool = False
    unify_spellings: bool = False
    drop_duplicates: bool = False
    drop_overlap: bool = False
    drop_conflicts: bool = False
    drop_suspects: bool = False
    relabel: bool = False
    pseudo_label: float | None = None
    weights: str | None = None
    by: tuple[str, ...] = ()
    resample: str | None = None

    def __post_init__(self) -> None:
        if self.drop_suspects and self.relabel:
            raise AuditError("give either --drop-suspects or --relabel, not both")
        if self.weights and self.resample:
            raise AuditError("give either --weights or --resample, not both: each would upset the other's balance")
        if self.by and self.weights not in ("subgroup", "decorrelate", "shift"):
            raise AuditError("--by goes with --weights subgroup, decorrelate or shift")
        if self.resample:
            require_library("--resample")

    @property
    def touches_rows(self) -> bool:
        return self != Recipe(self.drop, self.drop_leaks, self.blank_missing, self.unify_spellings)
