"""`clew profile` against Valgrind, and against concrete runs of every input."""

import itertools
import json
import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import HERE, Case, build, clew, emulator, libraries

EXAMPLE = HERE.parent.parent / "examples/costs.c"
FLAGS = "-O1 -g -fno-inline -Wl,-z,now"
# With these, the C library picks the code for SSE2, as it does in Clew.
HIDDEN = "-AVX,-AVX2,-AVX_Fast_Unaligned_Load,-Fast_Unaligned_Load,-ERMS,-SSSE3,-SSE4_2,-FMA"
SAME_CODE = {"GLIBC_TUNABLES": f"glibc.cpu.hwcaps={HIDDEN}"}


def example(arch="x86_64"):
    return build(EXAMPLE, FLAGS, arch)


def costly():
    return build("costly.c", FLAGS)


def valgrind(tool, program, *words, stdin=b""):
    """The totals of each event."""
    command = ["valgrind", f"--tool={tool}", f"--{tool}-out-file=counts", *words]
    # Otherwise it also counts some instructions that it runs ahead of a branch.
    command.append("--vex-guest-chase=no")
    subprocess.run(
        [*command, *program], input=stdin, env=os.environ | SAME_CODE, capture_output=True, check=True
    )
    text = Path("counts").read_text()
    events, totals = (
        re.search(f"^{key}: (.*)", text, re.MULTILINE)[1].split() for key in ("events", "summary")
    )
    return dict(zip(events, map(int, totals), strict=False))


def call(function, *parameters):
    return ["--call", function, *(f"--param={parameter}" for parameter in parameters)]


class Profiling(Case):
    def profile(self, program, *words, code=0, stdin=b""):
        done = clew("profile", program, "--json", "-j1", *words, input=stdin)
        result = json.loads(done.stdout)
        self.assertEqual(done.returncode, code, result)
        return result

    def assert_as_callgrind(self, result, function, *program):
        for case in (result["best"], result["worst"]):
            stdin = bytes.fromhex(case["inputs"]["stdin"])
            real = valgrind("callgrind", program, f"--toggle-collect={function}", stdin=stdin)
            self.assertEqual(case["instructions"], real["Ir"])


