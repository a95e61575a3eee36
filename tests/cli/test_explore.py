"""Bugs and tests of `clew explore`, against sanitizers and native runs."""

import json
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness import CLEW, HERE, SCRATCH, Case, build, clew, libraries, run_answer

SANITIZE = "-g -O0 -fsanitize=address,undefined,float-divide-by-zero -fno-sanitize-recover=all"
HEAP = ["index", "underflow", "size", "string", "unterminated", "copy", "read", "number", "byte", "caseless"]
KINDS = {
    **{f"heap_{name}": "out-of-bounds" for name in HEAP},
    **{f"stack_{name}": "out-of-bounds" for name in ["index", "walk", "string", "scan", "print"]},
    "global_index": "out-of-bounds",
    "after_free": "use-after-free",
    "after_realloc": "use-after-free",
    "double_free": "double-free",
    "invalid_free": "invalid-free",
    "null_pointer": "null-dereference",
    "null_handled": "null-dereference",
    "chosen_array": "out-of-bounds",
    "division": "division-by-zero",
    "assertion": "assertion",
    "aborts": "abort",
    "illegal": "illegal-instruction",
    "jump": "controlled-jump",
    "recursion": "stack-overflow",
}


def source_line(frame):
    return Path(frame["file"]).read_text().splitlines()[frame["line"] - 1]


def own_frame(frames):
    return next(frame for frame in frames if frame.get("function") != "block" and "line" in frame)


