"""Evidence of how something varies over time."""

from collections.abc import Callable

import numpy as np

from dataset_audit.data.dataset import Dataset
from dataset_audit.evidence import Series, Unit
from dataset_audit.utils.arrays import Floats, Ints

MOST_STEPS = 48


def time_chart(
    data: Dataset,
    name: str,
    times: Floats,
    compute: Callable[[Ints], float],
    unit: Unit,
    marked: Floats | None = None,
    step_rows: int = 40,
) -> Series:
    """What `compute` makes of the rows in each of some equal steps of time. `marked` holds the times at fault."""
    low, high = np.quantile(times, [0.002, 0.998], method="nearest")
    moments = np.unique(times.clip(low, high))
    count = int(np.clip(len(times) // step_rows, 4, MOST_STEPS))
    starts = moments if len(moments) <= count else np.linspace(low, high, count + 1)[:-1]

    def step_of(values: Floats) -> Ints:
        return np.maximum(np.searchsorted(starts, values, "right") - 1, 0)

    steps = step_of(times)
    groups = np.split(np.argsort(steps, kind="stable"), np.bincount(steps, minlength=len(starts)).cumsum()[:-1])
    line = tuple(float(compute(rows)) if len(rows) else np.nan for rows in groups)
    span = None if marked is None else (int(step_of(marked).min()), int(step_of(marked).max()))
    labels = tuple(map(data.time.format, starts.tolist()))
    return Series(f"{name[0].upper()}{name[1:]}, over {data.time.column}", labels, {name: line}, unit, span)
