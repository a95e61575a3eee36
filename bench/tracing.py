"""Times `clew trace` and `clew compare` beside their peers, and sets `clew stability` beside AFL++."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from measure import Timing, best_of, measure

HERE = Path(__file__).resolve().parent
KERNELS = ["compress", "hash", "sort", "table", "bodies", "interpret", "format"]
PARTS = ["blocks", "instructions", "comparing", "afl"]


def best(command: Sequence[str], scratch: Path, runs: int = 3) -> Timing:
    return best_of(runs, command, scratch, "out", limit=100)


def output_size(scratch: Path) -> str:
    return f"{sum(path.stat().st_size for path in (scratch / 'out').iterdir()) / 1e6:8.1f} MB"


def make_text(scratch: Path, size: int) -> None:
    sources = b"".join(path.read_bytes() for path in sorted(HERE.parent.glob("src/*/*.cpp")))
    (scratch / "text").write_bytes((sources * (size // len(sources) + 1))[:size])


def bench_blocks(clew: str, scratch: Path) -> None:
    subprocess.run(["gcc", "-O2", HERE / "guests/kernels.c", "-o", scratch / "kernels", "-lm"], check=True)
    print(f"\n{'block traces':20} {'run s':>8} {'compact':>8} {'size':>11} {'drcov':>8}")
    for kernel in KERNELS:
        plain = best([clew, "run", "kernels", "--", kernel], scratch).seconds
        trace = [clew, "trace", "kernels", "-o", "out/trace", "--format"]
        coverage = best([*trace, "drcov", "--", kernel], scratch).seconds
        compact = best([*trace, "compact", "--", kernel], scratch).seconds
        ratios = f"{compact / plain:7.2f}x {output_size(scratch)} {coverage / plain:7.2f}x"
        print(f"{kernel:20} {plain:8.2f} {ratios}")


def bench_instructions(clew: str, scratch: Path, dynamorio: Path | None) -> None:
    make_text(scratch, 200_000)
    gzip, arguments = str(shutil.which("gzip")), ["-9c", "text"]
    ours = [clew, "trace", gzip, "-o", "out/trace"]
    commands = {
        "Clew, instrace": [*ours, "--"],
        "Clew, compact": [*ours, "--format", "compact", "--"],
        "Clew, Tenet": [*ours, "--format", "tenet", "--"],
        "qemu-user, blocks": ["qemu-x86_64", "-d", "exec,nochain", "-D", "out/trace", gzip],
        "Valgrind, blocks": [
            "valgrind",
            "--tool=lackey",
            "--trace-superblocks=yes",
            "--log-file=out/trace",
            gzip,
        ],
    }
    # Its samples write beside their library.
    for sample in ("simple", "x86_text", "x86_binary") if dynamorio else ():
        copy = f"cp {shlex.quote(str(dynamorio))}/api/bin/libinstrace_{sample}.so out/client.so"
        script = f'{copy} && exec "$0" -c out/client.so -- "$@"'
        commands[f"DynamoRIO, {sample}"] = ["sh", "-c", script, f"{dynamorio}/bin64/drrun", gzip]
    print(f"\n{'gzip, instructions':24} {'s':>6} {'size':>11}")
    for name, command in commands.items():
        seconds = best([*command, *arguments], scratch, 3 if name.startswith(("Clew", "Dyn")) else 1).seconds
        print(f"{name:24} {seconds:6.2f} {output_size(scratch)}", flush=True)


def bench_comparing(clew: str, scratch: Path) -> None:
    gzip, counts = str(shutil.which("gzip")), []
    for number, level in enumerate(("-9c", "-8c")):
        make_text(scratch, 900_000)
        done = measure([clew, "trace", gzip, "--json", "-o", f"trace{number}", "--", level, "text"], scratch)
        counts.append(json.loads(done.output)["stats"]["instructions"])
    timing = best([clew, "compare", "trace0", "trace1", "--json"], scratch, 2)
    partings = sum(found["count"] for found in json.loads(timing.output)["divergences"])
    print(f"\ncomparing {counts[0]:,} and {counts[1]:,} instructions, which part {partings:,} times:")
    print(f"{timing.seconds:.1f} s, {timing.megabytes:.0f} MB")
    for number in range(2):
        (scratch / f"trace{number}").unlink()


def afl_stability(program: Path, scratch: Path) -> float:
    """Of the seeds alone, which is where it stands once they are calibrated."""
    shutil.rmtree(scratch / "afl", ignore_errors=True)
    settings = ("SKIP_CPUFREQ", "I_DONT_CARE_ABOUT_MISSING_CRASHES", "NO_AFFINITY", "NO_UI")
    subprocess.run(
        ["afl-fuzz", "-i", scratch / "seeds", "-o", scratch / "afl", "-E", "1", "--", program],
        env=os.environ | {f"AFL_{name}": "1" for name in settings},
        capture_output=True,
        check=True,
    )
    return float(re.findall(r"stability +: ([\d.]+)", (scratch / "afl/default/fuzzer_stats").read_text())[0])


def bench_afl(clew: str, scratch: Path) -> None:
    (scratch / "seeds").mkdir(exist_ok=True)
    for name in ("crackme", "hex_rle", "line_editor", "table_lookup"):
        shutil.copy(HERE.parent / f"examples/{name}.c", scratch / "seeds")
    print(f"\n{'stability of stb':32} {'AFL++':>6} {'Clew':>6} {'s':>5}  causes")
    for compiler in (["afl-clang-fast"], ["clang"], ["afl-clang-fast", "-DFIXED"]):
        program = scratch / "symbols"
        command = [*compiler, "-O2", "-g", "-w", str(HERE / "guests/symbols.c"), "-o", str(program)]
        subprocess.run(command, check=True, capture_output=True)
        peer = f"{afl_stability(program, scratch):6.1f}" if compiler != ["clang"] else ""
        timing = measure([clew, "stability", str(program), "--inputs", "seeds", "--json"], scratch)
        result = json.loads(timing.output)
        causes = ", ".join(cause["name"] for cause in result["causes"])
        print(f"{' '.join(compiler):32} {peer:6} {result['stability']:6.1f} {timing.seconds:5.1f}  {causes}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clew", type=Path, default=HERE.parent / "build/bin/clew")
    parser.add_argument("--scratch", type=Path, default=HERE.parent / "build/bench")
    parser.add_argument("--dynamorio", type=Path, help="a build folder of DynamoRIO, with its samples")
    parser.add_argument("--only", choices=PARTS, action="append")
    options = parser.parse_args()
    clew, scratch = str(options.clew.resolve()), options.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    parts = options.only or PARTS
    if "blocks" in parts:
        bench_blocks(clew, scratch)
    if "instructions" in parts:
        bench_instructions(clew, scratch, options.dynamorio and options.dynamorio.resolve())
    if "comparing" in parts:
        bench_comparing(clew, scratch)
    if "afl" in parts:
        bench_afl(clew, scratch)
    shutil.rmtree(scratch / "out", ignore_errors=True)


if __name__ == "__main__":
    main()
