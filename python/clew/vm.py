"""Whole machines: the commands of `clew vm`.

Keywords are options, as in `clew.commands`; `clew vm COMMAND --help` describes them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from clew.commands import _folder, _perform, _search
from clew.profile_results import Profile
from clew.results import Bug, Exploration, Replay, Run, Solution
from clew.trace_results import Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from clew._options import Text


@dataclass(frozen=True)
class Module:
    """The user's program, the kernel, or one of the kernel's modules."""

    name: str
    address: int
    size: int


@dataclass(frozen=True)
class Process:
    pid: int
    name: str
    program: str
    """Empty for a thread of the kernel."""
    current: bool


def _subjects(folder: Text, program: Text | None) -> list[Text]:
    return [folder] if program is None else [folder, program]


class Snapshot:
    """A saved machine. The default one has Debian's kernel and busybox, and is made on first use.

    Each analysis runs `program`, which is copied in, or else the snapshot's own, or a shell's `command`.
    """

    def __init__(self, folder: Text = "default") -> None:
        data = _perform("vm info", folder, (), {})[0]
        self.folder: str = data["snapshot"]
        self.kernel: str = data["kernel"]
        self.modules = [Module(one["name"], int(one["address"], 16), one["size"]) for one in data["modules"]]
        self.processes = [Process(**one) for one in data["processes"]]

    def __repr__(self) -> str:
        return f"Snapshot({self.folder!r})"

    def solve(self, program: Text | None = None, args: Sequence[Text] = (), **options: object) -> Solution:
        """Finds an input that reaches a goal, and runs it in QEMU too."""
        return _search("vm solve", Solution.of, _subjects(self.folder, program), args, options)

    def explore(
        self, program: Text | None = None, args: Sequence[Text] = (), **options: object
    ) -> Exploration:
        """Generates tests, and finds each oops, BUG, panic and crash."""
        return _search("vm explore", Exploration.of, _subjects(self.folder, program), args, options)

    def run(
        self, program: Text | None = None, args: Sequence[Text] = (), *, stdin: bytes = b"", **options: object
    ) -> Run:
        """Runs concretely, and collects what comes on the console. With `qemu=True`, QEMU does."""
        return Run.of(_perform("vm run", _subjects(self.folder, program), args, options, stdin)[0])

    def trace(
        self, program: Text | None = None, args: Sequence[Text] = (), *, stdin: bytes = b"", **options: object
    ) -> Trace:
        """Runs concretely, and writes what the machine executes to the file `output`."""
        return Trace.of(*_perform("vm trace", _subjects(self.folder, program), args, options, stdin))

    def profile(
        self,
        program: Text | None = None,
        args: Sequence[Text] = (),
        *,
        stdin: bytes | int = b"",
        **options: object,
    ) -> Profile:
        """Finds the best and worst costs. `stdin` is its bytes, or the bound of a symbolic one."""
        subjects = _subjects(self.folder, program)
        if isinstance(stdin, int):
            return Profile.of(*_perform("vm profile", subjects, args, {**options, "stdin": stdin}))
        return Profile.of(*_perform("vm profile", subjects, args, options, stdin))


def snapshot(
    folder: Text, program: Text | None = None, args: Sequence[Text] = (), **options: object
) -> Snapshot:
    """Boots a guest in QEMU and saves it in `folder`. With `import_`, it takes QEMU's own file."""
    return Snapshot(_perform("vm snapshot", _subjects(folder, program), args, options)[0]["snapshot"])


def confirm(result: Solution | Bug | Text, **options: object) -> Replay:
    """Runs a saved answer or bug in QEMU, given the result or its folder."""
    return Replay.of(*_perform("vm confirm", _folder(result), (), options))
