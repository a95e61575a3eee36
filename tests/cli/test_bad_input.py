"""Bad files and options get exit status 2 and a message that names the cause."""

import random
import subprocess
import unittest
from pathlib import Path

from harness import Case, build, clew


class BadInput(Case):
    def test_files(self):
        whole = build("goals.c").read_bytes()
        files = {
            "empty": b"",
            "truncated": whole[:900],
            "script": b"#!/bin/sh\n",
            "Windows": b"MZ" + bytes(200),
            "architecture": whole[:18] + b"\x2b\0" + whole[20:],
        }
        for cause, contents in files.items():
            Path("file").write_bytes(contents)
            with self.subTest(cause):
                self.assert_refused(cause, "solve", "file", "--find-crash")
                self.assert_refused(cause, "run", "file")
        self.assert_refused("No such file", "solve", "missing", "--find-crash")
        self.assert_refused("folder", "solve", ".", "--find-crash")
        self.assertIn("missing", self.solve("error", "missing", "--find-crash")["message"])

    def test_variants_of_mips(self):
        whole = build("goals.c", arch="mipsel").read_bytes()
        for cause, flags in {
            "release 6": 0x90001000,
            "n32": 0x80000020,
            "float registers": 0x70001200,
        }.items():
            Path("file").write_bytes(whole[:36] + flags.to_bytes(4, "little") + whole[40:])
            self.assert_refused(cause, "run", "file")

    def test_libraries(self):
        Path("part.c").write_text("int part(void) { return 0; }")
        Path("whole.c").write_text("int part(void); int main(void) { return part(); }")
        subprocess.run(
            "gcc -shared part.c -o libpart.so && gcc whole.c -L. -lpart -o whole", shell=True, check=True
        )
        self.assert_refused("a library", "solve", "libpart.so", "--find", "part")
        self.assert_refused("libpart.so", "solve", "whole", "--find-crash")
        self.assertEqual(clew("run", "whole", "--mount", "libpart.so:/usr/lib/libpart.so").returncode, 0)
        self.assert_refused("dynamic loader", "run", "whole", "--sysroot", ".")

    def test_options(self):
        cases = {
            "no goal": [],
            "no symbol tresure": ["--find", "tresure"],
            "not in the code": ["--find", "0x999999"],
            "no line table": ["--find", "goals.c:6"],
            "is empty": ["--find-output", ""],
            "its size cannot be": ["--find-crash", "--stdin", "-4"],
            "PATH:N": ["--find-crash", "--file", "key"],
            "NAME=VALUE": ["--find-crash", "--env", "HOME"],
            "--timeout takes a number": ["--find-crash", "--timeout", "nan"],
            "K, M, G or T": ["--find-crash", "--max-memory", "lots"],
            "the mount": ["--find-crash", "--mount", "nowhere"],
            "after --": ["--find-crash", "@sym:4"],
        }
        for cause, words in cases.items():
            with self.subTest(cause):
                self.assert_refused(cause, "solve", build("goals.c"), *words)

    def test_saved_results(self):
        for cause, text in {
            "not a saved result": "{",
            "has format 9": '{"clew_result": 9}',
            "nests more than 64 deep": "[" * 100_000,
        }.items():
            Path("result.json").write_text(text)
            self.assert_refused(cause, "replay", "result.json")

    def test_damaged_headers_never_crash_the_engine(self):
        whole, choose = build("goals.c").read_bytes(), random.Random(1)
        for _ in range(60):
            damaged = bytearray(whole)
            for _ in range(4):
                damaged[choose.choice([choose.randrange(4, 1400), -choose.randrange(1, 3000)])] = (
                    choose.choice([0, 1, 0x80, 0xFF])
                )
            Path("damaged").write_bytes(damaged)
            done = clew("solve", "damaged", "--find", "treasure", "--timeout", "2")
            self.assertIn(done.returncode, range(4), done.stderr)
            self.assertNotRegex(done.stderr, rb"fault in Clew|Sanitizer|runtime error")


if __name__ == "__main__":
    unittest.main()
