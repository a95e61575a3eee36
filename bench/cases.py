"""The programs to solve, and whether an answer holds on the real one."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

SYSROOT = "/usr/i686-linux-gnu"


@dataclass
class Case:
    name: str
    program: Path
    success: str
    options: list[str]
    is_reachable: bool = True

    def is_solved_by(self, output: bytes) -> bool:
        """`output` is a verdict in the JSON of `clew solve`."""
        result = json.loads(output or "{}")
        if result.get("status") != "found":
            return result.get("status") == "unreachable" and not self.is_reachable
        inputs = result["inputs"]
        loader = (
            [f"{SYSROOT}/lib/ld-linux.so.2", "--library-path", f"{SYSROOT}/lib"]
            if SYSROOT in self.options
            else []
        )
        with tempfile.TemporaryDirectory() as folder:
            for name, data in (inputs["files"] | {"stdin": inputs["stdin"]}).items():
                Path(folder, name).write_bytes(bytes.fromhex(data))
            arguments = [bytes.fromhex(argument) for argument in inputs["args"]]
            environment = {name: bytes.fromhex(value) for name, value in inputs["env"].items()}
            with open(Path(folder, "stdin"), "rb") as stdin:
                command: list[str | bytes | Path] = [
                    "/usr/bin/timeout",
                    "5",
                    *loader,
                    self.program,
                    *arguments,
                ]
                done = subprocess.run(command, stdin=stdin, env=environment, cwd=folder, capture_output=True)
        is_echo = self.success.encode() in bytes.fromhex(inputs["stdin"])
        return self.success.encode() in done.stdout + done.stderr and not is_echo


def header_of(source: Path) -> str:
    first_line = source.read_text().splitlines()[0]
    return first_line[first_line.index("{") :]


def own_cases(scratch: Path) -> list[Case]:
    cases = []
    for source in sorted((Path(__file__).resolve().parent.parent / "tests/crackmes").iterdir()):
        header, program = json.loads(header_of(source)), scratch / source.stem
        subprocess.run(
            ["g++" if source.suffix == ".cpp" else "gcc", "-O1", source, "-o", program], check=True
        )
        cases.append(Case(source.stem, program, header["success"], header["options"]))
    return cases


def corpus_cases(corpus: Path, scratch: Path) -> list[Case]:
    build: list[str | Path] = [
        corpus / "check",
        "core",
        "--self-test",
        "--seed",
        "1",
        "--keep",
        scratch / "core",
    ]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    cases = []
    for source in sorted((corpus / "core").glob("*.c")):
        header, program = json.loads(header_of(source)), scratch / "core" / source.stem / source.stem
        cases.append(
            Case(source.stem, program, "WIN", header["solve"], header.get("expect") != "unreachable")
        )
    return cases


def outside_cases(corpus: Path, clones: Path, scratch: Path) -> list[Case]:
    cases = []
    for entry in map(json.loads, (corpus / "outside/first.jsonl").read_text().splitlines()):
        clone, program = clones / entry["repo"].replace("/", "+"), scratch / "outside" / entry["name"]
        # In the working folder, a program could read itself, which it cannot where its answer is checked.
        program.parent.mkdir(exist_ok=True)
        repository = clone / "repo" if (clone / "repo").exists() else clone
        program.write_bytes(
            subprocess.check_output(["git", "-C", repository, "show", f"HEAD:{entry['path']}"])
        )
        program.chmod(0o755)
        sysroot = ["--sysroot", SYSROOT] if entry.get("arch") == "i686" else []
        cases.append(Case(entry["name"], program, entry["success"], sysroot + entry["solve"]))
    return cases
