"""What the tests of checkpoints and of clusters share."""

import json
import subprocess
import time
from pathlib import Path

from harness import CLEW, Case, build


def pattern_of(data):
    """The path that long_run.c takes."""
    return sum((byte >= 64 + 3 * i) << i for i, byte in enumerate(data))


def exploring(size, rounds, *options):
    return [
        "explore",
        build("long_run.c", "-O1 -g"),
        "--stdin",
        str(size),
        "--json",
        *options,
        "--",
        str(size),
        str(rounds),
    ]


def start(*words, **options):
    return subprocess.Popen([CLEW, *words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **options)


def wait_for_tests(process, folder, count):
    """Or for the end of the process."""
    listed = Path(folder, "tests.jsonl")
    while process.poll() is None and not (listed.exists() and listed.read_bytes().count(b"\n") >= count):
        time.sleep(0.002)


class LongCase(Case):
    def assert_whole(self, result, size):
        self.assertEqual(result["status"], "complete", result.get("reasons") or result)
        self.assertEqual(result["stats"]["paths"], 2**size + 1)
        self.assertEqual(sorted(bug["kind"] for bug in result["bugs"]), ["abort", "division-by-zero"])
        self.assertEqual(len(list(Path(result["saved"], "bugs").iterdir())), 2)

    def assert_each_path_has_a_test(self, folder, size):
        listed = [json.loads(line) for line in Path(folder, "tests.jsonl").read_text().splitlines()]
        self.assertEqual([test["number"] for test in listed], list(range(1, len(listed) + 1)))
        inputs = [path.read_bytes() for path in sorted(Path(folder, "tests").iterdir())]
        self.assertEqual(inputs, [bytes.fromhex(test["inputs"]["stdin"]) for test in listed])
        self.assertEqual({pattern_of(data) for data in inputs if len(data) == size}, set(range(2**size)))
