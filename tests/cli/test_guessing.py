"""Lines of fields, which make too many paths for the plain search. Answers are tried on the real program."""

import subprocess
import unittest

from harness import HERE, SCRATCH, TRIPLETS, Case, build, emulator, libraries, run_answer

WIN = ["--find-output", "WIN", "--jobs=1", "--timeout=600"]


class Guessing(Case):
    def answer(self, program, *words, arch="x86_64"):
        inputs = self.solve("found", program, *libraries(arch), *WIN, *words)["inputs"]
        self.assertEqual(run_answer(program, inputs, emulator(arch)).stdout, b"WIN\n")
        return bytes.fromhex(inputs["stdin"])

    def test_every_architecture(self):
        for arch in TRIPLETS:
            with self.subTest(arch):
                line = self.answer(build("fields.c", "-O2", arch), "--", "command", arch=arch)
                self.assertEqual(line, b"set interface eth0 mtu 9000\n")

    def test_two_fields_that_no_branch_tells_of(self):
        for flags in ["-O0", "-O2", "-O2 -static", "-O2 -static -s"]:
            with self.subTest(flags):
                line = self.answer(build("fields.c", flags), "--", "keys")
                self.assertEqual(sorted(line.strip().split(b"&")), [b"level=9001", b"user=admin"])

    def test_the_solver_finds_what_no_comparison_shows(self):
        line = self.answer(build("fields.c"), "--", "product")
        self.assertIn(line, [b"release:541:863:candidate\n", b"release:863:541:candidate\n"])

    def test_streams_and_maps(self):
        self.answer(build("fields_in_streams.cpp"))

    def test_other_inputs(self):
        program = build("fields.c")
        self.answer(program, "--", "keys", "argument", "@sym:60")
        self.answer(program, "--env", "QUERY=@sym:60", "--", "keys", "variable")
        self.answer(program, "--file", "query:60", "--", "keys", "file")
        for source in ["connection", "datagram"]:
            with self.subTest(source):
                inputs = self.solve("found", program, *WIN, "--", "command", source)["inputs"]
                sent = inputs["connection"] if source == "connection" else inputs["datagrams"][0]
                self.assertEqual(bytes.fromhex(sent).split(), b"set interface eth0 mtu 9000".split())

    def test_an_answer_keeps_to_its_bound(self):
        self.assertEqual(len(self.answer(build("fields.c"), "--stdin=27", "--", "command")), 27)
        self.solve("unknown", build("fields.c"), *WIN[:3], "--stdin=26", "--timeout=1", "--", "command")

    def test_an_echo_does_not_count(self):
        program = build("fields.c")
        self.solve("unknown", program, *WIN[:3], "--timeout=2", "--", "echo")
        self.solve("unknown", program, *WIN[:3], "--timeout=2", "--file=query:40", "--", "echo", "file")

    def test_a_function_that_is_missing_ends_only_one_guess(self):
        library = SCRATCH / "libextra.so"
        make_library = ["gcc", "-shared", "-xc", "-", "-o", library]
        subprocess.run(make_library, input=b"void extra(void) {}", check=True)
        program = SCRATCH / "lazy"
        source = HERE / "guests/fields.c"
        subprocess.run(
            ["gcc", "-O1", "-DHAS_EXTRA", source, library, "-Wl,-z,lazy", "-o", program], check=True
        )
        subprocess.run(make_library, input=b"", check=True)
        self.answer(program, "--mount", library, "--", "command")


if __name__ == "__main__":
    unittest.main()
