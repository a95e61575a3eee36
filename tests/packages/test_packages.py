"""Makes each package from what is already built, installs it elsewhere, and solves a program there."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import unittest

from harness import SCRATCH, build
from manual import PAGES, ROOT, folder_with_examples, output_of, snippets

BUILD = os.environ["CLEW_BUILD"]
CRACKME = build(ROOT / "examples/crackme.c", "-O1 -g")
# Explaining opens Capstone and libdw, and checking opens Z3.
SCRIPT = """
import shutil, sys, clew
solution = clew.solve(sys.argv[1], find_output="granted", output="answer", cross_check=True)
assert any(step.source and step.disassembly for step in clew.explain(solution).steps)
sys.stdout.buffer.write(solution.inputs.stdin)
shutil.copy("/proc/self/maps", "maps")
"""
del os.environ["PYTHONPATH"]


def compiled(source, prefix):
    output_of("cmake", "-S", source, "-B", source / "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", source / "out")
    return source / "out"


class Packages(unittest.TestCase):
    def assert_opens(self, answer):
        self.assertIn(b"granted", output_of(CRACKME, input=answer))

    def assert_solves(self, command, python, **variables):
        """Returns the files that Python had mapped."""
        folder = folder_with_examples("")
        verdict = json.loads(
            output_of(command, "solve", CRACKME, "--find-output", "granted", "--json", cwd=folder)
        )
        self.assert_opens(bytes.fromhex(verdict["inputs"]["stdin"]))
        self.assert_opens(output_of(python, "-c", SCRIPT, CRACKME, cwd=folder, env=os.environ | variables))
        maps = (folder / "maps").read_text()
        self.assertNotIn(BUILD, maps)
        return maps

    def assert_has_help(self, prefix):
        for path, *words in [
            ("man/man1/clew.1", "manual"),
            ("bash-completion/completions/clew", "completion", "bash"),
            ("zsh/vendor-completions/_clew", "completion", "zsh"),
            ("fish/vendor_completions.d/clew.fish", "completion", "fish"),
        ]:
            self.assertEqual((prefix / "share" / path).read_bytes(), output_of(prefix / "bin/clew", *words))

    def test_the_wheel_and_the_sdist(self):
        tools = SCRATCH / "environment/bin"
        output_of(sys.executable, "-m", "venv", tools.parent)
        output_of(tools / "pip", "install", "build")
        make = [tools / "python", "-m", "build", "--outdir", SCRATCH / "dist", ROOT]
        output_of(*make, "--sdist", "--wheel", "-Ccmake.source-dir=tests/packages/built")
        output_of(tools / "pip", "install", "--no-index", *SCRATCH.glob("dist/*.whl"))

        maps = self.assert_solves(tools / "clew", tools / "python")
        self.assert_has_help(tools.parent)
        linked = output_of("ldd", tools / "clew").decode()
        foreign = {
            name
            for path, name in re.findall(r"(/\S+)/([a-z_]+\d?)\S*\.so", maps + linked)
            if "/clew" not in path
        }
        self.assertEqual(
            foreign & {"clew_vex", "libcapstone", "libdw", "libelf", "libfmt", "libmimalloc", "libz3"}, set()
        )
        self.assertIn("libstdc", foreign)

        with tarfile.open(next(SCRATCH.glob("dist/*.tar.gz"))) as sdist:
            held = {name.partition("/")[2] for name in sdist.getnames()}
        sources = (path for part in ("cmake", "src", "python") for path in (ROOT / part).rglob("*"))
        needed = {str(path.relative_to(ROOT)) for path in sources if path.is_file() and path.suffix != ".pyc"}
        self.assertEqual((needed | {"CMakeLists.txt", "pyproject.toml"}) - held, set())
        self.assertEqual([name for name in held if name.startswith("build")], [])

    def test_the_debian_package_and_its_library(self):
        output_of("cpack", "--config", f"{BUILD}/CPackConfig.cmake", "-B", SCRATCH / "deb")
        (package,) = SCRATCH.glob("deb/*.deb")
        self.assertRegex(output_of("dpkg-deb", "--field", package, "Depends"), b"libelf1.*libfmt")
        output_of("dpkg-deb", "--extract", package, SCRATCH / "root")
        prefix = SCRATCH / "root/usr"
        self.assert_has_help(prefix)
        self.assert_solves(
            prefix / "bin/clew", sys.executable, PYTHONPATH=prefix / "lib/python3/dist-packages"
        )

        example = shutil.copytree(prefix / "share/doc/clew/examples/library", SCRATCH / "example")
        self.assert_opens(output_of(compiled(example, prefix) / "find_input", CRACKME, "granted"))

        (recipe,) = snippets(ROOT / "docs/library.md", "cmake")
        programs = [snippet for page in PAGES for snippet in snippets(page, "cpp")]
        self.assertTrue(programs)
        for program in programs:
            folder = folder_with_examples(program)
            (folder / "CMakeLists.txt").write_text(recipe)
            (folder / "main.cpp").write_text(program)
            output_of(compiled(folder, prefix) / "tool", cwd=folder)

    def test_missing_libraries_are_named(self):
        words = [
            "cmake",
            "-S",
            ROOT,
            "-B",
            SCRATCH / "bare",
            "-G",
            "Ninja",
            "-DCMAKE_IGNORE_PATH=/usr/include",
        ]
        done = subprocess.run(words, capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        named = re.search(r"apt-get install (.*)", done.stderr)[1].split()
        self.assertIn("libcadical-dev", named)
        self.assertEqual(
            set(named) - set(re.findall(r"[\w.-]+", (ROOT / "scripts/install-packages").read_text())), set()
        )


if __name__ == "__main__":
    unittest.main()