class Counts(Profiling):
    def test_a_run_costs_what_cachegrind_says(self):
        shapes = {"I1": "16384,4,32", "D1": "8192,2,64", "LL": "262144,8,64"}
        options = [f"--{level}={shape}" for level, shape in shapes.items()]
        real = valgrind("cachegrind", [costly(), "churn"], "--cache-sim=yes", *options)
        caches = [f"--cache={level}={shape}" for level, shape in shapes.items()]
        ours = self.profile(costly(), *caches, "--", "churn")["worst"]["events"]
        for events in (["Ir"], ["Dr"], ["Dw"], ["I1mr", "D1mr", "D1mw"], ["ILmr", "DLmr", "DLmw"]):
            ratio = sum(ours[event] for event in events) / sum(real[event] for event in events)
            self.assertAlmostEqual(ratio, 1, delta=0.02, msg=events)

    def test_without_a_library_every_count_is_cachegrinds(self):
        program = build("bare_work.c", "-O2 -static -nostdlib")
        for shapes in [
            {"I1": "32768,8,64", "D1": "32768,8,64", "LL": "1048576,16,64"},
            {"I1": "1024,2,32", "D1": "49152,12,64", "LL": "786432,6,128"},
            {"I1": "512,1,64", "D1": "1024,1,32", "LL": "327680,20,64"},
        ]:
            options = [f"{level}={shape}" for level, shape in shapes.items()]
            real = valgrind("cachegrind", [program], "--cache-sim=yes", *(f"--{one}" for one in options))
            for more in ([], ["--no-jit"], ["--callgrind=out"]):
                with self.subTest(shapes=shapes, more=more):
                    ours = self.profile(program, *(f"--cache={one}" for one in options), *more)["worst"]
                    self.assertEqual({event: ours["events"][event] for event in real}, real)

    def test_the_output_is_no_terminal(self):
        self.assertEqual(self.profile(costly(), "--", "terminal")["worst"]["outcome"]["exit_code"], 0)

    def test_generated_code_counts_as_the_interpreter_does(self):
        for arch in ("x86_64", "i686", "arm", "mips", "s390x"):
            with self.subTest(arch):
                text = "a" * 9
                words = [
                    *libraries(arch),
                    *call("match", "@str:a*a*a*a*a*b", f"@str:{text}"),
                    "--cache=D1=256,2,64",
                ]
                compiled, interpreted = (
                    self.profile(example(arch), *words, *more) for more in ([], ["--no-jit"])
                )
                self.assertEqual(compiled["worst"], interpreted["worst"])

    def test_instructions_are_those_that_qemu_steps_through(self):
        for arch in ("arm", "aarch64", "mips", "powerpc", "riscv64"):
            with self.subTest(arch):
                program = build(EXAMPLE, "-O2 -fno-inline -static", arch)
                steps = [*emulator(arch), "-singlestep", "-d", "exec,nochain", "-D", "steps", program]
                subprocess.run(steps, input=b"gcfadbe", check=True)
                ours = self.profile(program, "--function=insertion_sort", stdin=b"gcfadbe")["worst"]
                self.assertEqual(ours["instructions"], Path("steps").read_text().count("] insertion_sort"))

    def test_details_change_no_count(self):
        words = ["--cache=I1=512,2,64", "--cache=D1=4K,4,64", "--cache=L2=48K,3,32", "--tlb=8,2"]
        for start in ([], ["--start=churn"]):
            plain, detailed = (
                self.profile(costly(), *more, *start, *words, "--", "churn")
                for more in ([], ["--callgrind=out"])
            )
            self.assertEqual((plain["worst"], plain["functions"]), (detailed["worst"], detailed["functions"]))

    def test_a_middle_level_sees_what_the_first_misses(self):
        def worst(*caches):
            return self.profile(costly(), "--function=churn", *caches, "--", "churn")["worst"]

        three, two = worst("--cache=L2=64K,4,64"), worst("--cache=LL=64K,4,64")
        self.assertEqual(three["l2_misses"], two["cache_misses"])
        self.assertLess(three["cache_misses"], three["l2_misses"])

    def test_a_long_jump_ends_a_call(self):
        self.assertLess(self.profile(costly(), "--function=leap", "--", "leap")["worst"]["instructions"], 500)


