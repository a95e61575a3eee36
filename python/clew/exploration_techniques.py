"""Ways to steer a simulation manager."""

from __future__ import annotations

import sys

from clew._missing import missing, refuse
from clew._predicates import reads_only_output
from clew.sim_state import SimState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from clew._native import script
    from clew.project import Project
    from clew.sim_manager import SimulationManager

    Goal = tuple[list[int], list[int], bool, int | None, int, Callable[[script.Path], int] | None]

# When the engine asks a search's predicates.
_NEVER, _AFTER_OUTPUT, _ALWAYS = range(3)


class ExplorationTechnique:
    """Subclass it and override any of these. Each calls the manager's method of the same name to go on."""

    project: Project

    def _overrides(self, name: str) -> bool:
        return getattr(getattr(self, name), "__func__", None) is not getattr(ExplorationTechnique, name)

    def setup(self, simgr: SimulationManager) -> None:
        """Called when the manager begins to use it."""

    def step(self, simgr: SimulationManager, stash: str = "active", **kwargs: Any) -> Any:
        """Steps a stash."""
        return simgr.step(stash=stash, **kwargs)

    def filter(self, simgr: SimulationManager, state: SimState, **kwargs: Any) -> Any:
        """Names the stash that the state goes to instead of being stepped, if any."""
        return simgr.filter(state, **kwargs)

    def selector(self, simgr: SimulationManager, state: SimState, **kwargs: Any) -> Any:
        """Says whether the state is stepped this time."""
        return simgr.selector(state, **kwargs)

    def step_state(self, simgr: SimulationManager, state: SimState, **kwargs: Any) -> Any:
        """Gives a state's successors by stash."""
        return simgr.step_state(state, **kwargs)

    def successors(self, simgr: SimulationManager, state: SimState, **kwargs: Any) -> Any:
        """Steps a state."""
        return simgr.successors(state, **kwargs)

    def complete(self, simgr: SimulationManager) -> Any:
        """Says whether `run` is over."""
        return False


def _stopping_at(addresses: set[int], kwargs: dict[str, Any]) -> dict[str, Any]:
    return {**kwargs, "extra_stop_points": addresses.union(kwargs.get("extra_stop_points") or ())}


class _Condition:
    """An address, several, or a function of a state."""

    def __init__(self, given: Any) -> None:
        self.function = given if callable(given) else None
        addresses = () if given is None or self.function else [given] if isinstance(given, int) else given
        self.addresses = set(addresses) if hasattr(addresses, "__iter__") else {addresses}
        if not all(isinstance(address, int) for address in self.addresses):
            raise TypeError(f"a condition is an address, several, or a function, not {given!r}")

    def holds(self, state: SimState) -> bool:
        if self.function is None:
            pc = state._path.pc
            return pc in self.addresses or (state.arch.name == "ARMEL" and (pc or 0) ^ 1 in self.addresses)
        verdict = self.function(state)
        return state.addr in verdict if isinstance(verdict, (set, list, tuple)) else bool(verdict)


class Explorer(ExplorationTechnique):
    """What `explore` uses."""

    def __init__(
        self,
        find: Any = None,
        avoid: Any = None,
        find_stash: str = "found",
        avoid_stash: str = "avoid",
        cfg: Any = None,
        num_find: int = 1,
        avoid_priority: bool = False,
    ) -> None:
        self._find, self._avoid = _Condition(find), _Condition(avoid)
        self.has_goal = bool(self._find.function or self._find.addresses)
        self.find_stash, self.avoid_stash = find_stash, avoid_stash
        self.num_find, self.avoid_priority = num_find, avoid_priority

    def setup(self, simgr: SimulationManager) -> None:
        """Makes the two stashes."""
        simgr.populate(self.find_stash, ()).populate(self.avoid_stash, ())

    def _judge(self, state: SimState) -> int:
        """1 if it is found, and -1 if it is avoided."""
        if self.avoid_priority:
            return -1 if self._avoid.holds(state) else int(self._find.holds(state))
        return 1 if self._find.holds(state) else -self._avoid.holds(state)

    def _judge_path(self, path: script.Path) -> int:
        return self._judge(SimState(self.project, path))

    def goal(self, simgr: SimulationManager) -> Goal:
        """The search as the engine takes it."""
        functions = [each.function for each in (self._find, self._avoid) if each.function]
        asking = (
            _NEVER if not functions else _AFTER_OUTPUT if all(map(reads_only_output, functions)) else _ALWAYS
        )
        wanted = max(0, self.num_find - len(simgr._stashes[self.find_stash])) if self.has_goal else None
        addresses = list(self._find.addresses), list(self._avoid.addresses)
        return (*addresses, bool(self.avoid_priority), wanted, asking, self._judge_path)

    def step(self, simgr: SimulationManager, stash: str = "active", **kwargs: Any) -> Any:
        """Ends blocks at the addresses."""
        return simgr.step(stash=stash, **_stopping_at(self._find.addresses | self._avoid.addresses, kwargs))

    def filter(self, simgr: SimulationManager, state: SimState, **kwargs: Any) -> Any:
        """Sorts out the states that are found or avoided."""
        verdict = self._judge(state)
        return (
            self.find_stash
            if verdict > 0
            else self.avoid_stash
            if verdict < 0
            else simgr.filter(state, **kwargs)
        )

    def complete(self, simgr: SimulationManager) -> bool:
        """Once there are enough."""
        return len(simgr._stashes[self.find_stash]) >= self.num_find


