"""A function of the program, as a Python function."""

from __future__ import annotations

from clew._missing import Partial
from clew._native.claripy import And, If
from clew.calling_conventions import take_result
from clew.errors import AngrCallableError, AngrCallableMultistateError, SimMergeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from clew.exploration_techniques import ExplorationTechnique
    from clew.project import Project
    from clew.sim_manager import SimulationManager
    from clew.sim_state import SimState


class Callable(Partial):
    """Calling it runs every path, and gives the result. `result_state` is all that return, if they merge."""

    def __init__(
        self,
        project: Project,
        addr: int,
        prototype: Any = None,
        concrete_only: bool = False,
        perform_merge: bool = True,
        base_state: SimState | None = None,
        techniques: Iterable[ExplorationTechnique] | None = None,
        **state_options: Any,
    ) -> None:
        self._project, self._addr, self._prototype = project, addr, prototype
        self._concrete_only, self._perform_merge = concrete_only, perform_merge
        self._base_state, self._techniques, self._state_options = base_state, techniques, state_options
        self.result_state: SimState | None = None
        self.result_path_group: SimulationManager | None = None

    def set_base_state(self, state: SimState) -> None:
        """The state that calls start from."""
        self._base_state = state

    def __call__(self, *args: Any) -> Any:
        self.perform_call(*args)
        if self.result_state is not None:
            return take_result(self.result_state, self._prototype)
        # The paths have stayed apart, so each one's result holds under its constraints.
        result: Any = None
        for state in self.result_path_group.active if self._perform_merge and self.result_path_group else ():
            own: Any = take_result(state, self._prototype)
            result = own if result is None or own is None else If(And(*state.solver.constraints), own, result)
        return result

    def perform_call(self, *args: Any) -> None:
        """The same without the result."""
        factory, back = self._project.factory, self._project.loader.extern_object.min_addr
        start = factory.call_state(
            self._addr, *args, prototype=self._prototype, base_state=self._base_state, **self._state_options
        )
        manager = factory.simulation_manager(start, techniques=self._techniques)
        manager.explore(find=back, num_find=2 if self._concrete_only else 1 << 62)
        if self._concrete_only and sum(map(len, manager.stashes.values())) > 1:
            raise AngrCallableMultistateError("Execution split on symbolic condition!")
        if not manager.found:
            raise AngrCallableError(f"No paths returned from function: {manager.errored or manager}")
        first, *others = manager.unstash(from_stash="found").active
        self.result_path_group = manager
        try:
            self.result_state = first.merge(*others)[0] if self._perform_merge or not others else None
        except SimMergeError:
            self.result_state = None
