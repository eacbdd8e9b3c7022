"""What the benchmarks share: timing a whole process, running a peer, and printing a table."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = ("evidently", "deepchecks", "cleanlab", "ydata")
PEER_HOME = Path(os.environ.get("PEERS", Path.home() / ".cache" / "dataset-audit-peers"))
AUDIT = (sys.executable, "-m", "dataset_audit")


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def timed(command, stdin=""):
    """Wall time and peak resident memory of a process. Status 1, a failed gate, is a completed run."""
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as errors:
        given.write(stdin)
        given.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=given, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        complaint = errors.read()
    if process.returncode not in (0, 1) or (process.returncode and "Traceback" in complaint):
        raise SystemExit(f"{command} failed:\n{complaint[-2000:]}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9)


def median(run, repeats):
    return sorted(run() for _ in range(repeats))[repeats // 2]


def run_peer(peer, cases):
    """One process of a peer on all the cases: its cost, and its findings for each case."""
    python = PEER_HOME / peer / "bin" / "python"
    if not python.exists():
        subprocess.run([HERE / "peers" / "setup", peer], check=True, env=os.environ | {"PEERS": str(PEER_HOME)})
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "findings.json")
        cost = timed([python, "-B", HERE / "peers" / f"run_{peer}.py", out], json.dumps(cases, default=str))
        return cost, json.loads(out.read_text())


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
