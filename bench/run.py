"""Times Clew beside angr and qemu-user, as whole processes, and prints ratios and peak memory."""

import argparse
import json
import math
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import puzzles
from cases import Case, corpus_cases, outside_cases, own_cases
from measure import best_of, measure

HERE = Path(__file__).resolve().parent
# By qemu's name for the architecture.
TRIPLETS = {
    "i386": "i686-linux-gnu",
    "aarch64": "aarch64-linux-gnu",
    "arm": "arm-linux-gnueabihf",
    "mips": "mips-linux-gnu",
    "mipsel": "mipsel-linux-gnu",
    "mips64el": "mips64el-linux-gnuabi64",
    "ppc": "powerpc-linux-gnu",
    "ppc64le": "powerpc64le-linux-gnu",
    "riscv64": "riscv64-linux-gnu",
    "s390x": "s390x-linux-gnu",
}
PARTS = ["solving", "running", "architectures", "workers", "inverting"]


def geometric_mean(numbers: Sequence[float]) -> float:
    return math.exp(sum(map(math.log, numbers)) / len(numbers)) if numbers else math.nan


def angr_python(scratch: Path) -> Path:
    """angr needs a newer Python than Debian 12 has, so its environment comes from conda-forge."""
    python = scratch / "angr/bin/python"
    if not python.exists():
        if not shutil.which("micromamba"):
            sys.exit("installing angr needs micromamba; or name a Python that has angr with --angr-python")
        create = ["micromamba", "create", "-qy", "-p", str(scratch / "angr"), "-c", "conda-forge"]
        subprocess.run([*create, "python=3.12", "pip"], check=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "angr", "unicorn", "triton-library", "bitwuzla"], check=True
    )
    return python


def warm_up_angr(python: str | Path) -> str:
    """Returns its version. Without its bytecode, angr would take seconds longer than for its users."""
    command = [python, "-c", "import angr; print(angr.__version__)"]
    return subprocess.check_output(
        command, text=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    ).strip()


def bench_solving(clew: str, python: Path, cases: Sequence[Case], scratch: Path, limit: float) -> None:
    version = warm_up_angr(python)
    print(
        f"\n{'solving':20} {'cold ms':>8} {'warm ms':>8} {'MB':>4}",
        f"{'angr ' + version:>12} {'MB':>5} {'cold':>6} {'warm':>6}",
    )
    ratios: list[tuple[float, float]] = []
    for case in cases:
        command = [clew, "solve", str(case.program), "--json", "--find-output", case.success, *case.options]
        cold, warm = best_of(3, command, scratch, "cache"), best_of(3, command, scratch)
        peer = measure(
            [str(python), str(HERE / "solve_with_angr.py"), str(case.program), case.success, *case.options],
            scratch,
            limit,
        )
        row = f"{case.name:20} {cold.seconds * 1000:8.0f} {warm.seconds * 1000:8.0f} {warm.megabytes:4.0f}"
        if not case.is_solved_by(warm.output):
            print(f"{row} Clew did not solve it", flush=True)
        elif not case.is_solved_by(peer.output):
            print(f"{row} {'timed out' if peer.seconds >= limit else 'failed':>12}", flush=True)
        else:
            ratios.append((peer.seconds / cold.seconds, peer.seconds / warm.seconds))
            print(
                f"{row} {peer.seconds:10.1f} s {peer.megabytes:5.0f}",
                f"{ratios[-1][0]:5.0f}x {ratios[-1][1]:5.0f}x",
                flush=True,
            )
    cold_mean, warm_mean = (geometric_mean([pair[side] for pair in ratios]) for side in (0, 1))
    print(
        f"geometric mean of the {len(ratios)} that both solve: {cold_mean:.0f}x cold, {warm_mean:.0f}x warm"
    )


def bench_running(clew: str, scratch: Path) -> None:
    (scratch / "text").write_text(puzzles.text(20_000_000, random.Random(1)))
    jobs = {
        "gzip": ["-9c", "text"],
        "bzip2": ["-c", "text"],
        "sha512sum": ["text"] * 40,
        "perl": [str(HERE / "guests/words.pl"), "text"],
    }
    print(f"\n{'running':20} {'Clew s':>8} {'MB':>4} {'qemu s':>8} {'MB':>4} {'native s':>9} {'of qemu':>8}")
    ratios = []
    for name, arguments in jobs.items():
        program = shutil.which(name) or name
        ours, qemu, native = (
            measure([*prefix, *arguments], scratch)
            for prefix in ([clew, "run", program, "--"], ["qemu-x86_64", program], [program])
        )
        if ours.output != native.output:
            sys.exit(f"{name} gives other output under Clew")
        ratios.append(ours.seconds / qemu.seconds)
        print(
            f"{name:20} {ours.seconds:8.2f} {ours.megabytes:4.0f}",
            f"{qemu.seconds:8.2f} {qemu.megabytes:4.0f} {native.seconds:9.2f} {ratios[-1]:8.2f}",
            flush=True,
        )
    print(f"geometric mean: {geometric_mean(ratios):.2f} of qemu-user's time")


