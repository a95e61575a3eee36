"""Calls, starts, skipped functions and the spellings of places, judged on the real program."""

import json
import re
import subprocess
import unittest
from pathlib import Path

from harness import HERE, TRIPLETS, Case, build, clew, libraries, run_answer

LIBRARY = "-O1 -shared -fPIC"
TEXT = ["--param", "@sym:12", "--find-return", "1"]


def really(*words, stdin=b""):
    return subprocess.run([build("functions.c"), *words], input=stdin, capture_output=True, check=True).stdout


def address_of(program, name):
    return int(
        re.search(rf"(\w+) \w {name}$", subprocess.check_output(["nm", program], text=True), re.M)[1], 16
    )


def signed(text, bits):
    return str((int(text, 16) ^ 1 << bits - 1) - (1 << bits - 1))


def stripped(program):
    subprocess.run(["strip", program, "-o", f"{program}-stripped"], check=True)
    return f"{program}-stripped"


class Calls(Case):
    def assert_finds_text(self, program, place, *words):
        result = self.solve("found", program, "--call", place, *TEXT, *words)
        self.assertEqual(really("text", bytes.fromhex(result["inputs"]["params"][0])), b"1\n")
        return result

    def test_unsigned_parameters_are_widened_as_the_architecture_does(self):
        for arch in ["riscv64", "s390x", "ppc64le"]:
            for name in ["is_large", "widens"]:
                with self.subTest(arch=arch, name=name):
                    words = [
                        build("widths.c", LIBRARY, arch),
                        "--no-libs",
                        "--call",
                        name,
                        "--find-return",
                        "1",
                    ]
                    self.solve("found", *words, "--param", "u32:0xf0000001")
                    if arch == "riscv64":
                        self.assert_refused(
                            "u32:0xf0000001 or u64:", "solve", *words, "--param", "0xf0000001"
                        )

    def test_a_result_of_unknown_width(self):
        words = [build("widths.c", LIBRARY), "--call", "high_bit", "--param", "@int", "--find-return"]
        self.assertIn("high 32 bits", self.solve("unknown", *words, "!0")["reasons"][0])
        self.assertEqual(self.solve("found", *words, "!i64:0")["inputs"]["params"], ["0x5"])

    def test_constructors_have_run_in_every_kind_of_file(self):
        for flags in ["-O1", "-O1 -static", LIBRARY]:
            with self.subTest(flags):
                program = build("functions.c", flags)
                result = self.assert_finds_text(program, "check_text")
                self.assertIn("again from the call of check_text", " ".join(result["assumptions"]))
                self.assertEqual(clew("replay", result["saved"]).returncode, 0)
                self.assert_finds_text(stripped(program), hex(address_of(program, "check_text")))

    def test_a_library_for_musl(self):
        subprocess.run(
            ["musl-gcc", HERE / "guests/functions.c", "-w", *LIBRARY.split(), "-o", "musl.so"], check=True
        )
        self.assert_finds_text("musl.so", "check_text")

    def test_without_libraries(self):
        for flags in ["-O1", LIBRARY]:
            with self.subTest(flags):
                result = self.assert_finds_text(build("functions.c", flags), "check_text", "--no-libs")
                self.assertEqual(clew("replay", result["saved"]).returncode, 0)

    def test_libraries_of_other_architectures(self):
        for arch in TRIPLETS:
            with self.subTest(arch):
                library = build("functions.c", LIBRARY, arch)
                self.assert_finds_text(library, "check_text", *libraries(arch))
                self.assert_finds_numbers(library, "--no-libs")

    def assert_finds_numbers(self, program, *words):
        numbers = ["--param", "@int", "--param", "@i64", "--param", "@i16"]
        result = self.solve(
            "found", program, "--call", "check_numbers", *numbers, "--find-return", "1", *words
        )
        self.assertEqual(really("numbers", *map(signed, result["inputs"]["params"], [32, 64, 16])), b"1\n")

    def test_numbers(self):
        program = build("functions.c")
        self.assert_finds_numbers(program)
        result = self.solve(
            "found", program, "--call", "is_magic", "--param", "@u32", "--find-return", "u8:1"
        )
        self.assertEqual(really("magic", result["inputs"]["params"][0]), b"1\n")
        self.solve("unreachable", program, "--call", "check_text", "--param", "@sym:5", "--find-return", "1")

    def test_a_buffer_and_its_length(self):
        words = ["--call", "check_block", "--param", "@len", "--param", "@buf:40", "--find-return", "!0"]
        block = bytes.fromhex(self.solve("found", build("functions.c"), *words)["inputs"]["params"][1])
        self.assertEqual(really("block", stdin=block), b"42\n")

    def test_a_concrete_call_shows_its_result_and_buffers(self):
        words = [
            "--call",
            "reverse",
            "--param",
            "@str:ab\\n",
            "--param",
            "@out:4",
            "--param",
            "@len",
            "--json",
        ]
        result = json.loads(clew("run", build("functions.c", LIBRARY), *words).stdout)
        self.assertEqual((result["result"], result["buffers"]), ("0x3", [b"\nba\0".hex()]))

    def test_a_function_that_the_c_library_chooses(self):
        words = ["--call", "strlen", "--param", "@sym:9", "--find-return", "7"]
        self.assertEqual(
            len(bytes.fromhex(self.solve("found", build("functions.c"), *words)["inputs"]["params"][0])), 7
        )

    def test_bad_calls(self):
        for cause, words in {
            "needs --call": ["--param", "1"],
            "a parameter is": ["--call", "roll", "--param", "@sim:4"],
            "@len needs": ["--call", "roll", "--param", "@len"],
            "does not fit": ["--call", "roll", "--param", "u8:256"],
            "no symbol rol": ["--call", "rol"],
            "cannot be called": ["--call", "check_text+4"],
            "cannot be skipped": ["--skip", "check_text+4"],
            "PLACE=NUMBER": ["--return", "roll"],
            "no register": ["--symbolic-region", "%r99+4"],
        }.items():
            with self.subTest(cause):
                self.assert_refused(cause, "solve", build("functions.c"), "--find-crash", *words)


