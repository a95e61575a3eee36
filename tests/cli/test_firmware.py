"""Bare-metal images, judged by the same check compiled as a Linux program."""

import functools
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import HERE, Case, build, clew

CORTEX_M = "-mthumb -mcpu=cortex-m3 -mfloat-abi=soft"
PORT = ["--device", "0x40004400+8", "--console", "0x40004404"]
UNLOCK = ["--find-output", "unlocked", *PORT]


@functools.cache
def firmware(flags=f"-O2 {CORTEX_M}", triplet="arm-linux-gnueabihf", name="firmware.c"):
    """The ELF file, beside which lie a .bin, a .hex and a .nm."""
    elf = Path(f"{Path(name).stem}-{triplet}{flags.replace(' ', '')}.elf")
    common = [
        "-nostdlib",
        "-static",
        "-ffreestanding",
        "-fno-pic",
        "-fno-stack-protector",
        "-Wl,--build-id=none,-N",
    ]
    source = [HERE / "guests" / name, "-T", HERE / "guests/firmware.ld"]
    subprocess.run(
        [f"{triplet}-gcc", *source, *common, *flags.split(), "-o", elf], check=True, capture_output=True
    )
    for form, ending in [("binary", ".bin"), ("ihex", ".hex")]:
        subprocess.run([f"{triplet}-objcopy", "-O", form, elf, elf.with_suffix(ending)], check=True)
    elf.with_suffix(".nm").write_bytes(subprocess.check_output([f"{triplet}-nm", elf]))
    return elf


def acting(action, cpu="cortex-m4"):
    """guests/core.c with those statements."""
    folder = Path(tempfile.mkdtemp(dir=".")).name
    Path(folder, "action.h").write_text(action + ";\n")
    return firmware(f"-O1 -mthumb -mcpu={cpu} -mfloat-abi=soft -I{folder}", name="core.c")


def typed(result):
    reads = result["inputs"]["devices"]
    return bytes(int(read["value"], 16) & 0xFF for read in reads if read["address"] == "0x40004404")


