"""`clew stability` on functions whose causes are known."""

import functools
import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import HERE, Case, build, clew, libraries

EXAMPLES = HERE.parent.parent / "examples"
STABLE = [
    "steady",
    "counts_in_vain",
    "draws_in_vain",
    "seeds_each_time",
    "by_variable",
    "checks_overlap",
    "aligns",
]
CAUSES = {
    "draws": ("random", "rand"),
    "rarely": ("random", "read"),
    "salts_table": ("random", "rand"),
    "passes_flag": ("random", "rand"),
    "by_the_day": ("time", "time|clock_gettime"),
    "by_process": ("environment", "getpid"),
    "sets_variable": ("environment", "SEEN"),
    "orders_blocks": ("address", "malloc"),
    "makes_folder": ("environment", "mkdir"),
    "flushes_late": ("state", "since_flush"),
    "caches": ("state", "table"),
    "hashes_pointer": ("address", "malloc"),
    "hashes_local": ("address", "the stack"),
    "reads_unwritten_heap": ("uninitialized", "malloc"),
    "reads_unwritten_stack": ("uninitialized", "the stack"),
    "races": ("thread", "the schedule"),
}


def line_of(text, source=HERE / "guests/unsteady.c"):
    (number,) = (number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line)
    return f"{source.name}:{number}"


@functools.cache
def build_for_windows(arch, name):
    program = Path(f"{Path(name).stem}-{arch}.exe")
    subprocess.run([f"{arch}-w64-mingw32-gcc", "-O1", "-g", "-w", EXAMPLES / name, "-o", program], check=True)
    return program


def causes_of(result):
    return [(cause["kind"], cause["name"]) for cause in result["causes"]]


