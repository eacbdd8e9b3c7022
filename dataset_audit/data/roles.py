"""What each column is for: as declared, or else as inferred from its name and profile."""

import calendar
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dataset_audit.config.settings import Settings
from dataset_audit.data.table import Table
from dataset_audit.data.time_axis import TimeAxis
from dataset_audit.errors import AuditError, unknown
from dataset_audit.io.types.schema import ColumnType, Schema
from dataset_audit.io.types.strings import TARGET_NAMES
from dataset_audit.scan.grouping import JOINER
from dataset_audit.scan.profile import Profile
from dataset_audit.utils.caching import memoised

WEIGHT_NAME = "sample_weight"
# The columns that `audit fix` adds to say where a row or its label came from.
SYNTHETIC_MARKER = "audit_synthetic"
PSEUDO_LABEL_MARKER = "audit_pseudo_label"

_NUMBER_WORDS = {"no", "nr", "nbr", "num", "number", "code"}
_ID_WORDS = {"id", "uid", "uuid", "guid", "index", "idx", "unnamed", "key", "row"}
TIME_WORDS = {"timestamp", "time", "date", "datetime", "ts", "epoch"}
BIRTH_WORDS = {"birth", "born", "dob", "birthday", "birthdate"}
PERSON_WORDS = {
    *("subject", "participant", "patient", "user", "customer", "client", "speaker", "device"),
    *("person", "student", "employee", "member", "author", "child", "animal"),
}
YEAR_WORDS = {"year", "yr", "date", "timestamp"}
PERIOD_WORDS = YEAR_WORDS | {"season", "quarter", "qtr", "month", "mnth", "week"}
_DAY_WORDS = {"day", "weekday", "weekend", "dow", "dayofweek", "dayofyear", "workingday", "workday", "holiday"}
CALENDAR_WORDS = PERIOD_WORDS | _DAY_WORDS | {"hour", "hr", "minute"}
_PERIODS_IN_CALENDAR = {"day": 366, "week": 54, "month": 13, "quarter": 5} | dict.fromkeys(
    ("period", "step", "era", "date", "time", "timestep", "trend"), 12
)
_MONTHS = {name.casefold() for name in (*calendar.month_abbr, *calendar.month_name)}
_SINGLE_ROLES = ("weight", "time", "image", "split_column")
_REPEATED_ROLES = ("target", "subgroup", "id", "text", "exclude", "known")


@dataclass(frozen=True, eq=False)
class Roles:
    """`of` gives each training column its role; `inferred` holds those whose role nobody declared.

    Of several targets, `target` is the one in `focus`, or else the first.
    """

    of: Mapping[str, str]
    inferred: frozenset[str]
    focus: str | None = None

    @memoised
    def having(self, *roles: str) -> tuple[str, ...]:
        return tuple(column for column, role in self.of.items() if role in roles)

    @property
    def target(self) -> str | None:
        return self.focus or next(iter(self.having("target")), None)

    @property
    def time(self) -> str | None:
        return next(iter(self.having("time")), None)

    @property
    def image(self) -> str | None:
        return next(iter(self.having("image")), None)

    @property
    def weight(self) -> str | None:
        return next(iter(self.having("weight")), None)


def with_real_names(settings: Settings, columns: Sequence[str]) -> Settings:
    """Respell the column names in `settings` as the file has them."""

    def real(name: str) -> str:
        if name in columns:
            return name
        alike = [column for column in columns if column.casefold() == name.strip().casefold()]
        if len(alike) != 1:
            raise unknown("column", name, columns)
        return alike[0]

    def real_group(name: str) -> str:
        parts = name.split(JOINER)
        is_one = name.strip().casefold() in map(str.casefold, columns) or not all(parts)
        return real(name) if is_one else JOINER.join(map(real, parts))

    singles = {role: real(name) for role in _SINGLE_ROLES if (name := getattr(settings, role)) is not None}
    repeated = {role: tuple(dict.fromkeys(map(real, getattr(settings, role)))) for role in _REPEATED_ROLES}
    repeated["group"] = tuple(dict.fromkeys(map(real_group, settings.group)))
    types = {real(name): kind for name, kind in settings.types.items()}
    return replace(settings, **singles, **repeated, types=types)  # type: ignore[arg-type]


