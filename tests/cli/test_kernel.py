"""Threads, processes, signals, pipes and sockets, on every architecture, against real runs."""

import shutil
import subprocess
import unittest
from pathlib import Path

from harness import CLEW, HERE, SCRATCH, TRIPLETS, Case, build, clew, emulator, libraries, run_answer

TASKS = "threads main_thread_exits cancellation processes shared_memory segments signals retried_fault timers"
SCENES = {"tasks.c": TASKS.split(), "channels.c": "pipes waiting tcp datagrams local_sockets files".split()}


def compiled(compiler, source, name, *flags):
    program = SCRATCH / name
    subprocess.run([compiler, "-w", *flags, HERE / "guests" / source, "-o", program], check=True)
    return program


class Runs(Case):
    def assert_same(self, program, scene, arch="x86_64"):
        with self.subTest(program=program.name, scene=scene):
            real = subprocess.run(
                [*emulator(arch), program, scene], input=b"", capture_output=True, timeout=60
            )
            ours = clew("run", program, *libraries(arch), "--", scene)
            self.assertEqual((real.returncode, real.stdout.decode()), (ours.returncode, ours.stdout.decode()))
            self.assertNotEqual(real.stdout, b"")

    def test_native_programs(self):
        for source, scenes in SCENES.items():
            with_musl = compiled("musl-gcc", source, f"musl-{source}", "-static", "-D_LARGEFILE64_SOURCE")
            for scene in scenes + ["programs"] * (source == "tasks.c"):
                self.assert_same(build(source), scene)
                self.assert_same(with_musl, scene)

    def test_other_architectures(self):
        for arch in sorted(TRIPLETS.keys() - {"x86_64", "mipsel"}):
            for source, scenes in SCENES.items():
                for scene in scenes:
                    # Under qemu, PowerPC's libgcc aborts as it unwinds a signal's frame.
                    if (arch, scene) != ("powerpc", "cancellation"):
                        self.assert_same(build(source, "-O1 -funwind-tables", arch), scene, arch)


class Edges(Case):
    assert_same = Runs.assert_same

    def test_on_each_kind_of_architecture(self):
        for arch in ["x86_64", "i686", "aarch64", "arm", "mips", "ppc64le", "riscv64"]:
            scenes = ["names", "copies", "resets", "ignored", "flags", "traps"] + ["faults"] * ("86" in arch)
            for scene in scenes:
                self.assert_same(build("edges.c", "-O1", arch), scene, arch)

    def test_a_given_file_stays_itself_when_it_is_written(self):
        Path("given").write_text("text")
        Path("given").chmod(0o750)
        Path("input").write_text("input")
        outputs = []
        for prefix in [[CLEW, "run", "--mount", "given"], []]:
            with open("input") as stdin:
                command = [*prefix, build("edges.c"), "--", "given"]
                outputs.append(subprocess.run(command, stdin=stdin, capture_output=True, check=True).stdout)
        self.assertEqual(*outputs)

    def verdict(self, status, scene):
        return self.solve(status, build("edges.c"), "--stdin", "4", "--find-output", "WIN", "--", scene)

    def test_answers_hold(self):
        for scene in ["by_flag", "by_negative_size", "by_count"]:
            with self.subTest(scene):
                self.assertIn(
                    b"WIN", run_answer(build("edges.c"), self.verdict("found", scene)["inputs"]).stdout
                )

    def test_what_the_sandbox_hides_is_named(self):
        causes = {
            "by_listing": "lists a folder",
            "by_old_contents": "key, which the sandbox does not show",
            "by_renaming": "key, which the sandbox does not show",
            "by_being_root": "the rights of root",
        }
        for scene, cause in causes.items():
            with self.subTest(scene):
                self.assertIn(cause, str(self.verdict("unknown", scene)["reasons"]))


