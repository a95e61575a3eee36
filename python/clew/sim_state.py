"""A state of the program."""

from __future__ import annotations

from clew._missing import missing, refuse, refuse_pickling, unsupported
from clew._native.claripy import BV, BVV, Base, If, Not
from clew.errors import SimMergeError
from clew.state_plugins.memory import SimMemory, SimRegisters, SimRegNameView
from clew.state_plugins.posix import SimFilesystem, SimSystemPosix
from clew.state_plugins.solver import SimSolver
from clew.successors import SimSuccessors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from clew._native import script
    from clew._native.claripy import Bool
    from clew.archinfo import Arch
    from clew.block import Block
    from clew.project import Project
    from clew.state_plugins.history import CallStack, SimStateHistory
    from clew.state_plugins.inspect import BP, SimInspector
    from clew.state_plugins.plugin import SimHeap, SimStateLibc, SimStateOptions, SimStateScratch
    from clew.state_plugins.view import SimMemView


class Notes:
    """What a state holds of Python's. Its successors share it until each first asks for it."""

    def __init__(self) -> None:
        self.globals: dict[Any, Any] = {}
        self.options: frozenset[str] = frozenset()
        self.plugins: dict[str, Any] = {}
        self.breakpoints: tuple[tuple[str, BP], ...] = ()
        #: What each procedure that has called the program needs when that returns.
        self.continuations: tuple[Any, ...] = ()
        #: What stands for the part of standard input that the script has not given.
        self.more_input: BV | None = None
        #: Whether standard input is a file, and not a series of packets.
        self.has_stdin_file = False
        #: Whether it is made as it is read.
        self.has_endless_stdin = True
        #: The script's symbols by their keys.
        self.keyed: dict[tuple[Any, ...], BV] = {}
        #: For `LoopSeer`: the path's forks, and for each loop its rounds and the forks before the last.
        self.forks = 0
        self.loop_trips: dict[int, tuple[int, int]] = {}

    def copy(self) -> Notes:
        """One level deep, as angr copies `globals`."""
        twin = Notes.__new__(Notes)
        twin.__dict__.update(self.__dict__)
        twin.globals = self.globals.copy()
        twin.plugins = {name: plugin.copy({}) for name, plugin in self.plugins.items()}
        return twin


