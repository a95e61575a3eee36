"""The CPU and the devices of a whole machine. QEMU is the oracle."""

import functools
import json
import shutil
import subprocess
import unittest
from pathlib import Path

import machines
from harness import HERE, Case, build, clew

QEMU = ["qemu-system-x86_64", "-nic", "none", "-display", "none", "-no-reboot", "-m", "32"]
ENGINES = [[], ["--no-jit"]]


@functools.cache
def bare_image():
    flags = "-O1 -masm=intel -ffreestanding -nostdlib -static -fno-pic -mno-red-zone -mgeneral-regs-only"
    layout = "-Wl,-N,-Ttext=0x100000,--build-id=none,--oformat=binary,--no-warn-rwx-segments"
    sources = [HERE / "guests" / "bare" / name for name in ["start.S", "system.c"]]
    subprocess.run(["x86_64-linux-gnu-gcc", *flags.split(), layout, *sources, "-o", "bare"], check=True)
    return "bare"


@functools.cache
def bare_snapshot():
    """Of a machine with QEMU's default devices, where the guest has asked it to stop."""
    words = ["-kernel", bare_image(), "-device", "pvpanic", "-action", "panic=pause", "-serial", "null"]
    with subprocess.Popen(
        ["timeout", "600", *QEMU, *words, "-S", "-qmp", "stdio"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # The command that saves the stream has this too, so reading to its end awaits that command.
        stderr=subprocess.STDOUT,
        text=True,
    ) as qemu:

        def order(command, until, **arguments):
            print(json.dumps({"execute": command, "arguments": arguments}), file=qemu.stdin, flush=True)
            next(line for line in qemu.stdout if until in line)

        order("qmp_capabilities", "return")
        order("migrate-set-capabilities", "return", capabilities=[{"capability": "events", "state": True}])
        order("cont", '"STOP"')
        order("migrate", '"completed"', uri="exec:cat > stream && mv stream whole-stream")
        order("quit", "SHUTDOWN")
        qemu.stdout.read()
    clew("vm", "snapshot", "bare-snapshot", "--import", "whole-stream", check=True)
    return "bare-snapshot"


class WithoutAnOperatingSystem(Case):
    maxDiff = None

    def test_system_instructions_and_devices_do_what_they_do_in_qemu(self):
        expected = subprocess.run(
            [*QEMU, "-kernel", bare_image(), "-serial", "stdio"],
            input=b"typed",
            capture_output=True,
            timeout=600,
        ).stdout.decode()
        self.assertTrue(expected.endswith("done\n"), expected)
        for engine in ENGINES:
            done = clew("vm", "run", bare_snapshot(), *engine, input=b"typed")
            self.assertEqual(done.stdout.decode().split("ring "), expected.split("ring "), done.stderr)
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_what_is_not_modelled_is_named(self):
        shutil.copytree(bare_snapshot(), "changed")
        names = ["8254 timer", "VGA adapter", "MSR 0x4b564d00", "popf", "triple fault", "interrupts off"]
        for choice, name in enumerate(names, 1):
            with open(Path("changed", "memory"), "r+b") as memory:
                memory.seek(0x90000)
                memory.write(bytes([choice]))
            done = clew("vm", "run", "changed")
            self.assertEqual(done.stdout, b"")
            self.assertIn(name, done.stderr.decode())


class UnderLinux(Case):
    def assert_as_in_qemu(self, lines, *words):
        expected = clew("vm", "run", "--qemu", machines.snapshot(), *words)
        self.assertEqual(expected.stdout.count(b"\n"), lines, expected)
        done = clew("vm", "run", machines.snapshot(), *words)
        self.assertEqual((done.stdout, done.returncode), (expected.stdout, expected.returncode), done.stderr)

    def test_system_calls_faults_forks_and_execs(self):
        work = "calls 500 files 50 faults 10 forks 10 execs 6 pipes 300 signals 14 sleeps 5 threads 2"
        self.assert_as_in_qemu(9, build("kernel_work.c", "-O1 -static"), "--", *work.split())

    def test_a_shell(self):
        script = (
            "seq 2000 | sort -r | gzip | gunzip | md5sum; sleep 1 & wait; ls /proc/self/ns | wc -l; uname -m"
        )
        self.assert_as_in_qemu(3, "--command", script)

    def test_switching_off_and_resetting(self):
        done = clew("vm", "run", machines.snapshot(), "--command", "poweroff -f; exit 5")
        self.assertEqual(done.returncode, 0, done)
        done = clew("vm", "run", machines.snapshot(), "--command", "reboot -f")
        self.assertIn(b"a reset of the machine", done.stderr)

    def test_time_does_not_depend_on_what_is_compiled(self):
        words = [
            "vm",
            "run",
            machines.snapshot(),
            "--command",
            "seq 9000 | sort | tail -1; cat /proc/self/schedstat",
        ]
        first, second = (clew(*words, *engine, check=True).stdout for engine in ENGINES)
        self.assertRegex(first, rb"^999\n\d+ \d+ \d+\n$")
        self.assertEqual(first, second)

    def search(self, how):
        program = machines.build_guest("paged_input.c")
        return json.loads(
            clew(
                "vm", "solve", "-j1", "--json", machines.snapshot(), program, "--find", "won", "--", how
            ).stdout
        )

    def test_input_that_meets_the_page_tables(self):
        for how, start in {"r": [146], "w": [], "s": [0x23], "f": b"q", "c": b"c", "p": [150, 50]}.items():
            with self.subTest(how):
                result = self.search(how)
                self.assertEqual((result["status"], result["qemu"]["status"]), ("found", "confirmed"), result)
                self.assertTrue(
                    bytes.fromhex(result["inputs"]["marked"][0]["bytes"]).startswith(bytes(start))
                )

    def test_a_child_does_not_write_to_its_parent(self):
        self.assertEqual(self.search("n")["status"], "unreachable")


if __name__ == "__main__":
    unittest.main()