class Starts(Case):
    REGION = ("--symbolic-region", "setting+4", "--find", "configured")

    def test_memory_is_symbolic_from_the_start_on(self):
        program = build("functions.c")
        result = self.solve("found", program, *self.REGION, "--start", "use_setting", "--", "setting")
        memory = bytes.fromhex(result["inputs"]["memory"][hex(address_of(program, "setting"))])
        self.assertIn(b"configured", really("setting", "read", stdin=memory))
        self.assertEqual(clew("replay", result["saved"]).returncode, 0)
        # main clears it.
        self.solve("unreachable", program, *self.REGION, "--", "setting")

    def test_paths_stop_at_the_end(self):
        self.solve(
            "unreachable", build("functions.c"), *self.REGION, "--call", "use_setting", "--end", "halfway"
        )

    def test_a_start_that_is_never_reached_is_named(self):
        result = self.solve("unknown", build("functions.c"), *self.REGION, "--start", "use_setting")
        self.assertIn("no path came to the start", result["reasons"][0])

    def test_memory_that_is_not_mapped_or_that_a_register_points_to(self):
        program, goal = build("functions.c"), ["--find-return", "1"]
        words = ["--symbolic-region", "0xc0fe0000+7", "--call", "check_text", "--param", "0xc0fe0000", *goal]
        self.assertEqual(
            self.solve("found", program, *words)["inputs"]["memory"], {"0xc0fe0000": b"secret\0".hex()}
        )
        words = [
            "--symbolic-region",
            "%rdi+6",
            "--start",
            "check_text",
            "--find-output",
            "1",
            "--avoid-output",
            "-",
        ]
        memory = self.solve("found", program, *words, "--", "text", "abcdef")["inputs"]["memory"]
        self.assertEqual(list(memory.values()), [b"secret".hex()])


class Skipping(Case):
    def test_fixed_and_symbolic_results(self):
        words = ["--skip", "wait_for_ever", "--return", "roll=@int", "--find-output", "jackpot"]
        for licence in [["is_licensed=1"], ["access=0"], ["access=0", "--no-libs"]]:
            with self.subTest(licence):
                result = self.solve("found", build("functions.c"), *words, "--return", *licence, "--", "game")
                rolls = [signed(roll, 32) for roll in result["inputs"]["returns"]["roll"]]
                self.assertEqual(
                    really("game", *rolls, stdin=bytes.fromhex(result["inputs"]["stdin"])), b"jackpot\n"
                )
                self.assertIn("wait_for_ever does not run, and returns 0", result["assumptions"])
                self.assertIn(b"jackpot", clew("replay", result["saved"]).stdout.split(b"output:")[1])
        self.solve("unreachable", build("functions.c"), *words, "--skip", "is_licensed", "--", "game")

    def test_a_function_that_pops_its_arguments_still_does(self):
        program = build("cleanup.c", "-O1", "i686")
        words = [*libraries("i686"), "--stdin", "1", "--skip", "make_pair", "--return", "check=1"]
        self.assertEqual(
            self.solve("found", program, *words, "--find-output", "WIN")["inputs"]["stdin"], b"k".hex()
        )
        self.solve("unreachable", program, *words, "--find-crash")


