"""Goals, inputs and verdicts, judged on the real program."""

import json
import re
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import HERE, SCRATCH, SYSROOT, Case, build, clew, emulator, libraries, run_answer

ALL_INPUTS = [
    "--stdin",
    "40",
    "--env",
    "MODE=@sym:4",
    "--file",
    "key file:8",
    "--find-output",
    "all in",
    "--",
    "fixed",
    "@sym:12",
]


class Goals(Case):
    def reach(self, *words, flags="-O1 -g"):
        program = build("goals.c", flags)
        return run_answer(program, self.solve("found", program, *words)["inputs"])

    def test_every_spelling_of_a_place(self):
        program = build("goals.c", "-O1 -g")
        address = re.search(r"0*(\w+) T treasure", subprocess.check_output(["nm", program], text=True))[1]
        lines = (HERE / "guests/goals.c").read_text().splitlines()
        line = next(number for number, text in enumerate(lines, 1) if "void treasure" in text)
        for place in [
            "treasure",
            "treasure+4",
            address,
            f"0x{address}",
            f"{program.name}+0x{address}",
            f"goals.c:{line}",
        ]:
            with self.subTest(place):
                self.assertIn(b"gold", self.reach("--find", place).stdout)

    def test_a_library_function_counts_when_it_runs_not_when_it_is_bound(self):
        for flags in ["-O1", "-O1 -static"]:
            result = self.solve("found", build("goals.c", flags), "--find", "strncasecmp")
            self.assertEqual(bytes.fromhex(result["inputs"]["stdin"])[:1], b"l")

    def test_avoiding(self):
        self.assertEqual(self.reach("--find", "treasure", "--avoid", "trap").stdout, b"gold\n")
        self.assertEqual(self.reach("--find-output", "gold", "--avoid-output", "alarm").stdout, b"gold\n")
        self.solve("unreachable", build("goals.c"), "--find-output", "silver", "--avoid-output", "alarm")
        self.solve("unreachable", build("goals.c"), "--find-output", "silver", "--avoid", "trap")

    def test_exit_and_crash(self):
        self.assertEqual(self.reach("--find-exit", "77").returncode, 77)
        self.assertEqual(self.reach("--find-crash").returncode, -signal.SIGFPE)

    def test_an_overflow_that_spares_the_return_address(self):
        program = build("overflow.c", "-O0")
        result = self.solve("found", program, "--find-output", "WIN", "--", "overflow", "@sym:200")
        self.assertEqual(run_answer(program, result["inputs"]).stdout, b"WIN\n")

    def test_a_symbolic_path_names_a_file_that_exists(self):
        program = build("overflow.c", "-O0")
        result = self.solve("found", program, "--find-output", "WIN", "--", "path", "@sym:32")
        self.assertEqual(
            subprocess.check_output([program, *map(bytes.fromhex, result["inputs"]["args"])]), b"WIN\n"
        )

    def test_a_goal_in_a_delay_slot(self):
        program = build("goals.c", "-O2 -fno-pie -no-pie -fno-optimize-sibling-calls", "mips")
        code = subprocess.check_output(
            ["mips-linux-gnu-objdump", "--disassemble=treasure", program], text=True
        )
        slot = re.search(r"\tjr\tra\n *([0-9a-f]+):", code)[1]
        result = self.solve("found", program, "--find", f"0x{slot}", *libraries("mips"))
        self.assertIn(b"gold", run_answer(program, result["inputs"], emulator("mips")).stdout)

    def test_a_crash_before_any_input_is_no_proof(self):
        Path("early.c").write_text("int main(void) { return *(volatile int*)8; }")
        result = self.solve("unknown", build(SCRATCH / "early.c"), "--find-output", "WIN")
        self.assertIn("crashes before any input", result["reasons"][0])

    def test_computed_output_counts_and_an_echo_does_not(self):
        self.assertIn(b"Yes", self.reach("--find-output", "Yes").stdout)
        result = self.solve("unreachable", build("goals.c"), "--find-output", "Yes", "--avoid-output", "[31m")
        self.assertIn("echo", " ".join(result["assumptions"]))

    def test_the_verdict_does_not_depend_on_the_engine(self):
        switches = [
            ["--no-jit"],
            ["--no-summaries"],
            ["--no-cache"],
            ["--jobs", "3"],
            ["--cross-check"],
            ["--no-link", "bit-blaster"],
        ]
        for words in switches + [["--strategy", name] for name in ["dfs", "bfs", "random-path"]]:
            with self.subTest(words):
                self.assertIn(b"gold", self.reach("--find-output", "gold", *words).stdout)
                self.solve("unreachable", build("goals.c"), "--find", "never_called", *words)

    def test_too_short_a_bound_is_named(self):
        result = self.solve("unreachable", build("goals.c"), "--find", "treasure", "--stdin", "3")
        self.assertIn("standard input has at most 3 bytes", result["assumptions"])

    def test_many_waiting_paths_are_all_walked(self):
        program = build("../../../bench/guests/subsets.c", "-O1 -DSIZE=15")
        for jobs in "12":
            result = self.solve(
                "unreachable",
                program,
                "--find-output",
                "even",
                "--stdin",
                "15",
                "--strategy",
                "bfs",
                "--jobs",
                jobs,
            )
            self.assertEqual(result["stats"]["paths"], 2**15 + 1)

    def test_32_bit(self):
        result = self.solve("found", build("goals.c", arch="i686"), "--find-exit", "77", "--sysroot", SYSROOT)
        self.assertEqual(run_answer(build("goals.c", "-static", "i686"), result["inputs"]).returncode, 77)


