"""The keywords of the Python API, which are also the options and the config's keys, and the check of their values."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, TypedDict, get_args

from dataset_audit.config.settings import Goal, Task
from dataset_audit.errors import AuditError, unknown

FailOn = Literal["error", "warning", "info", "never"]
ColumnType = Literal["number", "category", "datetime", "text"]
Names = str | Sequence[str]
PathLike = str | os.PathLike[str]
Check = Callable[[str, Any], Any]


class TableOptions(TypedDict, total=False):
    """What every command needs to know of a table: its roles, and how to read it."""

    target: str | None
    task: Task | None
    positive: str | int | None
    weight: str | None
    group: Names
    group_pattern: str | None
    time: str | None
    subgroup: Names
    id: Names
    text: Names
    exclude: Names
    split_column: str | None
    edges: object
    encoding: str | None
    delimiter: str | None
    date_format: str | None
    na_values: Names
    sheet: str | None
    types: Mapping[str, ColumnType]
    seed: int
    jobs: int | None
    config: PathLike | Literal[False] | None


class AuditOptions(TableOptions, total=False):
    """The keywords of `audit`. `rules` and `per_column_ignores` are the config's tables of those names."""

    predictions: object
    goal: Goal | None
    costs: Mapping[Any, float]
    select: Names
    ignore: Names
    rules: Mapping[str, Mapping[str, object]]
    per_column_ignores: Mapping[str, Names]
    rule_files: PathLike | Sequence[PathLike]
    fail_on: FailOn
    baseline: PathLike | None
    update_baseline: bool
    name: str | None
    scheduler: str | None
    examples: int
    all_rows: bool


def checked(options: Mapping[str, Any], what: str = "keyword") -> dict[str, Any]:
    """The options that were given, each in its one canonical form. None and () mean not given."""
    result = {}
    for key, value in options.items():
        if key not in CHECKS:
            raise unknown(what, key, CHECKS)
        if value is not None and not (isinstance(value, tuple) and not value):
            result[key] = CHECKS[key](key, value)
    return result


def check_like(key: str, value: object, default: object) -> None:
    """Refuse a rule's option that is of another kind than its default."""
    if isinstance(default, bool):
        flag(key, value)
    elif isinstance(default, int):
        whole(0)(key, value)
    elif isinstance(default, float) and not is_number(value):
        raise refusal(key, "a number", value)
    elif isinstance(default, str) and not isinstance(value, str):
        raise refusal(key, "text", value)


def is_number(value: Any) -> bool:
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    return is_real and bool(abs(value) < 1e300)


def refusal(key: str, wanted: str, value: object) -> AuditError:
    shown = repr(value) if isinstance(value, str | Real) else f"a {type(value).__name__}"
    return AuditError(f"{key} must be {wanted}, not {shown}")


def _name(key: str, value: object) -> str:
    # Frames may have numbers for column names and labels.
    if not isinstance(value, str | Real):
        raise refusal(key, "one name", value)
    return str(value)


def path(key: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value) or "\0" in str(value):
        raise refusal(key, "a path", value)
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path.expanduser raises on Excel's "~$book.xlsx")


def flag(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise refusal(key, "true or false", value)
    return value


def _cost(key: str, value: Any) -> float:
    if not is_number(value) or value <= 0:
        raise refusal(key, "a number above 0", value)
    return float(value)


def _as_given(key: str, value: object) -> object:
    return value


def whole(least: int, most: int = 2**32 - 1) -> Check:
    def check(key: str, value: object) -> int:
        if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
            raise refusal(key, f"a whole number from {least} to {most:,}", value)
        return int(value)

    return check


def one_of(*choices: str) -> Check:
    def check(key: str, value: object) -> str:
        if not isinstance(value, str) or value not in choices:
            raise refusal(key, "one of " + ", ".join(choices), value)
        return value

    return check


def several(check_item: Check) -> Check:
    def check(key: str, value: object) -> tuple[Any, ...]:
        if isinstance(value, Mapping):
            raise refusal(key, "a list", value)
        items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(check_item(key, item) for item in items)

    return check


def _table(check_item: Check) -> Check:
    def check(key: str, value: object) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise refusal(key, "a table of names and values", value)
        return {str(name): check_item(f"{key}[{name!r}]", item) for name, item in value.items()}

    return check


def _selectors(key: str, value: object) -> tuple[str, ...]:
    parts = ",".join(several(_name)(key, value)).split(",")
    return tuple(part.strip() for part in parts if part.strip())


def _rule_table(key: str, value: object) -> dict[str, Any]:
    table = {name.replace("-", "_"): item for name, item in _table(_as_given)(key, value).items()}
    if "severity" in table:
        one_of("error", "warning", "info")(f"the severity in {key}", table["severity"])
    return table


CHECKS: Mapping[str, Check] = {
    **dict.fromkeys(["target", "positive", "weight", "group_pattern", "time", "split_column"], _name),
    **dict.fromkeys(["encoding", "delimiter", "date_format", "sheet", "scheduler", "name"], _name),
    **dict.fromkeys(["group", "subgroup", "id", "text", "exclude", "na_values"], several(_name)),
    **dict.fromkeys(["test", "edges", "predictions"], _as_given),
    **dict.fromkeys(["select", "ignore"], _selectors),
    **dict.fromkeys(["update_baseline", "all_rows"], flag),
    "task": one_of(*get_args(Task)),
    "goal": one_of(*get_args(Goal)),
    "fail_on": one_of(*get_args(FailOn)),
    "types": _table(one_of(*get_args(ColumnType))),
    "costs": _table(_cost),
    "rules": _table(_rule_table),
    "per_column_ignores": _table(_selectors),
    "rule_files": several(path),
    "baseline": path,
    "config": lambda key, value: value if value is False else path(key, value),
    "seed": whole(0),
    "jobs": whole(1, 1024),
    "examples": whole(0, 1000),
}
