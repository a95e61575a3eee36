"""The engine does not keep the exception flags of floats, and no verdict may rest on that."""

import subprocess
import unittest

from harness import TRIPLETS, Case, build, clew, emulator, libraries

WIN = ["--stdin", "1", "--find-output", "WIN"]


def guest(flags="-O1", arch="x86_64"):
    return build("float_flags.c", f"{flags} -Wl,--no-as-needed -lm", arch)


def real_output(program, arch, mode):
    return subprocess.run([*emulator(arch), program, mode], input=b"0", capture_output=True).stdout


class FloatFlags(Case):
    def assert_open(self, program, arch, mode, *words):
        self.assertEqual(real_output(program, arch, mode), b"WIN\n")
        result = self.solve("unknown", program, *libraries(arch), *WIN, *words, "--", mode)
        self.assertIn("exception flags", str(result["reasons"]))

    def test_a_read_keeps_the_verdict_open(self):
        for arch in TRIPLETS:
            program = guest(arch=arch)
            for mode in ["call", "register"]:
                with self.subTest(mode, arch=arch):
                    self.assert_open(program, arch, mode)

    def test_so_does_every_way_to_read_them(self):
        for flags in ["-O1", "-O1 -static", "-O1 -static -s"]:
            program = guest(flags)
            for mode in ["call", "register", "clear", "environment"]:
                for words in [[], ["--no-summaries"]]:
                    with self.subTest(mode, flags=flags, words=words):
                        self.assert_open(program, "x86_64", mode, *words)

    def test_libraries_and_fast_math_only_keep_them(self):
        for arch in TRIPLETS:
            with self.subTest(arch):
                self.solve(
                    "unreachable", guest("-O1 -ffast-math", arch), *libraries(arch), *WIN, "--", "sine"
                )

    def test_functions_that_round_once_by_the_inexact_flag(self):
        # A result that is rounded once is the same everywhere. Only x86-64 prints the last line.
        real = real_output(guest(), "x86_64", "round").splitlines()
        self.assertEqual(real[2], b"0x1.002002p+0 0x1.0000006000001p+0 0x1.000002p+0")
        for arch in TRIPLETS:
            with self.subTest(arch):
                ours = clew("run", guest(arch=arch), *libraries(arch), "--", "round").stdout
                self.assertEqual(ours.splitlines(), real if arch == "x86_64" else real[:3])


if __name__ == "__main__":
    unittest.main()
