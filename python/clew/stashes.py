"""Named lists of states, and the ways to move states between them."""

from __future__ import annotations

from clew._missing import missing
from clew.errors import SimMergeError
from clew.sim_state import SimState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from typing_extensions import Self

    _Filter = Callable[[SimState], Any] | None

_FIRST_STASHES = ("active", "stashed", "pruned", "unsat", "errored", "deadended", "unconstrained")


class StashMap(dict[str, list[SimState]]):
    """A stash is there once it is asked for."""

    def __missing__(self, name: str) -> list[SimState]:
        return self.setdefault(name, [])


class Multiplexer:
    """Does to each of `mp_items` what is done to it."""

    def __init__(self, items: Iterable[Any]) -> None:
        self.mp_items = list(items)

    def __repr__(self) -> str:
        return f"MP({self.mp_items!r})"

    def __getattr__(self, name: str) -> Multiplexer:
        if name.startswith("mp_"):
            raise missing("a multiplexer's", name)
        return self.mp_map(lambda item: getattr(item, name))

    def __getitem__(self, key: Any) -> Multiplexer:
        return self.mp_map(lambda item: item[key])

    def __call__(self, *args: Any, **kwargs: Any) -> Multiplexer:
        def own(value: Any, index: int) -> Any:
            return value.mp_items[index] if isinstance(value, Multiplexer) else value

        return Multiplexer(
            item(*(own(each, index) for each in args), **{key: own(kwargs[key], index) for key in kwargs})
            for index, item in enumerate(self.mp_items)
        )

    def __len__(self) -> int:
        return len(self.mp_items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.mp_items)

    def mp_map(self, function: Callable[[Any], Any]) -> Multiplexer:
        """What the function makes of each."""
        return Multiplexer(map(function, self.mp_items))

    def mp_filter(self, function: Callable[[Any], Any]) -> Multiplexer:
        """Those that the function picks."""
        return Multiplexer(filter(function, self.mp_items))

    def mp_first(self) -> Any:
        """The first item."""
        return self.mp_items[0]