class Extremes(Profiling):
    def test_insertion_sort(self):
        result = self.profile(example(), "--function=insertion_sort", "--stdin=7")
        self.assertEqual(result["status"], "complete")
        self.assertEqual(
            sum(bucket["paths"] for bucket in result["metrics"]["instructions"]["distribution"]), 5040
        )
        self.assert_as_callgrind(result, "insertion_sort", example())

    def test_the_distribution_is_that_of_all_orders(self):
        for arch in ("x86_64", "aarch64", "mips"):
            with self.subTest(arch):

                def sort(items, arch=arch):
                    return self.profile(example(arch), *libraries(arch), *call("insertion_sort", items, 3))

                orders = itertools.permutations(["01", "02", "03"])
                costs = sorted(sort("@hex:" + "".join(order))["worst"]["instructions"] for order in orders)
                buckets = sort("@buf:3")["metrics"]["instructions"]["distribution"]
                self.assertEqual(
                    [bucket["least"] for bucket in buckets for _ in range(bucket["paths"])], costs
                )

    def test_workers_agree(self):
        words = call("insertion_sort", "@buf:6", 6)
        one, three = (
            self.profile(example(), *words),
            json.loads(clew("profile", example(), "--json", "-j3", *words).stdout),
        )
        for name, found in one["metrics"].items():
            self.assertEqual(three["metrics"][name]["distribution"], found["distribution"])

    def test_backtracking_doubles_with_each_byte(self):
        short, longer = (
            self.profile(costly(), *call("groups", f"@sym:{size}"))["worst"] for size in (12, 13)
        )
        self.assertEqual(bytes.fromhex(longer["inputs"]["params"][0]), b"a" * 13)
        self.assertAlmostEqual(longer["instructions"] / short["instructions"], 2, delta=0.01)

    def test_forks_in_system_calls(self):
        result = self.profile(costly(), "--function=read_bytes", "--stdin=3", "--", "bytes")
        self.assertEqual(bytes.fromhex(result["worst"]["inputs"]["stdin"]), b"xxx")
        self.assert_as_callgrind(result, "read_bytes", costly(), "bytes")

    def test_summaries_read_what_does_not_count(self):
        result = self.profile(costly(), "--function=spin", "--stdin=16", "--", "scan")
        self.assertEqual(int(bytes.fromhex(result["worst"]["inputs"]["stdin"])), 4711)
        self.assert_as_callgrind(result, "spin", costly(), "scan")

    def test_a_whole_run_with_a_symbolic_argument(self):
        result = self.profile(costly(), "--", "none", "@sym:4")
        self.assertEqual(bytes.fromhex(result["worst"]["inputs"]["args"][1]), b"q")

    def test_every_line_of_a_symbolic_address_counts(self):
        words = [*call("look_up_twice", "@u8", 3), "--metric=l1_misses"]
        metrics = self.profile(costly(), *words)["metrics"]
        self.assertEqual(metrics["l1_misses"]["best"]["inputs"]["params"][0], "0x3")
        for name in ("l1_misses", "cache_misses", "tlb_misses", "page_faults"):
            found = metrics[name]
            self.assertEqual((found["proved"], found["worst"][name] - found["best"][name]), (True, 1), name)
        self.assertEqual([bucket["paths"] for bucket in metrics["page_faults"]["distribution"]], [64, 192])

    def test_too_many_lines_leave_only_instructions_proved(self):
        metrics = self.profile(costly(), *call("look_up_all", "@buf:6"))["metrics"]
        self.assertEqual((metrics["instructions"]["proved"], metrics["l1_misses"]["proved"]), (True, False))

    def test_a_path_that_never_ends_is_not_proved(self):
        results = (self.profile(costly(), *call("hang", "@u8"), f"--timeout={n}", code=3) for n in (1, 5, 25))
        metrics = next(result["metrics"] for result in results if result["metrics"])
        self.assertFalse(any(found["proved"] for found in metrics.values()))


class Secrets(Profiling):
    def secrecy(self, program, *words, code):
        found = self.profile(program, *words, code=code)["secrecy"]
        return found["branches"], found["addresses"], found["leaks"]

    def test_comparisons(self):
        words = ["@buf:16", "@buf:16", 16]
        branches, _, leaks = self.secrecy(example(), *call("equal_early", *words), "--secret=param1", code=1)
        self.assertEqual((branches, leaks[0]["function"]), ("dependent", "equal_early"))
        first, second = (inputs["params"] for inputs in leaks[0]["inputs"])
        self.assertEqual((first[0] == second[0], first[1] == second[1]), (False, True))
        constant = self.secrecy(example(), *call("equal_constant", *words), "--secret=param1", code=0)
        self.assertEqual(constant, ("independent", "independent", []))

    def test_a_table(self):
        found = self.secrecy(costly(), *call("look_up_twice", 1, "@u8"), "--secret=param2", code=1)
        self.assertEqual(found[:2], ("independent", "dependent"))

    def test_public_inputs_may_decide(self):
        found = self.secrecy(costly(), *call("by_public_mode", "@u8", "@u8"), "--secret=param2", code=0)
        self.assertEqual(found[0], "independent")
        *_, leaks = self.secrecy(costly(), *call("by_mode", "@u8", "@u8"), "--secret=param2", code=1)
        self.assertEqual([inputs["params"][0] for inputs in leaks[0]["inputs"]], ["0x7", "0x7"])

    def test_what_the_caller_has_decided_is_not_called_independent(self):
        words = ["--function=spin", "--stdin=1", "--secret=stdin", "--", "decided"]
        self.assertEqual(self.secrecy(costly(), *words, code=3)[0], "unknown")

    def test_an_address_that_the_caller_has_scaled_is_not_called_independent(self):
        words = [*call("scale_by_secret", "@u8", "@u8"), "--function=look_up_scaled", "--secret=param2"]
        self.assertEqual(self.secrecy(costly(), *words, code=3)[:2], ("independent", "unknown"))

    def test_a_prefetch_is_not_called_independent(self):
        found = self.secrecy(costly(), *call("hint", "@u8"), "--secret=param1", code=3)
        self.assertEqual(found[:2], ("independent", "unknown"))

    def test_an_alphabet_parts_no_paths(self):
        words = [*call("equal_constant", "@buf:4", "@buf:4", "@len"), "--alphabet=hex", "--secret=param1"]
        self.assertEqual(self.secrecy(example(), *words, code=0)[:2], ("independent", "independent"))


