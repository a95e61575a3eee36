"""Windows programs of both widths. Wine runs the 64-bit builds, and is the oracle for both."""

import functools
import os
import random
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import HERE, SCRATCH, Case, clew

WIDTHS = ("x86_64", "i686")
GUESTS = HERE / "guests" / "windows"
WINE = os.environ | {
    "WINEPREFIX": str(SCRATCH / "wine"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=",
}
WORDS = ["plain", 'a "b" c\\', "", 'x\\"y']


def tool(*words):
    subprocess.run(words, check=True, capture_output=True)


def setUpModule():
    (SCRATCH / "wine").mkdir()
    server = "/usr/lib/wine/wineserver64"
    subprocess.run([server, "-p"], env=WINE, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    unittest.addModuleCleanup(subprocess.run, [server, "-k"], env=WINE)


@functools.cache
def build(source, arch, *flags, name=None):
    folder = SCRATCH / arch
    folder.mkdir(exist_ok=True)
    program = folder / (name or Path(source).stem + "".join(flags) + ".exe")
    driver = f"{arch}-w64-mingw32-{'g++' if source.endswith('.cpp') else 'gcc'}"
    tool(driver, GUESTS / source, "-o", program, "-w", *flags)
    return program


def with_libraries(arch):
    first = build("library.c", arch, "-shared", "-Wl,--image-base=0x10000000", name="first.dll")
    shutil.copy(first, first.with_name("plugin.dll"))
    return build("api.c", arch, str(first), name="api.exe")


def as_msvc(arch):
    """With the tables that MSVC makes, for the handlers in the system's msvcrt.dll."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH))
    handler = "__C_specific_handler" if arch == "x86_64" else "_except_handler3"
    throw, throw_system = ("", "") if arch == "x86_64" else ("@8", "@16")
    exports = {
        "msvcrt": f"printf exit __uncaught_exception _CxxThrowException{throw} __CxxFrameHandler3 {handler}",
        "kernel32": f"RaiseException{throw_system}",
    }
    for name, functions in exports.items():
        (folder / "names.def").write_text("\n".join([f"LIBRARY {name}.dll", "EXPORTS", *functions.split()]))
        tool(f"{arch}-w64-mingw32-dlltool", "-k", "-d", folder / "names.def", "-l", folder / f"{name}.a")
    tool(
        "clang", f"--target={arch}-windows-msvc", "-c", GUESTS / "msvc_exceptions.cpp", "-o", folder / "a.obj"
    )
    start = "start" if arch == "x86_64" else "_start"
    names = ("??_7type_info@@6B@", "_fltused", "__fltused", "__std_terminate", "___std_terminate")
    unused = [f"/alternatename:{name}={start}" for name in names]
    inputs = [folder / name for name in ("a.obj", "msvcrt.a", "kernel32.a")]
    options = ["/entry:start", "/subsystem:console", "/safeseh:no", f"/out:{folder}/a.exe"]
    tool("lld-link", *inputs, *options, *unused)
    return folder / "a.exe"


def under_wine(program, words=(), text=b"", files=None):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in ({"stdin": text} | (files or {})).items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(data)
        with open(Path(folder, "stdin"), "rb") as stdin, open(Path(folder, "stdout"), "w+b") as stdout:
            command = ["/usr/lib/wine/wine64", program, *words]
            options = {"stdin": stdin, "stdout": stdout, "stderr": subprocess.DEVNULL, "timeout": 900}
            status = subprocess.run(command, env=WINE, cwd=folder, **options).returncode
            return status, Path(folder, "stdout").read_bytes()


class Running(Case):
    def assert_as_wine(self, make, words=(), text=b""):
        status, output = under_wine(make("x86_64"), words, text)
        self.assertGreater(output.count(b"\r\n"), 3)
        for arch in WIDTHS:
            with self.subTest(arch):
                done = clew("run", make(arch), "--", *words, input=text)
                wanted = output if arch == "x86_64" else output.replace(b"00000000000000FF", b"000000FF")
                self.assertEqual((done.returncode, done.stdout), (status, wanted), done.stderr)

    def test_c_runtime(self):
        self.assert_as_wine(
            lambda arch: build("runtime.c", arch, "-D__USE_MINGW_ANSI_STDIO=0"),
            WORDS,
            b"a\r\nb\r\r\nc\rd\x1ae",
        )

    def test_api_and_dlls(self):
        self.assert_as_wine(with_libraries, WORDS)

    def test_a_dll_starts_after_and_ends_with_what_it_needs(self):
        for arch in WIDTHS:
            lower = build("layers.c", arch, "-shared", "-DLOWER", name="lower.dll")
            upper = build("layers.c", arch, "-shared", "-DUPPER", str(lower), name="upper.dll")
            for program in [
                build("layers.c", arch, str(upper), name="layers.exe"),
                build("layers.c", arch, "-DLATE"),
            ]:
                self.assertEqual(clew("run", program).returncode, 84)
                if arch == "x86_64":
                    self.assertEqual(under_wine(program)[0], 84)
            self.assertIn(b"without being started", clew("run", build("layers.c", arch, "-DAS_DATA")).stderr)

    def test_exceptions_of_mingw(self):
        self.assert_as_wine(lambda arch: build("exceptions.cpp", arch, "-O1", "-static"), text=b"no\n")

    def test_exceptions_of_msvc(self):
        self.assert_as_wine(as_msvc)


class Searching(Case):
    def assert_holds(self, program, result, text):
        inputs = result["inputs"]
        files = {name: bytes.fromhex(data) for name, data in inputs["files"].items()}
        words = [bytes.fromhex(word) for word in inputs["args"]]
        self.assertIn(text, under_wine(program, words, bytes.fromhex(inputs["stdin"]), files)[1])

    def test_answers_hold(self):
        puzzles = ["-- n", "-- r", "-- b", "-- a @sym:8", "-- w @sym:4", "--file data/key.bin:8 -- f"]
        for arch in WIDTHS:
            for words in puzzles:
                with self.subTest(arch=arch, words=words):
                    result = self.solve(
                        "found", build("puzzles.c", arch, "-g"), "--find-output", "WIN", *words.split()
                    )
                    self.assert_holds(build("puzzles.c", "x86_64", "-g"), result, b"WIN")

    def test_through_an_exception(self):
        for arch in WIDTHS:
            result = self.solve(
                "found", build("exceptions.cpp", arch, "-O1", "-static"), "--find-output", "granted"
            )
            self.assert_holds(build("exceptions.cpp", "x86_64", "-O1", "-static"), result, b"granted")

    def test_text_mode_never_gives_ctrl_z(self):
        self.solve(
            "unreachable", build("puzzles.c", "i686", "-g"), "--find-output", "WIN", "--stdin", "4", "--", "z"
        )

    def test_missing_import(self):
        program = build("puzzles.c", "x86_64", "-g")
        result = self.solve("unknown", program, "--find-output", "WIN", "--stdin", "4", "--", "m")
        self.assertIn("GetSystemMetrics", str(result["reasons"]))
        self.solve("found", program, "--find-output", "WIN", "--return", "GetSystemMetrics=77", "--", "m")

    def test_function_of_a_dll(self):
        for arch in WIDTHS:
            library = with_libraries(arch).with_name("first.dll")
            self.assert_refused("--call", "run", library)
            self.assertIn(b"as an int is 42", clew("run", library, "--call", "twice", "--param", "21").stderr)

    def test_explore(self):
        for arch in WIDTHS:
            bugs = self.explore(build("puzzles.c", arch, "-g"), "--stdin", "2")["bugs"]
            found = {(bug["kind"], bytes.fromhex(bug["inputs"]["stdin"])[:1]) for bug in bugs}
            kinds = ["out-of-bounds", "out-of-bounds", "division-by-zero", "use-after-free"]
            self.assertEqual(found, set(zip(kinds, [b"h", b"s", b"d", b"u"], strict=True)))
            self.assertTrue(all("puzzles.c:" in str(bug["backtrace"][0]) for bug in bugs))


class Damage(Case):
    def test_causes_are_named(self):
        whole = build("puzzles.c", "x86_64", "-s").read_bytes()
        (header,) = struct.unpack_from("<I", whole, 60)

        def patched(offset, number):
            return whole[:offset] + struct.pack("<I", number) + whole[offset + 4 :]

        files = {
            "DOS header": whole[:30],
            "section .text": whole[:2000],
            "PE header": patched(60, 1 << 30),
            "PE signature": patched(header, 0),
            "AArch64": patched(header + 4, 0xAA64),
            "entry point": patched(header + 40, 1 << 28),
            "import table": patched(header + 144, 1 << 28),
            "relocation table": patched(header + 176, 1 << 28),
            "TLS directory": patched(header + 208, 1 << 28),
            ".NET": patched(header + 248, 0x1000),
        }
        for cause, contents in files.items():
            Path("damaged.exe").write_bytes(contents)
            with self.subTest(cause):
                self.assert_refused(cause, "run", "damaged.exe")

    def test_mutations_get_a_verdict(self):
        chance = random.Random(1)
        for trial in range(40):
            contents = bytearray(build("puzzles.c", WIDTHS[trial % 2], "-s").read_bytes())
            for _ in range(3):
                contents[chance.randrange(60, 800)] = chance.randrange(256)
            Path("mutant.exe").write_bytes(contents)
            done = clew("solve", "mutant.exe", "--find-output", "LOSE", "--timeout", "2", "-j1", "--", "q")
            self.assertIn(done.returncode, range(4), trial)
            self.assertNotIn(b"a fault in Clew", done.stderr, trial)


if __name__ == "__main__":
    unittest.main()