class Checks(Case):
    def bug_in(self, name, flags="-g -O0", *words, arch="x86_64"):
        program = build("bugs.c", flags, arch)
        result = self.explore(program, "--stdin", "24", *libraries(arch), *words, "--", name)
        self.assertEqual((result["status"], len(result["bugs"])), ("complete", 1), result)
        return result["bugs"][0]

    def assert_real(self, bug):
        self.assertNotEqual(run_answer(build("bugs.c", SANITIZE), bug["inputs"]).returncode, 0, bug)

    def test_each_bug_is_found_once_and_is_real(self):
        for flags in ("-g -O0", "-g -O2"):
            for name, kind in KINDS.items():
                with self.subTest(flags=flags, name=name):
                    bug = self.bug_in(name, flags)
                    self.assertEqual(bug["kind"], kind)
                    self.assert_real(bug)

    def test_other_architectures_and_static_programs(self):
        for arch, flags in [
            ("x86_64", "-g -O1 -static"),
            *((name, "-g -O1") for name in ("i686", "aarch64", "mips", "riscv64")),
        ]:
            for name in ("heap_string", "global_index", "stack_string", "double_free", "division"):
                with self.subTest(arch=arch, name=name):
                    bug = self.bug_in(name, flags, arch=arch)
                    self.assertEqual(bug["kind"], KINDS[name])
                    self.assert_real(bug)

    def test_a_stripped_program_has_its_heap_and_return_addresses_checked(self):
        for name in ("heap_index", "heap_string", "after_realloc", "double_free"):
            self.assertEqual(self.bug_in(name, "-O1 -s")["kind"], KINDS[name])
        self.assert_real(self.bug_in("stack_smash", "-O1 -s"))
        for name in ("heap_index", "heap_read", "after_realloc", "double_free", "stack_smash"):
            result = self.explore(build("bugs.c", "-O2 -s -static"), "--stdin", "24", "--", name)
            self.assertEqual([bug["kind"] for bug in result["bugs"]], [KINDS.get(name, "out-of-bounds")])
        self.assertEqual(self.explore(build("innocent.cpp", "-O2 -s -static"), "--stdin", "4")["bugs"], [])

    def test_unoptimised_code_is_checked_across_calls(self):
        self.assert_real(self.bug_in("stack_descent"))
        self.assert_real(self.bug_in("global_passed"))

    def test_an_index_that_lands_in_the_next_global(self):
        for name in ("global_neighbour", "global_beyond", "global_either"):
            with self.subTest(name):
                self.assert_real(self.bug_in(name))

    def test_a_division_in_the_library_that_does_not_trap(self):
        self.assert_real(self.bug_in("library_division", arch="aarch64"))

    def test_an_array_that_clang_first_lists_as_a_constant(self):
        program = SCRATCH / "bugs-clang"
        subprocess.run(["clang", "-w", "-g", "-O2", HERE / "guests/bugs.c", "-o", program], check=True)
        (bug,) = self.explore(program, "--stdin", "24", "--", "stack_append")["bugs"]
        self.assert_real(bug)

    def test_a_base_that_lies_in_another_array_raises_no_alarm(self):
        for flags in ("-g -O0", "-g -O0 -no-pie -fno-pie", "-g -O2"):
            for name in ("shifted_index", "one_based"):
                result = self.explore(build("bugs.c", flags), "--stdin", "24", "--", name)
                self.assertEqual((result["status"], result["bugs"]), ("complete", []), (flags, name))

    def test_a_negative_index(self):
        self.assertIn("offset -4 of the local variable table", self.bug_in("stack_before")["description"])

    def test_a_search_runs_off_its_block(self):
        for name in ("heap_word", "heap_span"):
            self.assertNotIn(0, bytes.fromhex(self.bug_in(name)["inputs"]["stdin"])[:4])

    def test_what_the_cxx_library_reads_for_the_program(self):
        bugs = self.explore(build("strings.cpp", "-g -O0"), "--stdin", "2")["bugs"]
        self.assertEqual(sorted(bug["kind"] for bug in bugs), ["out-of-bounds", "use-after-free"])
        for bug in bugs:
            self.assertIn(b"Sanitizer", run_answer(build("strings.cpp", SANITIZE), bug["inputs"]).stderr)

    def test_a_bug_is_explained(self):
        result = json.loads(clew("explain", self.bug_in("double_free")["saved"], "--json").stdout)
        self.assertIn("double-free", result["reached"])
        lines = [step["source_text"] for step in result["steps"] if "free(" in step.get("source_text", "")]
        self.assertEqual(lines, ["if (in[0] == 'a') free(escaped);", "if (in[1] == 'b') free(escaped);"])

    def test_the_buffers_of_a_called_function(self):
        for arch in ("x86_64", "i686"):
            words = [build("bugs.c", "-g -O0", arch), *libraries(arch), "--call", "copy_field"]
            words += ["--param", "@buf:4", "--param", "@len", "--param", "@out:4", "--param"]
            (read,) = self.explore(*words, "@sym:3")["bugs"]
            field = bytes.fromhex(read["inputs"]["params"][0])
            self.assertEqual(field[0], len(field))
            texts = [bug["inputs"]["params"][3] for bug in self.explore(*words, "@sym:6")["bugs"]]
            self.assertEqual((len(texts), max(map(len, texts))), (2, 8))

    def test_an_input_loses_the_records_that_its_bug_does_not_need(self):
        program = build(HERE.parents[1] / "examples/records.c", "-g -O0")
        bugs = self.explore(program, "--stdin", "16", "--strategy", "dfs")["bugs"]
        self.assertEqual(
            {bug["kind"]: bytes.fromhex(bug["inputs"]["stdin"]) for bug in bugs},
            {"division-by-zero": b"REC1A\0", "double-free": b"REC1Q\0Q\0"},
        )

    def test_a_controlled_format(self):
        bug = self.bug_in("format")
        self.assertEqual(bug["kind"], "format-string")
        self.assertIn(b"%n", bytes.fromhex(bug["inputs"]["stdin"])[:4])

    def test_checks_on_request(self):
        program = build("bugs.c", "-g -O0")
        for name, check, kind in [
            ("leak", "leaks", "leak"),
            ("uninitialized", "uninitialized", "uninitialized-read"),
            ("float_division", "float-division", "division-by-zero"),
        ]:
            with self.subTest(name=name):
                self.assertEqual(self.explore(program, "--stdin", "16", "--", name)["bugs"], [])
                bug = self.bug_in(name, "-g -O0", "--check", check)
                self.assertEqual(bug["kind"], kind)
                self.assertEqual(
                    bytes.fromhex(bug["inputs"]["stdin"])[:1],
                    {"leak": b"l", "uninitialized": b"u"}.get(name, b"A"),
                )
        bug = self.bug_in("signed_overflow", "-g -O1 -fsanitize=signed-integer-overflow")
        self.assertEqual(bug["kind"], "signed-overflow")
        self.assert_real(bug)

    def test_innocent_code_raises_no_alarm(self):
        for arch, flags in [
            ("x86_64", "-g -O0"),
            ("x86_64", "-g -O2"),
            ("x86_64", "-O3 -static"),
            ("i686", "-g -O2"),
        ]:
            with self.subTest(arch=arch, flags=flags):
                result = self.explore(build("innocent.cpp", flags, arch), "--stdin", "4", *libraries(arch))
                self.assertEqual((result["status"], result["bugs"]), ("complete", []), result.get("reasons"))

    def test_tail_calls_and_copies_in_one_instruction_raise_no_alarm(self):
        for arch, flags, name in [("aarch64", "-g -O2", "tail_call"), ("s390x", "-g -O0", "whole_copy")]:
            words = [build("bugs.c", flags, arch), *libraries(arch), "--stdin", "16", "--", name]
            self.assertEqual(self.explore(*words)["bugs"], [], arch)

    def test_what_is_not_checked_is_not_complete(self):
        result = self.explore(build("bugs.c", "-g -O0"), "--no-libs", "--stdin", "16", "--", "heap_index")
        self.assertEqual(result["status"], "incomplete")
        self.assertIn("heap is not checked", result["reasons"][0])

    def test_a_report_has_its_lines_and_replays(self):
        bug = self.bug_in("after_free")
        self.assertIn("printf(", source_line(own_frame(bug["backtrace"])))
        self.assertIn("free(", source_line(own_frame(bug["freed"])))
        self.assertIn("block(8)", source_line(own_frame(bug["allocated"])))
        self.assertEqual(bug["backtrace"][-1]["function"], "main")
        for saved in (bug, self.bug_in("global_index", "-O2"), self.bug_in("jump")):
            done = clew("replay", saved["saved"])
            self.assertEqual(done.returncode, 0, done.stdout)
            self.assertIn(saved["description"], done.stdout.decode())

    def test_a_long_input_is_cut(self):
        seed = SCRATCH / "long"
        seed.write_bytes(b"<&" + b"x" * 500)
        (bug,) = self.explore(build("bugs.c", "-g -O0"), "--seeds", seed, "--", "assertion")["bugs"]
        self.assertEqual(bytes.fromhex(bug["inputs"]["stdin"]), b"<&" + b"x" * 14)

    def test_guest_text_cannot_reach_the_terminal(self):
        done = clew("explore", build("bugs.c", "-g -O0"), "--stdin", "16", "--", "aborts")
        self.assertIn(rb"\x1b[2J", done.stdout)
        self.assertNotIn(b"\x1b", done.stdout)


