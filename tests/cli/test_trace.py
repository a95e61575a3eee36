"""`clew trace` against qemu-user's log and objdump, and `clew compare` on traces of known shape."""

import functools
import json
import re
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from harness import HERE, TRIPLETS, Case, build, clew

BARE = "-O1 -static -nostdlib -Wl,-e,start"
TRACED = build("traced.c", BARE)
COIN = build(HERE.parent.parent / "examples/coin.c", "-O1 -g")


@functools.cache
def symbols(program):
    lines = map(str.split, subprocess.check_output(["nm", "-S", program], text=True).splitlines())
    return {line[3]: (int(line[0], 16), int(line[1], 16)) for line in lines if len(line) == 4}


@functools.cache
def qemu_log(program, arch):
    name = {"i686": "i386"}.get(arch, arch)
    subprocess.run([f"qemu-{name}", "-singlestep", "-d", "exec,nochain", "-D", "log", program], check=True)
    return Path("log").read_text()


def real_path(program, arch="x86_64"):
    return [int(pc, 16) for pc in re.findall(r"\[\w+/(\w+)/", qemu_log(program, arch))]


def addresses(path):
    return [int(line.split(",")[0], 16) for line in Path(path).read_text().splitlines()[1:]]


def trace(program, *words, code=0, **options):
    done = clew("trace", program, "--json", *words, **options)
    assert done.returncode == code, done.stdout
    return json.loads(done.stdout)


def text_of(program, *words):
    return Path(trace(program, "-o", "text", *words)["files"][0]).read_text()


