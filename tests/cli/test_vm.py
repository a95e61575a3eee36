"""Whole machines. QEMU, restored from the same snapshot, is the oracle."""

import functools
import json
import os
import shutil
import struct
import unittest
import zlib
from pathlib import Path

import machines
from harness import HERE, SCRATCH, Case, build, clew, run_answer


def vm(command, *words, **options):
    done = clew("vm", command, "--json", *words, **options)
    return json.loads(done.stdout)


def client(flags="-O1 -static"):
    return machines.build_guest("vm_client.c", flags)


@functools.cache
def vault():
    """Stopped at the client's marker, with our module, and a stock one that has found its device."""
    modules = ["--module", machines.build_module("vault.c"), "--module", "ne2k-pci", "--device", "ne2k_pci"]
    with machines.alone():
        made = vm("snapshot", "vault", client(), *modules, "--at", "marker")
    assert "snapshot" in made, made
    return made["snapshot"]


def loading_vault(script):
    return ["--mount", f"{machines.build_module('vault.c')}:/v.ko", "--command", f"insmod /v.ko; {script}"]


def copy_of(snapshot, name):
    """Its large files are links, so they must be replaced and not edited."""
    Path(name).mkdir()
    for file in ["memory", "qemu-state", "vmlinux"]:
        Path(name, file).symlink_to(Path(snapshot, file).resolve())
    shutil.copy(Path(snapshot, "manifest"), name)
    return Path(name)


class VmCase(Case):
    def solve(self, status, *words, qemu="confirmed"):
        result = vm("solve", "-j1", *words)
        self.assertEqual(result["status"], status, result)
        if status == "found":
            self.assertEqual(result["qemu"]["status"], qemu, result)
        return result

    def assert_key(self, result):
        self.assertEqual(result["inputs"]["marked"], [{"name": "key", "bytes": b"Key".hex()}])


