"""Conditions, target strings and FuzzBALL's options, judged on the real program."""

import json
import subprocess
import unittest
from pathlib import Path

from harness import HERE, TRIPLETS, Case, build, clew, emulator, libraries, run_answer

EXAMPLES = HERE.parent.parent / "examples"


def address_of(program, name):
    lines = subprocess.check_output(["nm", program], text=True).splitlines()
    return next(int(line.split()[0], 16) for line in lines if line.endswith(f" {name}"))


class Goals(Case):
    def find(self, status, mode, *words, arch="x86_64"):
        program = build("conditions.c", arch=arch)
        limits = ["--stdin", "32", "--jobs", "1", "--timeout", "30"]
        return self.solve(status, program, *limits, *libraries(arch), *words, "--", mode)

    def really(self, result, arch="x86_64"):
        return run_answer(build("conditions.c", arch=arch), result["inputs"], emulator(arch)).stdout

    def assert_is_saved(self, result, first, last):
        self.assertEqual(clew("replay", result["saved"]).returncode, 0)
        goal = json.loads(clew("explain", result["saved"], "--json").stdout)["steps"][-1]
        self.assertEqual((goal["kind"], goal["reads"][0]["ranges"]), ("goal", [[first, last]]))


class TableLookup(Case):
    def assert_gives_42(self, program, done, arch="x86_64"):
        result = json.loads(done.stdout)
        self.assertEqual((result["status"], done.returncode), ("found", 0), result)
        byte = result["inputs"]["memory"]["0x50000000"]
        self.assertEqual(subprocess.check_output([*emulator(arch), program, byte]), b"That is 42\n")
        self.assertEqual(clew("replay", result["saved"], *libraries(arch)).returncode, 0)

    def test_with_all_eight_options(self):
        for arch, dashes, spell, condition in [
            ("x86_64", "-", hex, "R_EDI:reg32_t == 0x2A:reg32_t"),
            ("i686", "--", str, "mem[R_ESP + 4:reg32_t]:reg32_t == 42:reg32_t"),
        ]:
            with self.subTest(arch):
                program = build(EXAMPLES / "table_lookup.c", arch=arch)
                begin, check, end = (spell(address_of(program, name)) for name in ["begin", "check", "end"])
                options = [
                    ["random-seed", "7"],
                    ["solver", "stpvc"],
                    ["linux-syscalls"],
                    ["fuzz-start-addr", begin],
                    ["fuzz-end-addr", end],
                    ["symbolic-region", f"{spell(0x50000000)}+1"],
                    ["check-condition-at", f"{check}:{condition}"],
                    ["finish-on-nonfalse-cond"],
                ]
                words = [word for name, *value in options for word in [dashes + name, *value]]
                done = clew("fuzzball", *words, "--json", *libraries(arch), program, "--", "table_lookup")
                self.assert_gives_42(program, done, arch)

    def test_through_solve(self):
        program = build(EXAMPLES / "table_lookup.c")
        words = ["--start", "begin", "--end", "end", "--symbolic-region", "0x50000000+1"]
        check = ["--finish-on-nonfalse-cond", "--check-condition-at"]
        self.assert_gives_42(
            program, clew("solve", program, "--json", *words, *check, "check:edi==42:reg32_t")
        )
        self.solve("unreachable", program, *words, *check, "check:R_EDI > 255:reg32_t")


