"""Explanations, judged against the guest's source."""

import json
import re
import subprocess
import unittest

from harness import HERE, TRIPLETS, Case, build, clew, libraries

FLAGS = "-O0 -g -fno-builtin -DLENGTH=24"
LINES = (HERE / "guests/explained.c").read_text().splitlines()


class Explain(Case):
    def explain(self, program, *words, options=()):
        self.saved = self.solve(
            "found", program, "--find-exit", "7", "--stdin", "24", *words, *options, "--", "@sym:2", "word"
        )["saved"]
        done = clew("explain", self.saved, "--json", *options)
        self.assertEqual(done.returncode, 0, done.stdout)
        return json.loads(done.stdout)["steps"]

    def assert_steps(self, steps, length=24):
        """Apart from the reading itself, these are all the steps."""
        found = [
            (
                step["kind"],
                step.get("callee", ""),
                step["times"],
                {read["input"]: read["ranges"] for read in step["reads"]},
            )
            for step in steps
            if "fread" not in step.get("callee", "") and step["kind"] != "call"
        ]
        # The test of what memcmp returns is left out: it reads all of its bytes, or the last.
        wanted = [
            ("branch", "", 1, {"stdin": [[2, 2]]}),
            ("branch", "", 1, {"stdin": [[0, 0], [5, 5]]}),
            ("branch", "", length - 16, {"stdin": [[16, length - 1]]}),
            ("branch", "", 1, {"arg1": [[1, 1]]}),
            ("goal", "", 1, {"stdin": [[6, 6]]}),
        ]
        self.assertEqual(
            [step for step in found if step[3] not in ({"stdin": [[8, 11]]}, {"stdin": [[11, 11]]})], wanted
        )
        [call] = [
            step for step in steps if step["kind"] == "call" and re.search("memcmp|bcmp", step["callee"])
        ]
        self.assertEqual(
            (call["times"], call["reads"]),
            (1, [{"input": "stdin", "ranges": [[8, 11]], "bytes": b"word".hex()}]),
        )

    def test_steps_have_their_source_lines(self):
        for flags, words in [(FLAGS, []), (FLAGS + " -static", []), (FLAGS, ["--no-libs"])]:
            with self.subTest(flags=flags, words=words):
                steps = self.explain(build("explained.c", flags), *words)
                self.assert_steps(steps)
                for step in steps[:-1]:
                    self.assertEqual(
                        step["source_text"],
                        LINES[int(step["source"].removeprefix("explained.c:")) - 1].strip(),
                    )
        self.assertRegex(
            clew("explain", self.saved).stdout,
            rb'if \(line\[2\] != .x.\) return 1;\n +reads stdin\[2\] = "x"',
        )

    def test_without_source_there_is_disassembly_at_the_users_addresses(self):
        program = build("explained.c", FLAGS.replace("-g", "-s"))
        listing = subprocess.check_output(
            ["objdump", "-d", "--no-show-raw-insn", "--adjust-vma=0x100000", program], text=True
        )
        mnemonics = dict(re.findall(r"^ +(\w+):\t(\w+)", listing, re.M))
        steps = self.explain(program, "--image-base", "0x100000")
        for step in steps[:-1]:
            mnemonic = step["disassembly"][-1].split()[0]
            self.assertEqual(mnemonic, mnemonics[step["address"][2:]])
            # Every check is for equality, and passes.
            self.assertEqual(step.get("taken"), {"je": True, "jne": False, "call": None}[mnemonic])

    def test_other_architectures(self):
        for arch in TRIPLETS:
            with self.subTest(arch):
                steps = self.explain(build("explained.c", FLAGS, arch), options=libraries(arch))
                self.assert_steps(steps)
                self.assertTrue(all(step["disassembly"] for step in steps[:-1]), steps)

    def test_a_long_input_is_still_a_few_steps(self):
        steps = self.explain(build("explained.c", FLAGS.replace("24", "20000")), "--stdin", "20000")
        self.assert_steps(steps, 20000)

    def test_a_result_without_a_branch(self):
        words = ["--call", "is_magic", "--param", "@u32", "--find-return", "u8:1"]
        result = self.solve("found", build("functions.c"), *words)
        [step] = json.loads(clew("explain", result["saved"], "--json").stdout)["steps"]
        self.assertEqual((step["kind"], step["reads"][0]["numbers"]), ("goal", result["inputs"]["params"]))


if __name__ == "__main__":
    unittest.main()
