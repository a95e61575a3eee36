"""Units, consistency models, contracts and selectors, judged on the real program."""

import functools
import json
import signal
import subprocess
import unittest
from pathlib import Path

from harness import CLEW, HERE, SCRATCH, Case, build, clew, libraries, run_answer
from manual import ROOT

MODELS = ["sc-ce", "sc-ue", "sc-se", "lc", "rc-oc", "rc-cc"]
FLAGS = "-O1 -g"


def guest(flags=FLAGS, arch="x86_64"):
    return build("selected.c", flags, arch)


def exits(result):
    return sorted({test["ending"]["exit_code"] for test in result["tests"]})


def written(name, text):
    (SCRATCH / name).write_text(text)
    return SCRATCH / name


class Selecting(Case):
    def paths(self, name, *words):
        return self.explore(guest(), "--stdin", "16", *words, "--", name)


class Models(Case):
    def test_each_model_adds_one_path(self):
        program = build(ROOT / "examples/consistency.c", FLAGS)
        real = {subprocess.run([program], input=bytes([byte])).returncode for byte in range(256)}
        reached = {}
        for model in MODELS:
            words = ["--unit", "unit", "--consistency", model, "--stdin", "1", "-j1", "--json"]
            verdicts = {
                code: json.loads(clew("solve", program, "--find-exit", str(code), *words).stdout)
                for code in range(1, 8)
            }
            reached[model] = {code for code, verdict in verdicts.items() if "inputs" in verdict}
            for code, verdict in verdicts.items():
                with self.subTest(model=model, code=code):
                    self.assertEqual(verdict["consistency"], model)
                    if verdict["status"] == "unreachable":
                        self.assertNotIn(code, real)
                    if code in reached[model]:
                        self.assertEqual(verdict["status"], "found" if code in real else "candidate")
                        self.assertEqual("injected" in verdict, code not in real)
                    if verdict["status"] == "found":
                        self.assertEqual(run_answer(program, verdict["inputs"]).returncode, code)
        self.assertEqual(reached, {model: set(range(1, 2 + index)) for index, model in enumerate(MODELS)})
        self.assertEqual(reached["sc-se"], real)


class Units(Selecting):
    def test_a_step_back_frees_each_blocked_branch(self):
        result = self.paths("stepping", "--unit", "stepping")
        self.assertEqual(exits(result), [1, 2, 3, 42])
        self.assertLess(result["stats"]["paths"], 20)
        for test in result["tests"]:
            self.assertEqual(run_answer(guest(), test["inputs"]).returncode, test["ending"]["exit_code"])
        self.assertEqual(exits(self.paths("stepping", "--unit", "stepping", "--consistency", "sc-ue")), [1])

    def test_steps_back_on_other_architectures(self):
        for arch in ["i686", "arm", "mips", "ppc64le"]:
            with self.subTest(arch):
                words = ["--stdin", "16", "--unit", "stepping", *libraries(arch), "--", "stepping"]
                self.assertEqual(exits(self.explore(guest(arch=arch), *words)), [1, 2, 3, 42])

    def test_a_result_that_depends_on_a_branch_and_a_guard_before_the_unit(self):
        self.assertIn(42, exits(self.paths("hidden", "--unit", "hidden")))
        self.assertIn(42, exits(self.paths("guarded", "--unit", "hidden")))

    def test_what_depends_on_the_environments_branches_alone(self):
        program = build("dependent.c", FLAGS)
        for kind in "mcnf":
            with self.subTest(kind):
                result = self.explore(program, "--stdin", "16", "--unit", "unit", "--", kind)
                self.assertIn(
                    42, [run_answer(program, test["inputs"]).returncode for test in result["tests"]]
                )

    def test_an_environment_that_does_not_matter_is_given_up(self):
        result = self.paths("audit", "--unit", "main", "--all-paths")
        self.assertEqual(result["status"], "incomplete")
        self.assertIn("outside the unit", result["reasons"][0])
        self.assertLess(len(result["tests"]), 20)

    def test_a_step_back_frees_an_index(self):
        (bug,) = self.paths("indexing", "--unit", "indexing")["bugs"]
        self.assertEqual((bug["kind"], bug["status"]), ("out-of-bounds", "found"))

    def test_solve_widens_before_it_says_unreachable(self):
        words = [guest(), "--stdin", "16", "--unit", "stepping", "-j1"]
        self.solve("unreachable", *words, "--find-exit", "4", "--", "stepping")
        self.solve("unknown", *words, "--find-exit", "42", "--consistency", "sc-ue", "--", "stepping")

    def test_files_modules_and_ranges(self):
        line = next(
            line
            for line in subprocess.check_output(["nm", "-S", guest()], text=True).splitlines()
            if line.endswith(" touching")
        )
        start, size = (int(word, 16) for word in line.split()[:2])
        subprocess.run(["strip", guest(), "-o", SCRATCH / "stripped"], check=True)
        result = self.explore(SCRATCH / "stripped", "--stdin", "1", "--unit", hex(start), "--", "touching")
        self.assertEqual((result["status"], exits(result)), ("complete", [1, 2, 3]))
        for unit in ["selected.c", guest().name, f"{start:#x}+{size}", f"{start:#x}-{start + size - 1:#x}"]:
            result = self.paths("touching", "--unit", unit)
            self.assertEqual((result["status"], exits(result)), ("complete", [1, 2, 3]), unit)

    def test_bad_options(self):
        for cause, *words in [
            ('cannot select "steping"', "--unit", "steping"),
            ("not the start of a function", "--unit", "stepping+5"),
            ("at least one byte", "--unit", "0x1200-0x1100"),
            ("--consistency is sc-ce", "--consistency", "strict"),
            ("need --consistency lc", "--contract", "sensor: returns 1"),
            ("no symbol sensr", "--consistency", "lc", "--contract", "sensr: returns 1"),
            (
                "line 2: the range 3..1 is empty",
                "--contracts",
                written("bad", "# levels\nsensor: returns 3..1"),
            ),
            ("none has no contract", "--contracts", written("none", "")),
            ("not the name of an error", "--contract", "sensor: returns 1 errno ENOPE"),
            ("--influence takes", "--influence", "param1"),
            ('no global "requets"', "--start", "serve", "--symbolic", "*requets"),
            ("holds only pointers", "--start", "serve", "--symbolic", "request->name"),
            ('no global "secrt"', "--touch", "secrt"),
        ]:
            self.assert_refused(cause, "solve", guest(), "--find", "win", *words)


