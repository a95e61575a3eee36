"""Libraries and programs that use the less usual parts of ELF and of the calling conventions."""

import re
import subprocess
import unittest

from harness import SCRATCH, TRIPLETS, Case, build, clew, libraries

PLUGIN = "-O1 -shared -fPIC -Wl,-init,set_up -Wl,--defsym,blob_size=5"
SEVEN = ["--param", "@int", "--find-return", "1"]


def returned(program, *words):
    done = clew("run", program, *words)
    return int(re.search(rb"returned (\w+)", done.stdout + done.stderr)[1], 16)


def compiled(name, text, *words, driver="gcc"):
    subprocess.run(
        [driver, "-xc", "-", "-o", SCRATCH / name, "-w", *words], input=text, text=True, check=True
    )
    return SCRATCH / name


class Libraries(Case):
    def test_they_are_linked_and_started_as_by_their_loader(self):
        for words in [[], ["--no-libs"]]:
            for function in ["needs_init", "needs_ifunc", "needs_absolute"]:
                with self.subTest(function, words=words):
                    result = self.solve(
                        "found", build("plugin.c", PLUGIN), *words, "--call", function, *SEVEN
                    )
                    self.assertEqual(int(result["inputs"]["params"][0], 16), 7)

    def test_a_variable_of_the_host_has_no_type(self):
        program = build("plugin.c", f"{PLUGIN} -DHAS_HOST")
        self.solve("found", program, "--no-libs", "--call", "needs_host", *SEVEN)
        reasons = self.solve("unknown", program, "--no-libs", "--call", "needs_level", *SEVEN)["reasons"]
        self.assertIn("the real contents of host_level", str(reasons))

    def test_one_with_an_entry_point_and_no_name(self):
        text = "int key; __attribute__((constructor)) void set() { key = 9; } int get() { return key; }"
        program = compiled("entered.so", text, "-shared", "-fPIC", "-nostdlib", "-Wl,-e,get")
        for words in [[], ["--no-libs"]]:
            self.assertEqual(returned(program, *words, "--call", "get"), 9)

    def test_one_for_musl_gets_its_functions(self):
        text = "void srand(int); int rand(); int first() { srand(1); return rand(); }"
        program = compiled("musl.so", text, "-shared", "-fPIC", driver="musl-gcc")
        self.assertEqual(*(returned(program, *words, "--call", "first") for words in [[], ["--no-libs"]]))


class Calls(Case):
    def test_a_function_is_passed_as_its_pointer(self):
        for arch in ["x86_64", "arm", "ppc64le"]:
            words = [*libraries(arch), "--call", "apply", "--param", "@at:twice", "--param", "20"]
            self.assertEqual(returned(build("plugin.c", PLUGIN, arch), *words), 45)
        words = ["--call", "apply", "--param", "@at:strlen", "--param", "0"]
        self.assert_refused("is an IFUNC", "run", build("plugin.c", PLUGIN), *words)

    def test_a_local_entry_gets_its_table_of_contents(self):
        program = build("plugin.c", PLUGIN, "ppc64le")
        address = int(
            re.search(r"(\w+) t local$", subprocess.check_output(["nm", program], text=True), re.M)[1], 16
        )
        subprocess.run([f"{TRIPLETS['ppc64le']}-strip", program, "-o", "stripped.so"], check=True)
        self.assertEqual(returned("./stripped.so", *libraries("ppc64le"), "--call", hex(address + 8)), 5)

    def test_a_number_with_its_top_bit_set_needs_a_type(self):
        words = ["run", build("plugin.c", PLUGIN, "ppc64le"), "--no-libs", "--call", "widen", "--param"]
        self.assert_refused("write i32:0xdeadbeef", *words, "0xdeadbeef")
        self.assertEqual(returned(*words[1:], "i32:0xdeadbeef"), 0xFFFFFFFFDEADBEEF)

    def test_a_skipped_function_gives_zero_of_any_type_and_spoils_nothing(self):
        for arch in ["x86_64", "i686", "aarch64", "arm", "powerpc"]:
            for function in ["note", "wide", "real"]:
                with self.subTest(function, arch=arch):
                    words = [
                        "--no-libs",
                        "--stdin=1",
                        "--skip",
                        function,
                        "--find-output=WIN",
                        "--",
                        function,
                    ]
                    status = "unknown" if (arch, function) == ("i686", "real") else "found"
                    self.solve(status, build("skipped.c", "-O2", arch), *words)


class Programs(Case):
    def test_an_allocator_of_its_own_gets_no_block_of_a_stand_in(self):
        program = build("own_allocator.c", "-O0")
        self.solve("found", program, "--find-output=WIN")
        self.assertIn("strdup", str(self.solve("unknown", program, "--no-libs", "--find-crash")["reasons"]))

    def test_an_exported_thread_variable_on_32_bit_x86(self):
        text = "__thread int five = 5; int main() { return five; }"
        program = compiled("exported", text, "-fPIC", "-rdynamic", driver="i686-linux-gnu-gcc")
        self.assertEqual(clew("run", program, "--no-libs").returncode, 5)

    def test_soft_floats_on_powerpc(self):
        text = 'int printf(const char*, ...); int main() { return printf("%d %g", 1, 6.25) < 0; }'
        program = compiled(
            "soft", text, "-msoft-float", "-Wl,--no-warn-mismatch", driver="powerpc-linux-gnu-gcc"
        )
        self.assertEqual(clew("run", program, "--no-libs").stdout, b"1 6.25")


if __name__ == "__main__":
    unittest.main()
