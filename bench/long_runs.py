"""Measures checkpoints and the memory cap. Times are CPU times, so the machine need not be idle."""

import argparse
import json
import os
import random
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

GUESTS = Path(__file__).resolve().parent / "guests"


@dataclass
class Run:
    seconds: float
    megabytes: float
    stats: dict[str, Any]
    status: str


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(process: int) -> float:
    """0 once it has ended."""
    _, found, rest = Path(f"/proc/{process}/status").read_text().partition("VmHWM:")
    return int(rest.split()[0]) / 1024 if found else 0


@dataclass
class Bench:
    clew: Path
    scratch: Path
    minutes: float

    def command(self, size: int, *options: str) -> list[str]:
        """Explores 2^size paths, and one for a shorter input."""
        program = self.scratch / f"branches-{size}"
        if not program.exists():
            subprocess.run(["cc", "-O2", f"-DSIZE={size}", GUESTS / "branches.c", "-o", program], check=True)
        words = [str(self.clew), "explore", str(program), "--stdin", str(size), "--no-merge", "--no-tests"]
        return [*words, "--json", "-o", "out", *options]

    def run(self, command: list[str], kills_at: float = 0, watch: Callable[[int], None] | None = None) -> Run:
        for name in [] if "--resume" in command else ["out", "saved"]:
            shutil.rmtree(self.scratch / name, ignore_errors=True)
        with open(self.scratch / "result", "w+b") as output:
            process = subprocess.Popen(command, cwd=self.scratch, stdout=output)
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                if kills_at and cpu_seconds(process.pid) >= kills_at:
                    os.kill(process.pid, 9)
                if watch:
                    watch(process.pid)
                time.sleep(0.005)
            _, process.returncode, usage = ended
            output.seek(0)
            result = json.loads(output.read() or "{}")
        return Run(
            usage.ru_utime + usage.ru_stime,
            usage.ru_maxrss / 1024,
            result.get("stats", {}),
            result.get("status", "killed"),
        )

    def kill(self) -> None:
        for strategy in ["fair", "dfs", "bfs"]:
            command = self.command(20, "--max-memory", "512M", "-j1", "--strategy", strategy)
            whole = self.run([*command, "--checkpoint", "saved"])
            first = self.run([*command, "--checkpoint", "saved"], kills_at=whole.seconds / 2)
            second = self.run([*command, "--resume", "saved"])
            print(
                f"{strategy}: {whole.stats['paths']} paths in {whole.seconds:.2f} s; "
                f"killed after {first.seconds:.2f} s, {second.stats['paths']} paths, "
                f"{first.seconds + second.seconds - whole.seconds:.2f} s repeated"
            )

    def kills(self) -> None:
        chance, same, killed = random.Random(0), 0, 0
        seconds = self.run(self.command(16, "-j1")).seconds
        for _ in range(100):
            command = self.command(16, "--strategy", chance.choice(["fair", "dfs", "bfs", "random-path"]))
            first = self.run(
                [*command, "--checkpoint", "saved", f"-j{chance.randint(1, 3)}"],
                chance.uniform(0.02, seconds),
            )
            second = self.run([*command, "--resume", "saved", f"-j{chance.randint(1, 3)}"])
            killed += first.status == "killed"
            same += (second.status, second.stats.get("paths")) == ("complete", 2**16 + 1)
        print(f"{same} of 100 runs end with the same paths; {killed} were killed before their end")

    def cost(self) -> None:
        for strategy in ["fair", "dfs", "bfs"]:
            command = self.command(20, "-j1", "--strategy", strategy)
            pairs = [
                (self.run(command).seconds, self.run([*command, "--checkpoint", "saved"]).seconds)
                for _ in range(3)
            ]
            plain, saving = (min(times) for times in zip(*pairs, strict=True))
            print(
                f"{strategy}: {plain:.2f} s, and {saving:.2f} s with checkpoints: {saving / plain - 1:+.1%}"
            )

    def memory(self) -> None:
        for options in [["-j1"], ["-j1", "--max-memory", "100M"], ["-j2", "--max-memory", "100M"]]:
            run = self.run(self.command(20, "--strategy", "bfs", *options))
            print(
                f"{' '.join(options)}: {run.status}, {run.stats['paths']} paths, "
                f"{run.megabytes:.0f} MiB, {run.seconds:.1f} s"
            )

    def soak(self) -> None:
        start, peaks = time.monotonic(), [0.0] * 10

        def watch(process: int) -> None:
            tenth = min(int((time.monotonic() - start) / (6 * self.minutes)), 9)
            peaks[tenth] = max(peaks[tenth], peak_megabytes(process))

        options = [
            "--strategy",
            "bfs",
            "--max-memory",
            "512M",
            "--checkpoint",
            "saved",
            "--timeout",
            str(60 * self.minutes),
        ]
        run = self.run(self.command(48, *options), watch=watch)
        size = sum(path.stat().st_size for path in (self.scratch / "saved").iterdir())
        print("peak MiB after each tenth:", *(f"{peak:.0f}" for peak in peaks))
        print(
            f"{run.stats['seconds']:.0f} s, {run.stats['on_disk']} paths on disk, "
            f"{size / run.stats['waiting']:.1f} bytes each"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["kill", "kills", "cost", "memory", "soak"])
    parser.add_argument("--clew", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=30, help="of the soak")
    given = parser.parse_args()
    given.scratch.mkdir(parents=True, exist_ok=True)
    for part in given.parts:
        getattr(Bench(given.clew.resolve(), given.scratch.resolve(), given.minutes), part)()


if __name__ == "__main__":
    main()
