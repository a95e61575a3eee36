"""Times how soon `explore` comes to the code of one function of Debian's bash, with `--unit` and without."""

import argparse
import functools
import re
import subprocess
import time
from collections.abc import Callable

import clew

PROGRAM = "/usr/bin/bash"
# Each script gets two symbolic arguments.
SCRIPTS = {
    "parse_symbolic_mode": 'printf "%q" "$1"; umask -S "$2"',
    "sh_backslash_quote": 'echo -e "$1"; printf "%q" "$2"',
}


class Covered(Exception):
    """Ends a search that has come to all that was wanted."""


class Arrivals(clew.Plugin):
    """Notes the CPU time at which a path first comes to each target of a jump in the function."""

    def __init__(self, function: str, wanted: int | None) -> None:
        listing = subprocess.check_output(["objdump", f"--disassemble={function}", PROGRAM], text=True)
        self.targets = set(re.findall(rf"\tj\w+ +(\w+) <{function}(?:@@\w+)?\+", listing))
        self.wanted = wanted
        self.start = time.process_time()
        self.seconds: dict[str, float] = {}

    def places(self) -> dict[str, Callable[[clew.Path], object]]:
        return {f"0x{target}": functools.partial(self.arrive, target) for target in self.targets}

    def arrive(self, target: str, path: clew.Path) -> None:
        self.seconds.setdefault(target, time.process_time() - self.start)
        if len(self.seconds) == self.wanted:
            raise Covered


def explore(function: str, seconds: float, wanted: int | None = None) -> list[float]:
    """With `wanted`, it explores the whole program until it has come to so many targets."""
    arrivals = Arrivals(function, wanted)
    arguments = ["-c", SCRIPTS[function], "bash", "@sym:16", "@sym:4"]
    unit = [] if wanted else [function]
    try:
        clew.explore(PROGRAM, arguments, unit=unit, plugin=arrivals, jobs=1, timeout=seconds, no_tests=True)
    except clew.Error as error:
        if not isinstance(error.__cause__, Covered):
            raise
    return sorted(arrivals.seconds.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SCRIPTS, action="append")
    parser.add_argument("--unit-seconds", type=float, default=10)
    parser.add_argument("--whole-seconds", type=float, default=120)
    options = parser.parse_args()
    for function in options.only or SCRIPTS:
        selected = explore(function, options.unit_seconds)
        start = time.process_time()
        whole = explore(function, options.whole_seconds, len(selected))
        print(
            f"{function}: {len(selected)} targets in {selected[-1]:.2f} s of CPU with --unit, "
            f"{len(whole)} in {time.process_time() - start:.2f} s without",
            flush=True,
        )


if __name__ == "__main__":
    main()
