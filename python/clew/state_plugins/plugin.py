"""A script's own plugins, and the small parts of a state."""

from __future__ import annotations

from clew import sim_options
from clew._missing import Partial, unsupported
from clew.errors import SimMemoryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from clew._native.claripy import BV, Bool
    from clew.sim_state import SimState


class SimStatePlugin:
    """Subclass it, give it a `copy`, and register it with a state."""

    state: SimState

    def set_state(self, state: SimState) -> None:
        """Called before it is used."""
        self.state = state

    def copy(self, memo: dict[int, Any] | None = None) -> Any:
        """An empty instance, for a subclass to fill."""
        return type(self).__new__(type(self))

    @staticmethod
    def memo(copy: Callable[..., Any]) -> Callable[..., Any]:
        """The decorator of `copy`."""
        return lambda self, memo=None: copy(self, {} if memo is None else memo)


class SimStateOptions:
    """Refuses what Clew cannot do."""

    def __init__(self, state: SimState) -> None:
        self._state = state

    def _names(self) -> frozenset[str]:
        notes = self._state._path.notes
        return notes and notes.options or sim_options.DEFAULT

    def __contains__(self, name: str) -> bool:
        return name in self._names()

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._names()))

    def __repr__(self) -> str:
        return f"<SimStateOptions {', '.join(self)}>"

    def __setitem__(self, name: str, is_set: bool) -> None:
        self.add(name) if is_set else self.discard(name)

    __getitem__ = __contains__

    def __getattr__(self, name: str) -> bool:
        return getattr(sim_options, name) in self

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_state":
            self.__dict__[name] = value
        else:
            self[getattr(sim_options, name)] = value

    def replace(self, names: frozenset[str]) -> None:
        """Makes those all the options."""
        if lacking := sorted(names - sim_options.ACCEPTED):
            raise unsupported(f"the option {lacking[0]}")
        if needed := sorted(sim_options.ESSENTIAL - names):
            raise unsupported(f"states without the option {needed[0]}")
        self._state._notes.options = names
        self._state._path.configure(
            "STRICT_PAGE_ACCESS" in names,
            "ZERO_FILL_UNCONSTRAINED_MEMORY" in names,
            "ZERO_FILL_UNCONSTRAINED_REGISTERS" in names,
            "UNICORN" in names,
            "ALL_FILES_EXIST" in names,
        )
        self._state._note_inspection()

    def update(self, names: Iterable[str]) -> SimStateOptions:
        """Adds them."""
        self.replace(self._names() | set(names))
        return self

    def difference_update(self, names: Iterable[str]) -> SimStateOptions:
        """Removes them."""
        self.replace(self._names() - set(names))
        return self

    __ior__, __isub__ = update, difference_update

    def add(self, name: str) -> None:
        """Adds one."""
        self.update([name])

    def discard(self, name: str) -> None:
        """Removes one."""
        self.difference_update([name])

    remove = discard


class SimHeap(Partial):
    """The stand-ins' `malloc` and `free`."""

    def __init__(self, state: SimState) -> None:
        self.state = state

    def malloc(self, sim_size: BV | int) -> int:
        """The address of a new block."""
        block = self.state._path.call_stand_in("malloc", [sim_size])
        if block is None or block.concrete_value == 0:
            raise SimMemoryError("the heap has no such room")
        return int(block.concrete_value)

    def free(self, ptr: BV | int) -> None:
        """Gives a block back."""
        if self.state._path.call_stand_in("free", [ptr]) is None:
            raise SimMemoryError("that is no block of the heap")

    allocate = _malloc = malloc
    _free = free


class SimStateLibc(Partial):
    """angr's models give up on strings past these limits. Setting them changes nothing here."""

    buf_symbolic_bytes = max_symbolic_strstr = max_symbolic_strchr = max_variable_size = max_str_len = 1 << 14
    max_buffer_size = max_strtol_len = max_memcpy_size = max_packet_size = max_gets_size = 1 << 14

    def __setattr__(self, name: str, value: int) -> None:
        if not name.startswith("max_"):
            getattr(self, name)


class SimStateScratch(Partial):
    """Where the state is."""

    def __init__(self, state: SimState) -> None:
        self._state = state

    @property
    def ins_addr(self) -> int:
        """The instruction that a breakpoint is about, or else the last that has run."""
        last = None if self._state.inspect._is_firing else self._state.history.jump_source
        return self._state.addr if last is None else last

    @property
    def bbl_addr(self) -> int | None:
        """The last block that has run."""
        return self._state.history.addr

    @property
    def guard(self) -> Bool:
        """The condition of the last jump."""
        return self._state.history.jump_guard
