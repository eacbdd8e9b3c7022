"""Time the whole default audit with its HTML report, side by side with the peers, and print the table."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import AUDIT, HERE, PEERS, median, print_header, print_row, run_peer, timed

ROLES = {"target": "churned", "group": "customer", "time": "seen"}
# Past these sizes a peer takes many minutes.
MOST_ROWS = {"evidently": 1_000_000, "deepchecks": 1_000_000, "cleanlab": 100_000, "ydata": 1_000_000}


def measure(rows, peers, repeats, folder):
    # In a process of its own: a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, HERE / "make_table.py", str(rows), folder], check=True)
    os.sync()
    case = {"test": folder / "test.csv", "html": folder / "report.html", **ROLES}
    command = [*AUDIT, folder / "train.csv", *(f"--{option}={value}" for option, value in case.items())]
    ours = median(lambda: timed(command), repeats if rows <= 1_000_000 else 1)
    theirs = {}
    for peer in (peer for peer in peers if rows <= MOST_ROWS[peer]):
        job = [case | {"train": folder / "train.csv"}]
        theirs[peer] = median(lambda peer=peer, job=job: run_peer(peer, job)[0], repeats if rows <= 10_000 else 1)
    lead = f"{min(theirs.values()).seconds / ours.seconds:.1f}x" if theirs else ""
    print_row(f"{rows:,}", ours, *(theirs.get(peer, "not run") for peer in peers), lead)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000, 10_000_000])
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print_header("rows", "dataset-audit", *options.peers, "against the fastest")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            measure(rows, options.peers, options.repeats, Path(folder))


if __name__ == "__main__":
    main()
