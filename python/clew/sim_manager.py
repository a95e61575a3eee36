"""Steps many states, and sorts them into stashes."""

from __future__ import annotations

from clew._missing import refuse, warn
from clew._native import ClaripyError
from clew.errors import AngrError, SimError, SimulationManagerError
from clew.exploration_techniques import DFS, ExplorationTechnique, Explorer, Threading, Veritesting
from clew.sim_state import SimState
from clew.stashes import Stashes, StashMap
from clew.successors import MOST_BYTES, MOST_INSTRUCTIONS, error_of, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from clew._native import script
    from clew.exploration_techniques import Goal
    from clew.project import Project
    from clew.successors import SimSuccessors

    _Filter = Callable[[SimState], Any] | None

_HOOKS = ("step", "filter", "selector", "step_state", "successors")
_NATIVE = (Explorer, Threading, Veritesting)
_MOST_UNUSUAL = 1 << 12
_FAILURES = (AngrError, SimError, ClaripyError)


class ErrorRecord:
    """A state that cannot go on, and why."""

    def __init__(self, state: SimState, error: Exception) -> None:
        self.state, self.error, self.traceback = state, error, error.__traceback__

    def __repr__(self) -> str:
        return f'<State errored with "{self.error}">'

    def reraise(self) -> None:
        """Raises the error."""
        raise self.error


