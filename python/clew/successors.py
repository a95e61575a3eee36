"""What a step of one state gives."""

from __future__ import annotations

from clew._missing import Partial, refuse
from clew.errors import SimEngineError, SimSegfaultError, SimZeroDivisionException

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from clew._native import script
    from clew.errors import SimError
    from clew.sim_state import SimState

#: Where VEX ends a block.
MOST_BYTES, MOST_INSTRUCTIONS = 400, 99
_SIGFPE, _SIGSEGV = 8, 11


def error_of(state: SimState) -> SimError | None:
    """What has ended the state, unless it has exited."""
    is_fine, signal, detail = state._path.ending or (True, 0, "")
    if is_fine:
        return None
    if signal == _SIGSEGV and "a jump to" not in detail:
        last_word = detail.rpartition(" ")[2]
        return SimSegfaultError(int(last_word, 16) if last_word.startswith("0x") else state.addr, detail)
    return (SimZeroDivisionException if signal == _SIGFPE else SimEngineError)(detail)


class SimSuccessors(Partial):
    """`successors` go on, and `unconstrained_successors` can jump anywhere."""

    def __init__(self, addr: int | None, initial_state: SimState) -> None:
        self.addr, self.initial_state = addr, initial_state
        self.successors: list[SimState] = []
        self.flat_successors = self.successors
        self.unconstrained_successors: list[SimState] = []
        self.unsat_successors: list[SimState] = []
        #: Those that have exited or crashed.
        self.ended_successors: list[SimState] = []
        self._unusual: list[script.Path] = []

    def __repr__(self) -> str:
        start = "a symbolic address" if self.addr is None else hex(self.addr)
        return f"<SimSuccessors from {start}: {len(self.successors)} sat>"

    def __getitem__(self, index: int) -> SimState:
        return self.successors[index]

    def __iter__(self) -> Iterator[SimState]:
        return iter(self.successors)

    @property
    def all_successors(self) -> list[SimState]:
        """Of every kind."""
        return self.successors + self.unconstrained_successors + self.ended_successors + self.unsat_successors

    @property
    def is_empty(self) -> bool:
        """Whether there is none of any kind."""
        return not self.all_successors

    def add_successor(self, state: SimState, target: Any, guard: Any, jumpkind: str, **_hints: Any) -> None:
        """For a procedure: the state goes on at `target` if `guard` can hold."""
        path = state._path.copy()
        path.add(guard)
        path.set_register("pc", target)
        self._finish(path, jumpkind)

    def _finish(self, path: script.Path, jumpkind: str) -> None:
        if jumpkind == "Ijk_Exit":
            path.set_exited(True)
        self._sort(path.finish(self.addr or 0, jumpkind))

    def _sort(self, paths: Iterable[script.Path]) -> None:
        wrap = self.initial_state._with_path
        for path in paths:
            if path.ending:
                self.ended_successors.append(wrap(path))
            else:
                (self.unconstrained_successors if path.pc is None else self.successors).append(wrap(path))

    @staticmethod
    def of(
        state: SimState,
        num_inst: int | None = None,
        size: int | None = None,
        extra_stop_points: Iterable[int] | None = None,
        **kwargs: Any,
    ) -> SimSuccessors:
        """Raises the error of a step that has no other outcome."""
        if kwargs:
            if kwargs.get("jumpkind") == "Ijk_Boring":
                del kwargs["jumpkind"]
            refuse("step", kwargs, "opt_level", "cross_insn_opt")
        limits = size or MOST_BYTES, num_inst or MOST_INSTRUCTIONS, list(extra_stop_points or ())
        result = step(state, *limits)
        if (
            not result.successors
            and not result.unconstrained_successors
            and len(result.ended_successors) == 1
        ):
            if error := error_of(result.ended_successors[0]):
                raise error
        return result


def step(state: SimState, size: int, count: int, stops: list[int]) -> SimSuccessors:
    """With the state's breakpoints, and without its calls if it is `CALLLESS`."""
    if not state._path.is_inspected:
        return step_unseen(state, size, count, stops)
    from clew.state_plugins.inspect import step_inspected

    return step_inspected(state, size, count, stops)


def step_unseen(state: SimState, size: int, count: int, stops: list[int]) -> SimSuccessors:
    """Runs the script's hook there, or else the code."""
    path = state._path
    result = SimSuccessors(path.pc, state)
    if (address := path.hook) is not None:
        state.project._sim_procedures[address].execute(state.copy(), result)
        return result
    possible, impossible, result._unusual = path.step(size, count, stops)
    result._sort(possible)
    if impossible:
        result.unsat_successors = list(map(state._with_path, impossible))
    return result