class Tracing(Case):
    def test_instructions_are_those_that_qemu_runs(self):
        for arch in ("x86_64", "i686", "aarch64"):
            program = build("traced.c", BARE, arch)
            for words in ([], ["--no-jit"]):
                with self.subTest(f"{arch} {words}"):
                    trace(program, "-o", "all", *words)
                    self.assertTrue(addresses("all") == real_path(program, arch))

    def test_opcodes_have_dynamorios_names(self):
        lines = text_of(TRACED).splitlines()
        self.assertEqual(lines[0], "Format: <instr address>,<opcode>")
        listing = subprocess.check_output(
            [f"{TRIPLETS['x86_64']}-objdump", "-d", "-Mintel", TRACED], text=True
        )
        known = {int(at, 16): name for at, name in re.findall(r"^ +(\w+):\t.*\t(\w+)", listing, re.MULTILINE)}
        renamed = {"je": "jz", "jne": "jnz", "movabs": "mov"}
        for address, name in (line.split(",") for line in set(lines[1:])):
            self.assertEqual(name, renamed.get(known[int(address, 16)], known[int(address, 16)]))

    def test_a_compact_trace_converts_to_the_others(self):
        trace(TRACED, "--format", "compact", "-o", "packed")
        self.assertLess(Path("packed").stat().st_size, len(real_path(TRACED)) / 4)
        for name in ("instrace", "blocks", "calls"):
            self.assertTrue(
                text_of("packed", "--format", name) == text_of(TRACED, "--format", name, "--no-jit")
            )
        whole = Path("packed").read_bytes()
        Path("short").write_bytes(whole[:-9])
        self.assert_refused("is cut off", "trace", "short")
        Path("bad").write_bytes(whole[:18] + b"\x7f" + whole[19:])
        self.assert_refused("is damaged", "trace", "bad")

    def test_a_long_loop_is_copied(self):
        program = build("unsteady.c", "-O0 -g")
        words = ["--module", program.name, "--", "counts_in_vain", "20000"]
        trace(program, "--format", "compact", "-o", "loop", *words)
        self.assertLess(Path("loop").stat().st_size, 20000)
        self.assertTrue(text_of("loop") == text_of(program, *words))

    def test_coverage_holds_just_the_bytes_that_ran(self):
        trace(TRACED, "--format", "drcov", "-o", "covered")
        head, table = re.split(rb"BB Table: \d+ bbs\n", Path("covered").read_bytes())
        base = int(re.search(rb"^0, (\w+),", head, re.MULTILINE)[1], 16)
        blocks = [range(base + at, base + at + size) for at, size, _ in struct.iter_unpack("<IHH", table)]
        ran = set(real_path(TRACED))
        self.assertEqual({pc for pc in ran if any(pc in block for block in blocks)}, ran)
        self.assertLessEqual({block.start for block in blocks}, ran)

    def test_tenet_has_qemus_registers_and_consistent_memory(self):
        first, size = symbols(TRACED)["descend"]
        log = subprocess.check_output(
            ["qemu-x86_64", "-singlestep", "-d", "cpu,nochain", "-dfilter", f"{first}+{size}", TRACED],
            stderr=subprocess.STDOUT,
            text=True,
        )
        real = [
            (int(rip, 16), int(rax, 16)) for rax, rip in re.findall(r"RAX=(\w+).*?RIP=(\w+)", log, re.DOTALL)
        ]
        registers, memory, seen, reads = {}, {}, [], 0
        for line in text_of(TRACED, "--format", "tenet", "--function", "descend", "--split").splitlines():
            for name, value in (item.split("=") for item in line.split(",")):
                if name not in ("mr", "mw"):
                    registers[name] = int(value, 16)
                    continue
                address, data = value.split(":")
                for at, byte in enumerate(bytes.fromhex(data), int(address, 16)):
                    reads += name == "mr" and at in memory
                    self.assertTrue(name == "mw" or memory.get(at, byte) == byte)
                    memory[at] = byte
            self.assertEqual(len(registers), 17)
            if first <= registers["rip"] < first + size:
                seen.append((registers["rip"], registers["rax"]))
        self.assertGreater(reads, 50)
        self.assertEqual(seen, real[: len(seen)])

    def test_functions_and_ranges(self):
        first, size = symbols(TRACED)["descend"]
        result = trace(TRACED, "--function", "descend", "--split", "-o", "part.log")
        self.assertEqual(result["files"], ["part.call1.log", "part.call2.log"])
        self.assertEqual([addresses(path).count(first) for path in result["files"]], [3, 4])
        trace(TRACED, "--range", f"{first + 1:#x}+{size - 2}", "-o", "range")
        self.assertEqual(
            addresses("range"), [pc for pc in real_path(TRACED) if first < pc < first + size - 1]
        )
        calls = text_of(TRACED, "--format", "calls", "--function", "descend").splitlines()
        shape = [(len(line) - len(line.lstrip()), line.split()[1]) for line in calls[:6]]
        self.assertEqual(
            shape, [(0, "descend"), (2, "descend"), (4, "descend"), (6, "step"), (4, "step"), (2, "step")]
        )

    def test_addresses_are_the_disassemblers(self):
        for words, base in (([], 0), (["--image-base", "0x100000"], 0x100000)):
            trace(COIN, "--function", "toss", "--module", COIN.name, "-o", "own", *words)
            self.assertEqual(addresses("own")[0], base + symbols(COIN)["toss"][0])
            self.assertLess(max(addresses("own")), base + 0x10000)

    def test_reducing_keeps_what_adds_coverage(self):
        Path("corpus").mkdir()
        for name, data in {
            "1": b"axx",
            "2": b"axxxxx",
            "3": b"bsx",
            "4": b"bsxyz",
            "5": b"aa!",
            "6": b"",
        }.items():
            Path("corpus", name).write_bytes(data)
        trace(build("fuzzed_words.c", "-O0"), "--inputs", "corpus", "--reduce", "small")
        self.assertEqual(sorted(path.name for path in Path("small").iterdir()), ["1", "3", "6"])
        cat = trace(shutil.which("cat"), "--inputs", "corpus/3", "--format", "drcov", "--", "@@")
        self.assertEqual(bytes.fromhex(cat["output"]), b"bsx")

    def test_what_is_refused_or_missing(self):
        self.assert_refused("--split needs --function", "trace", COIN, "--split")
        self.assert_refused("no code of a module libz", "trace", COIN, "--module", "libz", "--inputs", COIN)
        self.assert_refused(
            "only traces of x86", "trace", build("traced.c", BARE, "aarch64"), "--format", "tenet"
        )
        self.assert_refused("cannot write", "trace", COIN, "-o", "no/such/folder")
        never = trace(build("unsteady.c", "-O0 -g"), "--function", "draws", code=3)
        self.assertEqual(never["reasons"], ["the program never called draws"])