class Conditions(Goals):
    def test_each_architecture_has_its_own_names_and_byte_order(self):
        first = {
            "x86_64": "R_EDI",
            "aarch64": "w0",
            "arm": "r0",
            "powerpc": "r3",
            "s390x": "r2",
            "ppc64le": "R3",
        }
        for arch in TRIPLETS:
            with self.subTest(arch):
                register = "mem[esp + 4:reg32_t]:reg32_t" if arch == "i686" else first.get(arch, "a0")
                total = address_of(build("conditions.c", arch=arch), "total")
                condition = f"cast({register})L:reg32_t == 3141592:reg32_t"
                condition += f" & mem[{total}:reg32_t]:reg32_t == 3141592:reg32_t"
                result = self.find("found", "n", "--check-condition-at", f"observe:{condition}", arch=arch)
                self.assertTrue(self.really(result, arch).startswith(b"3141592 "))

    def test_flags_are_those_of_the_processor(self):
        x86, arm = (
            {"CF": 0, "PF": 2, "AF": 4, "ZF": 6, "SF": 7, "OF": 11},
            {"VF": 28, "CF": 29, "ZF": 30, "NF": 31},
        )
        for arch, bits in [("x86_64", x86), ("i686", x86), ("aarch64", arm), ("arm", arm)]:
            program = build("flags.c", "-O1 -mno-red-zone" if arch == "x86_64" else "-O1", arch)
            for case in "\x05\x05", "\x80\x01", "\x01\x82", "\x21\x12", "\x03\x04":
                with self.subTest(arch=arch, case=case):
                    inputs = {"stdin": case.encode("latin1").hex(), "args": [], "env": {}, "files": {}}
                    wanted = int(run_answer(program, inputs, emulator(arch)).stdout)
                    flags = " & ".join(
                        f"R_{name} == {wanted >> bit & 1}:reg1_t" for name, bit in bits.items()
                    )
                    words = ["--stdin", "2", *libraries(arch), "--check-condition-at", f"compared:{flags}"]
                    inputs = self.solve("found", program, *words)["inputs"]
                    self.assertEqual(int(run_answer(program, inputs, emulator(arch)).stdout), wanted)

    def test_generated_code_keeps_flags_that_only_a_condition_reads(self):
        program = build("flags.c", "-O1 -mno-red-zone")
        for status, test in [("found", "R_ZF"), ("unreachable", "R_ZF <> (R_EDX == 9000:reg32_t)")]:
            self.solve(status, program, "--stdin", "0", "--check-condition-at", f"unread:{test}", "--", "hot")

    def test_a_condition_is_saved_and_explained(self):
        condition = "observe:mem[R_RSI + 1:reg64_t]:reg16_t == 0x6b6f:reg16_t"
        result = self.find("found", "n", "--check-condition-at", condition, "--prefix", ".")
        self.assertEqual(bytes.fromhex(result["inputs"]["stdin"])[:3], b".ok")
        self.assert_is_saved(result, 1, 2)

    def test_a_place_may_be_a_line(self):
        program = build("conditions.c", "-O0 -g")
        lines = (HERE / "guests/conditions.c").read_text().splitlines()
        line = next(number for number, text in enumerate(lines, 1) if "printf(" in text)
        condition = f"conditions.c:{line}:77:reg32_t == mem[{address_of(program, 'total')}:reg64_t]:reg32_t"
        result = self.solve("found", program, "--stdin", "4", "--check-condition-at", condition, "--", "n")
        self.assertTrue(run_answer(program, result["inputs"]).stdout.startswith(b"77 "))

    def test_unmapped_memory_is_no_proof_and_no_crash(self):
        words = ["--find-crash", "--check-condition-at", "observe:mem[0x70000000:reg32_t]:reg8_t == 1:reg8_t"]
        self.assertIn("reads memory that is not mapped", self.find("unknown", "n", *words)["reasons"][0])

    def test_results_of_earlier_formats_open(self):
        saved = Path(self.find("found", "n", "--find", "observe")["saved"], "result.json")
        for number, status in [(1, 0), (2, 0), (4, 2), (0, 2), ("3", 2)]:
            saved.write_text(json.dumps(json.loads(saved.read_text()) | {"clew_result": number}))
            self.assertEqual(clew("replay", saved).returncode, status)


class Targets(Goals):
    def test_pruning_follows_a_decoder(self):
        for arch in ["x86_64", "arm", "mips"]:
            with self.subTest(arch):
                result = self.find("found", "u", "--target-string", "out=followthethread?outofher", arch=arch)
                self.assertIn(b" followthethread?outofher ", self.really(result, arch))
                self.assertLess(result["stats"]["paths"], 200)

    def test_what_pruning_loses_is_still_found(self):
        for words in [], ["--target-no-prune"]:
            result = self.find("found", "r", "--target-string", "out=clew", *words)
            self.assertIn(b" clew ", self.really(result))
        self.assert_is_saved(result, 0, 3)

    def test_unreachable_rests_on_no_pruning(self):
        result = self.find("unreachable", "r", "--target-string", r"out=c\xecew")
        self.assertNotIn("target", " ".join(result["assumptions"]))

    def test_a_match_between_two_stores_counts(self):
        self.assertEqual(
            self.find("found", "f", "--target-string", "out=bd")["inputs"]["stdin"][:4], b"ab".hex()
        )
        self.find("found", "h", "--target-string", r"out=\x90\x5f\x01")
        self.find("unreachable", "h", "--target-string", r"out=\xa0\x86\x01")

    def test_stores_with_a_symbolic_address_or_size(self):
        result = self.find("found", "i", "--target-string", r"out=\0\0\0x")
        index, byte = bytes.fromhex(result["inputs"]["stdin"])[:2]
        self.assertEqual((index % 8, byte ^ 1), (3, ord("x")))
        self.assertIn(b" thread ", self.really(self.find("found", "c", "--target-string", r"out=thread\0")))

    def test_a_parameter_of_a_call(self):
        words = [
            "--call",
            "unescape",
            "--param",
            "@buf:24",
            "--param",
            "@out:24",
            "--target-string",
            "%rsi=maze",
        ]
        result = self.solve("found", build("conditions.c"), *words)
        text = bytes.fromhex(result["inputs"]["params"][0])
        self.assertIn(b" maze", subprocess.check_output([build("conditions.c"), "u"], input=text))

    def test_every_byte_of_a_file_counts(self):
        Path("wanted").write_bytes(b"a\r\n\0\xff")
        result = self.find("found", "c", "--target-string-file", "out=wanted")
        self.assertEqual(bytes.fromhex(result["inputs"]["stdin"])[1:6], b"a\r\n\0\xff")

    def test_the_line_editor_and_the_decoders_need_only_their_text(self):
        for name, text, words in [
            ("line_editor", "Unlocked", ["--stdin", "300"]),
            ("hex_rle", "Recovered", ["--", "Follow the thread"]),
        ]:
            with self.subTest(name):
                program = build(EXAMPLES / f"{name}.c")
                result = self.solve("found", program, "--find-output", text, "--timeout", "120", *words)
                self.assertIn(text.encode(), run_answer(program, result["inputs"]).stdout)

    def test_hex_and_runs_one_stage_at_a_time(self):
        program, wanted = build(EXAMPLES / "hex_rle.c"), b"Follow the thread"
        for function, buffer, size in [("decode_runs", "plain", 32), ("decode_hex", "packed", 64)]:
            Path("stage").write_bytes(wanted)
            words = [
                "--call",
                function,
                "--param",
                f"@buf:{size}",
                "--param",
                "@len",
                "--param",
                f"@at:{buffer}",
            ]
            words += ["--target-string-file", f"{buffer}=stage", "--jobs", "1", "--timeout", "30"]
            wanted = bytes.fromhex(self.solve("found", program, *words)["inputs"]["params"][0])
        self.assertEqual(subprocess.check_output([program], input=wanted), b"Recovered\n")


