"""The `audit` process: `python -m dataset_audit` and the installed scripts start here."""

import ctypes
import gc
import os
import signal
import sys
from contextlib import suppress

from dataset_audit.cli import main
from dataset_audit.utils import system

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def run() -> None:
    """Tune what only a process of our own may tune, and run the command line."""
    # Importing the libraries makes many objects and no garbage.
    gc.set_threshold(1_000_000)
    # Threads that read give up the GIL at every Arrow call, and must not wait long to get it back.
    sys.setswitchinterval(0.0005)
    # Fits run side by side, one thread each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's allocator reserves a gigabyte at a time, and glibc a heap for each thread; both count against a cap.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64MiB")
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(M_ARENA_MAX, 1)
        # Reuse the memory of freed arrays, rather than have the system clear new pages for each.
        libc.mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(M_TRIM_THRESHOLD, 128 * 2**20)
    # Half of the time that scikit-learn takes to import goes to parts of scipy that an audit does not use.
    system.deferred.add("scipy")
    # A cancelled CI job cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = main()
    # Files are written and cleaned up by now. Unloading the libraries, or a fit that Ctrl-C left running, is not
    # worth waiting for.
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    run()
