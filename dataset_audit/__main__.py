"""The `audit` process: `python -m dataset_audit` and the installed scripts start here."""

import ctypes
import gc
import os
import signal
import sys

from dataset_audit.cli import main

INTERRUPTED = 130
M_ARENA_MAX = -8


def run() -> None:
    """Tune what only a process of our own may tune, and run the command line."""
    # Importing the libraries makes many objects and no garbage.
    gc.set_threshold(200_000)
    # Threads that read give up the GIL at every Arrow call, and must not wait long to get it back.
    sys.setswitchinterval(0.0005)
    # Fits run side by side, one thread each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's allocator reserves a gigabyte at a time, and glibc a heap for each thread; both count against a cap.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64MiB")
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(M_ARENA_MAX, 1)
    # A cancelled CI job cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = main()
    if status == INTERRUPTED:
        # Files are cleaned up by now; a fit that is still running is not worth waiting for.
        os._exit(status)
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