def bench_architectures(clew: str, scratch: Path) -> None:
    kernels = ["compress", "hash", "sort", "table", "bodies", "interpret", "format"]
    print(f"\n{'of qemu':12}", *(f"{kernel:>9}" for kernel in kernels), f"{'mean':>9}")
    for name, triplet in TRIPLETS.items():
        program, sysroot = scratch / f"kernels-{name}", f"/usr/{triplet}"
        subprocess.run([f"{triplet}-gcc", "-O2", HERE / "guests/kernels.c", "-o", program, "-lm"], check=True)
        qemu = [f"qemu-{name}", "-L", sysroot, "-E", f"LD_LIBRARY_PATH={sysroot}/lib", str(program)]
        ratios = []
        for kernel in kernels:
            ours = measure([clew, "run", str(program), "--sysroot", sysroot, "--", kernel], scratch)
            theirs = measure([*qemu, kernel], scratch)
            if ours.output != theirs.output or not ours.output:
                sys.exit(f"{kernel} gives other output under Clew on {name}")
            ratios.append(ours.seconds / theirs.seconds)
        print(f"{name:12}", *(f"{ratio:9.2f}" for ratio in [*ratios, geometric_mean(ratios)]), flush=True)


def bench_workers(clew: str, scratch: Path) -> None:
    subprocess.run(["gcc", "-O1", HERE / "guests/subsets.c", "-o", scratch / "subsets"], check=True)
    print(f"\n{'workers':20} {'seconds':>8} {'MB':>4} {'paths':>8} verdict")
    seconds = []
    for jobs in "12":
        timing = best_of(
            3,
            [
                clew,
                "solve",
                "subsets",
                "--stdin",
                "19",
                "--find-output",
                "even",
                "--json",
                "--no-merge",
                "--jobs",
                jobs,
            ],
            scratch,
        )
        result = json.loads(timing.output)
        seconds.append(timing.seconds)
        print(
            f"{jobs:20} {timing.seconds:8.2f} {timing.megabytes:4.0f}",
            f"{result['stats']['paths']:8} {result['status']}",
            flush=True,
        )
    print(f"two workers are {seconds[0] / seconds[1]:.2f} times as fast as one")


def bench_inverting(clew: str, scratch: Path) -> None:
    print(f"\n{'target bytes':20} {'seconds':>8} {'MB':>4} verdict")
    for size in (4096, 40960):
        case = Case("decoders", scratch / "decoders", "WIN", ["--stdin", str(4 * size)])
        subprocess.run(
            ["gcc", "-O2", f"-DSIZE={size}", HERE / "guests/decoders.c", "-o", case.program], check=True
        )
        command = [clew, "solve", str(case.program), *case.options, "--find-output", case.success, "--json"]
        timing = measure(command, scratch)
        verdict = "holds" if case.is_solved_by(timing.output) else "no answer"
        print(f"{size:<20} {timing.seconds:8.2f} {timing.megabytes:4.0f} {verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clew", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True, help="a folder for programs, data and angr")
    parser.add_argument(
        "--corpus",
        type=Path,
        help="solve the challenge corpus in this folder instead of the project's crackmes",
    )
    parser.add_argument(
        "--clones", type=Path, help="with --corpus: also its public crackmes, from the clone in this folder"
    )
    parser.add_argument("--angr-python", type=Path, help="a Python that has angr")
    parser.add_argument("--angr-seconds", type=float, default=60)
    parser.add_argument("--only", choices=PARTS, action="append")
    given = parser.parse_args()
    clew, scratch = str(given.clew.resolve()), given.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    parts = given.only or PARTS
    if "solving" in parts:
        cases = corpus_cases(given.corpus.resolve(), scratch) if given.corpus else own_cases(scratch)
        if given.corpus and given.clones:
            cases += outside_cases(given.corpus, given.clones, scratch)
        bench_solving(clew, given.angr_python or angr_python(scratch), cases, scratch, given.angr_seconds)
    if "running" in parts:
        bench_running(clew, scratch)
    if "architectures" in parts:
        bench_architectures(clew, scratch)
    if "workers" in parts:
        bench_workers(clew, scratch)
    if "inverting" in parts:
        bench_inverting(clew, scratch)


if __name__ == "__main__":
    main()