class Verdicts(Case):
    def verdict(self, status, scene, *words, goal="WIN"):
        return self.solve(status, build("relay.c"), "--find-output", goal, *words, "--", scene)

    def test_input_passes_between_tasks(self):
        for scene in ["through_pipe", "through_status", "through_memory", "through_socket", "orphan"]:
            with self.subTest(scene):
                inputs = self.verdict("found", scene)["inputs"]
                self.assertNotIn("connection", inputs)
                self.assertEqual(run_answer(build("relay.c"), inputs).stdout, b"WIN\n")

    def test_a_schedule_that_may_matter_is_named(self):
        for scene in ["thread_race", "process_race"]:
            self.assertIn("only one schedule", str(self.verdict("unknown", scene, "--stdin", "1")["reasons"]))

    def test_what_no_schedule_changes_is_unreachable(self):
        self.verdict("unreachable", "through_status", "--stdin", "1", goal="ODD")
        self.verdict("unreachable", "deadlock", "--stdin", "1")

    def test_a_deadlock_ends_a_run(self):
        done = clew("run", build("relay.c"), "--", "deadlock")
        self.assertEqual(done.returncode, 3)
        self.assertIn(b"it waits for", done.stderr)

    def test_only_the_first_process_gives_the_exit_status(self):
        self.assertEqual(clew("run", build("relay.c"), "--", "orphan").returncode, 4)
        self.solve("found", build("relay.c"), "--find-exit", "4", "--", "orphan")
        self.solve(
            "unreachable", build("relay.c"), "--find-exit", "2", "--stdin", "1", "--", "through_status"
        )


class Settings(Case):
    def verdict(self, status, scene, arch="x86_64"):
        words = [*libraries(arch), "--stdin", "1", "--find-output", "WIN", "--", scene]
        return self.solve(status, build("settings.c", "-O1 -lm", arch), *words)

    def test_what_is_exact_is_found(self):
        for scene in ["bad_store", "few_files", "many_files", "named", "nicer", "probe"]:
            with self.subTest(scene):
                inputs = self.verdict("found", scene)["inputs"]
                self.assertEqual(run_answer(build("settings.c", "-O1 -lm"), inputs).stdout, b"WIN\n")

    def test_what_has_no_effect_is_named(self):
        causes = {"little_memory": "RLIMIT_AS", "small_files": "RLIMIT_FSIZE", "wiped": "MADV_WIPEONFORK"}
        for scene, cause in causes.items():
            with self.subTest(scene):
                command = [build("settings.c", "-O1 -lm"), scene]
                self.assertEqual(subprocess.run(command, input=b"k", capture_output=True).stdout, b"WIN\n")
                self.assertIn(cause, str(self.verdict("unknown", scene)["reasons"]))

    def test_float_traps_are_unsupported(self):
        # RISC-V has none.
        for arch in sorted(TRIPLETS.keys() - {"riscv64"}):
            with self.subTest(arch):
                self.assertIn("cannot run", str(self.verdict("unknown", "float_trap", arch)["reasons"]))

    def test_harmless_settings_leave_the_verdict(self):
        self.assertIn("the machine has one processor", self.verdict("unreachable", "harmless")["assumptions"])


class LoadedCode(Case):
    @staticmethod
    def packed(flags):
        payload = build("line.c", flags)
        scrambled = payload.with_name(payload.name + ".packed")
        scrambled.write_bytes(bytes(byte ^ 0x5A for byte in payload.read_bytes()))
        return compiled("gcc", "packer.c", payload.name + "-packer", f'-DPAYLOAD="{scrambled}"')

    def test_packed_programs(self):
        for scene, flags in [("in_place", "-static"), ("by_exec", "-O1"), ("by_dlopen", "-shared -fPIC")]:
            with self.subTest(scene):
                program = self.packed(flags)
                inputs = self.solve("found", program, "--find-output", "WIN", "--", scene)["inputs"]
                self.assertIn(b"WIN", run_answer(program, inputs).stdout)

    def test_a_plugin_needs_a_mount(self):
        shutil.copy(build("line.c", "-shared -fPIC"), "plugin.so")
        words = [self.packed("-O1"), "--find-output", "WIN"]
        self.assertIn("plugin.so", str(self.solve("unknown", *words, "--", "plugin")["reasons"]))
        answer = self.solve("found", *words, "--mount", "plugin.so", "--", "plugin")["inputs"]["stdin"]
        real = subprocess.run([words[0], "plugin"], input=bytes.fromhex(answer), capture_output=True)
        self.assertIn(b"WIN", real.stdout)

    def test_a_shell_runs_only_as_a_guest(self):
        shutil.copy(build("line.c"), "payload")
        words = [self.packed("-O1"), "--find-output", "WIN"]
        self.assertIn("/bin/sh", str(self.solve("unknown", *words, "--", "shell")["reasons"]))
        found = self.solve("found", *words, "--mount", "/bin/sh", "--mount", "payload", "--", "shell")
        self.assertFalse(Path("marker").exists())
        answer = bytes.fromhex(found["inputs"]["stdin"])
        self.assertIn(b"WIN", subprocess.run([words[0], "shell"], input=answer, capture_output=True).stdout)


if __name__ == "__main__":
    unittest.main()
