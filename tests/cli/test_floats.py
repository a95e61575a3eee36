"""Floating-point and vector checks, whose answers must win on the real program."""

import unittest
from pathlib import Path

from harness import Case, build, emulator, libraries, run_answer

POSSIBLE = """absorbed invalid payload negative_zero denormal lost_integer rounding_mode not_associative
    quadratic circle weights interest logistic wide remainder_of sine power logarithm exponential
    system_of_three layer text_equal text_square text_tiny scanned scanned_three""".split()
IMPOSSIBLE = ["never_negative", "never_lost", "never_root", "never_smaller"]
VECTORISED = """bytes rotated_letters widened neighbours words matrix sums scaled looked_up hexadecimal
    searched checksums encrypted""".split()
HOST_FEATURES = set(Path("/proc/cpuinfo").read_text().split())


class Checks(Case):
    def check(self, status, names, source, flags, arch):
        program = build(source, flags, arch)
        sysroot, loader = libraries(arch), emulator(arch)
        for name in names:
            with self.subTest(arch=arch, name=name):
                words = ["--find-output", "WIN", "--jobs", "1", "--timeout", "120", *sysroot, "--", name]
                result = self.solve(status, program, *words)
                if status == "found":
                    self.assertEqual(run_answer(program, result["inputs"], loader).stdout, b"WIN\n")

    def test_floating_point_answers(self):
        for arch in ["x86_64", "i686"]:
            self.check("found", POSSIBLE, "floats.c", "-O1 -lm", arch)

    def test_floating_point_proofs(self):
        for arch in ["x86_64", "i686"]:
            self.check("unreachable", IMPOSSIBLE, "floats.c", "-O1 -lm", arch)

    @unittest.skipUnless({"sse4_2", "aes"} <= HOST_FEATURES, "the host cannot run the answers")
    def test_sse4(self):
        for arch in ["x86_64", "i686"]:
            self.check("found", VECTORISED, "vectors.c", "-O3 -march=x86-64-v2 -mfpmath=sse", arch)

    @unittest.skipUnless({"avx2", "fma", "aes"} <= HOST_FEATURES, "the host cannot run the answers")
    def test_avx2(self):
        self.check("found", [*VECTORISED, "conditional"], "vectors.c", "-O3 -march=x86-64-v3", "x86_64")


if __name__ == "__main__":
    unittest.main()
