"""--solver, with real solvers and with scripts that misbehave."""

import time
import unittest

from harness import SCRATCH, Case, build, run_answer

ALONE = ["--no-link", "bit-blaster", "--no-link", "numeric-search"]
# A script that begins so answers Clew's trial query truly, and no other.
PASSES_TRIAL = 'query=$(cat); case "$query" in *v0_8*) echo "$query" | z3 -in; exit;; esac; '


def script(name, body):
    path = SCRATCH / name
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def is_running(process):
    try:
        with open(f"/proc/{process}/stat") as status:
            return status.read().rpartition(") ")[2][0] != "Z"
    except FileNotFoundError:
        return False


class NamedSolver(Case):
    def ask(self, status, solver, check="quadratic", *words):
        program = build("floats.c", "-O1 -lm")
        options = ["--find-output", "WIN", "--jobs", "1", "--solver", solver, *words]
        result = self.solve(status, program, *options, "--", check)
        if status == "found":
            self.assertEqual(run_answer(program, result["inputs"]).stdout, b"WIN\n")
        return result

    def assert_fault(self, solver, cause):
        self.assertIn(cause, self.ask("error", solver, "payload")["message"])

    def test_real_solvers_need_no_help(self):
        for solver in ["z3", "z3 -in -smt2", "cvc5 --lang smt2"]:
            with self.subTest(solver):
                self.ask("found", solver, "lost_integer", *ALONE)
                self.ask("found", solver, "negative_zero", *ALONE)
                self.ask("unreachable", solver, "never_root", *ALONE)

    def test_it_gets_the_floats_and_its_arguments(self):
        logging = script("a solver", 'tee -a "$1" | z3 -in')
        self.ask("found", f"'{logging}' \"$HOME; log\"", "payload")
        self.assertIn("fp.mul", (SCRATCH / "$HOME; log").read_text())

    def test_one_without_floats_gets_bit_vectors(self):
        body = 'query=$(cat); case "$query" in *FP*) echo unsupported;; *) echo "$query" | z3 -in;; esac'
        self.ask("found", script("plain", body), "lost_integer", *ALONE)

    def test_it_does_the_cross_check(self):
        self.ask("found", "cvc5 --lang smt2", "absorbed", "--cross-check")
        liar = script("contrary", PASSES_TRIAL + "echo unsat")
        self.assertIn("disagrees", self.ask("error", liar, "sine", "--cross-check")["message"])

    def test_a_command_that_cannot_run(self):
        self.assert_fault("no-such-solver --flag", '"no-such-solver" is not a program')
        self.assert_fault(str(SCRATCH), "is not a program")
        self.assert_fault(" ", "is not a program")
        self.assert_fault("z3 'open", "unclosed quote")

    def test_crashes_and_nonsense(self):
        self.assert_fault(script("crash", "kill -SEGV $$"), "ended without an answer")
        self.assert_fault(script("usage", "echo bad option >&2"), 'answered "bad option"')
        self.assert_fault(script("partial", "echo '(error \"x\")'; echo unsat"), "(error")
        self.assert_fault("yes", 'answered "y"')

    def test_lies(self):
        self.assert_fault("echo unsat", "answered unsat to a query that has a solution")
        self.assert_fault("echo sat", "gave no values")
        self.assert_fault("echo 'sat\n((v0_8 #x00))'", "do not satisfy")
        self.assert_fault(script("later", PASSES_TRIAL + "echo unsat"), "has a solution")

    def test_clew_searches_where_the_solver_gives_up(self):
        self.ask("found", "echo unknown")

    def test_a_hanging_solver_is_killed_at_the_deadline(self):
        hanging = script("hang", "sleep 300 & echo $$ $! >> hung; wait")
        start = time.monotonic()
        self.ask("unknown", hanging, "payload", "--timeout", "3", *ALONE)
        self.assertLess(time.monotonic() - start, 30)
        processes = (SCRATCH / "hung").read_text().split()
        self.assertTrue(processes)
        for _ in range(100):
            if not any(map(is_running, processes)):
                break
            time.sleep(0.05)
        self.assertFalse(any(map(is_running, processes)))


if __name__ == "__main__":
    unittest.main()
