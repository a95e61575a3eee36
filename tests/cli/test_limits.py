"""Guests that do not end, and verdicts that must stay unknown."""

import json
import os
import pty
import signal
import subprocess
import unittest

from harness import CLEW, SANITIZED, Case, build, clew


class Unruly(Case):
    def reasons(self, how, *words, flags="-O1"):
        return " ".join(
            self.solve("unknown", build("unruly.c", flags), "--find-output", "lucky", *words, "--", how)[
                "reasons"
            ]
        )

    def test_the_time_limit_holds_while_a_run_waits_for_input(self):
        silent, _ = os.pipe()
        self.assertEqual(
            subprocess.call([CLEW, "run", build("goals.c"), "--timeout", "0.3"], stdin=silent), 3
        )

    def test_no_path_starves_the_others(self):
        for how in ["loop", "fork", "allocate", "recurse", "factor"]:
            for jobs in "12":
                with self.subTest(how=how, jobs=jobs):
                    self.solve("found", build("unruly.c"), "--find-output", "calm", "--jobs", jobs, "--", how)

    def test_the_time_limit_holds_and_the_cause_is_named(self):
        for how, cause in [
            ("loop", "a long run without a fork"),
            ("factor", "the solver had not decided"),
            ("fork", "had not yet come to"),
        ]:
            with self.subTest(how):
                words = ["--find-output", "lucky", "--", how]
                self.assert_at_time_limit(f"time limit.*{cause}", build("unruly.c"), *words)
        self.assertEqual(
            clew("run", build("unruly.c"), "--timeout", "0.3", "--", "loop", input=b"abc").returncode, 3
        )

    @unittest.skipIf(SANITIZED, "the sanitizer holds on to freed memory")
    def test_endless_allocation_ends_only_its_path(self):
        reasons = self.reasons("allocate", "--max-memory", "400M", "--jobs", "1")
        self.assertIn("wrote to more than 100 MiB", reasons)
        self.assertNotIn("memory limit", reasons)

    def test_what_could_have_decided_a_branch_prevents_unreachable(self):
        causes = {
            "clock": "the time",
            "random": "random bytes",
            "file": "--file secret.txt",
            "syscall": "system call acct",
            "drain": "default 4096 bytes",
        }
        for flags in ["-O1", "-O1 -static"]:
            for how, cause in causes.items():
                with self.subTest(how=how, flags=flags):
                    self.assertIn(cause, self.reasons(how, flags=flags))
            for how in ["heap", "recurse"]:
                self.solve("unreachable", build("unruly.c", flags), "--find-output", "lucky", "--", how)

    def test_a_signal_prints_what_is_known_after_the_progress_line(self):
        for number in [signal.SIGINT, signal.SIGTERM]:
            screen, terminal = pty.openpty()
            words = [CLEW, "solve", build("unruly.c"), "--find-output", "lucky", "--json", "--", "loop"]
            with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=terminal) as process:
                self.assertIn(b"instructions", os.read(screen, 200))
                process.send_signal(number)
                self.assertIn("it was interrupted", json.load(process.stdout)["reasons"])
            self.assertEqual(process.returncode, 3)


if __name__ == "__main__":
    unittest.main()