class SimulationManager(Stashes):
    """The engine does all of `run`, `explore` or `step`, unless a technique or an argument needs Python."""

    def __init__(
        self,
        project: Project,
        active_states: Iterable[SimState] | None = None,
        stashes: dict[str, list[SimState]] | None = None,
        resilience: bool | Iterable[type[Exception]] | None = None,
        save_unsat: bool = False,
        save_unconstrained: bool = True,
        auto_drop: Iterable[str] | None = None,
        completion_mode: Callable[[Iterable[Any]], bool] = any,
        techniques: Iterable[ExplorationTechnique] | None = None,
        veritesting: bool = False,
        **kwargs: Any,
    ) -> None:
        refuse("SimulationManager", kwargs, "hierarchy", "threads", "suggestions")
        super().__init__(stashes, {*(auto_drop or ()), *(() if save_unconstrained else ["unconstrained"])})
        self._project = project
        self.errored: list[ErrorRecord] = []
        self.completion_mode = completion_mode
        self._save_unsat = save_unsat
        self._resilience = (
            _FAILURES
            if resilience is None
            else (Exception,)
            if resilience is True
            else tuple(resilience or ())
        )
        #: Paths for input that steps do not follow, and the work of the steps.
        self._unusual: list[script.Path] = []
        self._work = 0
        self._has_warned = False
        self._techniques: list[ExplorationTechnique] = []
        self._hooks: dict[str, list[Any]] = {name: [] for name in _HOOKS}
        self.populate("active", active_states or ())
        for technique in [*([Veritesting()] if veritesting else []), *(techniques or ())]:
            self.use_technique(technique)

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(states)} {name}" for name, states in self.stashes.items() if states)
        errors = f" ({len(self.errored)} errored)" if self.errored else ""
        return f"<SimulationManager with {counts or 'all stashes empty'}{errors}>"

    def copy(self, deep: bool = False) -> SimulationManager:
        """A manager with the same techniques and states, or with `deep` copies of the states."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, errored=self.errored.copy(), _techniques=self._techniques.copy())
        twin._hooks = {name: hooks.copy() for name, hooks in self._hooks.items()}
        twin._on_trust, twin._unusual, twin._stashes = set(), self._unusual.copy(), StashMap()
        for name, states in self.stashes.items():
            twin._stashes[name] = [each.copy() if deep else each for each in states]
        return twin

    def use_technique(self, tech: ExplorationTechnique) -> ExplorationTechnique:
        """The technique that is added last is asked first."""
        if not isinstance(tech, ExplorationTechnique):
            raise SimulationManagerError(f"{tech!r} is no ExplorationTechnique")
        tech.project = self._project
        tech.setup(self)
        self._techniques.append(tech)
        for name in filter(tech._overrides, _HOOKS):
            self._hooks[name].append(getattr(tech, name))
        return tech

    def remove_technique(self, tech: ExplorationTechnique) -> ExplorationTechnique:
        """The reverse."""
        self._techniques.remove(tech)
        for name in filter(tech._overrides, _HOOKS):
            self._hooks[name].remove(getattr(tech, name))
        return tech

    def _hooked(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """Calls the outermost technique. When that calls the manager in turn, it comes to the next."""
        hooks = self._hooks[name]
        hook = hooks.pop()
        try:
            return hook(self, *args, **kwargs)
        finally:
            hooks.append(hook)

    def explore(
        self,
        stash: str = "active",
        n: int | None = None,
        find: Any = None,
        avoid: Any = None,
        find_stash: str = "found",
        avoid_stash: str = "avoid",
        cfg: Any = None,
        num_find: int = 1,
        avoid_priority: bool = False,
        **kwargs: Any,
    ) -> SimulationManager:
        """Runs until `num_find` more states meet `find`: an address, several, or a function of a state."""
        wanted = num_find + len(self._stashes.get(find_stash, ()))
        explorer = self.use_technique(
            Explorer(find, avoid, find_stash, avoid_stash, cfg, wanted, avoid_priority)
        )
        try:
            return self.run(stash, n, **kwargs)
        finally:
            self.remove_technique(explorer)

    def complete(self) -> bool:
        """Whether the techniques say that the search is over."""
        judges = [tech for tech in self._techniques if tech._overrides("complete")]
        return bool(judges) and self.completion_mode(tech.complete(self) for tech in judges)

    def run(
        self,
        stash: str = "active",
        n: int | None = None,
        until: Callable[[SimulationManager], Any] | None = None,
        **kwargs: Any,
    ) -> SimulationManager:
        """Steps `n` times, or until the stash is empty, the techniques are complete, or `until` holds."""
        explorers = [tech for tech in self._techniques if type(tech) is Explorer]
        merges = [tech for tech in self._techniques if type(tech) is Veritesting]
        is_plain = len(explorers) <= 1 and all(type(tech) in _NATIVE for tech in self._techniques)
        found, unusual, work = self._count_found(), len(self._unusual), self._work
        if is_plain and not (until or kwargs or self._save_unsat or (merges and n is not None)):
            if not self.complete():
                self._run_engine(stash, n, explorers[0] if explorers else None, bool(merges))
        else:
            steps = 0
            while (n is None or steps < n) and not self.complete() and self._verified(stash):
                self.step(stash=stash, **kwargs)
                steps += 1
                if until and until(self):
                    return self
        # Older states lack what the script has done since, and the engine would get round its techniques.
        is_free = not kwargs and all(type(tech) in (*_NATIVE, DFS) for tech in self._techniques)
        if is_free and n is None and len(explorers) == 1 and explorers[0].has_goal:
            if self._count_found() == found and self._unusual[unusual:] and not self._verified(stash):
                paths, self._unusual[unusual:] = self._unusual[unusual:], []
                self._run_engine(stash, None, explorers[0], False, (paths, self._work - work))
        if self._count_found() == found:
            self._warn_of_numbers(stash)
        return self

    def take_unusual(self) -> list[SimState]:
        """Hands over the states that steps have left aside, which can be put in `active`."""
        states = [SimState(self._project, path) for path in self._unusual]
        self._unusual = []
        return [state for state in states if state.satisfiable()]

    def _leave_aside(self, paths: list[script.Path]) -> None:
        self._unusual += paths[: _MOST_UNUSUAL - len(self._unusual)]

    def _count_found(self) -> int:
        return sum(len(self._stashes[tech.find_stash]) for tech in self._techniques if type(tech) is Explorer)

    def _warn_of_numbers(self, stash: str) -> None:
        if self._has_warned or not self._unusual or self._verified(stash):
            return
        if any(path.has_other_number for path in self._unusual):
            self._has_warned = True
            warn(
                "a symbolic argument had to be concrete, and not all its values were followed; "
                "take_unusual() gives the states for the others"
            )

    def _run_engine(
        self,
        stash: str,
        rounds: int | None,
        explorer: Explorer | None,
        merges: bool,
        retry: tuple[list[script.Path], int] | None = None,
    ) -> None:
        """A `retry` is the unusual paths to go on from instead, and the work that has led to them."""
        project = self._project
        paths, work = retry or ([state._path for state in self._fetch_unverified(stash)], None)
        goal: Goal = ([], [], False, None, 0, None) if explorer is None else explorer.goal(self)
        results: list[list[script.Path]] = []
        stops = goal[0] + goal[1]
        try:
            self._work += project._native.explore(
                paths, *goal, rounds, merges, lambda path: self._step_for_engine(path, stops), work, results
            )
        finally:
            if results:
                active, found, avoided, stopped = (
                    [SimState(project, path) for path in each] for each in results[:4]
                )
                self._leave_aside(results[4])
                self._replace(stash, active)
                if explorer:
                    self.populate(explorer.find_stash, found).populate(explorer.avoid_stash, avoided)
                    self._on_trust |= {stash, explorer.avoid_stash, "deadended"}
                for name, states in self._sort_stopped(stopped, self.errored).items():
                    self.populate(name, states)

    def _step_for_engine(self, path: script.Path, stops: list[int]) -> list[script.Path]:
        state = SimState(self._project, path)
        try:
            result = step(state, MOST_BYTES, MOST_INSTRUCTIONS, stops)
        except self._resilience as error:
            self.errored.append(ErrorRecord(state, error))
            return []
        self._leave_aside(result._unusual)
        return [
            each._path
            for each in result.successors + result.unconstrained_successors + result.ended_successors
        ]

    def _sort_stopped(
        self, states: Iterable[SimState], errors: list[ErrorRecord]
    ) -> dict[Any, list[SimState]]:
        sorted_: dict[Any, list[SimState]] = {}
        for state in states:
            if not (error := error_of(state)):
                sorted_.setdefault("deadended" if state._path.ending else "unconstrained", []).append(state)
            elif state._path.is_on_trust and not state.satisfiable():
                continue
            elif isinstance(error, self._resilience):
                errors.append(ErrorRecord(state, error))
            else:
                raise error
        return sorted_

    def step(self, stash: str = "active", **kwargs: Any) -> Any:
        """Steps each state of the stash by a block."""
        if self._hooks["step"]:
            return self._hooked("step", stash=stash, **kwargs)
        if kwargs.get("n") is not None or kwargs.get("until") is not None:
            return self.run(stash, **kwargs)
        step_func = kwargs.pop("step_func", None)
        if kwargs or self._save_unsat or any(self._hooks.values()):
            self._step_each(stash, **kwargs)
        else:
            self._run_engine(stash, 1, None, False)
        if not self._techniques:
            self._warn_of_numbers(stash)
        return step_func(self) if step_func else self

    def _step_each(
        self,
        stash: str,
        target_stash: str | None = None,
        selector_func: _Filter = None,
        filter_func: _Filter = None,
        **kwargs: Any,
    ) -> None:
        moved: list[tuple[str, list[SimState]]] = []
        for state in self._fetch(stash):
            goto = self.filter(state, filter_func=filter_func)
            if isinstance(goto, tuple):
                goto, state = goto
            if goto not in (None, stash):
                moved.append((goto, [state]))
            elif not self.selector(state, selector_func=selector_func):
                moved.append((stash, [state]))
            else:
                for name, states in self.step_state(state, **kwargs).items():
                    if name != "unsat" or self._save_unsat:
                        moved.append((name or target_stash or stash, states))
        self._replace(stash, ())
        for name, states in moved:
            self.populate(name, states)

    def step_state(self, state: SimState, **kwargs: Any) -> Any:
        """The successors by stash; None stands for the one that is stepped."""
        if self._hooks["step_state"]:
            return self._hooked("step_state", state, **kwargs)
        errors = self.errored if (given := kwargs.pop("error_list", None)) is None else given
        try:
            result = self.successors(state, **kwargs)
        except self._resilience as error:
            errors.append(ErrorRecord(state, error))
            return {}
        self._leave_aside(result._unusual)
        stopped = self._sort_stopped(result.ended_successors, errors)
        return {
            None: result.flat_successors,
            "unsat": result.unsat_successors,
            "unconstrained": result.unconstrained_successors,
            **stopped,
        }

    def successors(self, state: SimState, **kwargs: Any) -> SimSuccessors:
        """Steps one state."""
        if self._hooks["successors"]:
            return self._hooked("successors", state, **kwargs)  # type: ignore[no-any-return]
        return (kwargs.pop("successor_func", None) or self._project.factory.successors)(state, **kwargs)

    def filter(self, state: SimState, filter_func: _Filter = None) -> Any:
        """The stash that the state goes to instead of being stepped, if any."""
        if self._hooks["filter"]:
            return self._hooked("filter", state, filter_func=filter_func)
        return filter_func(state) if filter_func else None

    def selector(self, state: SimState, selector_func: _Filter = None) -> Any:
        """Whether the state is stepped this time."""
        if self._hooks["selector"]:
            return self._hooked("selector", state, selector_func=selector_func)
        return selector_func(state) if selector_func else True
