"""The snippets in the project's pages, and the programs that they analyse."""

import re
import subprocess
import tempfile
from pathlib import Path

import machines
from harness import HERE, SCRATCH, build

ROOT = HERE.parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def snippets(page, language):
    """Each begins with empty lines, so that an error names its line in the page."""
    text = page.read_text()
    blocks = re.finditer(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in blocks]


def folder_with_examples(wanted_by):
    """A new folder that holds examples/NAME.c as the program NAME, if the text mentions that."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH))
    if "clew.vm" in wanted_by or "clew::vm" in wanted_by:
        machines.snapshot()
    for source in ROOT.glob("examples/*.c"):
        if source.stem in wanted_by:
            (folder / source.stem).symlink_to(build(source, "-O1 -g"))
    return folder


def output_of(*words, **options):
    done = subprocess.run(words, capture_output=True, timeout=600, **options)
    if done.returncode != 0:
        raise AssertionError(f"{words} failed:\n{(done.stdout + done.stderr).decode(errors='replace')}")
    return done.stdout
