"""--no-libs, against the real C library."""

import json
import random
import subprocess
import tempfile
import unittest

from harness import (
    CLEW,
    HERE,
    SANITIZED,
    SCRATCH,
    TRIPLETS,
    Case,
    build,
    clew,
    emulator,
    libraries,
    run_answer,
)

PARTS = "strings numbers printing buffering files sorting heap options mathematics calendar addresses tasks"
ARCHES = ["x86_64", "mips"] if SANITIZED else list(TRIPLETS)


def observe(*command):
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            command,
            input=b"some more\nwords",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env={},
        )
    return done.returncode, done.stdout.splitlines()


class StandIns(Case):
    def assert_runs_alike(self, program, arch, *arguments):
        real = observe(*emulator(arch), program, *arguments)
        self.assertEqual(observe(CLEW, "run", "--no-libs", program, "--", *arguments), real)
        return real

    def test_functions_act_as_glibcs_on_every_architecture(self):
        for seed, arch in enumerate(ARCHES):
            # qemu-ppc lacks an instruction that this libm uses.
            parts = PARTS.replace("mathematics", "") if arch == "powerpc" else PARTS
            with self.subTest(arch=arch):
                program = build("library.c", "-O1 -fno-builtin -lm", arch)
                status, lines = self.assert_runs_alike(program, arch, f"{parts} control", str(seed))
                self.assertEqual((status, lines[-1]), (3, b"destructor"))

    def test_fortified_and_wide_forms_do_too(self):
        for arch in ["x86_64", "i686"]:
            with self.subTest(arch=arch):
                program = build("library.c", "-O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -lm", arch)
                self.assert_runs_alike(program, arch, "strings printing files sorting options control", "77")

    def test_wide_times_on_a_narrow_machine(self):
        program = build("library.c", "-O1 -D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64 -lm", "arm")
        self.assert_runs_alike(program, "arm", "calendar", "5")

    def test_compiler_helpers(self):
        for arch in ["arm", "i686", "mips"]:
            with self.subTest(arch=arch):
                program = build("library.c", "-O0 -fno-builtin -shared-libgcc -lm", arch)
                self.assert_runs_alike(program, arch, "mathematics", "9")
        status, lines = self.assert_runs_alike(build("soft_floats.c", "-O1 -shared-libgcc", "arm"), "arm")
        self.assertEqual((status, len(lines)), (0, 40))

    def test_linking(self):
        builds = [(flags, arch) for arch in ARCHES for flags in ["-fPIE -pie", "-fno-pie -no-pie"]]
        builds += [("-Wl,-z,pack-relative-relocs,-z,now", "x86_64"), ("-O2 -D_FORTIFY_SOURCE=2", "x86_64")]
        builds += [
            ("-fno-pie -no-pie -mbss-plt -Wl,--bss-plt", "powerpc"),
            ("-fno-pie -no-pie -mplt", "mipsel"),
        ]
        for flags, arch in builds:
            with self.subTest(flags=flags, arch=arch):
                program = build("linking.c", f"-fstack-protector-all {flags}", arch)
                self.assertEqual(self.assert_runs_alike(program, arch)[1][0], b"41 0 two 5 1 42 1")
                overflowing = [program, "--", "x" * 40]
                self.assertEqual(clew("run", "--no-libs", *overflowing).returncode, -6)

    def test_corners_in_which_architectures_differ(self):
        for arch in set(ARCHES) - {"powerpc"}:  # as above, qemu-ppc cannot run its libm
            with self.subTest(arch=arch):
                program = build("corners.c", "-O0 -fno-builtin -lm", arch)
                # qemu's default processor for it ignores the rounding mode, and qemu-user runs vfork as fork.
                processor = ["-cpu", "MIPS64R2-generic"] if arch == "mips64el" else []
                real = observe(*emulator(arch), *processor, program)
                lines = [b"shared: 5" if line.startswith(b"shared") else line for line in real[1]]
                self.assertEqual(observe(CLEW, "run", "--no-libs", program), (0, lines))

    def test_a_program_for_musl(self):
        source = HERE / "guests/corners.c"
        subprocess.run(["musl-gcc", source, "-w", "-fno-builtin", "-o", "for-musl"], check=True)
        self.assertEqual(self.assert_runs_alike(SCRATCH / "for-musl", "x86_64")[0], 0)
        for arguments, cause in [
            (["a"], "compare equal"),
            (["a", "b"], "child of vfork"),
            (["a", "b", "c"], "for printf"),
        ]:
            result = self.solve("unknown", "for-musl", "--no-libs", "--find-exit", "1", "--", *arguments)
            self.assertIn(cause, "\n".join(result["reasons"]))

    def test_thread_local_storage_of_a_library(self):
        builds = [("", arch) for arch in ARCHES] + [
            ("-mtls-dialect=gnu2", arch) for arch in ["x86_64", "i686"]
        ]
        goal = ["--call", "matches", "--param", "@int", "--find-return", "1", "--jobs", "1"]
        for flags, arch in builds:
            library = build("thread_local.c", f"-O1 -shared -fPIC {flags}", arch)
            for words in [["--no-libs"], libraries(arch)]:
                with self.subTest(flags=flags, arch=arch, words=words):
                    result = self.solve("found", library, *goal, *words)
                    self.assertEqual(int(result["inputs"]["params"][0], 16), 205)

    def test_crackmes(self):
        for turn, source in enumerate(sorted((HERE.parent / "crackmes").glob("*.c"))):
            case = json.loads(source.read_text().splitlines()[0].removeprefix("// crackme:"))
            # qemu-user has no ptrace.
            for arch in {"x86_64", "x86_64" if "ptrace" in source.name else ARCHES[-1 - turn % len(ARCHES)]}:
                with self.subTest(source=source.name, arch=arch):
                    program = build(source, "-O2", arch)
                    options = ["--no-libs", "--jobs", "1", "--find-output", case["success"], *case["options"]]
                    result = self.solve("found", program, *options)
                    real = run_answer(program, result["inputs"], emulator(arch))
                    self.assertIn(case["success"].encode(), real.stdout)

    def test_imports_without_a_stand_in(self):
        library = build("imports.c", "-DVENDOR -shared -fPIC")
        program = build("imports.c", f"-O1 -L. -l:{library.name}")

        def solve(status, goal):
            result = self.solve(status, program, "--no-libs", "--stdin", "8", "--find-output", goal)
            assumptions = "\n".join(result["assumptions"])
            self.assertRegex(assumptions, "stand-ins serve .*fgets")
            self.assertRegex(assumptions, "return 0: vendor_check, vendor_log")
            self.assertRegex(assumptions, "ends its path: regcomp, regexec")
            return assumptions + "\n".join(result.get("reasons", []))

        self.assertNotIn("calls vendor", solve("found", "PLAIN"))
        self.assertIn("calls vendor_log", solve("found", "LOGGED"))
        self.assertIn("calls vendor_check", solve("unknown", "CHECKED"))
        self.assertIn("calls regcomp", solve("unknown", "MATCHED"))
        self.assertIn("does not when it is run again", solve("unknown", "LUCKY"))

    def test_an_import_is_a_place(self):
        library = build("imports.c", "-DVENDOR -shared -fPIC")
        result = self.solve(
            "found", build("imports.c", f"-O1 -L. -l:{library.name}"), "--no-libs", "--find", "vendor_log"
        )
        self.assertEqual(bytes.fromhex(result["inputs"]["stdin"]), b"logged\n")

    def test_a_static_program_is_left_alone(self):
        for flags in ["-static", "-static-pie"]:
            result = self.solve("found", build("runtime.c", flags), "--no-libs", "--find-output", "Granted")
            self.assertNotIn("stand-in", "\n".join(result["assumptions"]))

    def test_damaged_tables_never_crash_clew(self):
        draw = random.Random(1)
        original = build("linking.c").read_bytes()
        for _ in range(40):
            damaged = bytearray(original)
            for _ in range(8):
                damaged[draw.randrange(0x300, 0x900)] = draw.randrange(256)
            (SCRATCH / "damaged").write_bytes(damaged)
            done = clew("solve", "damaged", "--no-libs", "--json", "--timeout", "2", "--find-exit", "0")
            self.assertIn(json.loads(done.stdout)["status"], ["found", "unreachable", "unknown", "error"])


if __name__ == "__main__":
    unittest.main()
