"""Builds guests and drives the command line, in a folder of its own."""

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLEW = os.environ["CLEW"]
SANITIZED = bool(os.environ.get("CLEW_SANITIZED"))
SYSROOT = "/usr/i686-linux-gnu"
TRIPLETS = {
    "x86_64": "x86_64-linux-gnu",
    "i686": "i686-linux-gnu",
    "aarch64": "aarch64-linux-gnu",
    "arm": "arm-linux-gnueabihf",
    "mips": "mips-linux-gnu",
    "mipsel": "mipsel-linux-gnu",
    "mips64el": "mips64el-linux-gnuabi64",
    "powerpc": "powerpc-linux-gnu",
    "ppc64le": "powerpc64le-linux-gnu",
    "riscv64": "riscv64-linux-gnu",
    "s390x": "s390x-linux-gnu",
}

_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name).resolve()
os.chdir(SCRATCH)
os.environ["XDG_CACHE_HOME"] = str(SCRATCH / "cache")


@functools.cache
def build(source, flags="-O1", arch="x86_64"):
    source = HERE / "guests" / source
    program = SCRATCH / f"{source.stem}-{arch}{flags.replace(' ', '')}"
    driver = f"{TRIPLETS[arch]}-{'g++' if source.suffix == '.cpp' else 'gcc'}"
    subprocess.run([driver, source, "-o", program, "-w", *flags.split()], check=True, capture_output=True)
    return program


def libraries(arch):
    """Clew's options for the architecture's libraries."""
    return [] if arch == "x86_64" else ["--sysroot", f"/usr/{TRIPLETS[arch]}"]


def emulator(arch):
    """The words that go before a program of the architecture to run it."""
    if arch == "x86_64":
        return []
    root, name = f"/usr/{TRIPLETS[arch]}", {"powerpc": "ppc"}.get(arch, arch)
    if arch == "i686":
        return [f"{root}/lib/ld-linux.so.2", "--library-path", f"{root}/lib"]
    return [shutil.which(f"qemu-{name}"), "-L", root, "-E", f"LD_LIBRARY_PATH={root}/lib"]


def clew(*words, **options):
    options.setdefault("input", b"")
    return subprocess.run([CLEW, *words], capture_output=True, timeout=900, **options)


def run_answer(program, inputs, prefix=()):
    """Runs the real program on the inputs of a JSON verdict."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in inputs["files"].items():
            Path(folder, name).write_bytes(bytes.fromhex(data))
        Path(folder, "stdin").write_bytes(bytes.fromhex(inputs["stdin"]))
        with open(Path(folder, "stdin"), "rb") as stdin:
            return subprocess.run(
                [*prefix, program, *map(bytes.fromhex, inputs["args"])],
                env={name: bytes.fromhex(value) for name, value in inputs["env"].items()},
                stdin=stdin,
                cwd=folder,
                capture_output=True,
                timeout=60,
            )


class Case(unittest.TestCase):
    def solve(self, status, program, *words):
        done = clew("solve", program, "--json", *words)
        result = json.loads(done.stdout)
        self.assertEqual(result["status"], status, result)
        codes = {"found": 0, "unreachable": 1, "error": 2, "unknown": 3, "candidate": 3}
        self.assertEqual(done.returncode, codes[status])
        return result

    def assert_at_time_limit(self, pattern, program, *words):
        """How far a search gets depends on the machine, so a slow one is given longer."""
        for seconds in ["1", "5", "25"]:
            reasons = "\n".join(self.solve("unknown", program, "--timeout", seconds, *words)["reasons"])
            if re.search(pattern, reasons, re.DOTALL):
                break
        self.assertRegex(reasons, re.compile(pattern, re.DOTALL))

    def explore(self, program, *words, code=None):
        folder = tempfile.mkdtemp(dir=SCRATCH)
        done = clew("explore", program, "--json", "-j1", "--output", folder, *words)
        result = json.loads(done.stdout)
        expected = 1 if result.get("bugs") else {"complete": 0, "incomplete": 3}.get(result["status"])
        self.assertEqual(done.returncode, expected if code is None else code, result)
        return result

    def assert_refused(self, cause, *words):
        done = clew(*words)
        self.assertEqual((done.returncode, done.stdout), (2, b""), done.stderr)
        self.assertIn(cause, done.stderr.decode())
