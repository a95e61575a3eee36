"""Counts the files that import with nothing skipped, each taken as a network of its own.

python3 bench/importing.py FILE...
"""

import argparse
import json
import subprocess
from pathlib import Path


def problem_in(clew: str, file: Path) -> str | None:
    command = [clew, "net", "reach", str(file), "--from", "*", "--where", "ip.dst == 192.0.2.1", "--json"]
    result = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return str(result["message"]) if result["status"] == "error" else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--clew", default="build/bin/clew")
    options = parser.parse_args()
    problems = [problem for file in options.files if (problem := problem_in(options.clew, file))]
    print(*problems, f"{len(options.files) - len(problems)} of {len(options.files)} import", sep="\n")


if __name__ == "__main__":
    main()
