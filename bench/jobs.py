"""The rows of the table. Each makes its input in a folder, at a scale of 1 or 10."""

import functools
import random
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import puzzles
from networks import copy_files, write_fat_tree

HERE = Path(__file__).resolve().parent
GZIP = str(shutil.which("gzip"))


@dataclass
class Peer:
    command: Sequence[str]
    done: str = ""
    """A pattern in what it prints if it has done the job."""


@dataclass
class Job:
    command: str
    subjects: list[str]
    done: str
    options: dict[str, str | int] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)
    peers: dict[str, Peer] = field(default_factory=dict)

    def words(self) -> list[str]:
        options = (f"--{name.rstrip('_').replace('_', '-')}={value}" for name, value in self.options.items())
        return [
            *self.command.split(),
            *self.subjects,
            *options,
            *(["--", *self.arguments] * bool(self.arguments)),
        ]


@dataclass
class Setting:
    folder: Path
    scale: int
    chance: random.Random
    clew: str
    peer_python: str
    klee: str | None

    def run(self, *command: str | Path) -> None:
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def build(self, source: str) -> None:
        (self.folder / "program.c").write_text(source)
        self.run("gcc", "-O1", "-no-pie", "program.c", "-o", "program")
        if self.klee:
            for name, file in (("main.bc", "program.c"), ("read.bc", str(HERE / "guests/symbolic_read.c"))):
                self.run("clang", "-O1", "-DABORT_AT_GOAL", "-emit-llvm", "-c", file, "-o", name)

    def write_text(self, size: int) -> None:
        (self.folder / "text").write_text(puzzles.text(size * self.scale, self.chance))

    def searchers(self, size: int, has_goal: bool) -> dict[str, Peer]:
        stdin, done = ["--stdin", str(size)], "found" if has_goal else "complete|unreachable"
        angr = [self.peer_python, str(HERE / "solve_with_angr.py"), "program", "WIN", *stdin]
        triton = [self.peer_python, str(HERE / "solve_with_triton.py"), "program", *stdin]
        peers = {
            "angr": Peer(angr, done),
            "angr, Unicorn": Peer([*angr, "--unicorn"], done),
            "angr, veritesting": Peer([*angr, "--veritesting"], done),
            "Triton, Z3": Peer(triton, done),
            "Triton, Bitwuzla": Peer([*triton, "--solver", "BITWUZLA"], done),
        }
        klee = [
            str(self.klee),
            "--output-dir=out/klee",
            "--link-llvm-lib=read.bc",
            "--exit-on-error-type=Abort",
        ]
        lean = ["--search=dfs", "--output-stats=false", "--output-istats=false"]
        settings = {
            "KLEE, depth first": lean,
            "KLEE, optimised": [*lean, "--optimize"],
            "KLEE": ["--only-output-states-covering-new"],
        }
        for name, words in settings.items() if self.klee else ():
            done = "abort failure" if has_goal else "partially completed paths = 0"
            peers[name] = Peer([*klee, *words, "main.bc"], done)
        return peers


def solving(puzzle: Callable[[int, random.Random], str], size: int, setting: Setting) -> Job:
    size *= setting.scale
    setting.build(puzzle(size, setting.chance))
    options: dict[str, str | int] = {"stdin": size, "find_output": "WIN", "jobs": 1}
    return Job("solve", ["./program"], "^found", options, peers=setting.searchers(size, True))


def exploring(setting: Setting) -> Job:
    setting.build(puzzles.decisions(300 * setting.scale, setting.chance))
    options: dict[str, str | int] = {"stdin": 32, "output": "out/tests", "jobs": 1}
    return Job("explore", ["./program"], "^complete", options, peers=setting.searchers(32, False))


def on_answer(command: str, setting: Setting) -> Job:
    setting.run(setting.clew, *solving(puzzles.serial, 100, setting).words(), "--output=answer")
    return Job(command, ["answer"], "WIN")


