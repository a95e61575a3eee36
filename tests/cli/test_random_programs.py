"""Random programs: whole runs against the real ones, and verdicts against trying every input.

CLEW_PROGRAMS=FIRST-LAST tries other seeds, and lets a search run out of time."""

import collections
import json
import os
import random
import subprocess
import unittest

from harness import SCRATCH, TRIPLETS, Case, clew, emulator, libraries, run_answer
from random_programs import Program

IS_LONG = "CLEW_PROGRAMS" in os.environ
FIRST, LAST = map(int, os.environ.get("CLEW_PROGRAMS", "1-30").split("-"))
LIMIT = ["--timeout", "2" if IS_LONG else "600"]
# So few inputs could be enumerated, which would hide the solver's other links.
VARIATIONS = [
    *[[]] * 4,
    ["--no-link", "value-sets"],
    ["--no-link", "numeric-search"],
    ["--no-merge"],
    ["--strategy", "dfs"],
    ["--jobs", "2"],
]


def compiled(rng, seed):
    program, arch = Program(rng), rng.choice(["x86_64"] * 10 + list(TRIPLETS))
    compiler = "clang" if arch == "x86_64" and rng.random() < 0.3 else f"{TRIPLETS[arch]}-gcc"
    flags = [rng.choice(["-O0", "-O1", "-O2", "-O3", "-Os"]), *rng.choice([[], [], [], ["-static"], ["-s"]])]
    path = SCRATCH / f"random-{seed}"
    command = [compiler, "-xc", "-", "-o", path, "-w", "-fwrapv", "-fno-strict-aliasing", *flags]
    # Clew refuses the instructions for quadruple precision, as docs/processors.md says.
    source = program.source.replace("long double", "double") if arch == "s390x" else program.source
    subprocess.run(command, input=source.encode(), check=True)
    return program, path, arch


def near_miss(rng, results):
    """A value that no input gives, but which is like those that some do."""
    present = sorted(results)
    while True:
        a, b = rng.choices(present, k=2)
        value = rng.choice([a + 1, a - 1, a ^ 1 << rng.randrange(32), a & ~0xFF | b & 0xFF]) % 2**32
        if value not in results:
            return value


class RandomPrograms(Case):
    def check(self, seed, tally):
        rng = random.Random(seed)
        program, path, arch = compiled(rng, seed)
        real = subprocess.check_output([*emulator(arch), path, "all", "1"]).split()
        step = program.combinations // 500 + 1
        self.assertEqual(
            clew("run", path, *libraries(arch), "--", "all", str(step)).stdout.split(), real[::step]
        )

        results = collections.Counter(int(line, 16) for line in real)
        given = [path, "--json", "--stdin", str(program.size), *LIMIT, *libraries(arch)]
        for target in [min(results, key=lambda value: (results[value], -value)), near_miss(rng, results)]:
            variation = rng.choice(VARIATIONS)
            options = [*variation, *["--jobs", "1"] * ("--jobs" not in variation), "--find-output", "WIN"]
            result = json.loads(clew("solve", *given, *options, "--", f"{target:x}").stdout)
            tally[result["status"]] += 1
            if IS_LONG and result["status"] == "unknown":
                print(seed, arch, f"{target:x}", target in results, *variation, result["reasons"], flush=True)
                continue
            self.assertEqual(
                result["status"], "found" if target in results else "unreachable", (options, result)
            )
            if target in results:
                self.assertEqual(run_answer(path, result["inputs"], emulator(arch)).stdout, b"WIN\n")
        if rng.random() < 0.2:
            explored = self.explore(*given[:1], *given[2:], "--no-tests", "--", "0")
            self.assertEqual(explored["bugs"], [])
            tally["explored"] += 1
        path.unlink()

    def test_runs_and_verdicts_are_right(self):
        tally = collections.Counter()
        for seed in range(FIRST, LAST + 1):
            with self.subTest(seed=seed):
                self.check(seed, tally)
        print(dict(tally))


if __name__ == "__main__":
    unittest.main()
