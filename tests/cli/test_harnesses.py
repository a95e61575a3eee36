"""Harnesses for KLEE and libFuzzer, against their native builds."""

import functools
import struct
import subprocess
import unittest
from pathlib import Path

from harness import HERE, SCRATCH, Case, build, clew


@functools.cache
def harness(source, *flags):
    program = SCRATCH / f"{Path(source).stem}{''.join(flags)}"
    done = clew("cc", HERE / "guests" / source, "-o", program, *flags)
    assert (done.returncode, done.stderr) == (0, b""), done.stderr
    return program


def read_ktest(path):
    data = memoryview(Path(path).read_bytes())

    def take(size):
        nonlocal data
        taken, data = bytes(data[:size]), data[size:]
        return taken

    def number():
        return struct.unpack(">I", take(4))[0]

    assert (take(5), number()) == (b"KTEST", 3)
    arguments = [take(number()) for _ in range(number())]
    take(8)
    objects = {take(number()).decode(): take(number()) for _ in range(number())}
    assert not data
    return arguments, objects


def replay_natively(program, ktest):
    return subprocess.run([program], env={"KTEST_FILE": ktest}, capture_output=True)


class Klee(Case):
    def test_paths_and_errors_replay_natively(self):
        for flags in (["-Wall", "-Wextra", "-pedantic", "-std=c99"], ["-O2"]):
            program = harness("klee_sorter.c", *flags)
            result = self.explore(program, "--all-paths")
            self.assertEqual(result["status"], "complete")
            bugs = {bug["kind"]: bug["saved"] + "/test.ktest" for bug in result["bugs"]}
            self.assertLessEqual({"reported-error", "assertion"}, set(bugs))
            self.assertNotIn("abort", bugs)
            self.assertIn(b"a != 7000", replay_natively(program, bugs["assertion"]).stderr)
            for test in result["tests"]:
                ktest = f"{result['saved']}/ktests/test{test['number']:06}.ktest"
                objects = read_ktest(ktest)[1]
                self.assertEqual(
                    {name: value.hex() for name, value in objects.items()},
                    {item["name"]: item["bytes"] for item in test["inputs"]["objects"]},
                )
                self.assertNotEqual(objects["a"], struct.pack("<i", 5000))
                self.assertEqual(objects["tag"][1:], b"~")
                if "exit_code" in test["ending"]:
                    self.assertEqual(replay_natively(program, ktest).returncode, test["ending"]["exit_code"])

    def test_ktests_are_seeds(self):
        program = harness("klee_sorter.c")
        first = self.explore(program, "--all-paths")
        self.assertEqual(len(first["tests"]), 8)
        self.assertEqual(
            sorted(bug["kind"] for bug in first["bugs"]), ["assertion", "out-of-bounds", "reported-error"]
        )
        again = self.explore(program, "--seeds", f"{first['saved']}/ktests", "--only-seeds")
        self.assertEqual(again["coverage"], first["coverage"])
        self.assertEqual(
            len(self.explore(program, "--seeds", f"{first['saved']}/ktests/test000001.ktest")["bugs"]), 3
        )

    def test_a_damaged_ktest_is_refused(self):
        program = harness("klee_sorter.c")
        whole = Path(self.explore(program)["saved"], "ktests/test000001.ktest").read_bytes()
        damaged = SCRATCH / "damaged.ktest"
        for data in (whole[:7], whole[:-1], whole[:9] + b"\xff" * 4 + whole[13:], b"KTEXT" + whole[5:]):
            damaged.write_bytes(data)
            self.assert_refused(".ktest file", "explore", program, "--seeds", damaged)
            done = replay_natively(program, damaged)
            self.assertEqual(done.returncode, 2)
            self.assertIn(b".ktest file", done.stderr)

    def test_bitcode_goes_through_clang(self):
        bitcode, program = SCRATCH / "sorter.bc", SCRATCH / "from-bitcode"
        self.assertEqual(
            clew("cc", "-emit-llvm", "-c", HERE / "guests/klee_sorter.c", "-o", bitcode).returncode, 0
        )
        self.assertEqual(clew("cc", bitcode, "-o", program).returncode, 0)
        self.assertEqual(len(self.explore(program)["bugs"]), 3)

    def test_symbolic_arguments_and_files(self):
        program = build("options.c", "-g -O0")
        words = ["--sym-args", "0", "2", "2", "last", "--sym-files", "1", "3", "--sym-stdin", "1"]
        result = self.explore(program, "--", *words)
        self.assertEqual(result["status"], "complete")
        self.assertEqual({len(test["inputs"]["args"]) for test in result["tests"]}, {1, 2, 3})
        objects = read_ktest(result["bugs"][0]["saved"] + "/test.ktest")[1]
        self.assertEqual(list(objects)[2:], ["A_data", "A_data_stat", "stdin", "stdin_stat"])
        del objects["A_data_stat"], objects["stdin_stat"]
        self.assertEqual(objects, {"arg00": b"-f\0", "arg01": b"A\0", "A_data": b"key", "stdin": b"!"})
        again = self.explore(program, "--seeds", f"{result['saved']}/ktests", "--only-seeds", "--", *words)
        self.assertEqual((again["coverage"], len(again["bugs"])), (result["coverage"], 1))
        before = self.explore(program, *words[:4], *words[5:], "--", "last")
        self.assertEqual(before["coverage"], result["coverage"])


class LibFuzzer(Case):
    def test_a_target_is_entered_as_it_stands(self):
        sanitized = harness("fuzz_target.cpp", "-fsanitize=address")
        for program in (harness("fuzz_target.cpp", "-O1"), build("fuzz_target.cpp", "-O1 -shared -fPIC")):
            result = self.explore(program, "--stdin", "32")
            self.assertEqual(len(self.explore(program)["bugs"]), 1)
            self.assertEqual(
                (result["status"], [bug["kind"] for bug in result["bugs"]]), ("complete", ["out-of-bounds"])
            )
            saved = result["bugs"][0]["saved"]
            self.assertIn(
                b"heap-buffer-overflow",
                subprocess.run([sanitized, f"{saved}/stdin"], capture_output=True).stderr,
            )
            self.assertEqual(clew("replay", saved).returncode, 0)

    def test_a_missing_compiler_is_named(self):
        self.assert_refused("no-such-compiler", "cc", "--compiler", "no-such-compiler", "a.c")


if __name__ == "__main__":
    unittest.main()