class Snapshots(VmCase):
    def test_symbols_and_processes_are_those_of_the_guest(self):
        guest = machines.default_guest()
        script = "uname -r; grep -w _stext /proc/kallsyms; wc -l < /proc/kallsyms; cat /proc/2/comm"
        done = clew("vm", "run", machines.snapshot(), "--qemu", "--command", script)
        release, start, _, _, count, second = done.stdout.decode().split()
        (kernel,) = guest["modules"]
        self.assertEqual(
            (guest["kernel"], kernel["address"], kernel["symbols"]), (release, f"0x{start}", int(count))
        )
        self.assertEqual(
            guest["processes"][0], {"pid": 1, "name": "clew-guest", "program": "clew-guest", "current": True}
        )
        self.assertEqual(guest["processes"][1]["name"], second)

    def test_modules_come_with_what_they_need(self):
        guest = vm("info", vault())
        self.assertLessEqual(
            {"vault", "ne2k_pci", "8390", "vmlinux"}, {one["name"] for one in guest["modules"]}
        )
        self.assertEqual([one["program"] for one in guest["processes"] if one["current"]], [client().name])

    def test_an_imported_stream_runs(self):
        made = vm("snapshot", "imported", "--import", Path(machines.snapshot(), "qemu-state"))
        self.assertEqual((made["modules"], made["waiting"]), (machines.default_guest()["modules"], True))
        self.assertEqual(clew("vm", "run", "imported", "--command", "echo $((6 * 7))").stdout, b"42\n")

    def test_what_a_snapshot_cannot_take_is_refused(self):
        whole = machines.snapshot()
        self.assert_refused("is not a snapshot", "vm", "run", Path(whole).parent)
        self.assert_refused("takes no program", "vm", "run", vault(), "--command", "true")
        self.assert_refused("has no program", "vm", "solve", whole, "--stdin", "4", "--find-crash")
        self.assert_refused("no symbol no_such", "vm", "solve", whole, "--find", "no_such")
        self.assert_refused(
            "not a program for x86-64", "vm", "run", whole, build("vm_client.c", "-Iinclude", "i686")
        )

    def test_damage_is_refused_with_its_cause(self):
        whole = Path(machines.snapshot())
        stream = (whole / "qemu-state").read_bytes()
        for file in ["memory", "qemu-state"]:
            cut = copy_of(whole, f"cut-{file}")
            (cut / file).unlink()
            (cut / file).write_bytes(stream[:4096])
            self.assert_refused(f"{file} is truncated", "vm", "run", cut)
        later = copy_of(whole, "later")
        (later / "manifest").write_text((whole / "manifest").read_text().replace("snapshot 1", "snapshot 2"))
        self.assert_refused("has format 2", "vm", "run", later)

        second_cpu = stream.replace(b"\x0acpu_common\0\0\0\0", b"\x03cpu\0\0\0\1")
        for cause, damaged in [
            ("is truncated", stream[: len(stream) // 2]),
            ("is truncated", stream[:-100]),
            ("more than one CPU", second_cpu),
            ("machine pc-q35", stream[:9] + struct.pack(">I", 10) + b"pc-q35-7.2"),
            ("ELF dump", client().read_bytes()),
            ("not what QEMU's migrate command writes", b""),
        ]:
            Path("stream").write_bytes(damaged)
            self.assert_refused(cause, "vm", "snapshot", "refused", "--import", "stream")

    def test_a_manifest_cannot_make_qemu_open_files(self):
        whole = Path(machines.snapshot())
        copy, manifest = copy_of(whole, "strange"), (whole / "manifest").read_text()
        Path("mine").write_text("mine")
        for cause, changed in [
            ("only emulates", manifest + "device loader,file=mine\n"),
            ("romfile=mine might reach the host", manifest + "device e1000,addr=5,romfile=mine\n"),
            ("not the name of a machine", manifest.replace("\nmemory", ",firmware=mine\nmemory")),
        ]:
            (copy / "manifest").write_text(changed)
            self.assert_refused(cause, "vm", "run", copy, "--qemu", "--command", "true")

    def test_the_default_needs_no_other_program_once_it_is_there(self):
        machines.snapshot()
        Path("tools").mkdir()
        Path("tools/apt-cache").write_text("#!/bin/sh\n: > asked\n")
        Path("tools/apt-cache").chmod(0o755)
        done = clew("vm", "run", "default", "--command", "echo up", env={**os.environ, "PATH": "tools"})
        self.assertEqual((done.stdout, Path("asked").exists()), (b"up\n", False), done.stderr)

    def test_only_a_snapshot_is_replaced(self):
        Path("work").mkdir()
        Path("work/notes").write_text("mine")
        self.assert_refused("is no snapshot", "vm", "snapshot", "work")
        self.assert_refused("without --at", "vm", "snapshot", "new", client(), "--", "word")
        self.assert_refused(
            "not a kernel module", "vm", "snapshot", "new", "--module", shutil.copy(client(), "a.ko")
        )


class Running(VmCase):
    def test_a_command_gets_its_files_arguments_and_input(self):
        Path("tree/sub").mkdir(parents=True)
        Path("tree/sub/a b").write_text("deep\n")
        os.symlink("sub/a b", "tree/link")
        words = [machines.snapshot(), "--mount", "tree:/data", "--env", "V=x y"]
        words += ["--command", 'cat /data/link -; echo "$V" "$1"; exit 9', "--", "one two"]
        for engine in [[], ["--qemu"]]:
            done = clew("vm", "run", *engine, *words, input=b"typed\n")
            self.assertEqual((done.stdout, done.returncode), (b"deep\ntyped\nx y one two\n", 9), done.stderr)

    def test_places_of_every_kind_of_program(self):
        for flags in ["-O1 -static", "-O1 -static-pie", "-O1"]:
            result = self.solve(
                "found", machines.snapshot(), client(flags), "--find", "accept_word", "--", "@sym:3"
            )
            self.assertEqual(result["inputs"]["args"], [b"ok".hex()])

    def test_libraries_have_names(self):
        words = [
            machines.snapshot(),
            client("-O1"),
            "--format",
            "calls",
            "--module",
            "libc.so.6",
            "-o",
            "libc",
        ]
        clew("vm", "trace", *words, "--", "ok", check=True)
        self.assertIn("_IO_file_xsputn", Path("libc").read_text())

    def test_a_trace_and_a_profile_see_the_module(self):
        words = [vault(), "--marked", "key=Key"]
        self.assertEqual(clew("vm", "run", *words).stdout, b"the vault is open\r\n")
        clew("vm", "trace", *words, "--format", "calls", "--module", "vault", "-o", "calls", check=True)
        self.assertIn("vault_open_door", Path("calls").read_text())
        costs = vm("profile", vault(), "-j1", "--function", "vault_check")
        self.assertEqual(costs["status"], "complete", costs)
        self.assertLess(costs["best"]["instructions"], costs["worst"]["instructions"])


class Solving(VmCase):
    def test_the_example_goes_through_a_pipe_and_an_ioctl(self):
        program = build(HERE.parents[1] / "examples" / "terminal_request.c", "-O1 -static")
        result = self.solve("found", machines.snapshot(), program, "--stdin", "8", "--find", "n_null_open")
        tiocsetd, n_null = 0x5423, 27
        self.assertEqual(bytes.fromhex(result["inputs"]["stdin"]), struct.pack("<II", tiocsetd, n_null))

    def test_a_program_that_parses_text(self):
        for flags in ["-O1", "-O1 -static"]:
            program = build(HERE.parents[1] / "examples" / "crackme.c", flags)
            result = self.solve("found", machines.snapshot(), program, "--find-output", "granted")
            self.assertIn(b"granted", run_answer(program, result["inputs"]).stdout)

    def test_what_summaries_do_not_serve_is_found_without_them(self):
        words = [machines.snapshot(), client(), "--stdin", "2", "--find", "accept_word", "--", "by"]
        for way in ["pread", "pipe"]:
            self.assertEqual(self.solve("found", *words, way)["inputs"]["stdin"], b"ok".hex())

    def test_an_answer_that_misses_in_qemu_is_none(self):
        words = [machines.snapshot(), build("vm_chance.c"), "--stdin", "1", "--find", "won"]
        self.assertEqual(self.solve("found", *words, "--", "either")["inputs"]["stdin"], b"z".hex())
        result = self.solve("unknown", *words, "--", "only-here")
        self.assertEqual(result["qemu"], {"status": "missed", "detail": "the guest crashed with SIGILL"})
        self.assertEqual(vm("solve", "--no-confirm", *words, "--", "only-here")["status"], "found")

    def test_a_reset_is_a_crash_in_qemu_too(self):
        self.solve("found", machines.snapshot(), "--command", "reboot -f", "--find-crash")

    def test_chance_keeps_a_goal_from_being_unreachable(self):
        causes = {"random": "random bytes", "urandom": "random bytes", "time": "the time"}
        causes |= {"counter": "the time", "pthread": "threads"}
        for flags in ["-O1", "-O1 -static"]:
            words = [machines.snapshot(), build("vm_chance.c", flags), "--stdin", "1", "--find", "won", "--"]
            self.solve("unreachable", *words, "heap")
            for way, cause in causes.items():
                self.assertIn(cause, self.solve("unknown", *words, way)["reasons"][0])

    def test_a_search_is_resumed(self):
        program = build(HERE.parents[1] / "examples" / "crackme.c", "-O1")
        words = [machines.snapshot(), program, "--find-output", "granted"]
        vm("solve", "-j1", *words, "--checkpoint", "kept", "--timeout", "0.2")
        # The second time, the answer is one that the checkpoint holds.
        for _ in range(2):
            self.solve("found", *words, "--resume", "kept")

    def test_marked_memory_reaches_a_module(self):
        result = self.solve("found", vault(), "--find", "vault_open_door", "-o", "answer")
        self.assert_key(result)
        self.assertEqual(json.loads(clew("replay", "answer", "--json").stdout)["status"], "found")
        self.assertIn(b"vault_check", clew("explain", "answer").stdout)
        self.assert_key(self.solve("found", vault(), "--find-output", "vault is open", "--unit", "vault"))
        self.solve("unreachable", vault(), "--find-exit", "1")

        saved = json.loads(Path("answer/result.json").read_text())
        saved["guest"]["marked"][0]["bytes"] = b"Kez".hex()
        Path("answer/result.json").write_text(json.dumps(saved))
        self.assertEqual(vm("confirm", "answer")["status"], "missed")

    def test_the_guest_command_marks_a_file_for_a_module_that_comes_later(self):
        script = "clew-guest symbolic /dev/vault 3"
        result = self.solve("found", machines.snapshot(), *loading_vault(script), "--find-output", "is open")
        self.assertEqual(result["inputs"]["marked"], [{"name": "/dev/vault", "bytes": b"Key".hex()}])
        self.solve(
            "found", machines.snapshot(), *loading_vault(script), "--find", "vault_open_door", qemu="untried"
        )

    def test_memory_and_calls_in_the_kernel(self):
        region = ["--marked", "key=abc", "--symbolic-region", "vault_level+4", "--start", "vault_write"]
        result = self.solve("found", vault(), *region, "--find", "vault_open_door")
        self.assertEqual(list(result["inputs"]["memory"].values()), ["eeffc000"])
        call = ["--call", "crc32_le", "--param", "0", "--param", "@buf:4", "--param", "4"]
        result = self.solve(
            "found", machines.snapshot(), *call, "--find-return", "u32:0x12345678", qemu="untried"
        )
        key = bytes.fromhex(result["inputs"]["params"][1])
        self.assertEqual(~zlib.crc32(key, 0xFFFFFFFF) & 0xFFFFFFFF, 0x12345678)

    def test_an_exit_and_a_crash_of_the_program(self):
        words = [machines.snapshot(), client()]
        self.assertEqual(
            self.solve("found", *words, "--find-exit", "7", "--", "@sym:1")["inputs"]["args"], ["37"]
        )
        result = self.solve("found", *words, "--find-crash", "--", "@sym:1")
        self.assertEqual(
            (result["inputs"]["args"], result["reached"]),
            (["23"], "it crashes with SIGSEGV (at the address 0x10)"),
        )

    def test_each_failure_of_the_kernel_is_a_finding(self):
        result = vm("explore", vault(), "-j1", "-o", SCRATCH / "found")
        bugs = {bug["kind"]: bug for bug in result["bugs"]}
        self.assertEqual(
            (set(bugs), result["status"]), ({"kernel-oops", "kernel-bug", "kernel-panic"}, "complete")
        )
        for kind, start in [("kernel-oops", b"!O"), ("kernel-bug", b"!B"), ("kernel-panic", b"!P")]:
            bug = bugs[kind]
            self.assertTrue(bytes.fromhex(bug["inputs"]["marked"][0]["bytes"]).startswith(start))
            callers = [frame["function"] for frame in bug["backtrace"]]
            self.assertEqual(callers[callers.index("vault_write") + 1], "vfs_write")
            self.assertEqual(len(callers), len(set(callers)))
            self.assertEqual(vm("confirm", bug["saved"])["status"], "found")
        self.assertIn("the vault gives up", bugs["kernel-panic"]["description"])


class SymbolicHardware(VmCase):
    def test_a_stock_driver_receives_a_frame_that_no_device_has_sent(self):
        made = vm("snapshot", "card", "--device", "rtl8139", "--module", "8139cp", "--symbolic-hardware")
        self.assertTrue(made["symbolic_hardware"], made)
        words = ["card", "--command", "ip link set eth0 up; sleep 1", "--find", "napi_gro_receive"]
        marked = self.solve("found", *words, "-o", "frame", qemu="untried")["inputs"]["marked"]
        names = [one["name"] for one in marked]
        # The data sheet has the interrupt's cause at 0x3e.
        self.assertLessEqual({"interrupt", "02.0 bar1+0x3e", "dma buffer"}, set(names))
        self.assertEqual(json.loads(clew("replay", "frame", "--json").stdout)["status"], "found")

        saved = json.loads(Path("frame/result.json").read_text())
        answers = saved["guest"]["marked"]
        answers[:] = [one for one in answers if bytes.fromhex(one["name"]) != b"interrupt"]
        Path("frame/result.json").write_text(json.dumps(saved))
        self.assertEqual(json.loads(clew("replay", "frame", "--json").stdout)["status"], "missed")
        self.solve("unknown", "card", "--command", "true", "--find", "cp_interrupt")


if __name__ == "__main__":
    unittest.main()
