"""What the user asked for. The command line, the config and Python keywords all end here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Task = Literal["classification", "regression"]
Goal = Literal["rank", "probability", "decision"]


@dataclass(frozen=True)
class Settings:
    """Each field is the option of the same name."""

    # Roles
    target: str | None = None
    task: Task | None = None
    positive: str | None = None
    weight: str | None = None
    group: tuple[str, ...] = ()
    group_pattern: str | None = None
    time: str | None = None
    subgroup: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    split_column: str | None = None

    # Side inputs: a path or a frame
    edges: Any = None
    predictions: Any = None

    # Advice on imbalance; `costs` is the cost of missing a row of each class
    goal: Goal | None = None
    costs: Mapping[str, float] = field(default_factory=dict)

    # Rules; `rule_options` is keyed by rule name, then by the rule's keyword
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    rule_options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    # Reading; `types` forces a column to "number", "category", "datetime" or "text"
    encoding: str | None = None
    delimiter: str | None = None
    date_format: str | None = None
    na_values: tuple[str, ...] = ()
    sheet: str | None = None
    types: Mapping[str, str] = field(default_factory=dict)

    # Running; `all_rows` lists every flagged row instead of the first few
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    examples: int = 0
    all_rows: bool = False
