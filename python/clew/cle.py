"""What is loaded, and where: `project.loader`."""

from __future__ import annotations

from clew._missing import Partial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from clew._native import script
    from clew.archinfo import Arch

_FUNCTION, _INDIRECT = 0, 1
_STAND_INS = "stand-ins"


class Symbol(Partial):
    """A name for an address."""

    def __init__(self, owner: Object, name: str, address: int, size: int, kind: int) -> None:
        self.owner, self.name, self.size = owner, name, size
        self.linked_addr = address
        self.rebased_addr = address + owner._bias
        self.relative_addr = self.rebased_addr - owner.mapped_base
        self.is_function = kind in (_FUNCTION, _INDIRECT)
        self.is_import = False
        self.resolvedby: Symbol | None = None
        self._is_indirect = kind == _INDIRECT

    def __repr__(self) -> str:
        return f'<Symbol "{self.name}" in {self.owner.binary_basename} at {self.rebased_addr:#x}>'


class Import(Partial):
    """The word in which an object keeps the address of another's symbol."""

    def __init__(self, owner: Object, name: str, address: int) -> None:
        self.owner, self.name = owner, name
        self.rebased_addr = address + owner._bias
        self.relative_addr = self.rebased_addr - owner.mapped_base

    @property
    def resolvedby(self) -> Symbol | None:
        """The symbol that serves it."""
        return self.owner._loader.find_symbol(self.name)


class Region(Partial):
    """A segment or a section. Its protection has the bits of `mmap`."""

    def __init__(
        self, name: str, vaddr: int, memsize: int, offset: int, filesize: int, protection: int
    ) -> None:
        self.name, self.vaddr, self.memsize, self.offset, self.filesize = (
            name,
            vaddr,
            memsize,
            offset,
            filesize,
        )
        self.min_addr, self.max_addr = vaddr, vaddr + memsize - 1
        self.is_readable, self.is_writable, self.is_executable = (bool(protection & bit) for bit in (1, 2, 4))

    def __repr__(self) -> str:
        return f"<{self.name or 'Segment'} | vaddr {self.vaddr:#x}, size {self.memsize:#x}>"

    def contains_addr(self, addr: int) -> bool:
        """Whether the address lies in it."""
        return self.min_addr <= addr <= self.max_addr