class DFS(ExplorationTechnique):
    """Follows one path at a time, and keeps the others in `deferred`."""

    def __init__(self, deferred_stash: str = "deferred") -> None:
        self.deferred_stash = deferred_stash
        self._seed = 1

    def setup(self, simgr: SimulationManager) -> None:
        """Makes the stash."""
        simgr.populate(self.deferred_stash, ())

    def step(self, simgr: SimulationManager, stash: str = "active", **kwargs: Any) -> Any:
        """Picks a side of each fork at random, so that no loop keeps it for ever."""
        simgr.step(stash=stash, **kwargs)
        states, deferred = simgr.stashes[stash], simgr.stashes[self.deferred_stash]
        if len(states) > 1:
            self._seed = self._seed * 48271 % 0x7FFFFFFF
            chosen = states.pop(self._seed % len(states))
            deferred += states
            states[:] = [chosen]
        elif not states and deferred:
            states.append(deferred.pop())
        return simgr


class LengthLimiter(ExplorationTechnique):
    """Moves states with more than `max_length` steps to `cut`, or drops them."""

    def __init__(self, max_length: int, drop: bool = False) -> None:
        self._max_length, self._drop = max_length, drop

    def step(self, simgr: SimulationManager, stash: str = "active", **kwargs: Any) -> Any:
        """After the step."""
        simgr.step(stash=stash, **kwargs)
        return simgr.move(
            stash, simgr.DROP if self._drop else "cut", lambda state: state.history.depth > self._max_length
        )


class Timeout(ExplorationTechnique):
    """Moves all states to `timeout` once that many seconds have passed."""

    def __init__(self, timeout: float | None = None) -> None:
        self.timeout = timeout
        self._start: float | None = None

    def setup(self, simgr: SimulationManager) -> None:
        """Makes the stash."""
        simgr.populate("timeout", ())

    def step(self, simgr: SimulationManager, stash: str = "active", **kwargs: Any) -> Any:
        """Before the step."""
        from time import monotonic

        self._start = self._start or monotonic()
        if self.timeout is None or monotonic() - self._start <= self.timeout:
            return simgr.step(stash=stash, **kwargs)
        self._start = None
        return simgr.move(stash, "timeout")


class MemoryWatcher(ExplorationTechnique):
    """Moves all states to `lowmem` once the machine has fewer than `min_memory` megabytes available."""

    def __init__(self, min_memory: int = 512, memory_stash: str = "lowmem") -> None:
        self.min_memory, self.memory_stash = min_memory, memory_stash

    def setup(self, simgr: SimulationManager) -> None:
        """Makes the stash."""
        simgr.populate(self.memory_stash, ())

    def step(self, simgr: SimulationManager, stash: str = "active", **kwargs: Any) -> Any:
        """Before the step."""
        with open("/proc/meminfo", "rb") as facts:
            kilobytes = next(int(line.split()[1]) for line in facts if line.startswith(b"MemAvailable:"))
        if kilobytes >> 10 < self.min_memory:
            return simgr.move(stash, self.memory_stash)
        return simgr.step(stash=stash, **kwargs)


class Threading(ExplorationTechnique):
    """Changes nothing: a search uses every core whenever it needs no Python."""

    def __init__(self, threads: int = 8) -> None:
        self.threads = threads