class Reports(Profiling):
    def test_callgrind_annotate_reads_the_file(self):
        words = ["--function=main", "--callgrind=out", "--html=page.html"]
        result = self.profile(example(), *words, stdin=b"gfedcba")
        own = next(
            found["instructions"] for found in result["functions"] if found["name"] == "insertion_sort"
        )
        for option, function, count in [
            ("no", "insertion_sort", own),
            ("yes", "main", result["worst"]["instructions"]),
        ]:
            command = ["callgrind_annotate", f"--inclusive={option}", "--show=Ir", "--threshold=100", "out"]
            done = subprocess.run(command, capture_output=True, text=True, check=True)
            self.assertEqual(done.stderr, "")
            self.assertRegex(done.stdout, rf"(?m)^ *{count:,} .*costs.c:{function}")
        self.assertIn("items[place - 1] &gt; item", Path("page.html").read_text())

    def test_inclusive_costs_survive_recursion_and_long_jumps(self):
        def inclusive(function, *words):
            total = self.profile(costly(), "--callgrind=out", *words)["worst"]["instructions"]
            command = [
                "callgrind_annotate",
                "--inclusive=yes",
                "--show=Ir",
                "--threshold=100",
                "--auto=no",
                "out",
            ]
            listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            return int(
                re.search(rf"(?m)^ *([\d,]+) .*costly.c:{function}\b", listing)[1].replace(",", "")
            ), total

        self.assertLess(*inclusive("groups", "--", "groups", "aaaaaaaaaaaaaa"))
        self.assertLess(inclusive("leap", "--", "leap")[0], 500)

    def test_a_stripped_function_goes_by_its_address(self):
        stripped = build("costly.c", FLAGS + " -s")
        hottest = self.profile(stripped, "--", "leap")["functions"][0]
        named = self.profile(costly(), "--", "leap")["functions"][0]
        listing = subprocess.run(["nm", costly()], capture_output=True, text=True, check=True).stdout
        self.assertIn(f"{int(hottest['name'], 16):x} T spin", listing)
        self.assertEqual((named["name"], named["instructions"]), ("spin", hottest["instructions"]))

    def test_bad_options(self):
        for cause, *words in [
            ("32768 or 65536 bytes", "--cache=D1=48K,8,64"),
            ("cannot be the output", f"--callgrind={example()}"),
            ("LEVEL=SIZE,WAYS,LINE", "--cache=D1"),
            ("I1, D1, L2, L3 or LL", "--cache=L9=1M,8,64"),
            ("the TLB", "--tlb=48,4"),
            ("--cache", "--metric=l2_misses"),
            ("no_such", "--function=no_such"),
            ("--secret takes stdin", "--stdin=7", "--secret=arg1"),
            ("--secret needs", "--secret=stdin"),
            ("--calls needs", "--calls=1"),
        ]:
            self.assert_refused(cause, "profile", example(), *words)


if __name__ == "__main__":
    unittest.main()