class Tests(Case):
    def test_tests_end_natively_as_stated_and_cover_each_line(self):
        program = build("records.c", "-g -O0")
        result = self.explore(program, "--stdin", "20")
        endings = set()
        for test in result["tests"]:
            stated = test["ending"].get("exit_code", -test["ending"].get("signal", 0))
            self.assertEqual(run_answer(program, test["inputs"]).returncode, stated)
            path = Path(result["saved"], "tests", f"{test['number']:06}.stdin")
            self.assertEqual(path.read_bytes().hex(), test["inputs"]["stdin"])
            endings.add(stated)
        self.assertEqual(endings, {1, 2, 3, 4, 5, 6, -signal.SIGABRT})
        self.assertEqual(result["coverage"]["lines"], result["coverage"]["total_lines"])

    def test_a_test_sees_nothing_of_the_one_before(self):
        for flags in ("-g -O0", "-g -O0 -DEARLY"):
            program = build("early_reader.c", flags)
            result = self.explore(program, "--stdin", "2", "--no-merge")
            self.assertGreater(len(result["tests"]), 3)
            for test in result["tests"]:
                self.assertEqual(run_answer(program, test["inputs"]).returncode, test["ending"]["exit_code"])
            self.assertEqual(result["coverage"]["lines"], result["coverage"]["total_lines"])

    def test_every_path_on_request(self):
        program = build("bugs.c", "-g -O0")
        few, every = (
            self.explore(program, "--stdin", "16", *words, "--", "stack_walk")
            for words in ([], ["--all-paths"])
        )
        counts = {
            bytes.fromhex(test["inputs"]["stdin"])[0] % 18
            for test in every["tests"]
            if len(test["inputs"]["stdin"]) == 32
        }
        self.assertEqual((counts, len(every["tests"])), (set(range(18)), 19))
        self.assertLess(len(few["tests"]), 6)

    def test_workers_find_the_same(self):
        program = build("innocent.cpp", "-g -O0")
        one, two = (
            self.explore(program, "--stdin", "4", "--no-merge", "--no-tests", "--jobs", jobs) for jobs in "12"
        )
        self.assertEqual(
            (one["coverage"], one["stats"]["paths"], one["tests"]),
            (two["coverage"], two["stats"]["paths"], []),
        )

    def test_seeds_lead_past_the_bound(self):
        folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        (folder / "seed").write_bytes(b"a" * 40)
        program = build("records.c", "-g -O0")
        result = self.explore(program, "--stdin", "4", "--seeds", folder)
        self.assertEqual(run_answer(program, result["bugs"][0]["inputs"]).returncode, -signal.SIGABRT)
        alone = self.explore(program, "--seeds", folder, "--only-seeds")
        self.assertEqual([test["ending"]["exit_code"] for test in alone["tests"]], [2])

    def test_a_sync_folder_is_read_and_written_and_a_kill_loses_nothing(self):
        sync, output = (Path(tempfile.mkdtemp(dir=SCRATCH)) for _ in range(2))
        program = build("records.c", "-g -O0")
        queue = sync / "main" / "queue"
        queue.mkdir(parents=True)
        with subprocess.Popen(
            [
                CLEW,
                "explore",
                program,
                "-j1",
                "--stdin",
                "4",
                "--sync",
                sync,
                "-o",
                output,
                "--timeout",
                "300",
            ]
        ) as running:
            for awaited in ("tests/000001.stdin", "bugs/1-abort/bug.json"):
                while running.poll() is None and not (output / awaited).exists():
                    time.sleep(0.02)
                (queue / "id:000000,orig:seed").write_bytes(b"b" * 30)
            running.kill()
        shared = sorted((sync / "clew" / "queue").iterdir())
        self.assertEqual(
            [path.name[:9] for path in shared], [f"id:{number:06}" for number in range(len(shared))]
        )
        codes = {
            subprocess.run([program], input=path.read_bytes(), capture_output=True).returncode
            for path in shared
        }
        self.assertIn(-signal.SIGABRT, codes)
        self.assertEqual(clew("replay", output / "bugs/1-abort").returncode, 0)

    def test_a_limit_is_reported(self):
        words = [build("bugs.c", "-g -O0"), "--timeout", "0.5"]
        self.assertIn("time limit", self.explore(*words, "--", "endless")["reasons"][0])
        self.explore(*words, "--allow-incomplete", "--", "endless", code=0)


