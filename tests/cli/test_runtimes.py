"""Default builds for C++, Rust and musl, solved with no options."""

import subprocess
import unittest

from harness import HERE, SCRATCH, Case, build, emulator, libraries, run_answer


class Runtimes(Case):
    def assert_solved(self, program, *words, arch="x86_64"):
        result = self.solve(
            "found", program, "--find-output", "Granted", "--jobs", "1", *libraries(arch), *words
        )
        self.assertIn(b"Granted", run_answer(program, result["inputs"], emulator(arch)).stdout)
        # Without summaries, each of these takes thousands.
        self.assertLess(result["stats"]["paths"], 1000)

    def test_cpp_streams_containers_and_exceptions(self):
        for flags, arch in [("-O0", "x86_64"), ("-O2", "i686")]:
            for check in ["doors", "lines", "command", "unsynchronised", "overflow"]:
                with self.subTest(flags=flags, arch=arch, check=check):
                    self.assert_solved(build("runtime.cpp", flags, arch), "--", check, arch=arch)

    def test_static_cpp(self):
        self.assert_solved(build("runtime.cpp", "-O2 -static"), "--", "lines")

    def test_cpp_proof(self):
        self.solve("unreachable", build("runtime.cpp", "-O0"), "--find-output", "Granted", "--", "impossible")

    def test_rust(self):
        for flags in [[], ["-O", "-Cstrip=symbols"]]:
            with self.subTest(flags=flags):
                subprocess.run(["rustc", *flags, HERE / "guests/runtime.rs", "-o", "rust"], check=True)
                self.assert_solved(SCRATCH / "rust")

    def test_rust_that_reads_to_the_end(self):
        subprocess.run(["rustc", "-O", HERE / "guests/read_to_end.rs", "-o", "to_end"], check=True)
        self.assert_solved(SCRATCH / "to_end")

    def test_musl(self):
        for flags, options in [([], []), ([], ["--no-libs"]), (["-static"], []), (["-static", "-s"], [])]:
            with self.subTest(flags=flags, options=options):
                subprocess.run(
                    ["musl-gcc", "-O2", *flags, HERE / "guests/runtime.c", "-o", "musl"], check=True
                )
                self.assert_solved(SCRATCH / "musl", *options)

    def test_exception_flags_of_floats_are_a_gap_after_arithmetic(self):
        source = SCRATCH / "flags.c"
        source.write_text(
            "#include <fenv.h>\nvolatile double x = 1;\n"
            "int main(void) { if (DIVIDES) x /= 3; return fetestexcept(FE_INEXACT) != 0; }\n"
        )
        idle, dividing = (build(source, f"-O1 -DDIVIDES={divides} -lm") for divides in (0, 1))
        self.assertEqual([subprocess.run([program]).returncode for program in (idle, dividing)], [0, 1])
        self.solve("unreachable", idle, "--find-exit", "1")
        result = self.solve("unknown", dividing, "--find-exit", "1")
        self.assertIn("exception flags", result["reasons"][0])


if __name__ == "__main__":
    unittest.main()