class Veritesting(ExplorationTechnique):
    """Merges paths. `run` and `explore` merge those that come to one branch with one condition."""

    def __init__(self, **options: Any) -> None:
        refuse("Veritesting", options, "enable_function_inlining", "loop_unrolling_limit")

    def step(self, simgr: SimulationManager, stash: str = "active", **kwargs: Any) -> Any:
        """Beside other techniques, it merges those that a step brings to one place."""
        simgr.step(stash=stash, **kwargs)
        return simgr.merge(stash=stash)


class ManualMergepoint(ExplorationTechnique):
    """Holds states at the address, and merges them once none has come for `wait_counter` steps."""

    def __init__(self, address: int, wait_counter: int = 10, prune: bool = True) -> None:
        self.address, self._patience, self._prune = address, wait_counter, prune
        self.stash = f"merge_waiting_{address:#x}"
        self._waited = 0

    def step(self, simgr: SimulationManager, stash: str = "active", **kwargs: Any) -> Any:
        """After the step."""
        simgr.step(stash=stash, **_stopping_at({self.address}, kwargs))
        before = len(simgr.stashes[stash])
        simgr.move(stash, self.stash, lambda state: state._path.pc == self.address)
        self._waited = self._waited + 1 if len(simgr.stashes[stash]) == before else 0
        if not simgr.stashes[stash] or self._waited >= self._patience:
            simgr.merge(stash=self.stash, prune=self._prune).move(self.stash, stash)
        return simgr


class LoopSeer(ExplorationTechnique):
    """Moves a state to `spinning` once it has gone round a loop more than `bound` times in a row."""

    def __init__(
        self,
        cfg: Any = None,
        functions: Any = None,
        use_header: bool = False,
        bound: int | None = None,
        bound_reached: Callable[[LoopSeer, SimState], Any] | None = None,
        discard_stash: str = "spinning",
        limit_concrete_loops: bool = True,
        **kwargs: Any,
    ) -> None:
        refuse("LoopSeer", kwargs)
        self.cfg, self.functions, self.bound, self.bound_reached = cfg, functions, bound, bound_reached
        self.use_header, self.discard_stash = use_header, discard_stash
        self.limit_concrete_loops = limit_concrete_loops
        self.cut_succs: list[SimState] = []
        #: The addresses of each loop's blocks, by that of its header.
        self.loops: dict[int, set[int]] = {}

    def setup(self, simgr: SimulationManager) -> None:
        """Finds the loops."""
        if self.bound is None:
            return
        self.cfg = self.cfg or self.project.analyses.CFGFast()
        known = self.cfg.kb.functions
        chosen = self.functions if isinstance(self.functions, (list, tuple)) else [self.functions]
        for function in (
            known.values()
            if self.functions is None
            else (known[getattr(each, "addr", each)] for each in chosen)
        ):
            self.loops.update(function.loops())

    def filter(self, simgr: SimulationManager, state: SimState, **kwargs: Any) -> Any:
        """Sorts out the states that have passed the bound."""
        if state not in self.cut_succs:
            return simgr.filter(state, **kwargs)
        self.cut_succs.remove(state)
        return self.discard_stash

    def successors(self, simgr: SimulationManager, state: SimState, **kwargs: Any) -> Any:
        """Counts the jumps back to each header."""
        result = simgr.successors(state, **_stopping_at(set(self.loops), kwargs))
        if len(result.successors) > 1:
            for successor in result.successors:
                successor._notes.forks += 1
        for successor in result.successors:
            if successor.addr in self.loops:
                self._count(successor, self.cfg.model.get_any_node(state.addr, anyaddr=True))
        return result

    def _count(self, state: SimState, source: Any) -> None:
        notes, header = state._notes, state.addr
        trips, forks = notes.loop_trips.get(header, (0, 0))
        # A call just before the header comes back to it from outside the function.
        if state.history.jumpkind == "Ijk_Ret":
            source = self.cfg.model.get_any_node(header - 1, anyaddr=True)
        is_back = source is not None and source.addr in self.loops[header]
        trips = trips + (self.limit_concrete_loops or forks != notes.forks) if is_back else 0
        notes.loop_trips = {**notes.loop_trips, header: (trips, notes.forks)}
        if self.bound is not None and trips + self.use_header > self.bound:
            self.bound_reached(self, state) if self.bound_reached else self.cut_succs.append(state)


def __getattr__(name: str) -> object:
    # angr has a module for each technique.
    if name in ("dfs", "explorer", "lengthlimiter", "loop_seer", "threading", "timeout", "veritesting"):
        return sys.modules[__name__]
    raise missing("angr.exploration_techniques", name)
