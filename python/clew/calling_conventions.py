"""Passes Python's values to a function, and takes its result. The engine knows where words go."""

from __future__ import annotations

from clew._missing import Partial, missing, unsupported
from clew._native.claripy import BV, BVV, FP, FPV, Concat, FSort
from clew.sim_type import parse_prototype

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from clew.archinfo import Arch
    from clew.sim_state import SimState
    from clew.sim_type import Scalar

_FLOAT_REGISTERS = {"AMD64": "xmm", "AARCH64": "v"}
_FLOAT_PARAMETERS = 8


class PointerWrapper:
    """An argument that is passed as a pointer to `value`. A `buffer` is stored as it is, first byte first."""

    def __init__(self, value: Any, buffer: bool = False) -> None:
        self.value, self.buffer = value, buffer


class SimCC(Partial):
    """The architecture's usual convention, which is the only one."""

    def __init__(self, arch: Arch) -> None:
        self.arch = arch


def default_cc(arch: str, platform: str | None = None) -> type[SimCC]:
    """Its class."""
    return SimCC


def resized(value: BV | int, bits: int, is_signed: bool = False) -> BV:
    """Extends or truncates."""
    if isinstance(value, int):
        return BVV(value % (1 << bits), bits)
    if len(value) >= bits:
        return value[bits - 1 : 0]
    return value.sign_extend(bits - len(value)) if is_signed else value.zero_extend(bits - len(value))


def float_register(arch: Arch, index: int) -> str:
    """The register of that floating-point parameter. The first also holds a result."""
    if arch.name not in _FLOAT_REGISTERS or index >= _FLOAT_PARAMETERS:
        raise unsupported(
            f"floating-point parameters and results on {arch.name}, or more than {_FLOAT_PARAMETERS}"
        )
    return f"{_FLOAT_REGISTERS[arch.name]}{index}"


def take_float(state: SimState, index: int, bits: int) -> FP:
    """That floating-point parameter."""
    return state.registers.load(float_register(state.arch, index), bits // 8).raw_to_fp()


def _in_memory(state: SimState, value: Any, is_buffer: bool) -> BV:
    if isinstance(value, (bytes, str)):
        return Concat(b"", value, b"" if is_buffer else b"\0")
    if isinstance(value, (list, tuple)):
        words = (each if isinstance(each, BV) else _word(state, each) for each in value)
        return Concat(b"", *(_in_memory(state, each, is_buffer) for each in words))
    bits = value if isinstance(value, BV) else _word(state, value)
    return bits if is_buffer or state.arch.memory_endness == "Iend_BE" else bits.reversed


def _word(state: SimState, value: Any) -> BV:
    """What is no number goes on the stack, and its address is the word."""
    if isinstance(value, BV) and len(value) > state.arch.bits:
        raise TypeError(f"an argument of {len(value)} bits needs a prototype or a PointerWrapper")
    if isinstance(value, (BV, int)):
        return resized(value, state.arch.bits)
    if not isinstance(value, (PointerWrapper, bytes, str, list, tuple)):
        raise TypeError(f"cannot pass a {type(value).__name__}")
    data = _in_memory(
        state, *((value.value, value.buffer) if isinstance(value, PointerWrapper) else (value, False))
    )
    top = (state.registers.load("sp") - len(data) // 8) & -16
    state.registers.store("sp", top)
    state.memory.store(top, data)
    return top


def begin_call(state: SimState, function: int, arguments: Sequence[Any], prototype: Any, back: int) -> None:
    """Makes the state stand at the first instruction of the function."""
    arch = state.arch
    types = parse_prototype(prototype, arch)[1] if prototype else []
    words: list[BV] = []
    floats = 0
    for index, value in enumerate(arguments):
        guessed = (
            (len(value), "float")
            if isinstance(value, FP)
            else (64, "float")
            if isinstance(value, float)
            else (arch.bits, "")
        )
        bits, kind = types[index] if index < len(types) else guessed
        if kind == "float":
            sort = FSort.from_size(bits)
            number = (
                value.to_fp(sort)
                if isinstance(value, FP)
                else value
                if isinstance(value, BV)
                else FPV(value, sort)
            )
            state.registers.store(float_register(arch, floats), number)
            floats += 1
            continue
        if kind and isinstance(value, (BV, int)):
            value = resized(resized(value, bits), max(bits, arch.bits), kind == "signed")
        items = value.value if isinstance(value, PointerWrapper) else value
        if kind.startswith("pointer") and isinstance(items, (list, tuple)):
            size = int(kind.rpartition(" ")[2])
            value = [resized(item, size) if isinstance(item, int) else item for item in items]
        if bits > arch.bits:
            words += [BVV(0, 32)] * (len(words) % 2 * (arch.name != "X86"))
            words += value.chop(32)[:: 1 if arch.memory_endness == "Iend_BE" else -1]
        else:
            words.append(_word(state, value))
    state._path.begin_call(function, words, back)


def take_argument(state: SimState, index: int, scalar: Scalar) -> tuple[BV, int]:
    """The argument that starts at that word, and the index of the next."""
    bits, arch = scalar[0], state.arch
    if bits <= arch.bits:
        return resized(state._path.argument(index), bits), index + 1
    index += index % 2 * (arch.name != "X86")
    halves = [state._path.argument(index), state._path.argument(index + 1)]
    return Concat(*halves[:: 1 if arch.memory_endness == "Iend_BE" else -1]), index + 2


def take_result(state: SimState, prototype: Any) -> BV | FP | None:
    """Of the function that has just returned."""
    scalar = parse_prototype(prototype, state.arch)[0] if prototype else (state.arch.bits, "")
    if scalar and scalar[1] == "float":
        return take_float(state, 0, scalar[0])
    return scalar and resized(state._path.result(scalar[0] == 64), scalar[0])


def __getattr__(name: str) -> object:
    raise missing("angr.calling_conventions", name)