class Firmware(Case):
    def assert_opens(self, code):
        done = subprocess.run(
            [build("firmware.c", "-O1 -DNATIVE")], input=code, capture_output=True, check=True
        )
        self.assertEqual(done.stdout, b"code? unlocked\n")

    def test_units_and_models(self):
        elf = firmware(f"-O1 {CORTEX_M}")
        raw = [elf.with_suffix(".bin"), "--arch", "cortex-m", "--symbols", elf.with_suffix(".nm")]
        for image in [[elf], raw]:
            self.unlock(*image, *UNLOCK, "--unit", "check")
            never = [*image, *PORT, "--find", "never", "--unit", "main", "-j1"]
            self.solve("unreachable", *never)
            for model in [["lc", "--contract", "check: returns 1"], ["rc-oc"], ["rc-cc"]]:
                found = self.solve("candidate", *never, "--consistency", *model)
                self.assertEqual(clew("replay", found["saved"]).returncode, 0)

    def unlock(self, image, *words):
        result = self.solve("found", image, *words)
        self.assert_opens(typed(result))
        return result

    def test_the_vector_table_supplies_the_rest(self):
        for flags in [f"-O2 {CORTEX_M}", "-O0 -mthumb -mcpu=cortex-m0 -mfloat-abi=soft"]:
            elf = firmware(flags)
            for image, words in [
                (elf.with_suffix(".bin"), ["--arch", "cortex-m"]),
                (elf.with_suffix(".hex"), []),
                (elf, []),
            ]:
                with self.subTest(image):
                    result = self.unlock(image, *words, *UNLOCK)
                    self.assertIn("lies at 0x8004000", " ".join(result["assumptions"]))
                    replayed = json.loads(clew("replay", result["saved"], "--json").stdout)
                    self.assertEqual(replayed["status"], "found")
                    self.assertIn(b"code? unlocked", bytes.fromhex(replayed["output"]))

    def test_raw_images_of_other_architectures(self):
        for arch, triplet, flags in [
            ("i686", "i686-linux-gnu", "-O1"),
            ("arm", "arm-linux-gnueabihf", "-O1 -marm"),
            ("aarch64", "aarch64-linux-gnu", "-O1"),
            ("mips", "mips-linux-gnu", "-O1 -mno-abicalls -G0"),
            ("riscv64", "riscv64-linux-gnu", "-O1"),
        ]:
            with self.subTest(arch):
                image = firmware(flags, triplet).with_suffix(".bin")
                self.unlock(image, "--arch", arch, "--base", "0x8004000", "--ram", "0x20000000+64K", *UNLOCK)

    def test_symbols_calls_and_explanations(self):
        image, names = firmware().with_suffix(".hex"), ["--symbols", firmware().with_suffix(".nm")]
        saved = self.unlock(image, *names, *PORT, "--find", "unlock")["saved"]
        steps = json.loads(clew("explain", saved, "--json").stdout)["steps"]
        checked = [
            number for step in steps if step["function"] == "check" for number in step["reads"][0]["numbers"]
        ]
        self.assertEqual({int(number, 16) & 0xFF for number in checked}, set(b"open72"))
        result = self.solve(
            "found", image, *names, "--call", "check", "--param", "@buf:6", "--find-return", "1", "--unique"
        )
        self.assert_opens(bytes.fromhex(result["inputs"]["params"][0]))
        self.assertEqual(result["unique"], "yes")

    def test_a_command_loop_behind_drivers_with_timeouts(self):
        result = self.solve(
            "found",
            firmware(f"-Os {CORTEX_M}", name="shell.c"),
            *PORT,
            "--find-output",
            "granted",
            "--jobs",
            "1",
        )
        done = subprocess.run(
            [build("shell.c", "-O1 -DNATIVE")], input=typed(result), capture_output=True, check=True
        )
        self.assertIn(b"granted", done.stdout)

    def test_polling_and_the_last_loop_end(self):
        self.solve("unreachable", firmware(), *PORT, "--find", "never", "--timeout", "60")

    def test_what_is_not_modelled_is_named(self):
        self.assertIn(
            "a read from 0x40004400", self.solve("unknown", firmware(), "--find", "unlock")["reasons"][0]
        )
        image = firmware(f"-O2 {CORTEX_M} -DINTERRUPTS")
        self.assertIn(
            "interrupt",
            self.solve("unknown", image, *PORT, "--find", "never", "--timeout", "60")["reasons"][0],
        )

    def assert_crashes_on_k(self, image, *words):
        self.assertEqual(typed(self.solve("found", image, *PORT, "--find-crash", *words)), b"k")

    def assert_doubts(self, cause, image):
        self.assertIn(cause, " ".join(self.solve("unknown", image, *PORT, "--find-crash")["reasons"]))

    def test_usage_faults(self):
        for action in [
            'RUN("ldrd r0, r1, [%0]")',
            'RUN("stm %0, {r0, r1}")',
            'RUN("ldrex r0, [%0]")',
            'CCR |= 8; RUN("ldrh r0, [%0]")',
            'CCR |= 8; RUN("movs r1, #2; str r0, [%0, r1, lsl #1]")',
            "if (key == 'k') ((void (*)(void))0x8004008)()",
            "CCR |= 16; CCR |= 0x200; DATA = 5 / (key - 'k')",
        ]:
            with self.subTest(action):
                self.assert_crashes_on_k(acting(action))

    def test_what_does_not_fault(self):
        for action in [
            'RUN("ldr r0, [%0]")',
            'RUN("lsls r0, %0, #31; it eq; ldrdeq r0, r1, [%0]")',
            'CCR |= 8; RUN("ldrb r0, [%0]"); CCR &= ~8; RUN("ldr r0, [%0]")',
            "CCR |= 0x200; DATA = 5 / (key - 'k')",
            "AIRCR = AIRCR & 0xf8ff | 0x5fa0300; WORD(0xe000ed88) |= 15 << 20; WORD(0xe000ed24) |= 1 << 16",
        ]:
            with self.subTest(action):
                self.solve("unreachable", acting(action), *PORT, "--find-crash")

    def test_alignment_depends_on_the_core(self):
        elf = acting('RUN("ldr r0, [%0]")', "cortex-m0")
        image = elf.with_suffix(".hex")
        self.assert_crashes_on_k(elf)
        self.assert_crashes_on_k(image, "--arch", "cortex-m0")
        self.assert_doubts("misaligned", image)
        self.solve("unreachable", image, *PORT, "--find-crash", "--arch", "cortex-m3")

    def test_what_the_core_and_devices_may_do_unseen(self):
        for cause, action in {
            "reset": "if (key == 'k') AIRCR = 0x5fa0004",
            "MPU": "WORD(0xe000ed94) = 5",
            "interrupt": "*(volatile char*)0xe000ed07 = 0x10",
            "set up its core": "WORD(0xe000edd0) = 1",
            "waits for memory": "while (!(STATUS & 1) && !WORD(0x20000100))",
            "DMA": "STATUS = 0x20000100",
        }.items():
            with self.subTest(cause):
                self.assert_doubts(cause, acting(action))
        self.solve("unknown", acting("AIRCR = 0x5fa0004"), *PORT, "--find-output", "done")

    def test_waits_of_several_blocks(self):
        unrolled = (
            "1: ldr r0, [%0]; lsls r0, #26; bmi 2f; ldr r0, [%0]; lsls r0, #26; itt pl; ldrpl r0, [%0];"
            "lslspl r0, r0, #26; bmi 2f; ldr r0, [%0]; lsls r0, #26; bpl 1b; 2:"
        )
        image = acting(f'__asm__ volatile("{unrolled}" : : "l"(&STATUS) : "r0", "cc");' * 20)
        self.solve("unreachable", image, *PORT, "--find-crash", "--timeout", "60")
        # The second test lets out a value that the first does not.
        differs = (
            "1: ldr r0, [%0]; cmp r0, #1; beq 2f; ldr r0, [%0]; cmp r0, #2; bne 1b;"
            "2: cmp r0, #2; bne 3f; udf 0; 3:"
        )
        image = acting(f'__asm__ volatile("{differs}" : : "l"(&STATUS) : "r0", "cc")')
        self.solve("found", image, *PORT, "--find-crash")
        # Only a path that has gone round leaves with 1 in r1.
        remembers = (
            "movs r1, #0; 1: ldr r0, [%0]; cmp r0, #0; bne 2f; movs r1, #1; b 1b; 2: cbz r1, 3f; udf 0; 3:"
        )
        image = acting(f'__asm__ volatile("{remembers}" : : "l"(&STATUS) : "r0", "r1", "cc")')
        self.solve("found", image, *PORT, "--find-crash")

    def test_an_index_for_unwinding_is_no_vector_table(self):
        Path("index").write_bytes(bytes.fromhex("40400008 01000000") * 2)
        index = Path("index.hex")
        subprocess.run(["objcopy", "-Ibinary", "-Oihex", "index", index], check=True)
        index.write_text(index.read_text() + firmware().with_suffix(".hex").read_text())
        self.unlock(index, *UNLOCK)

    def test_an_instruction_that_cannot_be_run_is_named(self):
        # nop; vpaddd zmm0, zmm0, zmm0
        Path("wide.bin").write_bytes(bytes.fromhex("90 62f17d48fec0"))
        result = self.solve("unknown", "wide.bin", "--arch", "x86_64", "--base", "0x7000", "--find-crash")
        self.assertRegex(result["reasons"][0], r"vpaddd zmm0.*0x7001")

    def test_hex_files_as_people_save_them(self):
        text = firmware().with_suffix(".hex").read_text()
        lines = text.splitlines()
        for contents in ["\ufeff# built today\n\n" + text.lower(), " \r".join(lines) + "\x1a", text + text]:
            Path("saved").write_text(contents, newline="")
            self.unlock("saved", *UNLOCK)
        for cause, contents in {
            "checksum is wrong": "\n".join([lines[0], lines[1][:9] + "FF" + lines[1][11:], *lines[2:]]),
            "line 2": "\n".join([lines[0], lines[1][:-4], *lines[2:]]),
            "truncated": "\n".join(lines[:-1]),
            "same address": "\n".join([*lines[:2], ":01400000AA15", *lines[2:]]),
            "give --arch": ":0100000090" + "6F\n:00000001FF\n",
        }.items():
            with self.subTest(cause):
                Path("damaged.hex").write_text(contents)
                self.assert_refused(cause, "solve", "damaged.hex", *UNLOCK)

    def test_bad_options(self):
        for cause, words in {
            "if it is a raw firmware image": [],
            "no architecture z80": ["--arch", "z80", "--base", "0"],
            "with --base": ["--arch", "mips"],
            "entry point": ["--arch", "cortex-m", "--base", "0"],
            "no files": ["--arch", "cortex-m", "--stdin", "4"],
            "--console": ["--arch", "cortex-m", "--find-output", "unlocked"],
            "not in the code": ["--arch", "cortex-m", "--find", "0x9000000"],
            "backwards": ["--arch", "cortex-m", "--device", "0x200-0x100"],
        }.items():
            with self.subTest(cause):
                self.assert_refused(cause, "solve", firmware().with_suffix(".bin"), "--find-crash", *words)


if __name__ == "__main__":
    unittest.main()
