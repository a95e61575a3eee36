"""Times how soon `explore` finds paths of one function in a Debian program, with `--unit` and without."""

import argparse
import functools
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

import clew


@dataclass
class Case:
    command: list[str]
    module: str
    function: str
    paths: int
    stdin: int = 0


BASH, LIBRARIES = "/usr/bin/bash", "/usr/lib/x86_64-linux-gnu/"
CASES = {
    # The parser gets the first symbolic argument, and the second is jq's program.
    "jq": Case(
        ["/usr/bin/jq", "-n", "--argjson", "a", "@sym:4", "@sym:12"],
        LIBRARIES + "libjq.so.1",
        "jv_parser_next",
        2000,
    ),
    "make": Case(
        ["/usr/bin/make", "-r", "-n", "-f", "/dev/null", "@sym:12"],
        "/usr/bin/make",
        "parse_variable_definition",
        200,
    ),
    "perl": Case(
        ["/usr/bin/perl", "-e", "print $ARGV[0] + 1", "@sym:10"],
        "/usr/bin/perl",
        "Perl_grok_number_flags",
        50,
    ),
    "xmllint": Case(["/usr/bin/xmllint", "-"], LIBRARIES + "libxml2.so.2", "xmlParseCharData", 500, stdin=16),
    "sqlite3": Case(
        ["/usr/bin/sqlite3", ":memory:"], LIBRARIES + "libsqlite3.so.0", "sqlite3_complete", 1000, stdin=12
    ),
    "umask": Case(
        [BASH, "-c", 'printf "%q" "$1"; umask -S "$2"', "bash", "@sym:16", "@sym:3"],
        BASH,
        "parse_symbolic_mode",
        200,
    ),
    "prompt": Case([BASH, "-c", 'echo "${1@P}"', "bash", "@sym:8"], BASH, "decode_prompt_string", 500),
    "braces": Case([BASH, "-c", 'eval "echo $1"', "bash", "@sym:8"], BASH, "brace_expand", 15),
}


class Enough(Exception):
    """Ends a search that has found as many paths as were wanted."""


class Paths(clew.Plugin):
    """Gathers the sequences of jump targets with which a call of the function begins."""

    def __init__(self, case: Case) -> None:
        listing = subprocess.check_output(
            ["objdump", f"--disassemble={case.function}", case.module], text=True
        )
        self.case = case
        self.offsets = set(re.findall(rf"\tj\w+ +\w+ <{case.function}(?:@@[\w.]+)?(\+\w+)>", listing))
        self.trails: set[str] = set()

    def places(self) -> dict[str, Callable[[clew.Path], object]]:
        jumps = {
            self.case.function + offset: functools.partial(self.arrive, offset) for offset in self.offsets
        }
        return {self.case.function: lambda path: path.data.update(trail=""), **jumps}

    def arrive(self, offset: str, path: clew.Path) -> None:
        path.data["trail"] += offset
        self.trails.add(path.data["trail"])
        if len(self.trails) == self.case.paths:
            raise Enough


def explore(case: Case, unit: list[str], seconds: float) -> str:
    paths, (program, *arguments), start = Paths(case), case.command, time.process_time()
    try:
        clew.explore(
            program,
            arguments,
            stdin=case.stdin,
            unit=unit,
            plugin=paths,
            jobs=1,
            timeout=seconds,
            no_tests=True,
        )
    except clew.Error as error:
        if not isinstance(error.__cause__, Enough):
            raise
    return f"{len(paths.trails)} paths in {time.process_time() - start:.1f} s of CPU"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=CASES, action="append")
    parser.add_argument("--seconds", type=float, default=60, help="the limit of each search")
    options = parser.parse_args()
    for name in options.only or CASES:
        case = CASES[name]
        for title, unit in [("with --unit", [case.function]), ("whole", [])]:
            print(f"{name}, {title}: {explore(case, unit, options.seconds)}", flush=True)


if __name__ == "__main__":
    main()