class SimState:
    """One path, as far as it has come. `project.factory` makes the first."""

    _own_notes: Notes | None = None

    def __init__(
        self, project: Project | None = None, path: script.Path | None = None, **kwargs: Any
    ) -> None:
        if project is None or path is None:
            from clew.project import load_shellcode

            project = project or load_shellcode(b"\0", kwargs.pop("arch", "AMD64"))
            path = project.factory.blank_state(**kwargs)._path
        self.project: Project = project
        self._path: script.Path = path

    def __repr__(self) -> str:
        return f"<SimState @ {self.ip if self._path.pc is None else hex(self._path.pc)}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._notes.plugins:
            raise missing("SimState", name)
        plugin = self._notes.plugins[name]
        plugin.set_state(self)
        return plugin

    def _with_path(self, path: script.Path) -> SimState:
        return SimState(self.project, path)

    @property
    def _notes(self) -> Notes:
        if self._own_notes is None:
            shared = self._path.notes
            self._path.notes = self._own_notes = shared.copy() if shared else Notes()
        return self._own_notes

    def _note_inspection(self) -> None:
        self._path.set_inspected(bool(self._notes.breakpoints) or "CALLLESS" in self._notes.options)

    @property
    def thumb(self) -> bool:
        """Whether the next instruction is one of ARM's Thumb."""
        return self.arch.name == "ARMEL" and self.addr % 2 == 1

    @property
    def arch(self) -> Arch:
        """The project's."""
        return self.project.arch

    @property
    def addr(self) -> int:
        """The address of the next instruction. Raises `SimValueError` if there are several."""
        pc = self._path.pc
        return int(self.solver.eval_one(self.ip)) if pc is None else pc

    @property
    def ip(self) -> BV:
        """The same as an expression."""
        return self.registers.load("pc")

    @ip.setter
    def ip(self, value: BV | int) -> None:
        self._path.set_register("pc", value)

    @property
    def regs(self) -> SimRegNameView:
        """The registers as attributes."""
        return SimRegNameView(self)

    @property
    def registers(self) -> SimRegisters:
        """The registers by name."""
        return SimRegisters(self)

    @property
    def memory(self) -> SimMemory:
        """Loads and stores of any size."""
        return SimMemory(self)

    @property
    def mem(self) -> SimMemView:
        """Memory by C types, as in `state.mem[address].uint32_t`."""
        from clew.state_plugins.view import SimMemView

        return SimMemView(self)

    @property
    def solver(self) -> SimSolver:
        """The constraints, and what they allow."""
        return SimSolver(self)

    se = solver

    @property
    def posix(self) -> SimSystemPosix:
        """The standard streams and other descriptors."""
        return SimSystemPosix(self)

    @property
    def fs(self) -> SimFilesystem:
        """The files by name."""
        return SimFilesystem(self)

    @property
    def globals(self) -> dict[Any, Any]:
        """The script's own values, which successors inherit."""
        return self._notes.globals

    @property
    def history(self) -> SimStateHistory:
        """The steps that have led here."""
        from clew.state_plugins.history import SimStateHistory

        return SimStateHistory(self._path.history(), self)

    @property
    def callstack(self) -> CallStack:
        """The calls that have not returned, the innermost first."""
        from clew.state_plugins.history import CallStack

        return CallStack(self._path.history().calls())

    @property
    def inspect(self) -> SimInspector:
        """Breakpoints, and what the current one is about."""
        from clew.state_plugins.inspect import SimInspector

        inspector = self.__dict__.get("_inspector")
        return inspector or self.__dict__.setdefault("_inspector", SimInspector(self))  # type: ignore[no-any-return]

    @property
    def options(self) -> SimStateOptions:
        """A set of the names in `angr.options`."""
        from clew.state_plugins.plugin import SimStateOptions

        return SimStateOptions(self)

    @options.setter
    def options(self, names: Iterable[str]) -> None:
        self.options.replace(frozenset(names))

    @property
    def heap(self) -> SimHeap:
        """The heap of the stand-ins."""
        from clew.state_plugins.plugin import SimHeap

        return SimHeap(self)

    @property
    def libc(self) -> SimStateLibc:
        """angr's limits on strings, which Clew does not need."""
        from clew.state_plugins.plugin import SimStateLibc

        return SimStateLibc()

    @property
    def scratch(self) -> SimStateScratch:
        """The current instruction and the last jump."""
        from clew.state_plugins.plugin import SimStateScratch

        return SimStateScratch(self)

    def register_plugin(self, name: str, plugin: Any) -> Any:
        """Makes a `SimStatePlugin` an attribute of this state and its successors."""
        if hasattr(SimState, name):
            raise unsupported(f"another plugin in place of {name}")
        self._notes.plugins[name] = plugin
        plugin.set_state(self)
        return plugin

    def has_plugin(self, name: str) -> bool:
        """Whether there is such an attribute."""
        return hasattr(self, name)

    def get_plugin(self, name: str) -> Any:
        """That attribute."""
        return getattr(self, name)

    def copy(self) -> SimState:
        """An independent state."""
        return SimState(self.project, self._path.copy())

    __copy__ = copy
    __reduce__ = refuse_pickling

    def __deepcopy__(self, memo: dict[int, Any]) -> SimState:
        from copy import deepcopy

        twin = self.copy()
        twin._notes.globals = deepcopy(self.globals, memo)
        return twin

    def step(self, **kwargs: Any) -> SimSuccessors:
        """The same as `project.factory.successors`."""
        return SimSuccessors.of(self, **kwargs)

    def block(self, **kwargs: Any) -> Block:
        """The block that runs next."""
        return self.project.factory.block(self.addr, backup_state=self, **kwargs)

    def add_constraints(self, *constraints: Any) -> None:
        """The same as `solver.add`."""
        SimSolver(self).add(*constraints)

    def satisfiable(self, extra_constraints: Iterable[Any] = (), exact: bool | None = None) -> bool:
        """Whether the constraints have a solution."""
        return self._path.satisfiable(extra_constraints or ())

    def simplify(self) -> None:
        """Does nothing: constraints are simplified as they are added."""

    def downsize(self) -> None:
        """Does nothing: a state holds no caches."""

    def stack_read(self, offset: int, length: int, bp: bool = False) -> BV:
        """A number at that distance from the stack pointer, or from the frame pointer."""
        base = self.registers.load("bp" if bp else "sp")
        return self.memory.load(base + offset, length, endness=self.arch.memory_endness)

    def stack_push(self, thing: BV | int) -> None:
        """Moves the stack pointer by a word, and stores there."""
        top = self.registers.load("sp") - self.arch.bytes
        self.registers.store("sp", top)
        value = BVV(thing, self.arch.bits) if isinstance(thing, int) else thing
        self.memory.store(top, value, endness=self.arch.memory_endness)

    def stack_pop(self) -> BV:
        """The reverse."""
        value = self.stack_read(0, self.arch.bytes)
        self.registers.store("sp", self.registers.load("sp") + self.arch.bytes)
        return value

    def merge(self, *others: SimState, **kwargs: Any) -> tuple[SimState, list[Bool], bool]:
        """One state for all, and the condition on which it is each. Raises `SimMergeError`."""
        refuse("merge", kwargs, "common_ancestor", "common_ancestor_history")
        merged, conditions = self.copy(), [BVV(0, 1) == 0]
        for other in others:
            if (
                merged._notes.plugins
                or merged._notes.continuations
                or not (pair := merged._path.merge(other._path))
            ):
                raise SimMergeError("the states differ in more than values")
            path, is_first = pair
            notes, theirs = merged._notes, other._notes.globals
            for key, value in theirs.items():
                own = notes.globals.setdefault(key, value)
                if isinstance(own, Base) and type(own) is type(value):
                    notes.globals[key] = If(is_first, own, value)  # type: ignore[call-overload]
            merged = self._with_path(path)
            path.notes = merged._own_notes = notes
            conditions = [condition & is_first for condition in conditions] + [Not(is_first)]
        return merged, conditions, bool(others)
