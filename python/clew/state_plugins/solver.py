"""A state's constraints."""

from __future__ import annotations

from clew._missing import Partial, missing, refuse, unsupported
from clew._native import claripy
from clew._native.claripy import BV, BVS, Base, Bool
from clew.errors import SimValueError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from clew.sim_state import SimState


class _Backend:
    """Scripts raise angr's limit on a query's time. Clew has none."""

    __slots__ = ("timeout",)


class SimSolver(Partial):
    """Every answer is exact. Values that are asked for one by one fit together until a constraint is added.

    claripy's functions, such as `BVV` and `If`, are attributes too.
    """

    __slots__ = ("state",)

    def __init__(self, state: SimState) -> None:
        self.state = state

    def __getattr__(self, name: str) -> Any:
        if name in ("true", "false"):
            return claripy.BoolV(name == "true")
        if (found := getattr(__import__("clew.claripy", fromlist=[name]), name, None)) is None:
            raise missing("state.solver", name)
        return found

    @property
    def _solver(self) -> _Backend:
        return _Backend()

    @property
    def constraints(self) -> list[Bool]:
        """Conditions that together are the path's, as the solver keeps them."""
        return self.state._path.conditions()

    def BVS(
        self,
        name: str,
        size: int,
        explicit_name: bool = False,
        key: Any = None,
        eternal: bool = False,
        **kwargs: Any,
    ) -> BV:
        """A new symbol, which `get_variables` finds by its key. An eternal key has only one."""
        refuse("solver.BVS", kwargs, "inspect", "events", "uninitialized")
        if key is not None and eternal and key in self.state._notes.keyed:
            return self.state._notes.keyed[key]
        symbol = BVS(name, size, explicit_name=explicit_name)
        if key is not None:
            self.register_variable(symbol, key, eternal)
        return symbol

    def register_variable(self, v: BV, key: tuple[Any, ...], eternal: bool = True) -> None:
        """Unless the key is eternal, it gets a count at its end."""
        notes = self.state._notes
        if not eternal:
            key = (*key, 1 + sum(other[:-1] == key for other in notes.keyed))
        notes.keyed = {**notes.keyed, key: v}

    def describe_variables(self, v: Base) -> Iterator[tuple[Any, ...]]:
        """The keys of the symbols in the expression."""
        return (key for key, symbol in self.get_variables() if symbol.variables & v.variables)

    Unconstrained = BVS

    def add(self, *constraints: Any) -> None:
        """Limits the state to where all hold."""
        add = self.state._path.add
        for constraint in constraints:
            if isinstance(constraint, (list, tuple)):
                self.add(*constraint)
            else:
                add(constraint)

    def satisfiable(self, extra_constraints: Iterable[Any] = (), exact: bool | None = None) -> bool:
        """Whether there is a solution."""
        return self.state._path.satisfiable(extra_constraints or ())

    def eval_upto(
        self,
        e: Any,
        n: int,
        cast_to: type | None = None,
        extra_constraints: Iterable[Any] = (),
        exact: Any = None,
    ) -> list[Any]:
        """Up to `n` different values. Raises `SimUnsatError` if there is none."""
        if cast_to not in (None, bytes, int, bool, float):
            raise ValueError(f"cannot cast to {cast_to!r}")
        if not isinstance(e, Base):
            if not isinstance(e, (int, float, bytes)):
                raise TypeError(f"cannot evaluate a {type(e).__name__}")
            return [e]
        if cast_to is int and not isinstance(e, (BV, Bool)):
            e = e.raw_to_bv()  # type: ignore[attr-defined]
        if cast_to is bytes and len(e) % 8:
            raise ValueError(f"{len(e)} bits are no whole number of bytes")
        values = self.state._path.values(e, n, extra_constraints or (), cast_to is bytes)
        return values if cast_to is None or cast_to is bytes else list(map(cast_to, values))

    def eval(
        self, e: Any, cast_to: type | None = None, extra_constraints: Iterable[Any] = (), exact: Any = None
    ) -> Any:
        """One value."""
        return self.eval_upto(e, 1, cast_to, extra_constraints)[0]

    def _counted(self, e: Any, least: int, most: int | None, kwargs: dict[str, Any]) -> list[Any]:
        values = self.eval_upto(e, least if most is None else most + 1, **kwargs)
        if len(values) < least or (most is not None and len(values) > most):
            raise SimValueError(
                f"there are {'fewer' if len(values) < least else 'more'} solutions than were asked for"
            )
        return values

    def eval_one(self, e: Any, **kwargs: Any) -> Any:
        """The only value. If there are more, `default` or else `SimValueError`."""
        try:
            return self._counted(e, 1, 1, {name: kwargs[name] for name in kwargs.keys() - {"default"}})[0]
        except SimValueError:
            if "default" in kwargs:
                return kwargs["default"]
            raise

    def eval_atleast(self, e: Any, n: int, **kwargs: Any) -> list[Any]:
        """`n` values, or `SimValueError` if there are fewer."""
        return self._counted(e, n, None, kwargs)

    def eval_atmost(self, e: Any, n: int, **kwargs: Any) -> list[Any]:
        """All values, or `SimValueError` if there are more than `n`."""
        return self._counted(e, 0, n, kwargs)

    def eval_exact(self, e: Any, n: int, **kwargs: Any) -> list[Any]:
        """All values, or `SimValueError` unless there are `n`."""
        return self._counted(e, n, n, kwargs)

    def min(
        self, e: BV | int, extra_constraints: Iterable[Any] = (), exact: Any = None, signed: bool = False
    ) -> int:
        """The bits of the least value, as an unsigned number."""
        return e if isinstance(e, int) else self.state._path.bound(e, False, signed, extra_constraints or ())

    def max(
        self, e: BV | int, extra_constraints: Iterable[Any] = (), exact: Any = None, signed: bool = False
    ) -> int:
        """The bits of the greatest value, as an unsigned number."""
        return e if isinstance(e, int) else self.state._path.bound(e, True, signed, extra_constraints or ())

    min_int, max_int = min, max

    def solution(self, e: Any, v: Any, extra_constraints: Iterable[Any] = (), exact: Any = None) -> bool:
        """Whether the expression can have the value."""
        return self.satisfiable([*extra_constraints, e == v])

    def unique(self, e: Any, **kwargs: Any) -> bool:
        """Whether it has one value only."""
        return len(self.eval_upto(e, 2, **kwargs)) == 1

    def is_true(self, e: Any, **_hints: Any) -> bool:
        """Whether the condition is plainly true, whatever the constraints."""
        return claripy.is_true(e)

    def is_false(self, e: Any, **_hints: Any) -> bool:
        """Whether the condition is plainly false, whatever the constraints."""
        return claripy.is_false(e)

    def symbolic(self, e: Any) -> bool:
        """Whether it holds a symbol."""
        return isinstance(e, Base) and e.symbolic

    def single_valued(self, e: Any) -> bool:
        """Whether it holds none."""
        return not self.symbolic(e)

    def simplify(self, e: Any = None) -> Any:
        """The expression, which has been simplified as it was built."""
        return e

    def variables(self, e: Base) -> frozenset[str]:
        """The names of its symbols."""
        return e.variables

    def get_variables(self, *keys: Any) -> Iterator[tuple[tuple[Any, ...], BV]]:
        """The script's symbols whose keys start so, and standard input under `("file", "stdin", offset)`."""
        own = [(key, each) for key, each in self.state._notes.keyed.items() if key[: len(keys)] == keys]
        if keys[:2] not in ((), ("file",), ("file", "stdin")):
            if own or keys[0] not in ("api", "file", "mem", "reg"):
                return iter(own)
            raise unsupported(f"the variables under {keys}")
        contents = self.state.posix.stdin.load_all(pins=False)
        bytes_ = enumerate(contents.chop(8) if len(contents) else ())
        return iter(own + [(("file", "stdin", offset), byte) for offset, byte in bytes_ if byte.symbolic])
