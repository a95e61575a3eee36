"""Runs each fuzzer in turn. Its corpus, log and findings stay in FOLDER/work/NAME for the next run."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import seeds


def write(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = seed.read_bytes() if isinstance(seed, Path) else seed
    path.write_bytes(data.encode() if isinstance(data, str) else data)


def dictionary(name):
    """The keywords of a network format, which its reader compares in ways that libFuzzer cannot see."""
    folder = seeds.ROOT / "src/net/import"
    sources = [*folder.glob(f"{name}*.cpp"), *folder.glob(f"{name}/*")]
    texts = [text for source in sources for text in re.findall(r'"([^"\n]*)"', source.read_text())]
    words = {word for text in texts for word in re.findall(r"[\w:.-]{2,40}", text, re.ASCII)}
    return "".join(f'" {word} "\n"{word}"\n' for word in sorted(words | {"65536", "4294967296"}))


def prepare(work, make_seeds):
    if (work / "dictionary").exists():
        return
    for number, seed in enumerate(make_seeds()):
        write(work / "corpus" / f"seed-{number}", seed)
    for name, contents in seeds.companions(work.name).items():
        write(work / name, contents)
    write(work / "dictionary", dictionary(work.name))


def fuzz(program, work, seconds):
    """Whether it found nothing."""
    limits = ["-timeout=10", "-rss_limit_mb=3000", "-malloc_limit_mb=1000", f"-max_total_time={seconds}"]
    words = [program, "corpus", "-dict=dictionary", "-detect_leaks=0", *limits]
    with open(work / "log", "w") as log:
        done = subprocess.run(words, cwd=work, env=os.environ | {"CLEW_PARSER": work.name}, stderr=log)
    text = (work / "log").read_text(errors="replace")
    summary = re.findall(r"^(#\d+\s+DONE.*|SUMMARY.*|.*Test unit written.*)", text, re.MULTILINE)
    print(f"{work.name}: {'; '.join(summary)}", flush=True)
    return done.returncode == 0


def main():
    known = {make.__name__: make for make in seeds.ALL}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="an absolute path, which holds the program fuzz")
    parser.add_argument("--seconds", type=int, default=600, help="for each parser")
    parser.add_argument("--only", nargs="+", choices=known, default=list(known))
    options = parser.parse_args()
    is_clean = True
    for name in options.only:
        prepare(options.folder / "work" / name, known[name])
        is_clean &= fuzz(options.folder / "fuzz", options.folder / "work" / name, options.seconds)
    return 0 if is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
