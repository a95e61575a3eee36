"""Times how fast one worker walks paths, beside KLEE, and measures what a waiting path costs."""

import argparse
import json
import subprocess
from pathlib import Path

from measure import best_of

GUESTS = Path(__file__).resolve().parent / "guests"
KLEE_SETTINGS = [
    ["--search=dfs"],
    ["--search=dfs", "--optimize"],
    ["--search=dfs", "--optimize", "--use-cex-cache=false"],
    ["--search=dfs", "--optimize", "--output-stats=false", "--output-istats=false"],
    [],
]


def bench_clew(clew: str, source: Path, flags: list[str], scratch: Path) -> int:
    subprocess.run(["cc", "-O2", *flags, source, "-o", scratch / "paths"], check=True)
    command = [clew, "explore", "./paths", "--stdin", "16", "--no-merge", "--no-tests", "--json", "-j1"]
    timings = {}
    for strategy in ("fair", "dfs", "bfs"):
        timing = timings[strategy] = best_of(
            3, [*command, "-o", "out", "--strategy", strategy], scratch, "out"
        )
        paths: int = json.loads(timing.output)["stats"]["paths"]
        print(f"{paths / timing.seconds:9.0f} paths/s  clew --strategy {strategy}")
    # Breadth first, every path waits at once; depth first, hardly any does.
    waiting = (timings["bfs"].megabytes - timings["dfs"].megabytes) * 2**20 / paths
    print(f"{waiting:9.0f} bytes for each waiting path")
    return paths


def bench_klee(klee: str, source: Path, flags: list[str], scratch: Path, paths: int) -> None:
    for name, file in (("main", source), ("read", GUESTS / "symbolic_read.c")):
        subprocess.run(["clang", "-O1", "-emit-llvm", "-c", *flags, file, "-o", scratch / name], check=True)
    command = [klee, "--output-dir=out/klee", "--write-no-tests", "--link-llvm-lib=read"]
    for settings in KLEE_SETTINGS:
        timing = best_of(1, [*command, *settings, "main"], scratch, "out")
        if f"completed paths = {paths - 1}" not in (scratch / "out/klee/info").read_text():
            raise SystemExit(f"KLEE walked other paths; see {scratch / 'out/klee/info'}")
        print(f"{paths / timing.seconds:9.0f} paths/s  klee {' '.join(settings)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clew", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--klee", type=Path, help="a KLEE that reads the bitcode of `clang`")
    parser.add_argument("--source", type=Path, default=GUESTS / "branches.c", help="it reads 16 bytes")
    parser.add_argument("--include", type=Path, help="a folder of its headers")
    given = parser.parse_args()
    scratch = given.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    flags = ["-w", *([f"-I{given.include}"] if given.include else [])]
    paths = bench_clew(str(given.clew.resolve()), given.source, flags, scratch)
    if given.klee:
        bench_klee(str(given.klee.resolve()), given.source, flags, scratch, paths)


if __name__ == "__main__":
    main()
