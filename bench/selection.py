"""Times how soon `explore` finds the paths of one function of Debian's bash, with `--unit` and without."""

import argparse
import functools
import re
import subprocess
import time
from collections.abc import Callable

import clew

PROGRAM = "/usr/bin/bash"
# The first argument, of up to 16 bytes, keeps the rest of bash busy. The function gets the second, of up to 3.
SCRIPTS = {
    "parse_symbolic_mode": 'printf "%q" "$1"; umask -S "$2"',
    "sh_backslash_quote": 'echo -e "$1"; printf "%q" "$2"',
}


class Enough(Exception):
    """Ends a search that has found as many paths as were wanted."""


class Paths(clew.Plugin):
    """Notes when each sequence of jump targets is first seen in a call of the function."""

    def __init__(self, function: str, wanted: int | None) -> None:
        listing = subprocess.check_output(["objdump", f"--disassemble={function}", PROGRAM], text=True)
        self.function = function
        self.targets = set(re.findall(rf"\tj\w+ +(\w+) <{function}(?:@@\w+)?\+", listing))
        self.wanted = wanted
        self.start = time.process_time()
        self.seconds: dict[str, float] = {}

    def places(self) -> dict[str, Callable[[clew.Path], object]]:
        jumps = {f"0x{target}": functools.partial(self.arrive, target) for target in self.targets}
        return {self.function: lambda path: path.data.update(trail=""), **jumps}

    def arrive(self, target: str, path: clew.Path) -> None:
        path.data["trail"] += target
        self.seconds.setdefault(path.data["trail"], time.process_time() - self.start)
        if len(self.seconds) == self.wanted:
            raise Enough


def explore(function: str, seconds: float, wanted: int | None = None) -> list[float]:
    """With `wanted`, it explores the whole program until it has found so many paths."""
    paths = Paths(function, wanted)
    arguments = ["-c", SCRIPTS[function], "bash", "@sym:16", "@sym:3"]
    unit = [] if wanted else [function]
    try:
        clew.explore(PROGRAM, arguments, unit=unit, plugin=paths, jobs=1, timeout=seconds, no_tests=True)
    except clew.Error as error:
        if not isinstance(error.__cause__, Enough):
            raise
    return sorted(paths.seconds.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SCRIPTS, action="append")
    parser.add_argument("--seconds", type=float, default=120, help="the limit of each search")
    options = parser.parse_args()
    for function in options.only or SCRIPTS:
        selected = explore(function, options.seconds)
        start = time.process_time()
        whole = explore(function, options.seconds, len(selected))
        print(
            f"{function}: {len(selected)} paths in {selected[-1]:.2f} s of CPU with --unit, "
            f"{len(whole)} in {time.process_time() - start:.2f} s without",
            flush=True,
        )


if __name__ == "__main__":
    main()
