"""The architectures, under archinfo's names."""

from __future__ import annotations

from clew._missing import Partial, unsupported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Endness:
    """The orders of bytes."""

    LE = "Iend_LE"
    BE = "Iend_BE"


# By Clew's name: archinfo's, the bits of a word, and the registers that it calls sp and bp.
_ARCHES = {
    "x86_64": ("AMD64", 64, "rsp", "rbp"),
    "i686": ("X86", 32, "esp", "ebp"),
    "arm": ("ARMEL", 32, "sp", "r11"),
    "aarch64": ("AARCH64", 64, "sp", "x29"),
    "mips": ("MIPS32", 32, "sp", "fp"),
    "mipsel": ("MIPS32", 32, "sp", "fp"),
    "mips64": ("MIPS64", 64, "sp", "fp"),
    "mips64el": ("MIPS64", 64, "sp", "fp"),
    "powerpc": ("PPC32", 32, "sp", "r31"),
    "ppc64": ("PPC64", 64, "sp", "r31"),
    "ppc64le": ("PPC64", 64, "sp", "r31"),
    "riscv64": ("RISCV64", 64, "sp", "fp"),
    "s390x": ("S390X", 64, "sp", "r11"),
}
_BIG_ENDIAN = ("mips", "mips64", "powerpc", "ppc64", "s390x")
_LITTLE_TWINS = {"mips": "mipsel", "mips64": "mips64el", "ppc64": "ppc64le"}
_SPELLINGS = {
    **dict.fromkeys(("amd64", "x64", "x86-64"), "x86_64"),
    **dict.fromkeys(("x86", "i386"), "i686"),
    **dict.fromkeys(("armel", "armhf", "thumb"), "arm"),
    **dict.fromkeys(("ppc", "ppc32"), "powerpc"),
    "arm64": "aarch64",
    "mips32": "mips",
}


class Arch(Partial):
    """What a script needs to know of a processor."""

    byte_width = 8

    def __init__(self, clew_name: str) -> None:
        self.clew_name = clew_name
        self.name, self.bits, stack, frame = _ARCHES[clew_name]
        self.bytes = self.bits // 8
        self.memory_endness = self.register_endness = Endness.BE if clew_name in _BIG_ENDIAN else Endness.LE
        self.sizeof = {"short": 16, "int": 32, "long": self.bits, "long long": 64}
        self.stack_change = -self.bytes
        #: The engine's names for the registers that angr calls otherwise.
        self.register_aliases = {"ip": "pc", "_ip": "pc", "sp": stack, "bp": frame}
        if self.name == "AMD64":
            self.register_aliases.update(fs="fs_base", fs_const="fs_base", gs="gs_base")

    def __repr__(self) -> str:
        return f"<Arch {self.name} ({self.memory_endness[-2:]})>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Arch) and other.clew_name == self.clew_name

    def __hash__(self) -> int:
        return hash(self.clew_name)

    def struct_fmt(self, size: int | None = None, signed: bool = False, endness: str | None = None) -> str:
        """The format of a word for `struct`."""
        letter = {1: "B", 2: "H", 4: "I", 8: "Q"}[size or self.bytes]
        order = ">" if (endness or self.memory_endness) == Endness.BE else "<"
        return order + (letter.lower() if signed else letter)


def arch_from_id(ident: str | Arch, endness: str | None = None) -> Arch:
    """The architecture with a name such as "amd64" or "mipsel"."""
    if isinstance(ident, Arch):
        return ident
    name = _SPELLINGS.get(ident.lower(), ident.lower())
    if endness == Endness.LE:
        name = _LITTLE_TWINS.get(name, name)
    if name not in _ARCHES or (endness is not None and Arch(name).memory_endness != endness):
        raise unsupported(f"the architecture {ident}" + (f" with {endness}" if endness else ""))
    return Arch(name)


def _maker(name: str) -> Callable[..., Arch]:
    return lambda endness=None: arch_from_id(name, endness)


ArchAMD64, ArchX86, ArchAArch64 = _maker("amd64"), _maker("x86"), _maker("aarch64")
ArchARM = ArchARMEL = ArchARMHF = _maker("arm")
ArchMIPS32, ArchMIPS64, ArchPPC32, ArchPPC64 = map(_maker, ("mips", "mips64", "ppc", "ppc64"))
ArchRISCV64, ArchS390X = _maker("riscv64"), _maker("s390x")
