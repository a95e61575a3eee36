"""Memory and registers."""

from __future__ import annotations

from clew._missing import Partial, missing, refuse
from clew._native.claripy import BV, BVV, FP, Bool, Concat, If, Or
from clew.errors import SimMemoryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from clew.sim_state import SimState

_HARMLESS = ("inspect", "disable_actions", "action", "priv")
_IS_BIG = {None: True, "Iend_BE": True, "Iend_LE": False}


class SimMemory(Partial):
    """As in angr, the first byte is the most significant unless `endness` says otherwise."""

    __slots__ = ("state",)
    endness = "Iend_BE"

    def __init__(self, state: SimState) -> None:
        self.state = state

    def load(
        self, addr: BV | int, size: BV | int | None = None, endness: str | None = None, **kwargs: Any
    ) -> BV:
        """A symbolic size counts as the most that it can be."""
        if kwargs:
            refuse("memory.load", kwargs, *_HARMLESS)
        if size is None:
            raise TypeError("Must provide size to load")
        if not isinstance(size, int):
            size = self.state.solver.max(size)
        return self.state._path.load(addr, size, _IS_BIG[endness])

    def store(
        self,
        addr: BV | int,
        data: BV | FP | bytes | str | int,
        size: BV | int | None = None,
        endness: str | None = None,
        condition: Any = None,
        **kwargs: Any,
    ) -> None:
        """Stores the first `size` bytes, where `condition` holds. An int is a word unless it has a size."""
        if kwargs:
            refuse("memory.store", kwargs, *_HARMLESS)
        path, is_big = self.state._path, _IS_BIG[endness]
        if isinstance(size, BV) and size.concrete:
            size = size.concrete_value
        if isinstance(data, int):
            data = BVV(data, 8 * size if isinstance(size, int) else self.state.arch.bits)
        if size is None and condition is None:
            return path.store(addr, data, is_big)
        bits = data.raw_to_bv() if isinstance(data, (BV, FP)) else BVV(data)
        bits = bits if is_big else bits.reversed
        count = len(bits) // 8
        if isinstance(size, int):
            if size > count:
                raise SimMemoryError("Not enough data for store")
            bits = bits.get_bytes(0, size) if size else BVV(b"")
        elif size is not None:
            pairs = enumerate(zip(bits.chop(8), path.load(addr, count, True).chop(8), strict=True))
            bits = Concat(*(If(size > index, new, old) for index, (new, old) in pairs))
        if condition is not None:
            bits = If(condition, bits, path.load(addr, len(bits) // 8, True))
        path.store(addr, bits, True)

    def __contains__(self, addr: int) -> bool:
        return self.state._path.protection(addr, None) is not None

    def concrete_load(self, addr: int, size: int) -> memoryview:
        """The bytes before the first symbolic one."""
        bytes_ = self.load(addr, size).chop(8) if size else []
        count = next((index for index, byte in enumerate(bytes_) if byte.symbolic), size)
        return memoryview(bytes(byte.concrete_value for byte in bytes_[:count]))

    def copy_contents(self, dst: BV | int, src: BV | int, size: BV | int, condition: Any = None) -> None:
        """As `memmove` does."""
        self.store(dst, self.load(src, size), size, condition=condition)

    def find(
        self,
        addr: BV | int,
        data: BV | bytes,
        max_search: int,
        default: BV | int | None = None,
        **kwargs: Any,
    ) -> tuple[BV, list[Bool], list[int]]:
        """The address of the first match, the conditions that there is one, and the offsets it may have."""
        refuse("memory.find", kwargs, "max_symbolic_bytes", "chunk_size")
        wanted, bits = Concat(b"", data), self.state.arch.bits
        matches: dict[int, Bool] = {}
        for offset in range(max_search - len(wanted) // 8 + 1):
            match = self.load(addr + offset, len(wanted) // 8) == wanted
            if not match.is_false():
                matches[offset] = match
            if match.is_true():
                break
        found = BVV(0, bits) + (0 if default is None else default)
        for offset, match in reversed(matches.items()):
            found = If(match, BVV(offset, bits) + addr, found)
        return found, [Or(False, *matches.values())] if default is None else [], list(matches)

    def permissions(self, addr: BV | int, permissions: BV | int | None = None) -> BV:
        """The protection of a page, as in `mmap`, before it is changed to `permissions`."""
        number = self.state.solver.eval_one
        old = self.state._path.protection(number(addr), None if permissions is None else number(permissions))
        if old is None:
            raise SimMemoryError(f"{number(addr):#x} is not mapped")
        return BVV(old, 3)

    def map_region(self, addr: int, length: int, permissions: int, init_zero: bool = False) -> None:
        """Maps pages of zeros."""
        self.state._path.map_region(addr, length, permissions)

    def unmap_region(self, addr: int, length: int) -> None:
        """The reverse."""
        self.state._path.map_region(addr, length, None)

    def addrs_for_name(self, name: str) -> Iterator[int]:
        """The addresses of the bytes that depend on the symbol."""
        return iter(self.state._path.addresses_of(name))


class SimRegisters(Partial):
    """The registers, by name."""

    __slots__ = ("state",)

    def __init__(self, state: SimState) -> None:
        self.state = state

    def load(self, name: str, size: int | None = None, **kwargs: Any) -> BV:
        """The register, or its low `size` bytes."""
        if kwargs:
            refuse("registers.load", kwargs, *_HARMLESS)
        arch = self.state.arch
        value = self.state._path.get_register(arch.register_aliases.get(name, name))
        if value is None:
            raise missing(f"the register {arch.name}", name)
        return value if size is None else value[8 * size - 1 : 0]

    def store(self, name: str, data: BV | FP | bytes | int, **kwargs: Any) -> None:
        """A narrower value is extended with zeros."""
        if kwargs:
            refuse("registers.store", kwargs, *_HARMLESS)
        if not self.state._path.set_register(self.state.arch.register_aliases.get(name, name), data):
            raise missing(f"the register {self.state.arch.name}", name)


class SimRegNameView:
    """The registers, as attributes."""

    __slots__ = ("_registers",)
    _registers: SimRegisters

    def __init__(self, state: SimState) -> None:
        object.__setattr__(self, "_registers", SimRegisters(state))

    def __getattr__(self, name: str) -> BV:
        return self._registers.load(name)

    def __setattr__(self, name: str, value: BV | FP | bytes | int) -> None:
        self._registers.store(name, value)

    def get(self, name: str) -> BV:
        """The same by name."""
        return self._registers.load(name)