def assign(tables: Sequence[Table], schema: Schema, settings: Settings) -> Roles:
    declared, columns, profiles = _declared(settings), tables[0].columns, tables[0].profiles
    declared |= {name: "property" for name in schema.properties if name not in declared}
    found: dict[str, str] = {}

    def free() -> list[str]:
        return [column for column in columns if column not in declared and column not in found]

    by_name = {column.casefold(): column for column in reversed(free())}
    # Beside an `x`, a `y` is a coordinate unless it holds a few classes.
    if {"x", "y"} <= by_name.keys() and len(columns) > 2 and profiles[by_name["y"]].distinct > 20:
        del by_name["y"]
    if not settings.target and (name := next((name for name in TARGET_NAMES if name in by_name), None)):
        found[by_name[name]] = "target"
    if settings.weight is None and WEIGHT_NAME in by_name and schema.types[by_name[WEIGHT_NAME]] is ColumnType.NUMBER:
        found[by_name[WEIGHT_NAME]] = "weight"
    found |= {by_name[name]: "marker" for name in (SYNTHETIC_MARKER, PSEUDO_LABEL_MARKER) if name in by_name}
    if settings.time is None and (clocks := [name for name in free() if _tells_time(name, schema, tables[0])]):
        found[min(clocks, key=lambda column: (profiles[column].nulls, profiles[column].high < 1e6))] = "time"
    ids = [column for column in free() if _names_rows(column, schema.types[column], profiles[column])]
    if len(ids) < len(free()):
        found |= dict.fromkeys(ids, "id")

    if not settings.target and "target" not in found.values() and (withheld := _withheld(tables, schema, free())):
        found[withheld] = "target"
    roles = Roles(
        {column: declared.get(column) or found.get(column, "feature") for column in columns}, frozenset(found)
    )
    _check(roles, schema, profiles, settings)
    return roles


def name_words(column: str) -> set[str]:
    """`MouseID` and `mouse_id` both give {mouse, id}."""
    return set(_words(column))


def last_word(column: str) -> str:
    """What a name says that its column holds: `phone` for `home_phone_no`, but `type` for `phone_type`."""
    return next((word for word in reversed(_words(column)) if word not in _NUMBER_WORDS), "")


