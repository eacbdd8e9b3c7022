"""Progress of a long call: a bar on stderr if that is a terminal, a line in a notebook, and else nothing."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

lazy from rich.console import Console
lazy from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
lazy from rich.progress import Progress as Bar

from dataset_audit.utils.progress import Progress

# A notebook's cell is not worth disturbing for less, nor more often.
QUIET_SECONDS, REFRESH_SECONDS = 1.0, 0.2


def progress_bar() -> AbstractContextManager[Progress]:
    """Gives a callback that takes a stage and its fraction done."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _in_notebook(ipython.display.DisplayHandle())
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    return _in_terminal() if is_terminal else nullcontext(lambda stage, done: None)


@contextmanager
def _in_notebook(handle: Any) -> Iterator[Progress]:
    """Plain text, since a bar would need ipywidgets."""
    due = time.monotonic() + QUIET_SECONDS

    def advance(stage: str, done: float | None) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + REFRESH_SECONDS
            handle.update({"text/plain": f"dataset-audit: {stage}" + (f" {done:.0%}" if done else "")}, raw=True)

    # Shown from this thread, so that it belongs to this cell.
    handle.display({"text/plain": ""}, raw=True)
    try:
        yield advance
    finally:
        handle.update({"text/plain": ""}, raw=True)


@contextmanager
def _in_terminal() -> Iterator[Progress]:

    columns = (TextColumn("{task.description:<24}", markup=False), BarColumn(), TimeElapsedColumn())
    with Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=None)

        def advance(stage: str, done: float | None) -> None:
            bar.tasks[0].total = None if done is None else 1.0
            # Held below 1, at which rich would stop the clock.
            bar.update(task, description=stage, completed=min(done or 0.0, 0.999))

        yield advance