class Contracts(Selecting):
    def test_lc_finds_what_sc_se_cannot(self):
        for arch in ["x86_64", "mips"]:
            program, words = guest(arch=arch), ["--stdin", "6", *libraries(arch)]
            strict = self.explore(program, *words, "--", "careless")
            self.assertEqual((strict["status"], strict["bugs"]), ("complete", []))
            bugs = self.explore(program, *words, "--consistency", "lc", "--", "careless")["bugs"]
            self.assertEqual(
                {
                    (bug["kind"], bug["status"], bug["consistency"], bug["injected"][0]["name"])
                    for bug in bugs
                },
                {("null-dereference", "candidate", "lc", "malloc"), ("abort", "candidate", "lc", "read")},
            )
            corrected = self.explore(program, *words, "--consistency", "lc", "--", "careful")
            self.assertEqual((corrected["status"], corrected["bugs"]), ("complete", []))

    def test_contracts_from_a_file(self):
        contracts = written("contracts", "# in percent\r\nsensor:\treturns 0..100\r\n")
        words = ["--consistency", "lc", "--contracts", contracts, "--unit", "sensing", "--", "sensing"]
        (injected,) = self.solve("candidate", guest(), "--find", "win", *words)["injected"]
        self.assertEqual(injected["description"], "sensor returns 77")
        self.solve("unreachable", guest(), "--find-exit", "2", *words)


class Candidates(Selecting):
    def assert_replays(self, finding, *words):
        done = clew("replay", finding["saved"], "--json", *words)
        again = json.loads(done.stdout)
        self.assertEqual((done.returncode, again["status"]), (0, "candidate"), again)
        self.assertEqual(again["injected"], finding["injected"])

    def test_a_replay_makes_the_injections(self):
        bugs = self.paths("careless", "--consistency", "lc")["bugs"]
        self.assertEqual(len(bugs), 2)
        for bug in bugs:
            self.assertNotIn("command", bug)
            self.assert_replays(bug)
        self.assert_refused("for clew replay", "explain", bugs[0]["saved"])

    def test_each_relaxed_model_on_each_kind_of_program(self):
        programs = {build("dependent.c", FLAGS, arch): libraries(arch) for arch in ["i686", "arm", "mips"]}
        for width in ["x86_64", "i686"]:
            program = SCRATCH / f"dependent-{width}.exe"
            source = HERE / "guests/dependent.c"
            subprocess.run([f"{width}-w64-mingw32-gcc", *FLAGS.split(), source, "-o", program], check=True)
            programs[program] = []
        for program, access in programs.items():
            with self.subTest(program.name):
                words = [program, "--stdin", "16", *access]
                self.assertIn(42, exits(self.explore(*words, "--unit", "unit", "--", "m")))
                (bug,) = self.explore(*words, "--consistency", "lc", "--", "a")["bugs"]
                self.assertEqual(bug["backtrace"][0]["function"], "unit")
                self.assert_replays(bug, *access)
                for model, *more in [("lc", "--contract", "sensor: returns 2..99"), ("rc-oc",), ("rc-cc",)]:
                    selection = ["--unit", "unit", "--consistency", model, *more, "-j1"]
                    found = self.solve("candidate", *words, *selection, "--find-exit", "42", "--", "s")
                    self.assert_replays(found, *access)

    def test_forced_branches_hide_no_real_bug(self):
        program = build("dependent.c", FLAGS)
        words = ["--stdin", "16", "--consistency", "rc-cc", "--unit", "fragile", "--", "b"]
        (bug,) = self.explore(program, *words)["bugs"]
        self.assertEqual(bug["status"], "found")
        self.assertEqual(run_answer(program, bug["inputs"]).returncode, -signal.SIGABRT)


