"""Default builds of Go, solved with no option but the goal."""

import unittest

from harness import Case, clew, run_answer
from toolchains import default_build


class Go(Case):
    def assert_solved(self, name, *arguments):
        program = default_build(name)
        found = self.solve("found", program, "--find-output", "WIN", "--jobs", "1", "--", *arguments)
        self.assertLess(found["stats"]["paths"], 1000)
        real = run_answer(program, found["inputs"]).stdout
        self.assertIn(b"WIN", real)
        answer, given = bytes.fromhex(found["inputs"]["stdin"]), map(bytes.fromhex, found["inputs"]["args"])
        self.assertEqual(clew("run", program, "--", *given, input=answer).stdout, real)

    def test_each_way_to_read(self):
        for arguments in [[], ["scanner"], ["word"], ["number"], ["argument", "@sym:12"]]:
            with self.subTest(arguments):
                self.assert_solved("line.go", *arguments)

    def test_input_that_nobody_would_type(self):
        program = default_build("line.go")
        found = self.solve("found", program, "--find-output", "WIN", "--", "bytes")
        self.assertIn(b"WIN", run_answer(program, found["inputs"]).stdout)

    def test_the_runtime_on_other_architectures(self):
        native = run_answer(
            default_build("busy.go"), {"files": {}, "stdin": "", "args": [], "env": {}}
        ).stdout
        self.assertIn(b"recovered", native)
        # Code for ARMv5 relies on the kernel's helper page.
        for target in ["amd64", "arm", "mips", "ppc64", "s390x"]:
            with self.subTest(target):
                self.assertEqual(clew("run", default_build("busy.go", target)).stdout, native)

    def test_rust_threads(self):
        self.assert_solved("line.rs")


if __name__ == "__main__":
    unittest.main()