class Stability(Case):
    def check(self, status, program, *words, **options):
        done = clew("stability", program, "--json", *words, **options)
        result = json.loads(done.stdout)
        self.assertEqual(result["status"], status, result)
        self.assertEqual(done.returncode, {"stable": 0, "unstable": 1, "incomplete": 3}[status])
        return result

    def target(self, status, name, *words, calls=1, flags="-O0 -g", arch="x86_64", **options):
        words = ["--function", name, *libraries(arch), *words, "--", name, str(calls)]
        return self.check(status, build("unsteady.c", flags, arch), *words, **options)

    def test_each_kind_of_cause(self):
        builds = [{}, {"flags": "-O2 -g", "calls": 8}, {"flags": "-O2 -static"}]
        for how in builds + [{"arch": arch} for arch in ("i686", "aarch64", "mips")]:
            for name in STABLE:
                with self.subTest(f"{name} {how}"):
                    self.assertEqual(self.target("stable", name, **how)["stability"], 100)
            for name, (kind, pattern) in CAUSES.items():
                with self.subTest(f"{name} {how}"):
                    result = self.target("unstable", name, **how)
                    (cause,) = result["causes"]
                    self.assertEqual(cause["kind"], kind)
                    self.assertRegex(cause["name"], pattern)
                    self.assertTrue(all(found["causes"] == [cause] for found in result["divergences"]))

    def test_stand_ins_pass_sources_on(self):
        for name, cause in {"by_the_day": "time", "by_process": "getpid", "draws": "rand"}.items():
            self.assertEqual(
                causes_of(self.target("unstable", name, "--no-libs")), [(CAUSES[name][0], cause)]
            )

    def test_an_address_that_the_lifter_could_fold(self):
        self.assertEqual(causes_of(self.target("unstable", "hashes_global"))[0][0], "address")
        self.target("stable", "hashes_global", flags="-O0 -no-pie")

    def test_a_branch_that_only_can_diverge(self):
        result = self.target("unstable", "rarely")
        (found,) = result["divergences"]
        self.assertEqual((result["stability"], found["observed"]), (100, False))
        self.assertEqual(found["source"], line_of("0x12345678"))

    def test_ranking_and_fixes(self):
        result = self.target("unstable", "several")
        causes = {cause["name"]: cause for cause in result["causes"]}
        gains = [cause["alone"] for cause in result["causes"]]
        self.assertEqual((len(gains), gains), (3, sorted(gains, reverse=True)))
        self.assertEqual([name for name in causes if causes[name]["first_call_only"]], ["table"])
        self.assertEqual(causes["turn"]["writer"]["source"], line_of("++turn"))
        fixes = [["--warm-up", "1"], ["--reset", "turn"], ["--pin", "rand"]]
        for cause, fix in zip(map(causes.get, ("table", "turn", "rand")), fixes, strict=True):
            self.assertGreater(cause["alone"], result["stability"])
            self.assertEqual(self.target("unstable", "several", *fix)["stability"], cause["alone"])
        self.assertEqual(result["causes"][-1]["together"], 100)
        self.target("stable", "several", *(word for fix in fixes for word in fix))
        for name, pin in (
            ("races", "thread"),
            ("by_the_day", "time"),
            ("reads_unwritten_heap", "uninitialized"),
        ):
            self.target("stable", name, "--pin", pin)

    def test_a_variable_that_stays_is_noted(self):
        self.assertIn("VERBOSE", self.target("stable", "by_variable")["notes"][0])

    def test_fixes_that_need_a_warm_up(self):
        (cause,) = self.target("unstable", "makes_folder")["causes"]
        self.assertEqual((cause["fix"]["warm_up"], cause["alone"]), (1, 100))
        fix = self.target("unstable", "counts_on_heap")["causes"][0]["fix"]
        self.target("stable", "counts_on_heap", "--warm-up", str(fix["warm_up"]), "--reset", *fix["reset"])
        self.target("unstable", "flushes_late", "--warm-up", "1", calls=2)
        self.target("stable", "caches", "--warm-up", "1", calls=2)

    def test_what_was_not_tried_or_followed_is_not_stable(self):
        program = build("unseen.c", "-O1 -pthread")
        for function, cause in [("races", "may hide a race"), ("is_noon", "long start")]:
            result = self.check("incomplete", program, "--function", function, "--runs=2", "--", function)
            self.assertIn(cause, str(result["reasons"]))
        self.check("stable", program, "--function=races", "--runs=2", "--pin=thread", "--", "races")

    def test_a_sanitizer_is_no_cause(self):
        for flags in ("-O1 -fsanitize=address", "-O1 -fsanitize=address -static-libasan"):
            self.target("stable", "steady", "--runs", "3", flags=flags)
            result = self.target("unstable", "flushes_late", "--runs", "3", flags=flags)
            self.assertEqual(causes_of(result), [("state", "since_flush")])

    def test_what_is_read_is_not_overwritten(self):
        program = Path(shutil.copy(build("unsteady.c", "-O0 -g"), "copied"))
        Path("sample").write_text("x")
        for words in (
            ["trace", program, "-o", program],
            ["trace", program, "-o", "sample", "--", "sample"],
            ["trace", program, "-o", "sample", "--inputs", "sample"],
            ["stability", program, "--html", program],
        ):
            self.assert_refused("cannot be the output", *words)
        self.assertEqual(Path("sample").read_text(), "x")
        Path("call1.instrace").write_text("0x1000,nop\n")
        self.assert_refused("cannot be the output", "compare", "call1.instrace", "call1.instrace", "-o", ".")

    def test_the_figure_counts_edges(self):
        # The function's entry, and the two ways out of its one branch.
        result = self.target("unstable", "draws")
        self.assertEqual((result["edges"], result["variable_edges"], result["stability"]), (3, 2, 33.33))

    def test_the_examples(self):
        self.check_examples(lambda name: build(EXAMPLES / name, "-O1 -g"))

    def test_the_examples_on_windows(self):
        for arch in ("x86_64", "i686"):
            with self.subTest(arch):
                self.check_examples(functools.partial(build_for_windows, arch))

    def test_a_windows_trace_has_objdumps_addresses(self):
        for arch in ("x86_64", "i686"):
            program = build_for_windows(arch, "coin.c")
            listing = subprocess.check_output([f"{arch}-w64-mingw32-objdump", "-d", program], text=True)
            traced = clew("trace", program, "--function", "toss", "--module", program.name, "-o", "-")
            addresses = re.findall(r"^0x(\w+),", traced.stdout.decode(), re.MULTILINE)
            self.assertRegex(listing, rf"{addresses[0]} <_?toss>:")
            self.assertLessEqual(set(addresses), set(re.findall(r"^ +(\w+):", listing, re.MULTILINE)))

    def check_examples(self, make):
        coin = self.check("unstable", make("coin.c"), "--function", "toss")
        self.assertEqual(causes_of(coin)[0], ("random", "rand"))
        self.assertEqual(coin["divergences"][0]["source"], line_of("rand()", EXAMPLES / "coin.c"))
        late = self.check("unstable", make("late_binding.c"), "--function", "print_me")
        (cause,) = (cause for cause in late["causes"] if cause["name"] == "cached_length")
        self.assertEqual((cause["kind"], cause["first_call_only"]), ("state", True))
        self.check("stable", make("late_binding.c"), "--function", "print_me", "--warm-up", "1")
        self.assertEqual(cause["writer"]["source"], line_of("if (!cached", EXAMPLES / "late_binding.c"))

    def test_whole_runs(self):
        self.assertIn(
            ("time", "time"), causes_of(self.check("unstable", build(EXAMPLES / "coin.c", "-O1 -g")))
        )
        self.check("stable", build("unsteady.c", "-O0 -g"), "--", "several", "3")

    def test_inputs(self):
        self.target("stable", "reads_input", input=b"x")
        self.assertEqual(causes_of(self.target("unstable", "reads_input", input=b"r")), [("random", "rand")])
        Path("inputs").mkdir()
        for name in ("ab", "as"):
            Path("inputs", name).write_text(name)
        harness = build("fuzzed_words.c", "-O0")
        self.check("stable", harness, "--", "inputs/ab")
        result = self.check("unstable", harness, "--inputs", "inputs")
        self.assertEqual(
            (causes_of(result), result["divergences"][0]["input"]), ([("state", "serial")], "inputs/as")
        )

    def test_the_views(self):
        program = Path("<b>coin")
        program.symlink_to(build(EXAMPLES / "coin.c", "-O1 -g"))
        text = clew("stability", program, "--function", "toss", "--html", "page.html").stdout.decode()
        page = Path("page.html").read_text()
        self.assertRegex(text, r"\n +call 1 +\| (call|process) \d+\n")
        self.assertNotIn("<b>", page)
        for line in re.findall(r"0x\w+  \w+", text):
            self.assertIn(line, page)

    def test_what_is_refused_or_missing(self):
        program = build("unsteady.c", "-O0 -g")
        never = self.check("incomplete", program, "--function", "draws")
        self.assertIn("never called draws", never["reasons"][0])
        self.assert_refused("no symbol nothing", "stability", program, "--function", "nothing")
        self.assert_refused("need --function", "stability", program, "--warm-up", "1")
        self.assert_refused("not writable", "stability", program, "--function", "main", "--reset", "main")


if __name__ == "__main__":
    unittest.main()
