"""`clew run` against native runs, and the sandbox."""

import os
import random
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import SCRATCH, SYSROOT, Case, build, clew

PERL = 'my %h; $h{$_ % 7} += sqrt($_) for 1 .. 3000; printf("%s %.6f\\n", $_, $h{$_}) for sort keys %h;'


class Run(Case):
    def test_system_programs_give_their_native_output(self):
        choose = random.Random(1)
        Path("data/inner").mkdir(parents=True)
        text = "".join(f"{choose.randrange(9999)} {choose.choice(['ab', 'Cd', 'é'])}\n" for _ in range(9000))
        Path("data/text").write_text(text)
        commands = [
            ["gzip", "-nc", "data/text"],
            ["bzip2", "-c"],
            ["sha512sum", "data/text", "-"],
            ["perl", "-e", PERL],
            ["ls", "-RisF", "data"],
            ["sort", "-n", "data/text"],
            ["sort", "data/missing"],
            ["true"],
            ["cat", "data/text"],
        ]
        for name, *arguments in commands:
            with self.subTest(name):
                program = shutil.which(name)
                native = subprocess.run(
                    [program, *arguments], input=text.encode(), capture_output=True, env={"LC_ALL": "C"}
                )
                ours = clew("run", program, "--mount", "data", "--", *arguments, input=text.encode())
                self.assertEqual((ours.returncode, ours.stderr), (native.returncode, native.stderr))
                self.assertTrue(ours.stdout == native.stdout)

    def test_it_ends_as_the_program_does(self):
        for arch, words in [("x86_64", []), ("i686", ["--sysroot", SYSROOT])]:
            self.assertEqual(
                clew("run", build("goals.c", arch=arch), *words, input=b"e\x05..").returncode, 16
            )
            self.assertEqual(
                clew("run", build("goals.c", arch=arch), *words, input=b"cz..").returncode, -signal.SIGFPE
            )


class Sandbox(Case):
    def lines(self, target, *words):
        return clew("run", build("files.c"), "--env", f"TARGET={target}", *words).stdout.decode().split()

    def setUp(self):
        Path("shown").mkdir(exist_ok=True)
        Path("shown/note").write_text("public")
        Path("secret").write_text("private")

    def test_changes_stay_in_memory(self):
        self.assertEqual(
            self.lines(SCRATCH / "shown/note", "--mount", "shown"),
            ["public", "public", "public+more", "nothing", "public+more"],
        )
        self.assertEqual(Path("shown/note").read_text(), "public")

    def test_only_what_was_given_can_be_read(self):
        os.symlink("../secret", "shown/relative")
        os.symlink(SCRATCH / "secret", "shown/absolute")
        for target in [
            "secret",
            SCRATCH / "secret",
            "shown/../secret",
            "shown/relative",
            "shown/absolute",
            f"/usr/lib/../..{SCRATCH}/secret",
            f"/proc/self/root{SCRATCH}/secret",
        ]:
            with self.subTest(target):
                self.assertEqual(self.lines(target, "--mount", "shown")[:2], ["nothing", "nothing"])
        self.assertEqual(self.lines("secret", "--", "secret")[0], "private")
        self.assertEqual(self.lines("/data/note", "--mount", "shown:/data")[0], "public")

    def test_neither_a_search_nor_a_saved_result_grants_access(self):
        cat = shutil.which("cat")
        self.solve("unknown", cat, "--find-output", "private", "--timeout", "1", "--", "@sym:6")
        folder = self.solve("found", cat, "--find-output", "private", "--", "secret")["saved"]
        self.assertNotIn(b"private", clew("replay", folder).stdout)
        self.assertEqual(clew("replay", folder, "--mount", "secret").returncode, 0)

    def test_no_variable_is_inherited(self):
        self.assertEqual(clew("run", shutil.which("env"), "--env", "A=b").stdout, b"A=b\n")


if __name__ == "__main__":
    unittest.main()
