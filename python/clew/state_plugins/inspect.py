"""Breakpoints. A state that has any is stepped from here, and never as compiled code."""

from __future__ import annotations

from clew._missing import missing, unsupported
from clew._native.claripy import BVS, BVV, Base
from clew.successors import MOST_BYTES, SimSuccessors, step_unseen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from clew.sim_procedure import SimProcedure
    from clew.sim_state import SimState

BP_BEFORE, BP_AFTER, BP_BOTH = "before", "after", "both"

_ACCESS = ("address", "length", "expr", "condition", "endness")
#: What each event tells of.
_EVENTS = {
    "mem_read": tuple(f"mem_read_{name}" for name in _ACCESS),
    "mem_write": tuple(f"mem_write_{name}" for name in _ACCESS),
    "instruction": ("instruction",),
    "irsb": ("address",),
    "exit": ("exit_target", "exit_guard", "exit_jumpkind"),
    "call": ("function_address",),
    "return": ("function_address",),
    "fork": (),
    "syscall": ("syscall_name",),
    "simprocedure": ("simprocedure_name", "simprocedure_addr", "simprocedure", "simprocedure_result"),
}
_ATTRIBUTES = {name for names in _EVENTS.values() for name in names}


class BP:
    """Runs `action(state)` where `condition(state)` holds, and each attribute has the value that is given."""

    def __init__(
        self,
        when: str = BP_BEFORE,
        enabled: bool = True,
        condition: Callable[[SimState], Any] | None = None,
        action: Callable[[SimState], Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if not callable(action):
            raise unsupported("breakpoints that open a debugger; give an action")
        if unknown := {name.removesuffix("_unique") for name in kwargs} - _ATTRIBUTES:
            raise unsupported(f"the attribute {min(unknown)} of a breakpoint")
        self.when, self.enabled, self.condition, self.action, self.kwargs = (
            when,
            enabled,
            condition,
            action,
            kwargs,
        )

    def _matches(self, state: SimState, name: str) -> bool:
        actual, wanted = getattr(state.inspect, name), self.kwargs[name]
        if not isinstance(actual, Base):
            return bool(actual == wanted)
        is_unique = not self.kwargs.get(f"{name}_unique", True) or state.solver.unique(actual)
        return is_unique and state.solver.solution(actual, wanted)

    def check(self, state: SimState, when: str) -> bool:
        """Whether it fires."""
        if not self.enabled or self.when not in (when, BP_BOTH):
            return False
        if not all(self._matches(state, name) for name in self.kwargs if name in _ATTRIBUTES):
            return False
        return self.condition is None or bool(self.condition(state))


class SimInspector:
    """While a breakpoint runs, the attributes of its event are set."""

    def __init__(self, state: SimState) -> None:
        self._state = state
        self._is_firing = False

    def __getattr__(self, name: str) -> Any:
        if name == "attrs":
            return self
        if name not in _ATTRIBUTES:
            raise missing("state.inspect", name)

    def _set(self, breakpoints: tuple[tuple[str, BP], ...]) -> None:
        self._state._notes.breakpoints = breakpoints
        self._state._note_inspection()

    def add_breakpoint(self, event_type: str, bp: BP) -> None:
        """For this state and its successors."""
        if event_type not in _EVENTS:
            raise unsupported(f"breakpoints on {event_type}")
        self._set((*self._state._notes.breakpoints, (event_type, bp)))

    def b(self, event_type: str, *args: Any, **kwargs: Any) -> BP:
        """Makes a breakpoint and adds it."""
        bp = BP(*args, **kwargs)
        self.add_breakpoint(event_type, bp)
        return bp

    make_breakpoint = b

    def remove_breakpoint(self, event_type: str, bp: BP | None = None, filter_func: Any = None) -> None:
        """That one, or those that the function picks."""
        picks = filter_func or (lambda other: other is bp)
        self._set(
            tuple(
                each for each in self._state._notes.breakpoints if each[0] != event_type or not picks(each[1])
            )
        )

    def after_procedure(self, procedure: SimProcedure, result: Any) -> Any:
        """Returns the result, which a breakpoint may have replaced."""
        facts = procedure.display_name, procedure.addr, procedure, result
        return _fire(self._state, "simprocedure", BP_AFTER, facts, "simprocedure_result")[3]


def _fire(
    state: SimState, event: str, when: str, facts: tuple[Any, ...], *changeable: str
) -> tuple[Any, ...]:
    """Returns the facts as the actions have left them."""
    breakpoints = [bp for name, bp in state._path.notes.breakpoints if name == event]
    if not breakpoints:
        return facts
    inspector, names = state.inspect, _EVENTS[event]
    inspector.__dict__.update(zip(names, facts, strict=True))
    inspector._is_firing = True
    for bp in breakpoints:
        if bp.check(state, when):
            bp.action(state)
    inspector._is_firing = False
    after = tuple(inspector.__dict__.pop(name) for name in names)
    for name, old, new in zip(names, facts, after, strict=True):
        if new is not old and name not in changeable:
            raise unsupported(f"changing state.inspect.{name}")
    return after


def _fire_back_at(
    state: SimState, address: int | None, event: str, when: str, facts: tuple[Any, ...]
) -> None:
    """For a state that has left the instruction: the actions see it there, unless they send it elsewhere."""
    if address is None or all(name != event for name, _ in state._path.notes.breakpoints):
        return
    onward, state.ip = state.ip, address
    _fire(state, event, when, facts)
    if state._path.pc == address:
        state.ip = onward


def _skip_call(state: SimState) -> SimState:
    """Returns from the function that the state has just called, with a new symbol."""
    callee = state._path.pc or 0
    state._path.finish_call(BVS("fake_ret_value", state.arch.bits))
    path = state._path.finish(callee, "Ijk_FakeRet")[0]
    path.join_last_steps()
    return state._with_path(path)


def _step_instruction(state: SimState, size: int) -> SimSuccessors:
    """What a breakpoint puts in the place of a loaded value lies in memory while the instruction runs."""
    address, order = state.addr, state.arch.memory_endness
    _fire(state, "instruction", BP_BEFORE, (address,))
    overwritten, writes, index = [], [], 0
    while index < len(accesses := state._path.accesses()):
        is_write, place, value, condition = accesses[index]
        index += 1
        length = len(value) // 8
        if is_write:
            facts = _fire(
                state, "mem_write", BP_BEFORE, (place, length, value, condition, order), "mem_write_expr"
            )
            writes.append((facts, facts[2] is not value))
            continue
        _fire(state, "mem_read", BP_BEFORE, (place, length, None, condition, order))
        value = state.memory.load(place, length, order)
        loaded = _fire(
            state, "mem_read", BP_AFTER, (place, length, value, condition, order), "mem_read_expr"
        )[2]
        if loaded is not value:
            overwritten.append((place, value))
            state.memory.store(place, loaded, length, order)
    outline = state.project._native.outline(state._path, address, size, 1)
    call = (state._path.system_call_name(),) if outline and outline[2] == "Ijk_Sys_syscall" else None
    if call:
        _fire(state, "syscall", BP_BEFORE, call)
    result = step_unseen(state, size, 1, [])
    for successor in result.successors + result.unconstrained_successors:
        if call:
            _fire(successor, "syscall", BP_AFTER, call)
        for place, value in overwritten:
            if not any(facts[0].identical(place) for facts, _ in writes):
                successor.memory.store(place, value, endness=order)
        for facts, is_changed in writes:
            if is_changed:
                successor.memory.store(facts[0], facts[2], facts[1], order)
            _fire_back_at(successor, address, "mem_write", BP_AFTER, facts)
        _fire_back_at(successor, address, "instruction", BP_AFTER, (address,))
    return result


def _step_block(state: SimState, size: int, count: int, stops: list[int]) -> SimSuccessors:
    """An instruction at a time, though the history gets one step."""
    result, running = SimSuccessors(state.addr, state), [state]
    outline = state.project._native.outline(state._path, state.addr, size, count)
    addresses = outline[1] if outline else [state.addr]
    for index, following in enumerate([*addresses[1:], None]):
        steps, running = [_step_instruction(each, MOST_BYTES) for each in running], []
        for step in steps:
            for successor in step.all_successors:
                if index:
                    successor._path.join_last_steps()
            result.unconstrained_successors += step.unconstrained_successors
            result._unusual += step._unusual
            result.ended_successors += step.ended_successors
            for successor in step.successors:
                goes_on = (
                    successor.addr == following
                    and following not in stops
                    and following not in state.project._sim_procedures
                )
                (running if goes_on else result.successors).append(successor)
    return result


def step_inspected(state: SimState, size: int, count: int, stops: list[int]) -> SimSuccessors:
    """Steps a copy of the state, and fires its breakpoints."""
    address, state = state._path.pc, state.copy()
    if address is None or state._path.ending:
        return step_unseen(state, size, count, stops)
    events = {name for name, _ in state._path.notes.breakpoints}
    procedure = None if state.history.jumpkind == "Ijk_NoHook" else state.project.hooked_by(address)
    function = state.callstack.func_addr if "return" in events else 0
    if procedure:
        _fire(state, "simprocedure", BP_BEFORE, (procedure.display_name, address, procedure, None))
    else:
        _fire(state, "irsb", BP_BEFORE, (address,))
    is_close = not procedure and events & {"mem_read", "mem_write", "instruction", "syscall"}
    is_scripted = state._path.hook is not None
    result = (_step_block if is_close and not state.project.loader.is_stand_in(address) else step_unseen)(
        state, size, count, stops
    )
    if "CALLLESS" in state._path.notes.options and not procedure:
        states = result.successors + result.unconstrained_successors
        result.successors.clear()
        result.unconstrained_successors.clear()
        result._sort(
            (_skip_call(each) if each.history.jumpkind == "Ijk_Call" else each)._path.copy()
            for each in states
        )
    successors = result.successors + result.unconstrained_successors
    for successor in successors:
        history = successor.history
        if not procedure:
            _fire(successor, "irsb", BP_AFTER, (address,))
        elif not is_scripted:
            _fire(
                successor,
                "simprocedure",
                BP_AFTER,
                (procedure.display_name, address, procedure, successor._path.result(False)),
            )
        for when in (BP_BEFORE, BP_AFTER) if "exit" in events else ():
            jump = history.jump_target, history.jump_guard, history.jumpkind
            _fire_back_at(successor, history.jump_source, "exit", when, jump)
        fired: list[tuple[str, tuple[Any, ...]]] = [("fork", ())] * (len(successors) > 1)
        fired += [("call", (successor.ip,))] * (history.jumpkind == "Ijk_Call")
        fired += [("return", (BVV(function, state.arch.bits),))] * (history.jumpkind == "Ijk_Ret")
        for event, facts in fired:
            _fire(successor, event, BP_BEFORE, facts)
            _fire(successor, event, BP_AFTER, facts)
    return result
