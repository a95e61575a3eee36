"""Measures how much of Debian's drivers `clew driver` covers, and checks the C of `clew reverse`."""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from measure import measure

DRIVERS = [["i6300esb"], ["ne2k-pci", "8390"], ["8139too"], ["8139cp"], ["pcnet32"], ["e1000"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clew", type=Path, default=Path("build/bin/clew"))
    parser.add_argument("--scratch", type=Path, default=Path("build/bench"))
    parser.add_argument("--timeout", type=float, default=600)
    parser.add_argument("--coverage", default="100")
    parser.add_argument("--reverse", action="store_true")
    options = parser.parse_args()
    scratch = options.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    for modules in DRIVERS:
        folder = scratch / modules[0]
        shutil.rmtree(folder, ignore_errors=True)
        command = [str(options.clew.resolve()), "reverse" if options.reverse else "driver", *modules]
        command += ["--json", "--output", str(folder), "--timeout", str(options.timeout)]
        command += ["--coverage", options.coverage]
        timing = measure(command, scratch, options.timeout + 600)
        result = json.loads(timing.output)
        print(f"{result['status']} after {result['stats']['seconds']:.1f} s, in {timing.megabytes:.0f} MB")
        for module in result["modules"]:
            share = module["covered"] / module["blocks"]
            print(f"  {module['name']}: {module['covered']} of {module['blocks']} blocks, {share:.1%}")
        for bug in result["bugs"]:
            print(f"  {bug['kind']} at {bug['backtrace'][0]}")
        if options.reverse:
            subprocess.run("cc -O1 driver.c replay.c && ./a.out paths/*", shell=True, cwd=folder)


if __name__ == "__main__":
    main()
