"""What the values of a time column mean, and how its moments and lengths are read and said."""

import re
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from dataset_audit.errors import AuditError
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.scan.batch import Batch
from dataset_audit.scan.profile import Profile
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats

DAY = 86_400.0
SECONDS_IN = {"year": 365.25 * DAY, "day": DAY, "hour": 3_600.0, "minute": 60.0, "second": 1.0}
# No "m": it may mean minutes or months.
_TYPED_UNITS = {
    **dict.fromkeys(["s", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hour", "hours"], 3_600.0),
    **dict.fromkeys(["d", "day", "days"], DAY),
    **dict.fromkeys(["w", "week", "weeks"], 7 * DAY),
}
# Unix times from 1979 to 2128, in seconds, milliseconds, microseconds or nanoseconds.
_UNIX_SECONDS, _TICKS = (3e8, 5e9), (1, 1e3, 1e6, 1e9)


@dataclass(frozen=True)
class TimeAxis:
    """`day` is a day in the column's units. It is None for numbers that are no dates, such as a counter of weeks."""

    column: str
    day: float | None
    holds_numbers: bool
    shows_clock: bool

    @classmethod
    def of(cls, column: str, kind: ColumnType, profile: Profile) -> TimeAxis:
        first, last = _UNIX_SECONDS
        days = (DAY * ticks for ticks in _TICKS if first * ticks <= profile.low <= profile.high <= last * ticks)
        day = DAY if kind is ColumnType.DATETIME else next(days, None)
        return cls(column, day, kind is not ColumnType.DATETIME, profile.high - profile.low < 10 * (day or 0))

    def values(self, batch: Batch) -> Floats:
        """Each row's time, and NaN where it has none."""
        times = batch.numbers(self.column)
        return np.where(np.abs(times) < 1e100, times, np.nan)

    def format(self, value: float) -> str:
        """A moment: as a date where it is one, else as the column's name and number."""
        if self.day is None:
            return f"{self.column} {words.number(value)}"
        return words.moment(value * DAY / self.day, clock=self.shows_clock)

    def format_length(self, length: float) -> str:
        """A length of time, in the largest unit of which it holds two or more."""
        if self.day is None:
            return f"{words.number(float(f'{length:.3g}'))} of {self.column}"
        seconds = length * DAY / self.day
        unit = next((name for name, size in SECONDS_IN.items() if seconds >= 2 * size), "second")
        return words.counted(seconds / SECONDS_IN[unit], unit)

    def parse_length(self, key: str, typed: object) -> float:
        """`7d` or `12h` in the column's units. A bare number counts days, or the units of a column of numbers."""
        text = f"{typed.total_seconds():f}s" if isinstance(typed, timedelta) else str(typed)
        units = {name: seconds * self.day / DAY for name, seconds in _TYPED_UNITS.items()} if self.day else {}
        units[""] = 1.0 if self.holds_numbers else DAY
        found = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([a-z]*)", text.strip().lower())
        if found is None or found[2] not in units:
            wanted = (
                "a length of time such as 7d, 12h, 30min or 2w" if self.day else "a number in the time column's units"
            )
            raise AuditError(f"{key} must be {wanted}, not {typed!r}")
        return float(found[1]) * units[found[2]]