class Subtleties(Case):
    def test_what_the_summaries_leave_out_is_still_found(self):
        for how in ["reopen", "flush", "seek", "tell", "close", "buffer", "purge", "overflow"]:
            with self.subTest(how):
                result = self.solve(
                    "found", build("subtle.c"), "--find-output", "WIN", "--stdin", "24", "--", how
                )
                self.assertEqual(run_answer(build("subtle.c"), result["inputs"]).stdout, b"WIN\n")
        self.solve(
            "found",
            build("subtle.c", "-O1 -static -s"),
            "--find-output",
            "WIN",
            "--stdin",
            "24",
            "--",
            "overflow",
        )
        self.solve("found", build("subtle.c"), "--find-output=-WI!", "--stdin", "1", "--", "order")

    def test_stdio_may_seek_for_itself(self):
        self.solve("unreachable", build("subtle.c"), "--find-output", "WIN", "--stdin", "4", "--", "rewind")

    def test_a_mapping_ends_with_its_file(self):
        result = self.solve("found", build("subtle.c"), "--find-crash", "--stdin", "4", "--", "map")
        self.assertIn("SIGBUS", result["reached"])
        self.assertEqual(run_answer(build("subtle.c"), result["inputs"]).returncode, -signal.SIGBUS)


class Answers(Case):
    def test_they_are_short_and_printable(self):
        inputs = self.solve("found", build("inputs.c"), *ALL_INPUTS)["inputs"]
        self.assertEqual(run_answer(build("inputs.c"), inputs).stdout, b"all in\n")
        self.assertRegex(bytes.fromhex(inputs["stdin"]), rb"\A\w#\w\n\Z")
        self.assertEqual((inputs["env"], inputs["args"][0]), ({"MODE": b"7".hex()}, b"fixed".hex()))

    def test_the_name_of_the_program_does_not_spoil_them(self):
        for length in [1, 9, 35, 41]:
            inputs = self.solve("found", build("inputs.c"), "--argv0", "p" * length, *ALL_INPUTS)["inputs"]
            self.assertRegex(bytes.fromhex(inputs["stdin"]), rb"\A\w#\w\n\Z")

    def test_a_long_end_that_does_not_matter_is_cut(self):
        inputs = self.solve("found", build("long_tail.c"), "--stdin=4096", "--find-output=WIN")["inputs"]
        self.assertEqual(bytes.fromhex(inputs["stdin"]), b"ok~")

    def test_numbers_have_no_leading_zeros(self):
        program = build(HERE.parent / "crackmes/ticket_numbers.c", "-O1")
        answer = self.solve("found", program, "--find-output", "accepted")["inputs"]["stdin"]
        self.assertRegex(bytes.fromhex(answer), rb"^-40961,110962\s29040\s180963\s99041\D")

    def test_the_command_reproduces_and_nothing_reaches_the_terminal_raw(self):
        command = self.solve("found", build("inputs.c"), *ALL_INPUTS)["command"]
        self.assertEqual(subprocess.check_output(["sh", "-c", command]), b"all in\n")
        Path("key file").unlink()
        shown = clew("solve", build("inputs.c"), *ALL_INPUTS).stdout
        clew("solve", build("goals.c"), "--find-output", "Yes", "--output", "coloured")
        self.assertRegex(shown + clew("replay", "coloured").stdout, rb"(?s)\A[ -~\n]*\\x1b[ -~\n]*\Z")

    def test_replay(self):
        program = shutil.copy(build("inputs.c"), "copy")
        folder = self.solve("found", program, *ALL_INPUTS)["saved"]
        done = clew("replay", folder, "--json")
        self.assertEqual(
            (done.returncode, bytes.fromhex(json.loads(done.stdout)["output"])), (0, b"all in\n")
        )
        saved = json.loads(Path(folder, "result.json").read_text())
        Path("spoilt.json").write_text(json.dumps(saved | {"stdin": ""}))
        self.assertEqual(clew("replay", "spoilt.json").returncode, 1)
        with open(program, "ab") as file:
            file.write(b"\0")
        self.assert_refused("has changed", "replay", folder)

    def test_one_worker_repeats_exactly(self):
        def once():
            result = self.solve(
                "found",
                build("../../crackmes/pin_flag.c"),
                "--find-output",
                "flag{",
                "--jobs",
                "1",
                "--seed",
                "5",
            )
            del result["stats"]["seconds"]
            return result

        self.assertEqual(once(), once())


if __name__ == "__main__":
    unittest.main()
