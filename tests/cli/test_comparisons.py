"""The numbers that string comparisons return differ between libraries, and verdicts follow the real one."""

import subprocess
import unittest

from harness import Case, build, clew, emulator, libraries


class Comparisons(Case):
    def test_the_result_is_the_librarys_own(self):
        for arch in ["x86_64", "aarch64", "mips", "powerpc"]:
            program = build("orders.c", "-O1 -fno-builtin", arch)
            for how in "mns":
                with self.subTest(arch=arch, how=how):
                    prefix = ["qemu-x86_64", "-cpu", "max"] if arch == "x86_64" else emulator(arch)
                    real = int(subprocess.check_output([*prefix, program, how], input=b"k"))
                    words = [program, *libraries(arch), "--stdin", "1", "--find-exit", "42", "--", how]
                    # The replay has x86-64's memcmp for an old processor, which gives another number.
                    self.solve("unknown" if (arch, how) == ("x86_64", "m") else "found", *words, str(real))
                    self.assertIn(clew("solve", *words, str(real + 1)).returncode, [1, 3])
                    self.solve("unreachable", *words, "-1")


if __name__ == "__main__":
    unittest.main()