class Stashes:
    """Each stash is an attribute. `one_found` is `found[0]`, and `mp_found` stands for all of `found`."""

    ALL, DROP = "_ALL", "_DROP"

    def __init__(self, stashes: dict[str, list[SimState]] | None, dropped: set[str]) -> None:
        self._stashes = StashMap({name: [] for name in _FIRST_STASHES} if stashes is None else stashes)
        #: The stashes in which the engine has left states whose last conditions it has not needed to check.
        self._on_trust: set[str] = set()
        self._dropped = {self.DROP, *dropped}

    def __getattr__(self, name: str) -> Any:
        if name in self.__dict__.get("_stashes", ()):
            return self._verified(name)
        if name.startswith("one_"):
            return getattr(self, name[4:], [None])[0]
        if name.startswith("mp_"):
            return Multiplexer(getattr(self, name[3:]))
        raise AttributeError(f"No such stash: {name}")

    def _verified(self, stash: str) -> list[SimState]:
        states = self._stashes[stash]
        if stash in self._on_trust:
            states[:] = [state for state in states if not state._path.is_on_trust or state.satisfiable()]
            self._on_trust.remove(stash)
        return states

    @property
    def stashes(self) -> dict[str, list[SimState]]:
        """The lists of states, by name."""
        for stash in self._on_trust & self._stashes.keys():
            self._verified(stash)
        return self._stashes

    def _fetch(self, stash: str) -> list[SimState]:
        if stash == self.ALL:
            return [state for states in self.stashes.values() for state in states]
        return list(self._verified(stash) if stash in self._stashes else getattr(self, stash))

    def _fetch_unverified(self, stash: str) -> list[SimState]:
        return self._stashes[stash] if stash in self._stashes else self._fetch(stash)

    def _replace(self, stash: str, states: Iterable[SimState]) -> None:
        for name in list(self._stashes) if stash == self.ALL else [stash]:
            self._stashes[name].clear()
        self.populate(stash, states)

    def populate(self, stash: str, states: Iterable[SimState]) -> Self:
        """Adds states to a stash."""
        if stash not in self._dropped:
            self._stashes.setdefault(stash, []).extend(states)
        return self

    def split(
        self,
        stash_splitter: Callable[[list[SimState]], Any] | None = None,
        stash_ranker: Callable[[list[SimState]], list[SimState]] | None = None,
        state_ranker: Callable[[SimState], Any] | None = None,
        limit: int = 8,
        from_stash: str = "active",
        to_stash: str = "stashed",
    ) -> Self:
        """Keeps `limit` states, or those that `stash_splitter` returns first, and moves the others."""
        states = self._fetch(from_stash)
        states = (
            stash_ranker(states)
            if stash_ranker
            else sorted(states, key=state_ranker)
            if state_ranker
            else states
        )
        kept, moved = map(
            list, stash_splitter(states) if stash_splitter else (states[:limit], states[limit:])
        )
        self._replace(from_stash, kept)
        return self.populate(to_stash, moved)

    def move(self, from_stash: str, to_stash: str, filter_func: _Filter = None) -> Self:
        """Moves the states that `filter_func` picks, or all."""

        def pick(states: list[SimState]) -> tuple[list[SimState], list[SimState]]:
            parts: tuple[list[SimState], list[SimState]] = [], []
            for state in states:
                parts[filter_func is None or bool(filter_func(state))].append(state)
            return parts

        return self.split(pick, from_stash=from_stash, to_stash=to_stash)

    def stash(
        self, filter_func: _Filter = None, from_stash: str = "active", to_stash: str = "stashed"
    ) -> Self:
        """Moves states aside."""
        return self.move(from_stash, to_stash, filter_func)

    def unstash(
        self, filter_func: _Filter = None, to_stash: str = "active", from_stash: str = "stashed"
    ) -> Self:
        """Moves them back."""
        return self.move(from_stash, to_stash, filter_func)

    def drop(self, filter_func: _Filter = None, stash: str = "active") -> Self:
        """Forgets states."""
        return self.move(stash, self.DROP, filter_func)

    def prune(
        self, filter_func: _Filter = None, from_stash: str = "active", to_stash: str = "pruned"
    ) -> Self:
        """Moves the states whose constraints have no solution."""
        return self.move(
            from_stash,
            to_stash,
            lambda state: (not filter_func or filter_func(state)) and not state.satisfiable(),
        )

    def apply(
        self,
        state_func: _Filter = None,
        stash_func: Callable[[list[SimState]], list[SimState]] | None = None,
        stash: str = "active",
        to_stash: str | None = None,
    ) -> Self:
        """Puts what the function returns in the place of each state, or of the stash."""
        states = self._fetch(stash)
        results: list[SimState] = []
        for state in states if state_func else ():
            result = state_func(state)  # type: ignore[misc]
            results += (
                [result]
                if isinstance(result, SimState)
                else result
                if isinstance(result, (list, tuple, set))
                else [state]
            )
        results = stash_func(states) if stash_func else results
        self._replace(stash, states if to_stash not in (None, stash) else ())
        return self.populate(to_stash or stash, results)

    def merge(
        self,
        merge_func: Callable[..., SimState] | None = None,
        merge_key: _Filter = None,
        stash: str = "active",
        prune: bool = True,
    ) -> Self:
        """Makes one state of those at one place in one call, unless they differ in more than values."""
        if prune:
            self.prune(from_stash=stash)
        groups: list[tuple[Any, list[SimState]]] = []
        for state in self._fetch(stash):
            key = merge_key(state) if merge_key else (state._path.pc, state.registers.load("sp").hash())
            group = next((states for other, states in groups if other == key), None)
            group.append(state) if group else groups.append((key, [state]))
        merged = [
            state
            for _, group in groups
            for state in ([merge_func(*group)] if merge_func and group[1:] else _merged(group))
        ]
        self._replace(stash, merged)
        return self


def _merged(states: list[SimState]) -> list[SimState]:
    hosts: list[SimState] = []
    for state in states:
        for index, host in enumerate(hosts):
            try:
                if host.callstack == state.callstack:
                    hosts[index] = host.merge(state)[0]
                    break
            except SimMergeError:
                continue
        else:
            hosts.append(state)
    return hosts
