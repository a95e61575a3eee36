"""Programs written as crackme authors write them, solved with default options."""

import json
import unittest

from harness import HERE, SANITIZED, SYSROOT, Case, build, run_answer

BUILDS = [("-O0", "x86_64"), ("-O2 -static -s", "x86_64"), ("-O2", "i686")]


class Crackmes(Case):
    def test_each_is_solved_and_the_real_program_agrees(self):
        for source in sorted((HERE.parent / "crackmes").iterdir()):
            case = json.loads(source.read_text().splitlines()[0].removeprefix("// crackme:"))
            for flags, arch in BUILDS[:1] if SANITIZED else BUILDS:
                with self.subTest(source=source.name, flags=flags, arch=arch):
                    program = build(source, flags, arch)
                    sysroot = ["--sysroot", SYSROOT] if arch == "i686" else []
                    loader = (
                        [f"{SYSROOT}/lib/ld-linux.so.2", "--library-path", f"{SYSROOT}/lib"]
                        if sysroot
                        else []
                    )
                    result = self.solve(
                        "found",
                        program,
                        "--find-output",
                        case["success"],
                        "--jobs",
                        "1",
                        *sysroot,
                        *case["options"],
                    )
                    self.assertIn(
                        case["success"].encode(), run_answer(program, result["inputs"], loader).stdout
                    )


if __name__ == "__main__":
    unittest.main()
