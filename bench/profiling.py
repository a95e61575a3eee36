"""Sets `clew profile` beside cachegrind on concrete runs, and times its proofs."""

import argparse
import json
import re
import resource
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
KERNELS = ["compress", "hash", "sort", "table", "bodies", "interpret", "format"]
CACHES = ["--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]
# With these, the C library picks the code for SSE2, as it does in Clew.
HIDDEN = "-AVX,-AVX2,-AVX_Fast_Unaligned_Load,-Fast_Unaligned_Load,-ERMS,-SSSE3,-SSE4_2,-FMA"
SAME_CODE = f"GLIBC_TUNABLES=glibc.cpu.hwcaps={HIDDEN}"
COUNTS = {
    "instr.": ["Ir"],
    "accesses": ["Dr", "Dw"],
    "L1": ["I1mr", "D1mr", "D1mw"],
    "LL": ["ILmr", "DLmr", "DLmw"],
}


def timed(command: Sequence[str | Path], scratch: str) -> tuple[float, bytes]:
    """The CPU time and the output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=scratch, input=b"", capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def bench_runs(clew: Path, kernels: Sequence[str], scratch: str) -> None:
    subprocess.run(["gcc", "-O2", HERE / "guests/kernels.c", "-o", "kernels", "-lm"], cwd=scratch, check=True)
    print(f"{'':10} {'Clew s':>7} {'cachegr.':>8} {'faster':>7}", *(f"{name:>22}" for name in COUNTS))
    for kernel in kernels:
        seconds, output = timed([clew, "profile", "kernels", "--json", "--", kernel], scratch)
        ours = json.loads(output)["worst"]["events"]
        valgrind = [
            "env",
            SAME_CODE,
            "valgrind",
            "--tool=cachegrind",
            "--cachegrind-out-file=counts",
            *CACHES,
        ]
        peer, _ = timed([*valgrind, "./kernels", kernel], scratch)
        names, totals = re.findall(r"(?m)^(?:events|summary): (.*)", Path(scratch, "counts").read_text())
        theirs = dict(zip(names.split(), map(int, totals.split()), strict=True))
        sums = [
            [sum(counts[name] for name in group) for counts in (ours, theirs)] for group in COUNTS.values()
        ]
        errors = (f"{real:14,}{count / real - 1:+8.2%}" for count, real in sums)
        print(f"{kernel:10} {seconds:7.2f} {peer:8.2f} {peer / seconds:6.1f}x", *errors, flush=True)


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
    parser.add_argument("kernels", nargs="*", default=KERNELS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench_runs(arguments.clew.resolve(), arguments.kernels, scratch)
        bench_proofs(arguments.clew.resolve(), scratch)


if __name__ == "__main__":
    main()