class Object(Partial):
    """The program, a library, or the stand-ins that serve its imports."""

    os = "UNIX - System V"

    def __init__(self, loader: Loader, index: int, facts: script.ModuleFacts) -> None:
        self._loader, self._index, self._native = loader, index, loader._native
        self.binary_basename, self.binary, self._bias, entry, self.pic, self.execstack, parts, self.deps = (
            facts
        )
        self.arch = loader._arch
        self.entry = entry + self._bias
        self.segments = [Region("", address + self._bias, *rest) for address, *rest in parts]
        self.min_addr = self.mapped_base = min(part.min_addr for part in self.segments) & ~0xFFF
        self.max_addr = max(part.max_addr for part in self.segments)
        self.linked_base = self.mapped_base - self._bias
        self.is_main_bin = index == 0
        self._plt: dict[str, int] | None = None if index == 0 else {}

    def __repr__(self) -> str:
        return f"<ELF Object {self.binary_basename}, maps [{self.min_addr:#x}:{self.max_addr:#x}]>"

    @property
    def symbols(self) -> list[Symbol]:
        """Those that it defines, by address."""
        distinct = sorted(set(self._native.symbols(self._index)), key=lambda facts: (facts[1], facts[0]))
        return [Symbol(self, *facts) for facts in distinct]

    @property
    def symbols_by_name(self) -> dict[str, Symbol]:
        """The same by name."""
        return {symbol.name: symbol for symbol in self.symbols}

    @property
    def imports(self) -> dict[str, Import]:
        """What it takes from others."""
        return {name: Import(self, name, place) for name, place in self._native.slots(self._index).items()}

    @property
    def plt(self) -> dict[str, int]:
        """The stubs through which the program calls its imports."""
        if self._plt is None:
            self._plt = self._native.stubs()
        return self._plt

    @property
    def reverse_plt(self) -> dict[int, str]:
        """The same by address."""
        return {address: name for name, address in self.plt.items()}

    @property
    def sections(self) -> list[Region]:
        """In the file's order."""
        return [
            Region(
                name,
                address + self._bias if flags & 2 else 0,
                size,
                offset,
                size,
                1 | flags << 1 & 2 | flags & 4,
            )
            for name, address, size, offset, flags in self._native.sections(self._index)
        ]

    @property
    def sections_map(self) -> dict[str, Region]:
        """The sections by name."""
        return {section.name: section for section in self.sections}

    def _defined(self, name: str) -> Symbol | None:
        facts = self._native.symbol_named(self._index, name)
        return Symbol(self, *facts) if facts else None

    def get_symbol(self, name: str) -> Symbol | None:
        """The symbol that it defines or imports under that name. An import has no address of its own."""
        if (symbol := self._defined(name)) or name not in self.imports:
            return symbol
        symbol = Symbol(self, name, self.linked_base, 0, _FUNCTION)
        symbol.is_import, symbol.resolvedby = True, self._loader.find_symbol(name)
        return symbol

    def contains_addr(self, addr: int) -> bool:
        """Whether a segment holds the address."""
        return self.find_segment_containing(addr) is not None

    def find_segment_containing(self, addr: int) -> Region | None:
        """The segment that holds the address."""
        return next((part for part in self.segments if part.contains_addr(addr)), None)

    def find_section_containing(self, addr: int) -> Region | None:
        """The section that holds the address."""
        return next((part for part in self.sections if part.vaddr and part.contains_addr(addr)), None)

    def offset_to_addr(self, offset: int) -> int | None:
        """Where a byte of the file lies in memory."""
        parts = (part for part in self.segments if 0 <= offset - part.offset < part.filesize)
        return next((offset - part.offset + part.vaddr for part in parts), None)

    def addr_to_offset(self, addr: int) -> int | None:
        """Where a byte of memory lies in the file."""
        part = self.find_segment_containing(addr)
        return addr - part.vaddr + part.offset if part and addr - part.vaddr < part.filesize else None


