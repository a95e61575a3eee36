"""Sets `clew profile` beside cachegrind on concrete runs, and times its proofs."""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measure import timed
from tracing import make_text

HERE = Path(__file__).resolve().parent
KERNELS = ["compress", "hash", "sort", "table", "bodies", "interpret", "format"]
COUNT_WORDS = (
    "d = {}\nfor w in open('text', errors='replace').read().split(): d[w.lower()] = d.get(w.lower(), 0) + 1"
)
RUNS = {kernel: ["./kernels", kernel] for kernel in KERNELS} | {
    "gzip": ["gzip", "-c", "text"],
    "bzip2": ["bzip2", "-c", "text"],
    # For its default check, it picks the code by CPUID.
    "xz": ["xz", "-T1", "-1c", "--check=crc32", "text"],
    "sed": ["sed", "-E", "s/([a-z]+)_([a-z]+)/\\2 \\1/g", "text"],
    "sha256sum": ["sha256sum", *["text"] * 8],
    "perl": ["perl", "-ne", "$seen{$_}++ for split", "text", "text"],
    "python3": ["python3", "-S", "-c", COUNT_WORDS],
}
CACHEGRIND = ["--tool=cachegrind", "--cachegrind-out-file=counts", "--cache-sim=yes"]
CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]
# Otherwise cachegrind also counts some instructions that it runs ahead of a branch.
EXACT = "--vex-guest-chase=no"
# With these, the C library picks the code for SSE2, as it does in Clew.
HIDDEN = "-AVX,-AVX2,-AVX_Fast_Unaligned_Load,-Fast_Unaligned_Load,-ERMS,-SSSE3,-SSE4_2,-FMA"
SETTINGS = [f"GLIBC_TUNABLES=glibc.cpu.hwcaps={HIDDEN}", "PERL_HASH_SEED=0", "PYTHONHASHSEED=0"]
VALGRIND = ["env", "-i", *SETTINGS, str(shutil.which("valgrind"))]
COUNTS = {
    "instr.": ["Ir"],
    "accesses": ["Dr", "Dw"],
    "L1": ["I1mr", "D1mr", "D1mw"],
    "LL": ["ILmr", "DLmr", "DLmw"],
}


def valgrinds_surroundings(scratch: str) -> list[str]:
    """Clew's options for the environment that a program has under Valgrind, with its preloaded library."""
    variables = timed([*VALGRIND, *CACHEGRIND, "/usr/bin/env"], scratch)[1].decode().splitlines()
    preloaded = dict(variable.split("=", 1) for variable in variables)["LD_PRELOAD"]
    return [f"--mount={preloaded}", *(f"--env={variable}" for variable in variables)]


def cachegrinds_counts(command: Sequence[str], scratch: str) -> dict[str, int]:
    timed([*VALGRIND, *CACHEGRIND, *CACHES, EXACT, *command], scratch)
    names, totals = re.findall(r"(?m)^(?:events|summary): (.*)", Path(scratch, "counts").read_text())
    return dict(zip(names.split(), map(int, totals.split()), strict=True))


def bench_runs(clew: Path, names: Sequence[str], repeats: int, scratch: str) -> None:
    subprocess.run(["gcc", "-O2", HERE / "guests/kernels.c", "-o", "kernels", "-lm"], cwd=scratch, check=True)
    make_text(Path(scratch), 3_000_000)
    options = ["--json", "--mount=text", *valgrinds_surroundings(scratch)]
    print(f"{'':10} {'Clew s':>7} {'cachegr.':>8} {'faster':>7}", *(f"{name:>22}" for name in COUNTS))
    for name in names:
        program, *words = RUNS[name]
        program = shutil.which(program, path="/usr/bin") or program
        seconds, output = min(
            timed([clew, "profile", program, *options, "--", *words], scratch) for _ in range(repeats)
        )
        peer, _ = min(
            timed([*VALGRIND, *CACHEGRIND, *CACHES, program, *words], scratch) for _ in range(repeats)
        )
        ours, theirs = json.loads(output)["worst"]["events"], cachegrinds_counts([program, *words], scratch)
        sums = [
            [sum(counts[event] for event in group) for counts in (ours, theirs)] for group in COUNTS.values()
        ]
        errors = (f"{real:14,}{count / real - 1:+8.2%}" for count, real in sums)
        print(f"{name:10} {seconds:7.2f} {peer:8.2f} {peer / seconds:6.1f}x", *errors, flush=True)


def bench_proofs(clew: Path, scratch: str) -> None:
    for level in ("-O0", "-O2"):
        source = HERE.parent / "examples/costs.c"
        subprocess.run(["gcc", level, "-fno-inline", source, "-o", "costs"], cwd=scratch, check=True)
        words = ["--function=insertion_sort", "--stdin=7", "--jobs=1", "--json"]
        seconds, output = timed([clew, "profile", "costs", *words], scratch)
        print(f"insertion sort of 7, {level}: {json.loads(output)['status']} in {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clew", type=Path, default=HERE.parent / "build/bin/clew")
    parser.add_argument("--repeats", type=int, default=3, help="the best time counts")
    parser.add_argument("runs", nargs="*", default=list(RUNS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench_runs(arguments.clew.resolve(), arguments.runs, arguments.repeats, scratch)
        bench_proofs(arguments.clew.resolve(), scratch)


if __name__ == "__main__":
    main()