class Parsers(Case):
    def test_a_parsed_structure_becomes_symbolic(self):
        sample = written("sample", "GET /index\n")
        words = ["--stdin-file", sample, "--start", "serve", "--symbolic", "*request"]
        for flags, arch in [("-O0 -g", "x86_64"), ("-O2 -g", "x86_64"), (FLAGS, "i686"), (FLAGS, "mips")]:
            with self.subTest(flags=flags, arch=arch):
                result = self.solve(
                    "found", guest(flags, arch), "--find", "win", *words, *libraries(arch), "--", "serve"
                )
                order = "big" if arch == "mips" else "little"
                kind, length, _ = (bytes.fromhex(data) for data in result["inputs"]["memory"].values())
                self.assertEqual((int.from_bytes(kind, order), int.from_bytes(length, order)), (1234, 77))
                self.assertEqual(clew("replay", result["saved"], *libraries(arch)).returncode, 0)
        self.assertEqual(exits(self.explore(guest(), *words, "--", "serve")), [1, 42])


class Selectors(Selecting):
    def test_touch(self):
        result = self.paths("touching", "--touch", "secret")
        self.assertEqual((result["status"], exits(result)), ("incomplete", [2]))

    def test_influence(self):
        words = ["--call", "weigh", "--param", "@int", "--param", "@int", "--all-paths"]
        self.assertEqual(self.explore(guest(), *words)["stats"]["paths"], 4)
        result = self.explore(guest(), *words, "--influence", "param2")
        self.assertEqual(result["status"], "incomplete")
        self.assertEqual(sorted(int(test["inputs"]["params"][1], 16) > 5 for test in result["tests"]), [0, 1])

    def test_fork_limit(self):
        result = self.paths("audit", "--fork-limit", "audit=5")
        self.assertIn("--fork-limit", result["reasons"][0])
        self.assertEqual(
            result["stats"]["paths"], self.paths("audit", "--fork-limit", "audit=0")["stats"]["paths"] + 5
        )

    def test_polling(self):
        result = self.paths("polling", "--kill-polling", "3", "--unit", "polling")
        self.assertEqual(exits(result), [1])
        self.assertRegex(result["reasons"][0], "seems to poll, at polling")


class Plugins(Selecting):
    @staticmethod
    @functools.cache
    def plugin(source):
        library = SCRATCH / f"{source.stem}.so"
        include = Path(CLEW).parent.parent / "include"
        subprocess.run(
            ["g++", "-std=c++20", "-shared", "-fPIC", f"-I{include}", source, "-o", library], check=True
        )
        return library

    def test_the_example(self):
        source = ROOT / "examples/library/most_calls.cpp"
        self.assertLess(len(source.read_text().splitlines()), 50)
        (plugin,) = self.paths("calling", "--unit", "calling", "--plugin", self.plugin(source))["plugins"]
        self.assertRegex(plugin["report"], r"^3 calls at most, on \d+ paths, with the input 636363")

    def test_the_example_in_a_replay_and_on_other_programs(self):
        words = ["--plugin", self.plugin(ROOT / "examples/library/most_calls.cpp")]
        found = self.solve("found", guest(), "--stdin", "1", "--find", "win", "--", "hidden")
        (plugin,) = json.loads(clew("replay", found["saved"], "--json", *words).stdout)["plugins"]
        self.assertRegex(plugin["report"], r"^\d+ calls at most, on 1 paths, with the input 23$")
        for arch in ["aarch64", "s390x"]:
            selection = ["--stdin", "3", "--unit", "calling", *libraries(arch), *words, "--", "calling"]
            (plugin,) = self.explore(guest(arch=arch), *selection)["plugins"]
            self.assertRegex(plugin["report"], "^3 calls at most, .* 636363$")

    def test_one_that_throws_keeps_the_results(self):
        source = """#include <clew/plugin.h>
            #include <stdexcept>
            CLEW_PLUGIN(on) {
              on.end = [text = on.argument, ends = 0](clew::Path&, const clew::PathEnd&) mutable {
                if (++ends == 3) throw std::runtime_error(text);
              };
            }"""
        library = self.plugin(written("throwing.cpp", source))
        result = self.explore(guest(), "--stdin", "16", "--plugin", f"{library},oops", "--", "audit", code=2)
        self.assertEqual(result["message"], "the plugin throwing failed in end: oops")
        self.assertTrue(result["tests"])

    def test_what_is_no_plugin(self):
        self.assert_refused("cannot load the plugin absent.so", "explore", guest(), "--plugin", "absent.so")
        self.assert_refused("no CLEW_PLUGIN", "explore", guest(), "--plugin", guest("-shared -fPIC"))


if __name__ == "__main__":
    unittest.main()