class ExternObject(Partial):
    """Room for a script's own hooks and data."""

    def __init__(self, start: int, end: int) -> None:
        self.min_addr, self.max_addr = start, end - 1
        # The first addresses are the engine's.
        self._next = start + 16

    def allocate(self, size: int = 1, alignment: int = 8) -> int:
        """An address that nothing else has."""
        address = -(-self._next // alignment) * alignment
        if address + size > self.max_addr:
            raise MemoryError("the extern object is full")
        self._next = address + size
        return address


class Memory(Partial):
    """Memory as it is loaded. A change shows in the states that are made afterwards."""

    def __init__(self, native: script.Project, arch: Arch, objects: list[Object]) -> None:
        self._native, self._arch, self._objects = native, arch, objects

    def __getitem__(self, addr: int) -> int:
        return self.load(addr, 1)[0]

    def __contains__(self, addr: int) -> bool:
        return bool(self._native.read(addr, 1))

    def load(self, addr: int, n: int) -> bytes:
        """Up to `n` bytes."""
        if addr not in self:
            raise KeyError(addr)
        return self._native.read(addr, n)

    def store(self, addr: int, data: bytes) -> None:
        """Overwrites what is there."""
        if not self._native.patch(addr, bytes(data)):
            raise KeyError(addr)

    def find(self, data: bytes, search_min: int = 0, search_max: int | None = None) -> Iterator[int]:
        """The addresses at which the bytes lie."""
        for part in (part for each in self._objects for part in each.segments):
            text, offset = self._native.read(part.vaddr, part.memsize), max(0, search_min - part.vaddr) - 1
            end = len(text) if search_max is None else max(0, search_max - part.vaddr)
            while (offset := text.find(data, offset + 1, end)) >= 0:
                yield part.vaddr + offset

    def unpack_word(self, addr: int, size: int | None = None, signed: bool = False) -> int:
        """A number in the program's byte order."""
        is_big = self._arch.memory_endness == "Iend_BE"
        return int.from_bytes(
            self.load(addr, size or self._arch.bytes), "big" if is_big else "little", signed=signed
        )

    def pack_word(self, addr: int, data: int, size: int | None = None, signed: bool = False) -> None:
        """The reverse."""
        is_big = self._arch.memory_endness == "Iend_BE"
        self.store(
            addr, data.to_bytes(size or self._arch.bytes, "big" if is_big else "little", signed=signed)
        )


class Loader(Partial):
    """The objects in a project's memory."""

    def __init__(self, native: script.Project, arch: Arch) -> None:
        self._native, self._arch = native, arch
        self.all_objects = [Object(self, index, facts) for index, facts in enumerate(native.modules())]
        self.all_elf_objects = [each for each in self.all_objects if each.binary_basename != _STAND_INS]
        self.shared_objects = {each.binary_basename: each for each in self.all_elf_objects}
        self.main_object = self.all_objects[0]
        self.requested_names = {name for each in self.all_objects for name in each.deps}
        self.extern_object = ExternObject(*native.extern_range)
        self.memory = Memory(native, arch, self.all_elf_objects)
        self.min_addr = min(each.min_addr for each in self.all_objects)
        self.max_addr = max(each.max_addr for each in self.all_objects)

    def __repr__(self) -> str:
        return f"<Loaded {self.main_object.binary_basename}, maps [{self.min_addr:#x}:{self.max_addr:#x}]>"

    @property
    def symbols(self) -> Iterator[Symbol]:
        """Those of all objects."""
        return (symbol for each in self.all_objects for symbol in each.symbols)

    def find_symbol(self, thing: str | int, fuzzy: bool = False) -> Symbol | None:
        """By name or by address. With `fuzzy`, the address may lie inside it."""
        if isinstance(thing, str):
            return next(self.find_all_symbols(thing), None)
        owner = self.find_object_containing(thing)
        facts = owner and self._native.symbol_at(owner._index, thing - owner._bias)
        symbol = Symbol(owner, *facts) if owner and facts else None
        return symbol if symbol and (fuzzy or symbol.rebased_addr == thing) else None

    def find_all_symbols(self, name: str) -> Iterator[Symbol]:
        """Each object's symbol of that name."""
        return (symbol for each in self.all_objects if (symbol := each._defined(name)))

    def find_object(self, spec: str) -> Object | None:
        """By the name of its file."""
        return next((each for each in self.all_objects if spec in (each.binary, each.binary_basename)), None)

    def find_object_containing(self, addr: int, **_hints: Any) -> Object | None:
        """The object in whose range the address lies."""
        return next((each for each in self.all_objects if each.min_addr <= addr <= each.max_addr), None)

    def find_segment_containing(self, addr: int) -> Region | None:
        """Of any object."""
        owner = self.find_object_containing(addr)
        return owner.find_segment_containing(addr) if owner else None

    def find_section_containing(self, addr: int) -> Region | None:
        """Of any object."""
        owner = self.find_object_containing(addr)
        return owner.find_section_containing(addr) if owner else None

    def is_stand_in(self, addr: int) -> bool:
        """Whether the address lies among the stand-ins."""
        owner = self.find_object_containing(addr)
        return owner is not None and owner.binary_basename == _STAND_INS

    def find_plt_stub_name(self, addr: int) -> str | None:
        """The import that the stub there leads to."""
        return self.main_object.reverse_plt.get(addr)

    def describe_addr(self, addr: int) -> str:
        """For people."""
        owner, symbol = self.find_object_containing(addr), self.find_symbol(addr, fuzzy=True)
        if not owner:
            return "not part of a loaded object"
        inside = (
            f"{symbol.name}+{addr - symbol.rebased_addr:#x}"
            if symbol
            else f"offset {addr - owner.min_addr:#x}"
        )
        return f"{inside} in {owner.binary_basename} ({addr - owner._bias:#x})"
