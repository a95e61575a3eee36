"""Clew's own calls, checked against the real programs, and `python -m clew`."""

import ast
import os
import signal
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import clew
from harness import HERE, SCRATCH, build

CRACKME = build(HERE.parent.parent / "examples/crackme.c", "-O1 -g")
GUEST = build(Path(__file__).resolve().parent / "guests/commands.c", "-O1 -no-pie")


def python(*words):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=120)


def address_of(symbol):
    lines = subprocess.check_output(["nm", GUEST], text=True).splitlines()
    return next(int(line.split()[0], 16) for line in lines if line.endswith(f" {symbol}"))


class Commands(unittest.TestCase):
    def test_solve_replay_and_explain(self):
        solution = clew.solve(CRACKME, find_output=b"granted", avoid_output=["denied", "Who"], output="kept")
        self.assertIn(b"granted", subprocess.check_output([CRACKME], input=solution.inputs.stdin))
        self.assertIn(f"Inputs(stdin={solution.inputs.stdin!r})", repr(solution))
        self.assertTrue(str(solution).startswith("found: "))
        self.assertIn(b"granted", clew.replay(solution).output)
        steps = clew.explain("kept", jobs=1).steps
        self.assertIn("crackme.c:15", [step.source for step in steps])
        self.assertEqual({reading.input for step in steps for reading in step.reads}, {"stdin"})

    def test_arguments_variables_and_files(self):
        solution = clew.solve(
            GUEST, ["@sym:4"], env={"KEY": "@sym:4"}, file={"key": 4}, find=address_of("win")
        )
        inputs = solution.inputs
        Path("key").write_bytes(inputs.files["key"])
        self.assertEqual(subprocess.check_output([GUEST, *inputs.args], env=inputs.env), b"win\n")
        self.assertFalse(Path("clew-out").exists())
        self.assertRaisesRegex(clew.Error, "no saved input", clew.replay, solution)

    def test_calls_and_verdicts(self):
        solution = clew.solve(GUEST, call="square", param="@u8", find_return=49, answers=3)
        self.assertEqual(([answer.params for answer in solution.answers], solution.exhaustive), ([[7]], True))
        none = clew.solve(GUEST, call="square", param="@u8", find_return=50)
        self.assertEqual((none.status, bool(none)), ("unreachable", False))
        self.assertRaisesRegex(LookupError, "unreachable", lambda: none.inputs)
        self.assertEqual(clew.run(GUEST, call=address_of("square"), param=12).ending.result, 144)

    def test_explore(self):
        found = clew.explore(GUEST, call="share", param="@u8", output="explored")
        (bug,) = found.bugs
        self.assertEqual(
            (bug.kind, bug.inputs.params, bug.backtrace[0].function), ("division-by-zero", [7], "share")
        )
        self.assertTrue(clew.replay(bug))
        tests = clew.explore(CRACKME, stdin=24, timeout=30).tests
        outputs = [
            subprocess.run([CRACKME], input=test.inputs.stdin, capture_output=True).stdout for test in tests
        ]
        self.assertIn(b"Name and serial: Access denied\n", outputs)
        (abort,) = clew.explore(GUEST, sym_args=(2, 2, 1)).bugs
        self.assertEqual((abort.kind, len(abort.inputs.args)), ("abort", 2))
        self.assertRaisesRegex(TypeError, "a tuple of MIN MAX N", clew.explore, GUEST, sym_args=3)

    def test_run(self):
        native = subprocess.run([CRACKME], input=b"\0\xff 1", capture_output=True)
        run = clew.run(CRACKME, stdin=b"\0\xff 1", no_jit=True, timeout=None)
        self.assertEqual((run.output, run.ending.exit_code), (native.stdout, native.returncode))
        self.assertEqual(clew.run(GUEST, call="abort").ending.signal, signal.SIGABRT)

    def test_values_stay_values(self):
        for text in ("--", "--json", "-x", "[a,b]", "a=b c"):
            self.assertEqual(clew.run("/bin/echo", ["x", text], argv0=text).output, f"x {text}\n".encode())
            self.assertTrue(clew.solve("/bin/echo", ["x", text], stdin=1, find_output=text))

    def test_mistakes_are_named(self):
        for kind, message, options in [
            (TypeError, "no option 'fnid'", {"fnid": "main"}),
            (TypeError, "no option 'help'", {"help": True}),
            (TypeError, "find_crash takes True or False", {"find_crash": "yes"}),
            (TypeError, "stdin takes N", {"stdin": True}),
            (TypeError, "find takes PLACE", {"find": lambda state: True}),
            (TypeError, "args is a list", {"args": "abc"}),
            (clew.Error, "nowhere", {"find": "nowhere"}),
            (clew.Error, "--jobs takes a number", {"find": "main", "jobs": -1}),
        ]:
            self.assertRaisesRegex(kind, message, clew.solve, CRACKME, **options)
        self.assertRaisesRegex(clew.Error, "-absent", clew.run, "-absent")

    def test_threads_solve_at_once(self):
        with ThreadPoolExecutor(3) as pool:
            self.assertTrue(all(pool.map(lambda _: clew.solve(CRACKME, find_output="granted"), range(6))))

    def test_ctrl_c_arrives_from_another_thread(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for call, goal in ((clew.solve, {"find": "win"}), (clew.run, {})):
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            self.assertRaises(KeyboardInterrupt, call, GUEST, call="spin", **goal)
        self.assertEqual(clew.solve(GUEST, call="spin", find="win", timeout=0.1).status, "unknown")

    def test_python_exits_while_a_daemon_thread_solves(self):
        script = """if True:
            import sys, threading, time, clew
            def solve(solve=clew.solve):
                while True:
                    solve(sys.argv[1], find_output="granted", jobs=1, no_cache=True)
            threading.Thread(target=solve, daemon=True).start()
            time.sleep(float(sys.argv[2]))
        """
        for delay in range(5, 100, 10):
            done = python("-c", script, CRACKME, str(delay / 1000))
            self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_trace_stability_and_compare(self):
        program = build(HERE.parent.parent / "examples/late_binding.c", "-O1 -g")
        result = clew.stability(program, function="print_me")
        (cause,), (found,) = result.causes, result.divergences
        self.assertEqual(
            (bool(result), cause.name, cause.writer.function), (False, "cached_length", "print_me")
        )
        self.assertTrue(clew.stability(program, function="print_me", **cause.fix))
        calls = clew.trace(
            program, function="print_me", split=True, module=program.name, env={"LD_BIND_NOW": 1}
        )
        self.assertIn(b"Print me", calls.output)
        self.assertEqual([other.branch for other in clew.compare(*calls.files).divergences], [found.branch])

    def test_batch(self):
        Path("targets").write_text(
            f"solve {CRACKME} --find-output granted\nexplore {GUEST} --call share --param @u8\n"
        )
        result = clew.batch("targets", jobs=1, timeout=600, output="nightly")
        self.assertEqual(
            [(target.line, target.status, target.bugs) for target in result.targets],
            [(1, "found", 0), (2, "complete", 1)],
        )
        self.assertEqual((result.status, result.saved), ("complete", "nightly"))

    def test_the_stub_lists_the_options(self):
        keywords = {}
        for node in ast.parse(Path(clew.__file__).with_name("_options.pyi").read_text()).body:
            if isinstance(node, ast.ClassDef):
                own = {line.target.id.rstrip("_").replace("_", "-") for line in node.body}
                keywords[node.name] = own.union(*(keywords.get(base.id, ()) for base in node.bases))
        for command, kind in [
            ("solve", "Solve"),
            ("explore", "Explore"),
            ("run", "Launch"),
            ("replay", "Replay"),
            ("explain", "Common"),
            ("trace", "Trace"),
            ("stability", "Stability"),
            ("compare", "Compare"),
            ("batch", "Batch"),
            ("profile", "Profile"),
            ("driver", "Driver"),
            ("reverse", "Driver"),
        ]:
            unlisted = {"json", "stdin"} if command == "profile" else {"json"}
            self.assertEqual(keywords[f"{kind}Options"], set(clew._native.spellings(command)) - unlisted)


class Importing(unittest.TestCase):
    def test_importing_loads_nothing_else(self):
        done = python(
            "-c", "import sys; before = {*sys.modules}; import clew; print({*sys.modules} - before)"
        )
        self.assertEqual(done.stdout, "{'clew'}\n")
        self.assertRaisesRegex(AttributeError, "does not provide clew.nothing", lambda: clew.nothing)

    def test_a_script_runs_with_its_own_imports(self):
        folder = SCRATCH / "scripts"
        folder.mkdir()
        (folder / "beside.py").write_text("from claripy.ast.bv import BV\n")
        (folder / "script.py").write_text(
            "import sys, angr, angr.claripy.fp, claripy, clew, beside\n"
            "assert angr is clew and angr.claripy is claripy and beside.BV is claripy.BV\n"
            "print(__name__, claripy.__name__, sys.argv)\n"
            "import angr.nothing\n"
        )
        done = python("-m", "clew", "scripts/script.py", "-h")
        self.assertEqual(
            (done.stdout, done.returncode), ("__main__ clew.claripy ['scripts/script.py', '-h']\n", 1)
        )
        self.assertIn('script.py", line 4', done.stderr)
        self.assertIn("Clew does not provide angr.nothing", done.stderr)
        self.assertIn("no script 'absent.py'", python("-m", "clew", "absent.py").stderr)


if __name__ == "__main__":
    unittest.main()
