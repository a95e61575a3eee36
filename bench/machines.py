"""Times a whole machine beside QEMU from one snapshot, and measures its forks."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from measure import timed

HERE = Path(__file__).resolve().parent
WORK = {
    "nothing": ["./work", "--", "none"],
    "2,000,000 system calls": ["./work", "--", "calls", "1000000"],
    "30,000 files": ["./work", "--", "files", "30000"],
    "192,000 page faults": ["./work", "--", "faults", "3000"],
    "2,000 forks": ["./work", "--", "forks", "2000"],
    "600 execs": ["./work", "--", "execs", "600"],
    "120,000 switches of process": ["./work", "--", "pipes", "60000"],
    "a shell's pipeline": ["--command", "seq 100000 | sort -r | gzip | gunzip | md5sum"],
}


def bench_runs(clew: Path, snapshot: str, scratch: str) -> None:
    print(f"{'':28} {'Clew s':>7} {'cold':>6} {'QEMU s':>7} {'ratio':>6}")
    for name, words in WORK.items():
        run: list[str | Path] = [clew, "vm", "run", snapshot]
        seconds, output = min(timed([*run, *words], scratch) for _ in range(2))
        cold, _ = timed([*run, "--no-cache", *words], scratch)
        peer, expected = min(timed([*run, "--qemu", *words], scratch) for _ in range(2))
        if output != expected:
            raise SystemExit(f"{name}: Clew prints {output!r}, and QEMU {expected!r}")
        print(f"{name:28} {seconds:7.2f} {cold:6.2f} {peer:7.2f} {seconds / peer:6.2f}", flush=True)


def bench_forks(clew: Path, snapshot: str, scratch: str) -> None:
    """Breadth first, every path waits before the first one ends."""
    search = ["--find-exit", "1", "--strategy", "bfs", "--jobs", "1", "--json"]
    for filled in ["0", "48"]:
        peak = ["/usr/bin/time", "-f", "%M", "-o", "peak"]
        seconds, output = timed(
            [*peak, clew, "vm", "solve", snapshot, "./forks", *search, "--", filled], scratch, check=False
        )
        paths = json.loads(output)["stats"]["paths"]
        megabytes = int(Path(scratch, "peak").read_text().split()[-1]) / 1024
        print(f"{filled} MiB written: {paths} paths, {seconds / paths * 1e3:.3f} ms each, {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clew", type=Path, default=HERE.parent / "build/bin/clew")
    parser.add_argument("--only", choices=["runs", "forks"])
    options = parser.parse_args()
    clew = options.clew.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        snapshot = json.loads(timed([clew, "vm", "info", "default", "--json"], scratch)[1])["snapshot"]
        timed([clew, "vm", "guest-files", "."], scratch)
        for name, source in [
            ("work", "../tests/cli/guests/kernel_work.c"),
            ("forks", "guests/machine_forks.c"),
        ]:
            subprocess.run(
                ["gcc", "-O1", "-static", "-w", "-I.", HERE / source, "-o", name], cwd=scratch, check=True
            )
        for part, bench in [("runs", bench_runs), ("forks", bench_forks)]:
            if options.only in (None, part):
                bench(clew, snapshot, scratch)


if __name__ == "__main__":
    main()