class Options(Case):
    def test_arguments_and_escapes_are_translated(self):
        program = build("conditions.c")
        words = ["--json", "--stdin=32", "-target-string", r"out=\065\ \x42\b", "-finish-on-target-match"]
        result = json.loads(clew("fuzzball", *words, program, "--", "other name", "c").stdout)
        self.assertEqual(result["inputs"]["args"], [b"c".hex()])
        replay = json.loads(clew("replay", result["saved"], "--json").stdout)
        self.assertIn(b"0 A B\b other name", bytes.fromhex(replay["output"]))

    def test_help_lists_the_options(self):
        self.assertIn(b"-fuzz-start-addr ADDR", clew("fuzzball", "-help").stdout)
        self.assertIn(b"fuzzball", clew("--help").stdout)

    def test_bad_options_of_fuzzball(self):
        for cause, words in {
            "the option -trace-insns has no counterpart": ["-trace-insns"],
            "the option --table-limit has no counterpart": ["--table-limit=8"],
            "the option -\\x1b has no counterpart": ["-\x1b"],
            "-solver smtlib has no counterpart": ["-solver", "smtlib"],
            "-fuzz-end-addr needs a value": ["-fuzz-end-addr"],
            "-linux-syscalls takes no value": ["-linux-syscalls=1"],
            "\\300 is not from": ["-target-string", r"out=\300"],
            "not in the code": ["-check-condition-at", "0x900000:true"],
            "no goal": ["-linux-syscalls"],
        }.items():
            with self.subTest(cause):
                self.assert_refused(cause, "fuzzball", build("conditions.c"), *words, "--", "name", "n")
        self.assert_refused("PROGRAM is required", "fuzzball", "-linux-syscalls")

    def test_bad_options_of_solve(self):
        Path("huge").write_bytes(bytes(2**20 + 1))
        finish = "--finish-on-nonfalse-cond"
        for cause, words in {
            "PLACE:EXPR": ["--check-condition-at", "observe"],
            "no symbol nowhere": ["--check-condition-at", "nowhere:true"],
            "no symbol no::where": ["--check-condition-at", "no::where:true"],
            "needs --check-condition-at": [finish, "--find", "observe"],
            "excludes --answers": [finish, "--check-condition-at", "observe:true", "--answers", "2"],
            "BASE=TEXT": ["--target-string", "out"],
            "target string is empty": ["--target-string", "out="],
            "only one target": ["--target-string", "out=a", "--target-string", "in=b"],
            "no symbol elsewhere": ["--target-string", "elsewhere=a"],
            "past the end": ["--target-string", "0xffffffffffffffff=ab"],
            "missing": ["--target-string-file", "out=missing"],
            "at most 1048576 bytes": ["--target-string-file", "out=huge"],
        }.items():
            with self.subTest(cause):
                self.assert_refused(cause, "solve", build("conditions.c"), *words, "--", "n")


if __name__ == "__main__":
    unittest.main()
