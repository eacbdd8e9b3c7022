"""Work that gives up the GIL, as fits and Arrow's parsers do, run beside other work."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

# One thread parses a file and each other holds a batch, so more than this cost memory and gain little.
MOST_JOBS = 4


def job_count(jobs: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return jobs or min(cores, MOST_JOBS)


def side_by_side[Item, Result](
    compute: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> list[Result]:
    """One thread more than the jobs, so that three folds share two cores evenly."""
    if (count := job_count(jobs)) == 1 or len(items) < 2:
        return list(map(compute, items))
    with ThreadPoolExecutor(count + 1, "fit") as pool:
        return list(pool.map(compute, items))


def read_ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """The next item is made while the caller works on this one. None ends them."""
    with ThreadPoolExecutor(1, "read") as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