def call(first_side, rounds, last_side, base=0x400000):
    """A function with an `if`, a loop in a loop, and another `if` in a callee."""
    steps = [(0x2000, "call"), (0x1000, "push"), (0x1001, "test"), (0x1003, "jz")]
    steps += [(0x1005, "mov")] * first_side
    for _ in range(3):
        steps += [(0x100A, "xor"), *[(0x100C, "inc"), (0x100E, "cmp"), (0x1010, "jnz")] * rounds]
        steps += [(0x1012, "dec"), (0x1014, "jnz")]
    steps += [(0x1016, "call"), (0x1100, "cmp"), (0x1102, "jl"), (0x1104 + 8 * last_side, "ret")]
    steps += [(0x101B, "pop"), (0x101C, "ret"), (0x2005, "jmp")]
    return "".join(f"{base + address:#x},{name}\n" for address, name in steps)


class Comparing(Case):
    def compare(self, texts, *words, code=1):
        for number, text in enumerate(texts):
            Path(f"t{number}").write_bytes(text.encode())
        done = clew("compare", *(f"t{number}" for number in range(len(texts))), "--json", *words)
        self.assertEqual(done.returncode, code, done.stdout)
        return json.loads(done.stdout)

    def partings(self, *arguments):
        return [(found["branch"], found["count"]) for found in self.compare(*arguments)["divergences"]]

    def test_every_divergence_is_found_and_no_other(self):
        text, expected = call(0, 2, 0) + call(1, 5, 1), [("0x401003", 1), ("0x401010", 3), ("0x401102", 1)]
        for spelled in (text, text.replace("\n", "\r\n"), text.upper(), "\ufeffFormat: <a>,<b>\n" + text):
            self.assertEqual(self.partings([spelled], "--start", "0x401000", "--end", "0x40101c"), expected)
        self.assertEqual(self.partings([text], "--start", "0x401000"), expected)
        self.assertEqual(self.partings([text], "--start", "0x40100a", "--end", "0x401012")[0][0], "0x401010")
        moved = [call(0, 2, 0), call(1, 5, 1, 0x7FF612340000)]
        self.assertEqual(self.partings(moved, "--start", "0x401000"), expected)
        self.compare([call(1, 2, 0), call(1, 2, 0, 0xAB0000)], code=0)

    def test_the_view_and_the_files(self):
        first, second = call(0, 2, 0), call(1, 2, 0)
        result = self.compare([first + second], "--start", "0x401000", "-o", "calls")
        sides = [side["lines"] for side in result["divergences"][0]["sides"]]
        self.assertEqual(sides, [[], [{"address": "0x401005", "text": "mov"}]])
        for path, text in zip(result["files"], (first, second), strict=True):
            self.assertEqual(Path(path).read_text().splitlines()[1:], text.splitlines()[1:-1])

    def test_damage_is_named(self):
        text = call(0, 2, 0) * 2
        lines = text.count("\n")
        cut = self.compare([text + "0x4020"], "--start", "0x401000", code=0)
        self.assertEqual(cut["notes"], [f"line {lines + 1} of t0 is cut off, and is left out"])
        bad = self.compare([text + "oops\n" + text], "--start", "0x401000", code=2)
        self.assertIn(f"line {lines + 1} of t0", bad["message"])
        self.assertIn("try 0x401000", self.compare([text], "--start", "0x1000", code=2)["message"])
        self.compare([call(0, 2, 0)], "--start", "0x401000", code=3)

    def test_clews_own_traces(self):
        program = build("unsteady.c", "-O0 -g")
        first, size = symbols(program)["caches"]
        for name in ("instrace", "compact"):
            trace(program, "--format", name, "--module", program.name, "-o", "own", "--", "caches", "3")
            result = json.loads(clew("compare", "own", "--start", hex(first), "--json").stdout)
            (found,) = result["divergences"]
            self.assertTrue(first < int(found["branch"], 16) < first + size and found["first_call_only"])


if __name__ == "__main__":
    unittest.main()
