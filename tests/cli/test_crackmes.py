"""Programs written as crackme authors write them, solved with default options."""

import json
import unittest

from harness import HERE, SANITIZED, TRIPLETS, Case, build, emulator, libraries, run_answer

CRACKMES = sorted((HERE.parent / "crackmes").iterdir())
# qemu-user has no ptrace.
NATIVE_ONLY = {"xtea_ptrace.c"}


class Crackmes(Case):
    def assert_solved(self, source, flags, arch):
        case = json.loads(source.read_text().splitlines()[0].removeprefix("// crackme:"))
        with self.subTest(source=source.name, flags=flags, arch=arch):
            program = build(source, flags, arch)
            options = ["--find-output", case["success"], "--jobs", "1", *libraries(arch), *case["options"]]
            result = self.solve("found", program, *options)
            real = run_answer(program, result["inputs"], emulator(arch))
            self.assertIn(case["success"].encode(), real.stdout)

    def test_each_is_solved_on_x86(self):
        builds = [("-O0", "x86_64"), ("-O2 -static -s", "x86_64"), ("-O2", "i686")]
        for source in CRACKMES:
            for flags, arch in builds[:1] if SANITIZED else builds:
                self.assert_solved(source, flags, arch)

    def test_each_is_solved_on_other_architectures(self):
        builds = [("-O2", arch) for arch in TRIPLETS if arch not in ("x86_64", "i686")]
        builds += [
            ("-O3 -march=armv8.3-a -mbranch-protection=standard", "aarch64"),
            ("-O3 -marm -mfpu=neon", "arm"),
        ]
        sources = [source for source in CRACKMES if source.suffix == ".c" and source.name not in NATIVE_ONLY]
        # Each build gets a third of them, and each of them a third of the builds.
        for turn, (flags, arch) in enumerate(builds):
            for source in sources[turn % 3 :: 9 if SANITIZED else 3]:
                self.assert_solved(source, flags, arch)


if __name__ == "__main__":
    unittest.main()
