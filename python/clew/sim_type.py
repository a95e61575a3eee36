"""C's scalar types, and prototypes that are made of them."""

from __future__ import annotations

from clew._missing import Partial, missing, unsupported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from clew.archinfo import Arch

    #: The bits, and "signed", "unsigned", "float", or "pointer to" and the bits of that.
    Scalar = tuple[int, str]

# A size of 0 is a pointer's.
_SCALARS = {
    **{f"int{bits}_t": (bits, "signed") for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": (bits, "unsigned") for bits in (8, 16, 32, 64)},
    **{name: (8 << power, "unsigned") for power, name in enumerate(("byte", "word", "dword", "qword"))},
    **dict.fromkeys(("long", "ssize_t", "ptrdiff_t", "intptr_t"), (0, "signed")),
    **dict.fromkeys(("size_t", "uintptr_t"), (0, "unsigned")),
    **dict.fromkeys(("bool", "_Bool"), (8, "unsigned")),
    "char": (8, "signed"),
    "short": (16, "signed"),
    "int": (32, "signed"),
    "unsigned": (32, "unsigned"),
    "float": (32, "float"),
    "double": (64, "float"),
}


class SimType(str, Partial):
    """A type, as its text in C."""

    _arch: Arch | None = None

    def with_arch(self, arch: Arch) -> SimType:
        """The same type, which knows its size."""
        sized = SimType(self)
        sized._arch = arch
        return sized

    @property
    def size(self) -> int:
        """In bits."""
        if self._arch is None:
            raise ValueError("a type has a size only with_arch")
        return (parse_scalar(self, self._arch) or (0, ""))[0]


def _integer_type(name: str) -> Callable[..., SimType]:
    return lambda signed=True, label=None: SimType(name if signed else f"unsigned {name}")


SimTypeChar, SimTypeShort, SimTypeInt = map(_integer_type, ("char", "short", "int"))
SimTypeLong, SimTypeLongLong = map(_integer_type, ("long", "long long"))
SimTypeFloat, SimTypeDouble, SimTypeBottom = map(_integer_type, ("float", "double", "void"))
parse_type = parse_signature = SimType


def SimTypePointer(pts_to: SimType, label: str | None = None) -> SimType:
    """A pointer to that type."""
    return SimType(f"{pts_to} *")


def SimTypeFunction(args: Iterable[SimType], returnty: SimType | None, label: str | None = None) -> SimType:
    """A prototype."""
    return SimType(f"{returnty or 'void'} function({', '.join(args)})")


def scalar_named(name: str, arch: Arch) -> Scalar | None:
    """The type of one word."""
    bits, kind = _SCALARS.get(name, (None, ""))
    return None if bits is None else (bits or arch.bits, kind)


def parse_scalar(declaration: str, arch: Arch) -> Scalar | None:
    """The type of a declaration such as "unsigned long count"; None for void."""
    words = declaration.split()
    if "*" in declaration or "[" in declaration:
        target = declaration.replace("[", "*").split("*")
        is_known = len(target) == 2 and any(word in _SCALARS for word in target[0].split())
        element = parse_scalar(target[0], arch) if is_known else None
        return arch.bits, f"pointer to {element[0] if element else arch.bits}"
    if "void" in words:
        return None
    sizes = [word for word in words if word in _SCALARS and word not in ("int", "unsigned")]
    name = "int64_t" if sizes == ["long", "long"] else sizes[0] if sizes else "int"
    scalar = scalar_named(name, arch)
    if not scalar or not {*sizes, "int", "unsigned", "signed"} & set(words) or sizes == ["long", "double"]:
        raise unsupported(f"the type of {declaration.strip()!r}")
    return (scalar[0], "unsigned") if "unsigned" in words else scalar


def parse_prototype(prototype: Any, arch: Arch) -> tuple[Scalar | None, list[Scalar]]:
    """The types of the result and of the parameters, from text such as "int f(char *text)"."""
    if not isinstance(prototype, str) or prototype.count("(") != 1:
        raise unsupported(f"the prototype {prototype!r}; write it in C, with void * for any pointer")
    result, _, parameters = prototype.partition("(")
    declared = [each for each in parameters.partition(")")[0].split(",") if each.strip() not in ("", "...")]
    return parse_scalar(result, arch), [scalar for each in declared if (scalar := parse_scalar(each, arch))]


def __getattr__(name: str) -> object:
    raise missing("angr.sim_type", name)