class Folders(Case):
    def test_earlier_results_are_never_overwritten(self):
        program = build("records.c", "-g -O0")
        first, second = (
            json.loads(clew("explore", program, "--stdin", "4", "--json").stdout)["saved"] for _ in range(2)
        )
        self.assertNotEqual(first, second)
        self.assert_refused("never overwritten", "explore", program, "--output", first)

    def test_a_write_that_fails_is_an_error(self):
        limited = 'trap "" XFSZ; ulimit -f 0; exec "$@"'
        words = [CLEW, "explore", build("records.c", "-g -O0"), "--stdin", "20", "--no-cache"]
        done = subprocess.run(["sh", "-c", limited, "sh", *words], capture_output=True)
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr.decode(), "cannot write .*: File too large")

    def test_bad_options(self):
        program = build("records.c", "-g -O0")
        self.assert_refused("--check is", "explore", program, "--check", "all")
        self.assert_refused("no seeds", "explore", program, "--seeds", tempfile.mkdtemp(dir=SCRATCH))
        self.assert_refused(
            "exactly one", "explore", program, "--seeds", HERE / "harness.py", "--stdin", "4", "--", "@sym:2"
        )
        self.assert_refused("--sym-args takes", "explore", program, "--", "--sym-args", "1", "2")


if __name__ == "__main__":
    unittest.main()