def running(setting: Setting) -> Job:
    setting.write_text(2_000_000)
    peers = {"qemu-user": Peer(["qemu-x86_64", GZIP, "-c", "text"])}
    return Job("run", [GZIP], "^\x1f", arguments=["-c", "text"], peers=peers)


def tracing(format_: str, size: int, setting: Setting) -> Job:
    setting.write_text(size)
    gzip, log = [GZIP, "-c", "text"], "exec,nochain" if format_ == "instrace" else "in_asm"
    peers = {"qemu-user": Peer(["qemu-x86_64", "-d", log, "-D", "out/trace", *gzip])}
    if format_ == "instrace":
        peers["Valgrind"] = Peer(
            ["valgrind", "--tool=lackey", "--trace-superblocks=yes", "--log-file=out/trace", *gzip]
        )
    return Job("trace", [GZIP], "", {"format": format_, "output": "out/trace"}, gzip[1:], peers)


def profiling(setting: Setting) -> Job:
    setting.write_text(500_000)
    cachegrind = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=out/counts"]
    peers = {"cachegrind": Peer([*cachegrind, GZIP, "-c", "text"], "LL miss")}
    return Job("profile", [GZIP], "instructions", arguments=["-c", "text"], peers=peers)


def stability(setting: Setting) -> Job:
    setting.write_text(20_000)
    return Job("stability", [GZIP], "stable", arguments=["-nc", "text"])


def comparing(setting: Setting) -> Job:
    setting.write_text(10_000)
    for name in ("first", "second"):
        setting.run(setting.clew, "trace", GZIP, "--output", name, "--", "-nc", "text")
        text = (setting.folder / "text").read_text()
        (setting.folder / "text").write_text(text.replace("ta", "at", 3))
    return Job("compare", ["first", "second"], "unstable")


def network(verb: str, setting: Setting) -> Job:
    """The larger fat tree has ten times the routes."""
    for name in ("before", "after"):
        (setting.folder / name).mkdir()
    write_fat_tree(setting.folder / "before", 10 if setting.scale == 1 else 18)
    copy_files(setting.folder / "before", setting.folder / "after")
    table = setting.folder / "after/agg1x1_route.txt"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-9]))
    entry = "edge0x0:gi0/0"
    (setting.folder / "policy").write_text(f"no loops\nreachable from {entry} to edge3x1:gi0/0\n")
    others = {"diff": ["after"], "check": ["policy"]}.get(verb, [])
    options: dict[str, str | int] = {"from_": entry} if verb in ("reach", "trace", "paths") else {}
    return Job(f"net {verb}", ["before", *others], "reachable|pairs|loop-free|holds|differences", options)


def machine(setting: Setting) -> Job:
    script = f"seq {50_000 * setting.scale} | sort -r | gzip | gunzip | md5sum"
    peers = {"QEMU": Peer([setting.clew, "vm", "run", "default", "--qemu", "--command", script], "  -")}
    return Job("vm run", ["default"], "  -", {"command": script}, peers=peers)


def driver(command: str, setting: Setting) -> Job:
    """The larger module has sixteen times the blocks."""
    return Job(command, ["i6300esb" if setting.scale == 1 else "8139too"], "blocks", {"coverage": 70})


ROWS: dict[str, Callable[[Setting], Job]] = {
    "solve serial": functools.partial(solving, puzzles.serial, 24),
    "solve equations": functools.partial(solving, puzzles.equations, 12),
    "solve commands": functools.partial(solving, puzzles.commands, 8),
    "explore": exploring,
    **{command: functools.partial(on_answer, command) for command in ("replay", "explain")},
    "run": running,
    "trace instrace": functools.partial(tracing, "instrace", 10_000),
    "trace drcov": functools.partial(tracing, "drcov", 1_000_000),
    "profile": profiling,
    "stability": stability,
    "compare": comparing,
    **{
        f"net {verb}": functools.partial(network, verb)
        for verb in ("reach", "pairs", "loops", "trace", "paths", "check", "diff")
    },
    "vm run": machine,
    **{command: functools.partial(driver, command) for command in ("driver", "reverse")},
}