def _words(column: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", column)]


def is_named_as_period(column: str) -> bool:
    return bool(name_words(column)) and name_words(column) <= PERIOD_WORDS


def is_calendar_part(column: str, profile: Profile) -> bool:
    """A month, a weekday or the like, by its name or its levels."""
    levels = {str(level).casefold() for level in profile.counts or ()} if profile.distinct <= 12 else set()
    return bool(name_words(column) & CALENDAR_WORDS or (levels and levels <= _MONTHS))


def _declared(settings: Settings) -> dict[str, str]:
    given = {
        "target": settings.target,
        "weight": [settings.weight],
        "time": [settings.time],
        "image": [settings.image],
        "split": [settings.split_column],
        "group": settings.group,
        "id": settings.id,
        "excluded": settings.exclude,
        "subgroup": settings.subgroup,
    }
    declared: dict[str, str] = {}
    for role, columns in given.items():
        for column in filter(None, columns):
            # A subgroup is watched whatever else it is, even if the model may not see it. A path may name a source.
            earlier = declared.setdefault(column, role)
            is_both = (role == "subgroup" and earlier != "target") or (earlier, role) == ("image", "group")
            if earlier != role and not is_both:
                raise AuditError(f"column {column!r} is given two roles: {earlier} and {role}")
    return dict.fromkeys(settings.text, "feature") | declared


def _withheld(tables: Sequence[Table], schema: Schema, columns: Sequence[str]) -> str | None:
    """The one column that the test set lacks or leaves empty, unless it has merely been renamed there."""
    train, *held_out = tables
    if not held_out:
        return None
    test = held_out[0]
    lacking = [name for name in columns if train.profiles[name].varies and not test.profiles[name].filled]
    # A sparse column may well be empty throughout a small table.
    lacking = [name for name in lacking if name not in test.columns or 2 * train.profiles[name].nulls < train.rows]
    if len(lacking) != 1 or len(columns) == 1 or not set(test.columns) <= set(train.columns):
        return None
    is_label = schema.types[lacking[0]] is ColumnType.CATEGORY and train.profiles[lacking[0]].counts is not None
    return lacking[0] if is_label or schema.types[lacking[0]] is ColumnType.NUMBER else None


def _tells_time(column: str, schema: Schema, table: Table) -> bool:
    name, profile = name_words(column), table.profiles[column]
    if profile.distinct < 5 or profile.nulls > 0.2 * profile.rows or name & BIRTH_WORDS:
        return False
    if schema.types[column] is ColumnType.NUMBER:
        is_unix = name & TIME_WORDS and TimeAxis.of(column, ColumnType.NUMBER, profile).day
        return bool(is_unix) or _counts_periods(name, profile) or _is_listed_by_year(column, table)
    return schema.types[column] is ColumnType.DATETIME and column not in schema.ambiguous_dates


def _counts_periods(name: set[str], profile: Profile) -> bool:
    """`week` or `date_block_num` that counts on past the calendar's own numbers, with many rows in each period."""
    periods = name & _PERIODS_IN_CALENDAR.keys()
    if not periods or not name <= {*periods, *_NUMBER_WORDS, *_ID_WORDS, "block"} or name == {"time"}:
        return False
    is_unbroken = profile.whole and profile.high - profile.low < 1.25 * profile.distinct
    is_long = profile.distinct > min(_PERIODS_IN_CALENDAR[word] for word in periods)
    return is_unbroken and is_long and profile.filled >= 10 * profile.distinct


def _is_listed_by_year(column: str, table: Table) -> bool:
    """A `year` may be that of a car's making. It dates the rows if the file is in its order."""
    profile = table.profiles[column]
    is_year = 1800 <= profile.low < profile.high <= 2100 or 50 <= profile.low < profile.high <= 99
    if name_words(column) not in ({"year"}, {"yr"}) or not (profile.whole and is_year):
        return False
    years = table.sample.numbers(column)[np.argsort(table.sample.ids)]
    return profile.distinct >= 10 and not (np.diff(years) < 0).any()


def _names_rows(column: str, kind: ColumnType, profile: Profile) -> bool:
    """Nearly every row has its own value, and that is no accident of measuring finely."""
    if profile.rows < 20 or profile.distinct < 0.9 * profile.rows:
        return False
    if kind is not ColumnType.NUMBER or not profile.whole:
        # A person's name or a title is no code that an export would hand out anew.
        return kind is ColumnType.CATEGORY and 2 * profile.spaced < profile.filled
    if name_words(column) & _ID_WORDS:
        return True
    span = profile.high - profile.low + 1
    repeats_by_chance = profile.filled + span * math.expm1(-profile.filled / span)
    uncertainty = 0 if profile.distinct_is_exact else 0.03 * profile.filled
    return repeats_by_chance >= 7 + 3 * (profile.filled - profile.distinct + uncertainty) / 2


def _check(roles: Roles, schema: Schema, profiles: Mapping[str, Profile], settings: Settings) -> None:
    if roles.time and schema.types[roles.time] not in (ColumnType.DATETIME, ColumnType.NUMBER):
        raise AuditError(f"the time column {roles.time!r} holds neither dates nor numbers; try --date-format")
    if roles.time and not profiles[roles.time].filled:
        raise AuditError(f"the time column {roles.time!r} is empty")
    if roles.weight:
        weights = profiles[roles.weight]
        if schema.types[roles.weight] is not ColumnType.NUMBER or weights.low < 0 or weights.infinite:
            raise AuditError(f"the weight column {roles.weight!r} must hold finite numbers, none below zero")
    if settings.group_pattern is not None:
        if not settings.group:
            raise AuditError("--group-pattern needs --group")
        try:
            re.compile(settings.group_pattern)
        except re.error as error:
            raise AuditError(f"--group-pattern is not a regular expression: {error}") from error
