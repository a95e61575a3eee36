"""Imports that are first called after a fork, against native runs."""

import subprocess
import unittest

from harness import HERE, SCRATCH, TRIPLETS, Case, emulator, libraries, run_answer


def build_with_library(arch):
    folder = SCRATCH / arch
    folder.mkdir()
    compiler = [f"{TRIPLETS[arch]}-gcc", "-O1", "-fno-builtin", HERE / "guests/late_imports.c"]
    library = [*compiler, "-DLIBRARY", "-shared", "-fPIC", "-o", folder / "liblate.so"]
    subprocess.run([*library, "-DWHOLE"], check=True)
    linking = [f"-L{folder}", "-llate", f"-Wl,-z,lazy,-rpath,{folder}"]
    subprocess.run([*compiler, *linking, "-o", folder / "program"], check=True)
    subprocess.run(library, check=True)
    return folder / "program"


class LazyBinding(Case):
    @classmethod
    def setUpClass(cls):
        cls.programs = {arch: build_with_library(arch) for arch in ("x86_64", "i686")}

    def each_program(self):
        for arch, program in self.programs.items():
            yield arch, program, ["--stdin", "7", "--mount", program.parent, *libraries(arch)]

    def test_calls_get_their_arguments(self):
        for arch, program, options in self.each_program():
            for goal, status in [("--find-exit=42", 42), ("--find=strpbrk", 55)]:
                with self.subTest(arch=arch, goal=goal):
                    found = self.solve("found", program, goal, *options)
                    self.assertEqual(run_answer(program, found["inputs"], emulator(arch)).returncode, status)

    def test_a_missing_symbol_ends_its_path(self):
        for arch, program, options in self.each_program():
            found = self.solve("found", program, "--find-output=undefined symbol", *options, "--", "x")
            self.assertIn(
                b"undefined symbol: lost", run_answer(program, found["inputs"], emulator(arch)).stderr
            )

    def test_the_same_paths_take_fewer_instructions(self):
        for arch, program, options in self.each_program():
            with self.subTest(arch=arch):
                short, whole = (
                    self.explore(program, "--no-merge", *options, *more)["stats"]
                    for more in ([], ["--no-summaries"])
                )
                self.assertEqual(short["paths"], whole["paths"])
                self.assertLess(short["instructions"], whole["instructions"] - 500 * 2**6)


if __name__ == "__main__":
    unittest.main()
