"""Drivers with no device: planted bugs, and recovery against the binary and against QEMU's model."""

import functools
import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import machines
from harness import SCRATCH, Case, clew


@functools.cache
def sensor(bugs):
    return machines.build_module("sensor.c", f"-DBUGS={bugs}")


@functools.cache
def study(command, *words):
    done = clew(command, "--json", "--snapshot", machines.snapshot(), *words)
    return {**json.loads(done.stdout), "exit": done.returncode}


def findings(result):
    return sorted((bug["kind"], re.sub(r"[+.].*", "", bug["backtrace"][0])) for bug in result["bugs"])


def choices(bug):
    return [event["what"] for event in bug["events"] if event["kind"] == "choice"]


def bug_of(result, kind):
    return next(bug for bug in result["bugs"] if bug["kind"] == kind)


class Testing(Case):
    def test_the_correct_driver_gets_no_report(self):
        result = study("driver", sensor(0))
        self.assertEqual((result["status"], result["bugs"], result["exit"]), ("finished", [], 0))
        self.assertLessEqual(
            {"sensor_probe", "sensor_interrupt", "sensor_ioctl"}, set(result["entry_points"])
        )

    def test_five_kinds_of_bug(self):
        result = study("driver", sensor(1))
        expected = [
            ("endless-polling", "sensor_wait"),
            ("leak", "sensor_probe"),
            ("lock-misuse", "sensor_calibrate"),
            ("out-of-bounds", "sensor_interrupt"),
            ("race", "sensor_take"),
        ]
        self.assertEqual((findings(result), result["exit"]), (expected, 1))
        self.assertIn("kmalloc fails", choices(bug_of(result, "leak")))
        self.assertIn("an interrupt comes", choices(bug_of(result, "race")))
        channels = [e["value"] for e in bug_of(result, "out-of-bounds")["events"] if e["what"] == "bar0+0xc"]
        self.assertGreaterEqual(int(channels[-1], 16), 8)

    def test_their_relatives(self):
        expected = [
            ("lock-misuse", "sensor_calibrate"),
            ("lock-misuse", "sensor_interrupt"),
            ("null-dereference", "sensor_interrupt"),
            ("out-of-bounds", "sensor_describe"),
            ("use-after-free", "sensor_remove"),
        ]
        self.assertLessEqual(set(expected), set(findings(study("driver", sensor(2)))))

    def test_stock_drivers_are_covered(self):
        for name in ["i6300esb", "8139cp"]:
            (module,) = study("driver", name, "--coverage", "80")["modules"]
            self.assertGreaterEqual(module["covered"], 0.8 * module["blocks"], name)

    def test_a_report_replays_only_with_its_interrupt(self):
        saved = Path(bug_of(study("driver", sensor(1)), "race")["saved"])
        done = clew("replay", saved, "--json")
        self.assertRegex(json.loads(done.stdout)["reached"], "^race at sensor_take")
        changed = json.loads((saved / "driver-bug.json").read_text())
        changed["bug"]["events"] = [e for e in changed["bug"]["events"] if e["what"] != "an interrupt comes"]
        (saved / "driver-bug.json").write_text(json.dumps(changed))
        self.assertEqual(clew("replay", saved).returncode, 1)
        (saved / "driver-bug.json").write_text("{")
        self.assert_refused("is damaged", "replay", saved)

    def test_bad_input(self):
        whole = Path(sensor(0)).read_bytes()
        release = re.search(rb"vermagic=\S+ SMP", whole)[0]
        for cause, contents in [
            ("is not a kernel module", b"\xfd7zXZ" + bytes(100)),
            ("is truncated", whole[:1000]),
            ("does not load", whole.replace(release, release.replace(b"SMP", b"smp"))),
        ]:
            Path("bad.ko").write_bytes(contents)
            self.assert_refused(cause, "driver", "bad.ko", "--snapshot", machines.snapshot())
        self.assert_refused("a power of two", "driver", sensor(0), "--bar", "memory:100")


class Reversing(Case):
    def check_c(self, result):
        folder = Path(result["folder"])
        subprocess.run(["gcc", "-O1", "driver.c", "replay.c", "-o", "replay"], cwd=folder, check=True)
        return subprocess.run([folder / "replay", *folder.glob("paths/*")], capture_output=True, text=True)

    def test_the_c_makes_the_binarys_io(self):
        for modules in [("i6300esb",), ("ne2k-pci", "8390")]:
            with self.subTest(modules):
                result = study("reverse", *modules, "--tries", "2")
                done = self.check_c(result)
                self.assertEqual((done.returncode, done.stderr), (0, ""))
                self.assertGreater(int(re.search(r"accesses: (\d+)", done.stdout)[1]), 50)

    def test_changed_c_is_noticed(self):
        source = Path(study("reverse", "i6300esb", "--tries", "2")["folder"])
        folder = shutil.copytree(source, SCRATCH / "changed")
        (folder / "driver.c").write_text((source / "driver.c").read_text().replace("0x86u", "0x87u"))
        self.assertIn("makes another write", self.check_c({"folder": folder}).stderr)

    def test_the_registers_are_those_that_qemus_device_sees(self):
        """The real driver opens, feeds and stops QEMU's watchdog, and QEMU logs what its model is asked."""
        log, wrapper = SCRATCH / "accesses", SCRATCH / "traced/qemu-system-x86_64"
        wrapper.parent.mkdir()
        traces = f"-trace 'memory_region_ops_*' -trace 'pci_cfg_*' -D {log}"
        wrapper.write_text(f'#!/bin/sh\nexec {shutil.which(wrapper.name)} "$@" {traces}\n')
        wrapper.chmod(0o755)
        words = ["--device", "i6300esb", "--module", "i6300esb", "--setup", "printf V > /dev/watchdog"]
        path = f"{wrapper.parent}:{os.environ['PATH']}"
        done = clew("vm", "snapshot", "watched", *words, env={**os.environ, "PATH": path})
        self.assertEqual(done.returncode, 0, done.stderr)
        text = log.read_text(errors="replace")
        mapped = re.findall(r"ops_(read|write) .* addr (\w+) value (\w+) size (\d) name 'i6300esb'", text)
        configured = re.findall(r"pci_cfg_(read|write) i6300esb \S+ @(0x[4-9a-f]\w) ", text)
        seen = {("bar0", way, int(at, 16) % 16, 8 * int(size)) for way, at, _, size in mapped}
        seen |= {("config", way, int(at, 16), None) for way, at in configured}

        registers = study("reverse", "i6300esb", "--tries", "2")["registers"]
        recovered = {
            (one["space"], way, int(one["offset"], 16), None if one["space"] == "config" else one["bits"])
            for one in registers
            for way, key in [("read", "read"), ("write", "written")]
            if one[key]
        }
        self.assertEqual(recovered, seen)
        reload = next(one for one in registers if (one["space"], one["offset"]) == ("bar0", "0xc"))
        written = {value for way, at, value, _ in mapped if way == "write" and int(at, 16) % 16 == 0xC}
        self.assertEqual(set(reload["values"]), written)


if __name__ == "__main__":
    unittest.main()