class Places(Case):
    def assert_reaches(self, program, *words):
        inputs = self.solve("found", program, *words)["inputs"]
        self.assertIn(b"gold", run_answer(program, inputs).stdout)

    def test_addresses_as_disassemblers_show_them(self):
        program, address = stripped(build("goals.c")), address_of(build("goals.c"), "treasure")
        self.assert_reaches(program, "--image-base", "0x100000", "--find", hex(0x100000 + address))
        self.assert_reaches(program, "--find", f"FUN_{0x100000 + address:08x}")
        self.assert_reaches(program, "--find", f"sub_{address:X}")
        self.assert_reaches(program, "--image-base", "0x400000", "--find", f"sub_{0x400000 + address:X}+4")
        self.assert_refused("--image-base 0x100000", "solve", program, "--find", hex(0x100000 + address))

    def test_symbol_files(self):
        program, address = stripped(build("goals.c")), address_of(build("goals.c"), "treasure")
        sections = subprocess.check_output(["readelf", "-SW", program], text=True)
        text = int(re.search(r"\.text +\w+ +(\w+)", sections)[1], 16)
        ghidra = '"Name","Location","Type"\n"puts","External[?]","Function"\n'
        ghidra += f'"treasure","{0x100000 + address:08x}","Function"\n'
        publics = f"  Address         Publics by Value\n\n 0004:{address - text:08X}       treasure\n"
        files = [
            *(
                subprocess.check_output(["nm", *flags, build("goals.c")], text=True)
                for flags in [[], ["-SC"], ["-P"]]
            ),
            ghidra,
            "\ufeff" + ghidra.replace('"', "").replace(",", ";").replace("\n", "\r\n"),
            " Start         Length     Name   Class\n 0004:00000000 000000200H .text  CODE\n\n" + publics,
            publics + f" 0004:00000000       sub_{text:X}\n",
        ]
        for contents in files:
            with self.subTest(contents[:30]):
                Path("names").write_text(contents)
                self.assert_reaches(program, "--symbols", "names", "--find", "treasure")
        for cause, contents in {
            "where its segments lie": publics,
            "no symbols": "hello\n",
            "line 3": ghidra.replace('"0010', '"1.0E+'),
        }.items():
            Path("names").write_text(contents)
            self.assert_refused(cause, "solve", program, "--symbols", "names", "--find", "treasure")

    def test_cpp_names(self):
        program = build("vault.cpp")
        for place, output in {
            "bank::Vault::open(int)": b"int\n",
            "Vault::open(const char *) const": b"text\n",
            "bank::twice<long>": b"twice\n",
            "twice": b"twice\n",
        }.items():
            with self.subTest(place):
                self.assertEqual(
                    run_answer(program, self.solve("found", program, "--find", place)["inputs"]).stdout,
                    output,
                )
        self.assert_refused(
            "add its parameters", "solve", program, "--call", "bank::Vault::open", "--find-crash"
        )

    def test_an_import_without_libraries(self):
        result = self.solve("found", build("goals.c"), "--find", "strncasecmp", "--no-libs")
        self.assertEqual(bytes.fromhex(result["inputs"]["stdin"])[:1], b"l")

    def test_code_that_comes_later(self):
        host, plugin = build("plugin_host.c"), build("functions.c", LIBRARY)
        for place, output in {"configured": b"configured\n", "0x7000001": b"unpacked\n"}.items():
            inputs = self.solve("found", host, "--find", place, "--", plugin)["inputs"]
            self.assertEqual(run_answer(host, inputs).stdout, output)
        self.assertIn(
            "misspelt", self.solve("unknown", host, "--find", "misspelt", "--", plugin)["reasons"][0]
        )


class Formats(Case):
    def test_a_result_of_format_1_opens_whole(self):
        saved = json.loads(
            Path(
                self.solve("found", build("goals.c"), "--find-exit", "77")["saved"], "result.json"
            ).read_text()
        )
        keys = "program program_hash name seed stdin args env files"
        keys += " find_output avoid_output find avoid find_exit find_crash"
        Path("old.json").write_text(
            json.dumps({"clew_result": 1} | {key: saved[key] for key in keys.split()})
        )
        self.assertEqual([clew(command, "old.json").returncode for command in ["replay", "explain"]], [0, 0])


if __name__ == "__main__":
    unittest.main()
