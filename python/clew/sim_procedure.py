"""Python that runs in place of a function."""

from __future__ import annotations

from clew._missing import Partial, refuse
from clew._native.claripy import BV, BVV, FP, FPV, Bool, FSort, If
from clew.errors import SimProcedureError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from clew.archinfo import Arch
    from clew.project import Project
    from clew.sim_state import SimState
    from clew.successors import SimSuccessors


class SimProcedure(Partial):
    """Subclass it with a `run` that takes the function's arguments and returns its result.

    Each call runs on a shallow copy, which has `state`. Keyword arguments that it does not know go to `run`.
    """

    NO_RET = False
    IS_FUNCTION = True
    #: The attributes that a continuation finds again.
    local_vars: tuple[str, ...] = ()
    state: SimState
    arch: Arch
    project: Project

    def __init__(
        self,
        project: Project | None = None,
        cc: Any = None,
        prototype: Any = None,
        returns: bool | None = None,
        num_args: int | None = None,
        display_name: str | None = None,
        library_name: str | None = None,
        is_stub: bool = False,
        **kwargs: Any,
    ) -> None:
        # Scripts of old pass an address in the place of the convention.
        refuse("SimProcedure", {"cc": None if isinstance(cc, int) else cc})
        if project is not None:
            self.project, self.arch = project, project.arch
        self.prototype, self.kwargs = prototype, kwargs
        self.returns = not self.NO_RET if returns is None else returns
        self.display_name = display_name or type(self).__name__
        self.library_name, self.is_stub = library_name, is_stub
        run = getattr(self.run, "__wrapped__", self.run)
        self.num_args = (
            run.__code__.co_argcount - len(run.__defaults__ or ()) - 1 if num_args is None else num_args
        )
        self.addr: int | None = None
        self.successors: SimSuccessors | None = None
        self.arguments: Sequence[Any] = ()
        self.ret_expr: Any = None
        self.call_ret_expr: BV | None = None
        self.inhibit_autoret = False
        self._next_word = self._next_float = 0
        self._run_name = "run"
        self._continuations: dict[str, int] = {}

    def __repr__(self) -> str:
        return f"<SimProcedure {self.display_name}>"

    def run(self, *args: Any, **kwargs: Any) -> Any:
        """What the function does."""
        raise SimProcedureError(f"{self.display_name} does not implement a run() method")

    def _twin(self) -> SimProcedure:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def _take_arguments(self) -> list[BV | FP]:
        if self.prototype is None:
            self._next_word = self.num_args
            return list(map(self.state._path.argument, range(self.num_args)))
        from clew.sim_type import parse_prototype

        return list(map(self._take, parse_prototype(self.prototype, self.arch)[1]))

    def _take(self, scalar: tuple[int, str]) -> BV | FP:
        from clew.calling_conventions import take_argument, take_float

        if scalar[1] == "float":
            self._next_float += 1
            return take_float(self.state, self._next_float - 1, scalar[0])
        value, self._next_word = take_argument(self.state, self._next_word, scalar)
        return value

    def _resume(self) -> None:
        """Makes everything as it was when the procedure called the program."""
        notes = self.state._notes
        if not notes.continuations:
            raise SimProcedureError(f"the program returns to {self.display_name}, which has not called it")
        self.arguments, attributes, registers = notes.continuations[-1]
        notes.continuations = notes.continuations[:-1]
        self.call_ret_expr = self.state._path.result(False)
        self.__dict__.update(attributes)
        self.state._path.restore_frame(*registers)

    def execute(
        self, state: SimState, successors: SimSuccessors | None = None, arguments: Sequence[Any] | None = None
    ) -> SimProcedure:
        """Runs it on the state. Returns the copy that ran, whose `ret_expr` is the result."""
        call = self._twin()
        call.state, call.successors, call.addr = state, successors, state._path.pc
        call.project, call.arch = state.project, state.project.arch
        if call._run_name != "run":
            call._resume()
        else:
            call.arguments = call._take_arguments() if arguments is None else arguments
        given = (
            call.arguments if arguments is None or isinstance(call, StandIn) else arguments[: call.num_args]
        )
        result = getattr(call, call._run_name)(*given, **call.kwargs)
        if state._path.is_inspected and successors is not None:
            result = state.inspect.after_procedure(call, result)
        if call.returns and call.IS_FUNCTION and not call.inhibit_autoret:
            call.ret(result)
        elif successors is not None and not call.inhibit_autoret and successors.is_empty:
            call.exit(0)
        return call

    def _leave(self, jumpkind: str) -> None:
        self.inhibit_autoret = True
        if self.successors is not None:
            self.successors._finish(self.state._path, jumpkind)

    def _return_float(self, value: FP | float) -> None:
        from clew.calling_conventions import float_register
        from clew.sim_type import parse_prototype

        result = self.prototype and parse_prototype(self.prototype, self.arch)[0]
        number = value if isinstance(value, FP) else FPV(value, FSort.from_size(result[0] if result else 64))
        self.state.registers.store(float_register(self.arch, 0), number)

    def ret(self, expr: Any = None) -> None:
        """Returns to the caller."""
        self.ret_expr = expr
        if self.successors is not None:
            if isinstance(expr, Bool):
                expr = If(expr, BVV(1, self.arch.bits), 0)
            elif isinstance(expr, int):
                expr = BVV(expr % (1 << self.arch.bits), self.arch.bits)
            elif isinstance(expr, (FP, float)):
                self._return_float(expr)
                expr = None
            self.state._path.finish_call(expr)
        self._leave("Ijk_Ret")

    def jump(self, addr: BV | int, jumpkind: str = "Ijk_Boring") -> None:
        """Goes on there."""
        self.state.ip = addr
        self._leave(jumpkind)

    def exit(self, exit_code: BV | int) -> None:
        """Ends the path."""
        self._leave("Ijk_Exit")

    def call(
        self, addr: BV | int, args: Sequence[Any], continue_at: str, cc: Any = None, prototype: Any = None
    ) -> None:
        """Calls the program. When that returns, the method `continue_at` runs with the same arguments."""
        from clew.calling_conventions import begin_call

        refuse("SimProcedure.call", {"cc": cc})
        if continue_at not in self._continuations:
            continuation = self._twin()
            continuation._run_name, continuation.inhibit_autoret = continue_at, False
            self._continuations[continue_at] = self.project.loader.extern_object.allocate()
            self.project.hook(self._continuations[continue_at], continuation)
        state = self.state
        attributes = {name: getattr(self, name) for name in self.local_vars}
        frame = state.registers.load("sp"), state._path.return_address()
        state._notes.continuations += ((self.arguments, attributes, frame),)
        begin_call(state, state.solver.eval_one(addr), args, prototype, self._continuations[continue_at])
        self._leave("Ijk_Call")

    def inline_call(
        self, procedure: Callable[..., SimProcedure], *arguments: Any, **kwargs: Any
    ) -> SimProcedure:
        """Runs another procedure on the state. The result is its `ret_expr`."""
        words = [
            BVV(each % (1 << self.arch.bits), self.arch.bits) if isinstance(each, int) else each
            for each in arguments
        ]
        return procedure(project=self.project, **kwargs).execute(self.state, None, words)

    def va_arg(self, ty: str) -> BV | FP:
        """The next argument after those of `run`, by its C type."""
        from clew.sim_type import parse_scalar

        return self._take(parse_scalar(ty, self.arch) or (self.arch.bits, "unsigned"))


class UserHook(SimProcedure):
    """Runs `user_func(state)`, and goes on `length` bytes further. States that it returns go on instead."""

    NO_RET = True

    def run(self, user_func: Any = None, length: int = 0) -> None:
        """Calls the function."""
        result = user_func(self.state)
        if result is None:
            if length:
                self.state.ip = self.state.addr + length
            return self._leave("Ijk_Boring" if length else "Ijk_NoHook")
        for self.state in result:
            self._leave("Ijk_Boring")


class StandIn(SimProcedure):
    """The engine's version of a C function. As a hook it needs no Python, unless `run` is overridden."""

    stand_in: str

    @property
    def is_plain(self) -> bool:
        """Whether the engine can run it alone."""
        return type(self).run is StandIn.run

    def run(self, *args: Any, **kwargs: Any) -> BV | None:
        """Runs it to its end. Where it could go several ways, the state takes one."""
        result = self.state._path.call_stand_in(self.stand_in, list(args))
        if result is None:
            self.exit(0)
        return result
