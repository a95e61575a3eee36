"""--help, the manual page and completion, against the parser, groff and the real shells."""

import functools
import os
import pty
import re
import select
import shlex
import subprocess
import unittest
from pathlib import Path

from harness import CLEW, SCRATCH, Case, clew

ENVIRONMENT = {
    "PATH": f"{Path(CLEW).parent}:/usr/bin:/bin",
    "HOME": str(SCRATCH),
    "TERM": "dumb",
    "LANG": "C.UTF-8",
}
# What is typed before the tab, and the last word after it.
COMPLETIONS = {
    "clew sol": "solve",
    "clew vm guest": "guest-files",
    "clew help net loo": "loops",
    "clew net reach x --arr": "--arrives",
    "clew fuzzball -fuzz-st": "-fuzz-start-addr",
    "clew completion z": "zsh",
    "clew solve --find-output --strategy --find-cr": "--find-crash",
    "clew solve x --strategy ra": "random-path",
    "clew profile --metric=pa": "--metric=page_faults",
    "clew solve thing-f": "thing-file",
    "clew solve x --resume thing": "thing-dir/",
    "clew solve x --symbols=thing-f": "--symbols=thing-file",
    "clew solve x --timeout thing-f": "thing-f",
    "clew solve x -- --find-cr": "--find-cr",
}


def setUpModule():
    Path("thing-file").touch()
    Path("thing-dir").mkdir()


@functools.cache
def helps(*command):
    """Of the command and of all below it."""
    done = clew(*command, "--help")
    assert done.returncode == 0, done.stderr
    text = done.stdout.decode()
    listed = re.search(r"^Commands.*\n((?: .*\n)+)", text, re.MULTILINE)
    below = re.findall(r"^  (\S+)", listed[1], re.MULTILINE) if listed else []
    return {command: text} | {words: page for name in below for words, page in helps(*command, name).items()}


def options_in(text):
    return set(re.findall(r"^  (?:-\w, )?(-[\w-]+)", text, re.MULTILINE))


def completed_on_terminal(shell, setup):
    """Types each line and a tab, and has the shell print the line's last word."""
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        ["setsid", "--ctty", *shell], stdin=terminal, stdout=terminal, stderr=terminal, env=ENVIRONMENT
    ) as process:

        def answer(keys):
            os.write(screen, keys.encode())
            shown = b""
            while not (found := re.search(rb"<<([^%]*)>>", shown)):
                assert select.select([screen], [], [], 60)[0], shown
                shown += os.read(screen, 4096)
            return found[1].decode()

        try:
            answer(f"""last() {{ printf '<<%s>>\\n' "${{@: -1}}"; }}; {setup}; last ready\n""")
            return {line: answer(f"{line}\t\x01last \n") for line in COMPLETIONS}
        finally:
            process.kill()


class Help(Case):
    def test_each_fits_a_terminal_and_its_examples_have_real_options(self):
        self.assertLessEqual({("solve",), ("vm", "info"), ("net", "diff"), ("cc",)}, helps().keys())
        for command, text in helps().items():
            with self.subTest(command):
                self.assertIn(" ".join(["Usage: clew", *command]), text)
                self.assertEqual([line for line in text.splitlines() if len(line) > 80], [])
                self.assertEqual(clew("help", *command).stdout.decode(), text)
                for example in re.findall(r"^  clew ([^|\n]*)", text, re.MULTILINE):
                    words = shlex.split(example.partition(" -- ")[0])
                    own = helps().get(tuple(words[:2])) or helps()[words[0],]
                    self.assertLessEqual({word for word in words if word.startswith("--")}, options_in(own))

    def test_mistakes_point_to_the_right_help(self):
        self.assert_refused('"slove" is no command, so give a command: solve, explore,', "slove", "x")
        self.assert_refused("see clew vm --help", "vm")
        self.assert_refused("see clew net loops --help", "net", "loops", "x", "--nothing")
        self.assert_refused("see clew solve --help, and put the program's own", "solve", "x", "y")
        self.assert_refused(
            '--strategy is fair, dfs, bfs or random-path, not "x"', "solve", "x", "--strategy=x"
        )
        self.assert_refused("bash, zsh or fish", "completion", "csh")

    def test_the_manual_page_renders_and_has_every_option(self):
        done = subprocess.run(
            ["groff", "-man", "-ww", "-Tutf8", "-P-cbou"], input=clew("manual").stdout, capture_output=True
        )
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        parts = re.split(r"^   clew (.*)\n", done.stdout.decode(), flags=re.MULTILINE)
        sections = dict(zip(["", *parts[1::2]], parts[::2], strict=True))
        for command, text in helps().items():
            self.assertLessEqual(options_in(text), set(re.findall(r"-[\w-]+", sections[" ".join(command)])))


class Completion(Case):
    maxDiff = None

    def test_bash(self):
        completed = completed_on_terminal(["bash", "--norc", "-i"], "source <(clew completion bash)")
        self.assertEqual(completed, COMPLETIONS)

    def test_zsh(self):
        Path("_clew").write_bytes(clew("completion", "zsh").stdout)
        start = "bindkey -e; unsetopt auto_remove_slash; autoload compinit"
        for setup in ["compinit -u -D; source <(clew completion zsh)", "fpath+=(~); compinit -u -D"]:
            self.assertEqual(completed_on_terminal(["zsh", "-f"], f"{start}; {setup}"), COMPLETIONS)

    def test_fish(self):
        for line, word in COMPLETIONS.items():
            script = "clew completion fish | source; complete -C $argv[1]"
            offered = subprocess.check_output(
                ["fish", "--no-config", "-c", script, line], env=ENVIRONMENT, text=True
            )
            words = {row.partition("\t")[0] for row in offered.splitlines()}
            self.assertEqual(words or {line.split()[-1]}, {word}, line)


if __name__ == "__main__":
    unittest.main()
