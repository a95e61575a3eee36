"""Staged inversion. Each answer is judged by the real program."""

import unittest
import xml.etree.ElementTree as ET
from pathlib import Path

from harness import Case, build, emulator, libraries, run_answer

WORDS = ("--stdin", "800", "--find-output", "WIN", "--jobs", "1", "--timeout", "120")


class Inversion(Case):
    def assert_wins(self, program, *words, arch="x86_64"):
        result = self.solve("found", program, *WORDS, *libraries(arch), *words)
        self.assertEqual(run_answer(program, result["inputs"], emulator(arch)).stdout, b"WIN\n")

    def test_three_decoders_need_no_options(self):
        for flags in ("-O0", "-O2"):
            with self.subTest(flags):
                self.assert_wins(build("decoders.c", flags))

    def test_other_architectures(self):
        for arch in ("aarch64", "mips"):
            with self.subTest(arch):
                self.assert_wins(build("decoders.c", "-O2", arch), arch=arch)

    def test_each_way_in(self):
        ways = {
            "READ": ["--stdin", "500"],
            "GROWING": ["--stdin", "500"],
            "IN_PLACE": ["--stdin", "400"],
            "DEFLATED -lz": ["--stdin", "200"],
            "IN_FILE": ["--file", "in.txt:500"],
            "ARGUMENT": ["--", "@sym:400"],
        }
        for way, words in ways.items():
            with self.subTest(way):
                program = build("chains.c", f"-O2 -D{way}")
                result = self.solve("found", program, *WORDS[2:], *words)
                self.assertEqual(run_answer(program, result["inputs"]).stdout, b"WIN\n")

    def test_named_stages_and_a_sample(self):
        Path("sample").write_text(b"B2FiY2RlZmdo".hex())
        stages = ("--stage", "from_base64", "--stage", "from_runs")
        self.assert_wins(build("decoders.c", "-O0"), "--sample", "sample", *stages)

    def test_graphs_show_each_decoder_and_keep_guest_text_as_text(self):
        program = Path('a<b>&"c').resolve()
        program.write_bytes(build("decoders.c", "-O0").read_bytes())
        program.chmod(0o755)
        for name in ("stages.dot", "stages.svg"):
            self.assert_wins(program, "--stage-graph", name)
        dot = Path("stages.dot").read_text()
        self.assertRegex(dot, r"(?s)from_hex.*from_base64.*from_runs.*must hold 200 bytes")
        self.assertNotIn(program.name, dot)
        self.assertIn(program.name, "".join(ET.parse("stages.svg").getroot().itertext()))

    def test_bad_options_are_refused(self):
        program = build("decoders.c", "-O0")
        self.assert_refused("no_such_stage", "solve", program, *WORDS, "--stage", "no_such_stage")
        self.assert_refused("missing", "solve", program, *WORDS, "--sample", "missing")


if __name__ == "__main__":
    unittest.main()
