"""Runs one process, and takes its time and peak memory."""

import os
import resource
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Timing:
    seconds: float
    megabytes: float
    output: bytes
    errors: bytes


def measure(command: Sequence[str], scratch: Path, limit: float = 600) -> Timing:
    # A child of this process would count Python's own memory as its peak.
    wrapped = [
        "/usr/bin/time",
        "-f",
        "%M",
        "-o",
        str(scratch / "peak"),
        "timeout",
        "-k",
        "2",
        str(limit),
        *command,
    ]
    environment = os.environ | {"XDG_CACHE_HOME": str(scratch / "cache"), "LC_ALL": "C"}
    start = time.perf_counter()
    done = subprocess.run(
        wrapped, cwd=scratch, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    seconds = time.perf_counter() - start
    return Timing(seconds, int((scratch / "peak").read_text().split()[-1]) / 1024, done.stdout, done.stderr)


def best_of(
    runs: int, command: Sequence[str], scratch: Path, emptied: str = "", limit: float = 600
) -> Timing:
    """Each run finds the folder `emptied` empty."""
    timings = []
    for _ in range(runs):
        if emptied:
            shutil.rmtree(scratch / emptied, ignore_errors=True)
            (scratch / emptied).mkdir()
        timings.append(measure(command, scratch, limit))
    return min(timings, key=lambda timing: timing.seconds)


def timed(command: Sequence[str | Path], scratch: str, check: bool = True) -> tuple[float, bytes]:
    """The CPU time, with that of its children, and the output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=scratch, input=b"", capture_output=True, check=check)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout
