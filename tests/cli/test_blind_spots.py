"""What the engine cannot see must keep a verdict open, and what it writes must spoil nothing."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import HERE, SCRATCH, Case, build, clew, emulator, libraries

WIN = ["--stdin", "2", "--find-output", "WIN"]


def guest(flags="-O1", arch="x86_64"):
    return build("blind_spots.c", flags, arch)


class Verdicts(Case):
    def test_a_tagged_pointer(self):
        program = guest(arch="aarch64")
        real = subprocess.run([*emulator("aarch64"), program, "tagged"], input=b"7", capture_output=True)
        self.assertEqual(real.stdout, b"WIN\n")
        result = self.solve("unknown", program, *libraries("aarch64"), *WIN, "--", "tagged")
        self.assertIn("top byte", str(result["reasons"]))

    def test_a_place_inside_an_instruction(self):
        listing = subprocess.check_output(["objdump", "--disassemble=set_chosen", guest()], text=True)
        start = int(re.search(r"(\w+):\t(\w\w ){4,} *\t", listing)[1], 16)
        for program in [guest(), guest("-O1 -s")]:
            self.solve("unreachable", program, "--find", hex(start), "--stdin=0")
            reasons = self.solve("unknown", program, "--find", hex(start + 1), "--stdin=0")["reasons"]
            self.assertRegex(reasons[0], rf"lies inside the instruction at .*{start:#x}")

    def test_a_child_has_bugs_too(self):
        result = self.explore(guest(), "--stdin=1", "--", "child")
        found = {bug["kind"]: bytes.fromhex(bug["inputs"]["stdin"]) for bug in result["bugs"]}
        self.assertEqual(found, {"abort": b"a", "null-dereference": b"n"})

    def test_lanes_that_are_masked_out_touch_nothing(self):
        program = guest("-O3 -mavx2")
        self.assertIn("vpmaskmov", subprocess.check_output(["objdump", "-d", program], text=True))
        for mode in ["masked", "masked bytes"]:
            self.assertEqual(self.explore(program, "--stdin=1", "--", mode)["bugs"], [])
            [bug] = self.explore(program, "--stdin=1", "--", mode, "one more")["bugs"]
            self.assertEqual(bug["kind"], "out-of-bounds")

    def test_a_target_that_misses_its_file_is_not_stable(self):
        done = clew("stability", guest(), "--json", "--", "file")
        self.assertEqual(done.returncode, 3)
        self.assertIn("looked for settings.conf", str(json.loads(done.stdout)["reasons"]))

    def test_devices_without_links_are_named(self):
        Path("apart.sefl").write_text("box a { input p { send p; } }\nbox b { input p { send p; } }\n")
        self.assertIn(b"no link joins any of the 2 devices", clew("net", "loops", "apart.sefl").stdout)


class Outputs(Case):
    def test_none_replaces_what_is_read(self):
        program = shutil.copy(guest(), SCRATCH / "copy")
        for option in ["--html", "--stage-graph"]:
            self.assert_refused("cannot be the output", "solve", program, *WIN, option, program)
        folder = shutil.copytree(HERE.parent.parent / "examples/office", SCRATCH / "office")
        for option in ["--html", "--pcap"]:
            for file in [folder / "office.policy", folder / "office.sefl"]:
                self.assert_refused(
                    "cannot be the output", "net", "check", folder, folder / "office.policy", option, file
                )

    def test_an_answer_leaves_nothing_of_the_one_before(self):
        words = [build("shapes.c"), "--find-output", "good", "--output", "answers"]
        self.solve("found", *words, "--answers", "3", "--", "l", "three")
        Path("answers/notes").touch()
        self.solve("found", *words, "--", "l", "only")
        self.assertEqual({path.name for path in Path("answers").iterdir()}, {"notes", "result.json", "stdin"})

    def test_the_printed_commands_work_with_odd_names(self):
        Path("O=2").mkdir()
        program = shutil.copy(build("shapes.c"), "O=2/shapes")
        text = clew(
            "solve",
            program,
            "--env=A=1",
            "--stdin=32",
            "--find-output=good",
            "--output=-x",
            "--",
            "l",
            "only",
        ).stdout.decode()
        self.assertIn("clew replay ./-x", text)
        self.assertIn(
            b"good",
            subprocess.run(re.search(r"env 'A=1'.*", text)[0], shell=True, capture_output=True).stdout,
        )


if __name__ == "__main__":
    unittest.main()
