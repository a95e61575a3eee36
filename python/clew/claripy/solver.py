"""A set of constraints, and the questions that it answers."""

from __future__ import annotations

from clew._missing import missing
from clew._native.claripy import BV, FP, And, Base, Bool, Concat, Constraints, If, Or, is_false, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, TypeAlias, TypeVar

    _Ast = TypeVar("_Ast", bound=Base)
    _Condition: TypeAlias = Bool | BV | int
    _Extra: TypeAlias = Iterable[_Condition] | None

__all__ = ["Solver", "SolverCacheless", "SolverComposite", "SolverZ3"]


class Solver:
    """Every answer is exact, whatever `exact` says. `extra_constraints` hold for one question only.

    A question that takes more than `timeout` milliseconds raises `ClaripySolverInterruptError`.
    """

    def __init__(self, timeout: int | None = None) -> None:
        self._timeout = timeout
        self._solved = Constraints(None if timeout is None else timeout / 1000)
        self._added: list[Bool] = []

    def __repr__(self) -> str:
        return f"<Solver with {len(self._added)} constraints>"

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise missing("claripy.Solver", name)

    @property
    def timeout(self) -> int | None:
        """In milliseconds."""
        return self._timeout

    @property
    def constraints(self) -> list[Bool]:
        """What has been added."""
        return list(self._added)

    @property
    def variables(self) -> set[str]:
        """The names of the symbols in the constraints."""
        return set(And(*self._added).variables)

    def add(self, constraints: _Condition | Iterable[_Condition]) -> list[Bool]:
        """Adds one condition or several, and returns them."""
        start = len(self._added)
        for condition in [constraints] if isinstance(constraints, (Bool, BV, int)) else constraints:
            self._added.append(self._solved.add(condition))
        return self._added[start:]

    def blank_copy(self) -> Solver:
        """A solver with the same timeout and no constraints."""
        return Solver(self._timeout)

    def branch(self) -> Solver:
        """An independent copy."""
        twin = self.blank_copy()
        twin._solved, twin._added = self._solved.copy(), self.constraints
        return twin

    __copy__ = branch

    def __deepcopy__(self, memo: object) -> Solver:
        return self.branch()

    def combine(self, others: Iterable[Solver]) -> Solver:
        """A solver with the constraints of all."""
        combined = self.branch()
        for other in others:
            combined.add(other._added)
        return combined

    def merge(
        self,
        others: Sequence[Solver],
        merge_conditions: Sequence[Bool],
        common_ancestor: Solver | None = None,
    ) -> tuple[bool, Solver]:
        """A solver that allows what any of these does under its condition.

        With an ancestor, the conditions are taken to be all that sets the solvers apart from it.
        """
        if common_ancestor is not None:
            merged = common_ancestor.branch()
            merged.add(Or(*merge_conditions))
        else:
            cases = zip([self, *others], merge_conditions, strict=True)
            merged = self.blank_copy()
            merged.add(Or(*(And(condition, *solver._added) for solver, condition in cases)))
        return True, merged

    def simplify(self) -> None:
        """Does nothing: constraints are simplified as they are built."""

    def downsize(self) -> None:
        """Does nothing: a solver holds no caches of its own."""

    def _with(self, extra: _Extra) -> Constraints:
        if not extra or not self._solved.satisfiable():
            return self._solved
        narrowed = self._solved.copy()
        for condition in extra:
            narrowed.add(condition)
        return narrowed

    def satisfiable(self, extra_constraints: _Extra = None, exact: bool | None = None) -> bool:
        """Whether the constraints have a solution."""
        return self._with(extra_constraints).satisfiable()

    def eval_to_ast(
        self, expr: _Ast, n: int, extra_constraints: _Extra = None, exact: bool | None = None
    ) -> list[_Ast]:
        """Up to `n` different constants that the expression can be."""
        return self._with(extra_constraints).values(expr, n)

    def eval(
        self, expr: Base, n: int, extra_constraints: _Extra = None, exact: bool | None = None
    ) -> list[Any]:
        """Up to `n` different values of the expression; none if the constraints have no solution."""
        return [value.concrete_value for value in self._with(extra_constraints).values(expr, n)]

    def batch_eval(
        self,
        exprs: Sequence[BV | FP | Bool],
        n: int,
        extra_constraints: _Extra = None,
        exact: bool | None = None,
    ) -> list[tuple[Any, ...]]:
        """Up to `n` different tuples of values that the expressions can have together."""
        joined = Concat(
            b"", *(If(expr, 1, 0) if isinstance(expr, Bool) else expr.raw_to_bv() for expr in exprs)
        )
        return [_split(row, exprs) for row in self.eval_to_ast(joined, n, extra_constraints)]

    def min(
        self, expr: BV, extra_constraints: _Extra = None, exact: bool | None = None, signed: bool = False
    ) -> int:
        """The bits of the least value, as an unsigned number. Raises `UnsatError` if there is none."""
        return self._with(extra_constraints).bound(expr, False, bool(signed))

    def max(
        self, expr: BV, extra_constraints: _Extra = None, exact: bool | None = None, signed: bool = False
    ) -> int:
        """The bits of the greatest value, as an unsigned number. Raises `UnsatError` if there is none."""
        return self._with(extra_constraints).bound(expr, True, bool(signed))

    def solution(
        self, expr: Any, value: Any, extra_constraints: _Extra = None, exact: bool | None = None
    ) -> bool:
        """Whether the expression can have the value."""
        return self.satisfiable([*(extra_constraints or ()), expr == value])

    def is_true(self, expr: _Condition, extra_constraints: _Extra = None, exact: bool | None = None) -> bool:
        """Whether the condition is plainly true, whatever the constraints."""
        return is_true(expr)

    def is_false(self, expr: _Condition, extra_constraints: _Extra = None, exact: bool | None = None) -> bool:
        """Whether the condition is plainly false, whatever the constraints."""
        return is_false(expr)


def _split(row: BV, like: Sequence[Base]) -> tuple[Any, ...]:
    """The values of expressions whose bits were joined."""
    values, end = [], len(row)
    for expr in like:
        bits = row[end - 1 : end - len(expr)]
        typed = bits == 1 if isinstance(expr, Bool) else bits.raw_to_fp() if isinstance(expr, FP) else bits
        values.append(typed.concrete_value)
        end -= len(expr)
    return tuple(values)


SolverCacheless = SolverComposite = SolverZ3 = Solver
