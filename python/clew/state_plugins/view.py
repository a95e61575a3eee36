"""Memory by C types: `state.mem`."""

from __future__ import annotations

from clew._missing import missing
from clew._native.claripy import BV, BVV, FP, FPV, FSort
from clew.sim_type import scalar_named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from clew.sim_state import SimState

_LONGEST_STRING = 4096


class SimMemView:
    """`state.mem[address].type` is read by `.resolved` or `.concrete`, and written by assigning to it."""

    _state: SimState
    _addr: Any
    _type: str | None
    _count: int | None

    def __init__(
        self, state: SimState, addr: Any = None, type_: str | None = None, count: int | None = None
    ) -> None:
        self.__dict__.update(_state=state, _addr=addr, _type=type_, _count=count)

    def __repr__(self) -> str:
        if self._addr is None or self._type is None:
            return f"<<untyped> <unresolvable> at {self._addr}>"
        return f"<{self._type} {self.resolved} at {self._addr}>"

    def __getitem__(self, key: Any) -> SimMemView:
        if self._type is None:
            return SimMemView(self._state, key.start if isinstance(key, slice) else key)
        return SimMemView(self._state, self._addr + key * self._size, self._type)

    def __setitem__(self, key: Any, value: Any) -> None:
        self[key].store(value)

    def __getattr__(self, name: str) -> SimMemView:
        if self._addr is None or (name != "string" and not scalar_named(name, self._state.arch)):
            raise missing("state.mem[...]", name)
        return SimMemView(self._state, self._addr, name)

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, name).store(value)

    def _scalar(self) -> tuple[int, str]:
        scalar = scalar_named(self._type or "", self._state.arch)
        if scalar is None:
            raise ValueError("give the view a type first, as in state.mem[address].int")
        return scalar

    @property
    def _size(self) -> int:
        return self._scalar()[0] // 8

    def array(self, n: int) -> SimMemView:
        """`n` of them in a row."""
        return SimMemView(self._state, self._addr, self._type, n)

    @property
    def deref(self) -> SimMemView:
        """What the pointer there leads to."""
        return SimMemView(self._state, SimMemView(self._state, self._addr, "size_t").resolved)

    def _string(self) -> BV:
        """Up to the first byte that is a NUL in the state's solution."""
        size = 0
        while size < _LONGEST_STRING and self._state.solver.eval(
            self._state.memory.load(self._addr + size, 1)
        ):
            size += 1
        return self._state.memory.load(self._addr, size)

    @property
    def resolved(self) -> Any:
        """As an expression, or a list of them."""
        if self._count is not None:
            return [self[index].resolved for index in range(self._count)]
        if self._type == "string":
            return self._string()
        bits = self._state.memory.load(self._addr, self._size, self._state.arch.memory_endness)
        return bits.raw_to_fp() if self._scalar()[1] == "float" else bits

    @property
    def concrete(self) -> Any:
        """Its value in one solution."""
        if self._count is not None:
            return [self[index].concrete for index in range(self._count)]
        value = self._state.solver.eval(self.resolved, bytes if self._type in ("string", "char") else None)
        if isinstance(value, int) and self._scalar()[1] == "signed" and value >> self._scalar()[0] - 1:
            return value - (1 << self._scalar()[0])
        return value

    def store(self, value: Any) -> None:
        """Writes it."""
        if self._count is not None:
            for index, item in enumerate(value):
                self[index].store(item)
            return
        if self._type == "string":
            return self._state.memory.store(self._addr, value)
        bits, kind = self._scalar()
        if kind == "float" and not isinstance(value, (BV, FP)):
            value = FPV(value, FSort.from_size(bits))
        value = (
            BVV(value, bits)
            if isinstance(value, int)
            else value.raw_to_bv()
            if isinstance(value, (BV, FP))
            else BVV(value)
        )
        if len(value) != bits:
            raise ValueError(f"a {self._type} has {bits} bits, not {len(value)}")
        self._state.memory.store(self._addr, value, endness=self._state.arch.memory_endness)
