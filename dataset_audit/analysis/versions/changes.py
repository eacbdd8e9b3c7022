"""What has changed in one column since its profile was made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dataset_audit.analysis import privacy
from dataset_audit.analysis.shift.binned import NOTABLE
from dataset_audit.analysis.versions.scale import rescaling
from dataset_audit.data.dataset import Dataset
from dataset_audit.data.reference import ColumnProfile
from dataset_audit.evidence import Bars
from dataset_audit.io.types.schema import ColumnType
from dataset_audit.scan.binning import Levels, Ranges
from dataset_audit.stats.significance import ALPHA
from dataset_audit.stats.two_sample import Change, compare_histograms
from dataset_audit.utils import words
from dataset_audit.utils.arrays import Floats

FEWEST_EXPECTED = 10
_CONTENTS = {
    ColumnType.NUMBER: "numbers",
    ColumnType.CATEGORY: "words",
    ColumnType.TEXT: "words",
    ColumnType.DATETIME: "dates",
    ColumnType.VECTOR: "vectors",
}


@dataclass(frozen=True)
class Difference:
    """`size` is Cohen's h. A column `is_broken` if its values no longer mean what they did."""

    kind: str
    text: str
    size: float
    is_broken: bool = False
    chart: Bars | None = None


def retyped(data: Dataset, name: str, earlier: ColumnProfile) -> Difference | None:
    before, after = _CONTENTS.get(earlier.type), _CONTENTS.get(data.type_of(name))
    if not before or not after or before == after or not data.train.profiles[name].filled:
        return None
    return Difference("type", f"{name} held {before}, and now holds {after}.", 1.0, is_broken=True)


@dataclass(frozen=True, eq=False)
class ColumnVersions:
    """A column's `earlier` profile, of so many `rows`, and today's `counts` of its bins. It is one of many `tests`."""

    data: Dataset
    name: str
    earlier: ColumnProfile
    rows: int
    counts: Floats | None
    zeros: int
    tests: int

    def differences(self) -> Iterator[Difference]:
        """Of the explanations for its values, only the most particular is given."""
        if emptiness := self._emptiness():
            yield emptiness
        if not (emptiness and emptiness.kind == "zeros"):
            yield from filter(None, [self._renamed() or self._shifted()])

    def _compared(self, before: Floats, after: Floats, *, ordered: bool = False) -> Change | None:
        change = compare_histograms(before, after, (float(before.sum()), float(after.sum())), ordered=ordered)
        return change if change.p <= ALPHA / self.tests and change.size >= NOTABLE else None

    def _emptiness(self) -> Difference | None:
        earlier, now = self.earlier, self.data.train.profiles[self.name]
        change = self._compared(
            np.array([earlier.nulls, self.rows - earlier.nulls], float), np.array([now.nulls, now.filled], float)
        )
        before, after = earlier.nulls / self.rows, now.nulls / now.rows
        more_zeros = self.zeros / now.rows - earlier.zeros / self.rows
        text = f"{self.name} was empty in {words.percent(before)} of the rows, and now is in {words.percent(after)}"
        is_filled_in = after <= before / 5 and before * min(now.rows, self.rows) >= 2 * FEWEST_EXPECTED
        if is_filled_in and self.counts is not None and more_zeros >= 0.7 * before:
            zeros = f"{words.percent(earlier.zeros / self.rows)} to {words.percent(self.zeros / now.rows)}"
            return Difference(
                "zeros",
                f"{text}, while its zeros rose from {zeros}: nulls were turned to zeros.",
                before,
                is_broken=True,
            )
        is_broken = 1 - after <= (1 - before) / 2
        chart = Bars(f"Rows in which {self.name} is empty", ("reference", "now"), {"share": (before, after)}, "share")
        return Difference("nulls", f"{text}.", change.size, is_broken, chart) if change else None

    def _renamed(self) -> Difference | None:
        """Levels that are all but gone, each with a new one of about its share."""
        binning, before, now = self.earlier.binning, self.earlier.counts, self.data.train.profiles[self.name]
        if not isinstance(binning, Levels) or before is None or self.counts is None or not before[:-1].any():
            return None
        expected = before * now.filled / before[:-1].sum()
        # The profile does not name its rare or hidden levels, so a level is new only if it outnumbers them all.
        counts = (now.counts or {}).items()
        new = {level: count for level, count in counts if level not in binning.values and count > 1.5 * expected[-2]}
        pairs, rows = [], 0
        for place in np.argsort(-expected[:-2], kind="stable").tolist():
            old, wanted = binning.values[place], expected[place] - self.counts[place]
            alike = [level for level, count in new.items() if wanted / 2 <= count <= 2 * wanted]
            if wanted >= max(FEWEST_EXPECTED, 0.9 * expected[place]) and alike:
                spelt_alike = [each for each in alike if _initial(each) == _initial(old)]
                level = min(spelt_alike or alike, key=lambda each: abs(new[each] - wanted))
                shown = words.level(level) if privacy.may_show(self.data, self.name, level) else privacy.HIDDEN
                pairs.append(f'"{words.level(old)}" is now "{shown}"')
                rows += new.pop(level)
        if not pairs:
            return None
        share = words.percent(rows / now.rows)
        text = f"{self.name} seems to have levels renamed, in {share} of the rows: {words.listed(pairs, 4)}."
        return Difference("renamed", text, rows / now.rows, is_broken=True)

    def _shifted(self) -> Difference | None:
        binning, name = self.earlier.binning, self.name
        if binning is None or self.earlier.counts is None or self.counts is None:
            return None
        before, after = self.earlier.counts[:-1], self.counts[:-1]
        if not (change := self._compared(before, after, ordered=isinstance(binning, Ranges))):
            return None
        shares = {"reference": tuple((before / before.sum()).tolist()), "now": tuple((after / after.sum()).tolist())}
        chart = Bars(
            f"Share of rows, by {name}", binning.labels[:-1], shares, "share", ordered=isinstance(binning, Ranges)
        )
        if self.data.train.profiles[name].distinct == 1 and before.max() <= 0.999 * before.sum():
            return Difference("constant", f"{name} varied, and now has one value throughout.", change.size, True, chart)
        if isinstance(binning, Ranges) and (scale := rescaling(binning, before, self.data.train.sample.numbers(name))):
            return Difference("scale", f"{name} looks {scale}, as in another unit.", change.size, True, chart)
        if isinstance(binning, Ranges):
            part = f"values up to {words.number(binning.edges[change.bins.sum() - 1])}"
        else:
            part = words.listed(
                (f'"{binning.labels[place]}"' for place in np.flatnonzero(change.bins & (after > 0))), 3, "or"
            )
        was, now = words.percent(change.before), words.percent(change.after)
        text = f"{name} has shifted: its share of {part} was {was}, and is {now}."
        return Difference(
            "shift", text, change.size, chart=replace(chart, marked=tuple(np.flatnonzero(change.bins).tolist()))
        )


def _initial(level: str | float) -> str:
    return words.normalised(words.level(level))[:1]
