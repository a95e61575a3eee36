"""Makes states, managers, blocks and callables: `project.factory`."""

from __future__ import annotations

from clew._missing import Partial, refuse, unsupported
from clew._native.claripy import BV, BVV, Concat
from clew.sim_manager import SimulationManager
from clew.sim_state import SimState
from clew.successors import SimSuccessors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from clew._native import script
    from clew.block import Block
    from clew.callable import Callable
    from clew.calling_conventions import SimCC
    from clew.project import Project


def _text(value: Any) -> Any:
    return (
        str(value)
        if isinstance(value, int)
        else value.__fspath__()
        if hasattr(value, "__fspath__")
        else value
    )


class AngrObjectFactory(Partial):
    """Every kind of state takes `addr`, `stdin`, `fs`, `add_options` and `remove_options`."""

    def __init__(self, project: Project) -> None:
        self.project = project

    def _state(
        self,
        path: script.Path,
        addr: int | BV | None = None,
        stdin: Any = None,
        fs: Mapping[str, Any] | None = None,
        add_options: Iterable[str] | None = None,
        remove_options: Iterable[str] | None = None,
        mode: str | None = None,
        **kwargs: Any,
    ) -> SimState:
        refuse("a state", {name: value or None for name, value in kwargs.items()})
        if mode not in (None, "symbolic"):
            raise unsupported(f"the mode {mode}")
        state = SimState(self.project, path)
        path.set_register("pc", self.project.entry if addr is None else addr)
        if add_options:
            state.options.update(add_options)
        if remove_options:
            state.options.difference_update(remove_options)
        if stdin is not None:
            state.posix.set_stdin(stdin)
        for name, file in (fs or {}).items():
            state.fs.insert(name, file)
        return state

    def blank_state(self, **kwargs: Any) -> SimState:
        """A state whose registers and stack hold symbols."""
        return self._state(self.project._native.blank_state(), **kwargs)

    def entry_state(
        self,
        args: Iterable[Any] | None = None,
        env: Mapping[Any, Any] | None = None,
        argc: int | BV | None = None,
        **kwargs: Any,
    ) -> SimState:
        """A new process at the entry point. Arguments and variables may be symbolic."""
        words = [_text(word) for word in ([self.project.filename or "program"] if args is None else args)]
        variables = [Concat(name, b"=", _text(value)) for name, value in (env or {}).items()]
        is_midway = kwargs.get("addr") is not None
        state = self._state(self.project._native.entry_state(words, variables, is_midway), **kwargs)
        if argc is not None:
            bits = self.project.arch.bits
            count = BVV(argc, bits) if isinstance(argc, int) else argc.zero_extend(bits - len(argc))
            state.memory.store(state.regs.sp, count, endness=self.project.arch.memory_endness)
        return state

    def full_init_state(self, **kwargs: Any) -> SimState:
        """The same as `entry_state`, whose libraries have been initialised."""
        kwargs.pop("addr", None)
        return self.entry_state(**kwargs)

    def call_state(
        self,
        addr: int,
        *args: Any,
        base_state: SimState | None = None,
        ret_addr: int | None = None,
        prototype: Any = None,
        **kwargs: Any,
    ) -> SimState:
        """A state at the start of a call. Its path ends when the function returns."""
        from clew.calling_conventions import begin_call

        state = self.blank_state(**kwargs) if base_state is None else self._restart(base_state, **kwargs)
        back = self.project.loader.extern_object.min_addr if ret_addr is None else ret_addr
        begin_call(state, addr, args, prototype, back)
        return state

    def _restart(self, base: SimState, **kwargs: Any) -> SimState:
        path = base._path.copy()
        path.set_exited(False)
        return self._state(path, **kwargs)

    def simulation_manager(
        self, thing: SimState | Iterable[SimState] | None = None, **kwargs: Any
    ) -> SimulationManager:
        """A manager of those states, or else of the entry state."""
        states = (
            [self.entry_state()] if thing is None else [thing] if isinstance(thing, SimState) else list(thing)
        )
        if not all(isinstance(state, SimState) for state in states):
            raise TypeError("a simulation manager takes states")
        return SimulationManager(self.project, active_states=states, **kwargs)

    simgr = simulation_manager

    def successors(self, state: SimState, **kwargs: Any) -> SimSuccessors:
        """Steps a copy of the state by a block. `num_inst`, `size` and `extra_stop_points` end it sooner."""
        return SimSuccessors.of(state, **kwargs)

    def cc(self) -> SimCC:
        """The usual calling convention."""
        from clew.calling_conventions import SimCC

        return SimCC(self.project.arch)

    def block(self, addr: int, size: int | None = None, **kwargs: Any) -> Block:
        """The instructions from `addr` to the next jump."""
        from clew.block import Block

        return Block(addr, self.project, size=size, **kwargs)

    def callable(self, addr: int, prototype: Any = None, **kwargs: Any) -> Callable:
        """The function at `addr`, as a Python function."""
        from clew.callable import Callable

        return Callable(self.project, addr, prototype, **kwargs)
