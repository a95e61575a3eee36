"""Shapes, several answers and uniqueness, judged on the real program."""

import unittest
from pathlib import Path

from harness import Case, build, clew, run_answer

# The readers are l, w, c, r, a and f: lines, words, characters, the system call, an argument and a file.


class Shaping(Case):
    def search(self, status, reader, check, *words):
        options, arguments = (
            ([], ["@sym:20"]) if reader == "a" else (["--file", "key:20"] if reader == "f" else [], [])
        )
        return self.solve(
            status,
            build("shapes.c"),
            "--find-output",
            "good",
            *options,
            *words,
            "--",
            reader,
            check,
            *arguments,
        )

    def text_of(self, inputs):
        self.assertEqual(run_answer(build("shapes.c"), inputs).stdout, b"good\n")
        return bytes.fromhex(inputs["stdin"] or inputs["files"].get("key") or inputs["args"][2])

    def test_each_shape_with_each_way_of_reading(self):
        shapes = {
            rb"flag\{(?s:.*)": ["--prefix", "flag{"],
            rb"[A-Z_]{10}\n?": ["--alphabet", "upper,_"],
            rb".*\}\n?": ["--suffix", "}"],
            rb"f\{[0-9a-f]{7}\}\n?": ["--prefix", "f{", "--alphabet", "0-9a-f", "--suffix", "\\x7d"],
        }
        for reader in "lwcraf":
            for pattern, words in shapes.items():
                with self.subTest(reader=reader, words=words):
                    self.assertRegex(
                        self.text_of(self.search("found", reader, "sum", *words)["inputs"]),
                        rb"\A" + pattern + rb"\Z",
                    )

    def test_without_summaries(self):
        result = self.search("found", "l", "sum", "--prefix", "ab", "--suffix", "!", "--no-summaries")
        self.assertRegex(self.text_of(result["inputs"]), rb"\Aab.{7}!\n?\Z")

    def test_a_shape_can_rule_every_answer_out(self):
        for reader in "lwcraf":
            for words in [
                ["--prefix", "x"],
                ["--suffix", "x", "--alphabet", "graph"],
                ["--alphabet", "lower"],
            ]:
                with self.subTest(reader=reader, words=words):
                    self.search(
                        "unreachable", reader, "only", *words, *([] if reader in "af" else ["--stdin", "9"])
                    )

    def test_a_shape_prunes(self):
        program = build("../../../bench/guests/subsets.c", "-O1 -DSIZE=15")
        for words in [["--prefix", "a" * 13], ["--suffix", "a" * 13], ["--alphabet", "a"]]:
            result = self.solve("unreachable", program, "--find-output", "even", "--stdin", "15", *words)
            self.assertLess(result["stats"]["paths"], 40)

    def test_numbers_that_scanf_reads(self):
        self.assertRegex(self.text_of(self.search("found", "n", "", "--prefix", "77")["inputs"]), rb"\A77\d+")
        self.assertRegex(
            self.text_of(self.search("found", "n", "", "--alphabet", "1-3", "--prefix", "+2")["inputs"]),
            rb"\A\+2[1-3]+\n?\Z",
        )

    def test_a_parameter(self):
        words = ["--call", "check_block", "--param", "@len", "--param", "@buf:40", "--find-return", "42"]
        result = self.solve(
            "found",
            build("functions.c"),
            *words,
            "--shape",
            "param2",
            "--prefix",
            "\\0d",
            "--suffix",
            "Z\\xfe",
        )
        self.assertEqual(bytes.fromhex(result["inputs"]["params"][1]), b"\0d\xc8Z\xfe")

    def test_all_answers_are_listed_once(self):
        for reader in "lwcrf":
            with self.subTest(reader):
                result = self.search("found", reader, "three", "--answers", "9")
                texts = sorted(self.text_of(inputs)[:3] for inputs in result["answers"])
                self.assertEqual(
                    (texts, result["unique"], result["exhaustive"]), ([b"k1!", b"k2!", b"k3!"], "no", True)
                )
        self.assertEqual(clew("replay", Path(result["saved"], "answer3")).returncode, 0)

    def test_several_of_many_answers(self):
        result = self.search("found", "l", "sum", "--answers", "5", "--alphabet", "alpha")
        self.assertEqual(
            (len({self.text_of(inputs).strip() for inputs in result["answers"]}), result["exhaustive"]),
            (5, False),
        )

    def test_uniqueness(self):
        self.assertEqual(
            self.search("found", "a", "only", "--unique", "--alphabet", "print")["unique"], "yes"
        )
        for reader in "lwcrf":
            with self.subTest(reader):
                self.assertEqual(self.search("found", reader, "only", "--unique")["unique"], "yes")
        self.assertEqual(self.search("found", "l", "three", "--unique")["unique"], "no")
        self.assertEqual(self.search("found", "l", "three", "--unique", "--suffix", "2!")["unique"], "yes")
        result = self.search("found", "l", "clock", "--unique")
        self.assertEqual((result["unique"], "time" in result["reasons"][0]), ("unknown", True))

    def test_a_later_line_that_can_spoil_the_answer_counts(self):
        result = self.search("found", "l", "later", "--unique", "--stdin", "3", "--prefix", "a\\n")
        self.assertEqual(result["unique"], "no")
        self.assertEqual(len({self.text_of(inputs) for inputs in result["answers"]}), 2)

    def test_so_does_one_that_only_a_computed_status_shows(self):
        result = self.solve("found", build("status.c"), "--find-exit", "0", "--unique", "--stdin", "3")
        self.assertEqual(result["unique"], "no")

    def test_binary_answers_differ_after_a_nul(self):
        result = self.search("found", "r", "binary", "--answers", "9", "--stdin", "3")
        for inputs in result["answers"]:
            self.text_of(inputs)
        self.assertIn(b"A\0B".hex(), [inputs["stdin"] for inputs in result["answers"]])

    def test_bad_shapes(self):
        for cause, words in {
            "prefix and suffix have 5": ["--stdin", "4", "--prefix", "abc", "--suffix", "de"],
            "no class prnitable": ["--alphabet", "prnitable"],
            "backwards": ["--alphabet", "z-a"],
            "no escape": ["--prefix", "\\q"],
            "--shape takes stdin": ["--shape", "arg1", "--prefix", "a"],
            "cannot hold a NUL": ["--prefix", "\\0", "--", "@sym:4"],
        }.items():
            with self.subTest(cause):
                self.assert_refused(cause, "solve", build("shapes.c"), "--find-crash", *words)


if __name__ == "__main__":
    unittest.main()
