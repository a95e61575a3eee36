"""The steps that have led to a state, and the calls among them."""

from __future__ import annotations

from clew._missing import Partial
from clew._native.claripy import BoolV
from clew.successors import MOST_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from clew._native import script
    from clew._native.claripy import BV, Bool
    from clew.sim_state import SimState


class _Entries(list):  # type: ignore[type-arg]
    """One for each step, the oldest first."""

    @property
    def hardcopy(self) -> list[Any]:
        """As a plain list."""
        return list(self)


class SimStateHistory(Partial):
    """The last step. Blocks that ran as compiled code are run again when they are first asked for."""

    def __init__(self, step: script.Step, state: SimState) -> None:
        self._step, self._state = step, state

    def __repr__(self) -> str:
        return f"<StateHistory @ {'the start' if self.addr is None else hex(self.addr)}>"

    @property
    def addr(self) -> int | None:
        """Where its block starts."""
        last = self._step.last()
        return last[0] if last else None

    @property
    def recent_bbl_addrs(self) -> list[int]:
        """The same, as a list."""
        return [] if self.addr is None else [self.addr]

    @property
    def recent_instruction_count(self) -> int:
        """Of its block. A procedure has none."""
        last = self._step.last()
        return last[6] if last else 0

    @property
    def recent_ins_addrs(self) -> list[int]:
        """Their addresses."""
        address, count, state = self.addr, self.recent_instruction_count, self._state
        if address is None or count == 0:
            return []
        outline = state.project._native.outline(state._path, address, MOST_BYTES, count)
        return outline[1] if outline else []

    @property
    def jump_source(self) -> int | None:
        """The last of them, or else the procedure."""
        addresses = self.recent_ins_addrs
        return addresses[-1] if addresses else self.addr

    @property
    def jumpkind(self) -> str:
        """How it ended, such as "Ijk_Call"."""
        last = self._step.last()
        return last[1] if last else "Ijk_Boring"

    @property
    def jump_target(self) -> BV | None:
        """Where it led."""
        last = self._step.last()
        return last[2] if last else None

    @property
    def jump_guard(self) -> Bool:
        """On what condition, if it could have led elsewhere."""
        last = self._step.last()
        return last[3] if last else BoolV(True)

    @property
    def depth(self) -> int:
        """The number of steps."""
        return self._step.depth()

    block_count = depth

    @property
    def parent(self) -> SimStateHistory | None:
        """The step before."""
        previous = self._step.previous()
        return None if previous is None else SimStateHistory(previous, self._state)

    @property
    def lineage(self) -> _Entries:
        """All histories up to and with this one."""
        histories = [self]
        while parent := histories[-1].parent:
            histories.append(parent)
        return _Entries(reversed(histories))

    @property
    def parents(self) -> _Entries:
        """The same without this one."""
        return _Entries(self.lineage[:-1])

    @property
    def bbl_addrs(self) -> _Entries:
        """Of each step."""
        return _Entries(self._step.addresses())

    @property
    def ins_addrs(self) -> _Entries:
        """Of each instruction."""
        return _Entries(address for each in self.lineage for address in each.recent_ins_addrs)

    @property
    def jump_sources(self) -> _Entries:
        """Of each step."""
        return _Entries(each.jump_source for each in self.lineage[1:])

    def trim(self) -> None:
        """Does nothing: a step takes little memory."""

    @property
    def jumpkinds(self) -> _Entries:
        """Of each step, and first that of the start."""
        return _Entries(["Ijk_Boring", *(step[1] for step in self._step.all())])

    @property
    def jump_targets(self) -> _Entries:
        """Of each step."""
        return _Entries(step[2] for step in self._step.all())

    @property
    def jump_guards(self) -> _Entries:
        """Of each step."""
        return _Entries(step[3] for step in self._step.all())


class CallStack(Partial):
    """The innermost frame, and through it the others. The outermost stands for no call, and holds zeros."""

    def __init__(self, calls: list[script.StepFacts]) -> None:
        self._calls = calls
        self.call_site_addr = self.func_addr = self.ret_addr = self.stack_ptr = 0
        if calls:
            self.call_site_addr, _, target, _, self.ret_addr, self.stack_ptr, _ = calls[-1]
            self.func_addr = target.concrete_value if target.concrete else 0
        self.current_function_address, self.current_return_target = self.func_addr, self.ret_addr
        self.return_target, self.current_stack_pointer = self.ret_addr, self.stack_ptr

    def __repr__(self) -> str:
        return f"<CallStack (depth {len(self)})>"

    def __str__(self) -> str:
        lines = (
            f"{frame.call_site_addr:#x} -> {frame.func_addr:#x}, sp = {frame.stack_ptr:#x}" for frame in self
        )
        return "Backtrace:\n" + "\n".join(f"Frame {index}: {line}" for index, line in enumerate(lines))

    def __len__(self) -> int:
        return len(self._calls) + 1

    def __iter__(self) -> Iterator[CallStack]:
        return (CallStack(self._calls[:count]) for count in range(len(self._calls), -1, -1))

    def __getitem__(self, index: int) -> CallStack:
        return list(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CallStack) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[tuple[int, int], ...]:
        return tuple(call[4:6] for call in self._calls)

    @property
    def top(self) -> CallStack:
        """This frame."""
        return self

    @property
    def next(self) -> CallStack | None:
        """The caller's frame."""
        return CallStack(self._calls[:-1]) if self._calls else None
