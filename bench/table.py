"""Times every command through each interface, on a small and a tenfold input, beside the best peer."""

import argparse
import json
import random
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from jobs import HERE, ROWS, Job, Setting
from measure import Timing, best_of
from run import angr_python, geometric_mean, warm_up_angr

# They do nothing symbolic, so they have targets of their own.
EMULATED = ("run", "trace drcov", "vm run")


def interfaces(job: Job, build: Path) -> list[list[str]]:
    described = json.dumps([job.command, job.subjects, job.options, job.arguments])
    # An installed package has its bytecode.
    python = ["env", f"PYTHONPATH={build / 'python'}", "PYTHONDONTWRITEBYTECODE=", sys.executable, "-S"]
    return [
        [str(build / "bin/clew"), *job.words()],
        [*python, "-Xpycache_prefix=cache/python", str(HERE / "job.py"), described],
        [str(build / "bin/bench_job"), described],
    ]


def is_done(timing: Timing, pattern: str, limit: float) -> bool:
    printed = (timing.output + timing.errors).decode("latin-1")
    return timing.seconds < limit and re.search(pattern, printed, re.MULTILINE) is not None


def best_peer(job: Job, folder: Path, limit: float) -> tuple[str, Timing | None]:
    """A peer is stopped once it has taken longer than the best so far."""
    best: tuple[str, Timing | None] = "", None
    for name, peer in sorted(job.peers.items(), key=lambda item: not item[0].startswith("KLEE")):
        timing = best_of(1, peer.command, folder, "out", limit)
        if is_done(timing, peer.done, limit):
            if timing.seconds < 1:
                timing = best_of(3, peer.command, folder, "out", limit)
            best, limit = (name, timing), timing.seconds
    return best


def time_row(name: str, setting: Setting, build: Path, limit: float) -> tuple[Timing, float | None]:
    """Prints the row. Returns the command's timing, and how many times faster the slowest interface is."""
    job = ROWS[name](setting)
    timings = [best_of(3, command, setting.folder, "out") for command in interfaces(job, build)]
    for timing in timings:
        if not is_done(timing, job.done, 600):
            sys.exit(f"{name} went wrong:\n{(timing.output + timing.errors)[-2000:].decode('latin-1')}")
    cells = [f"{timing.seconds * 1000:,.0f}" for timing in timings] + [f"{timings[0].megabytes:.0f}"]
    peer, theirs = best_peer(job, setting.folder, limit) if limit else ("", None)
    ratio, slowest = None, max(timing.seconds for timing in timings)
    if theirs:
        ratio = theirs.seconds / slowest
        cells += [peer, f"{theirs.seconds * 1000:,.0f}", f"{theirs.megabytes:.0f}", f"{ratio:.1f}"]
    elif job.peers and limit:
        ratio = limit / slowest
        cells += ["none finishes", f"over {limit * 1000:,.0f}", "", f"over {ratio:.0f}"]
    else:
        cells += [""] * 4
    print(f"| `{name}` | {setting.scale} |", " | ".join(cells), "|", flush=True)
    return timings[0], ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--klee", help="a KLEE that reads the bitcode of `clang`")
    parser.add_argument("--angr-python", type=Path, help="a Python that has angr, Unicorn and Triton")
    parser.add_argument("--peer-seconds", type=float, default=20, help="0 leaves the peers out")
    given = parser.parse_args()
    build, scratch = given.build.resolve(), given.scratch.resolve()
    python = str(given.angr_python or angr_python(scratch))
    warm_up_angr(python)
    common = Setting(scratch / "row", 1, random.Random(), str(build / "bin/clew"), python, given.klee)
    (scratch / "cache").mkdir(parents=True, exist_ok=True)
    print(f"Seed {given.seed}\n\n| Job | Size | CLI ms | Python | C++ | MB | Best peer | ms | MB | Ratio |")
    print("| --- |", "--: | " * 5 + "--- |", "--: | --: | --: |")
    ratios, growths = [], {}
    for name in given.rows:
        timings = []
        for scale in (1, 10):
            shutil.rmtree(common.folder, ignore_errors=True)
            common.folder.mkdir()
            (common.folder / "cache").symlink_to(scratch / "cache")
            setting = replace(common, scale=scale, chance=random.Random(given.seed))
            timing, ratio = time_row(name, setting, build, given.peer_seconds)
            timings.append(timing)
            ratios += [ratio] if ratio and name not in EMULATED else []
        growths[name] = timings[1].seconds / timings[0].seconds, timings[1].megabytes / timings[0].megabytes
    print(f"\nGeometric mean of the ratios, without the plain emulators: {geometric_mean(ratios):.1f}")
    print(
        "Growth of time and memory:", "; ".join(f"{n} {t:.1f} and {m:.1f}" for n, (t, m) in growths.items())
    )


if __name__ == "__main__":
    main()
