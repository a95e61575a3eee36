"""A program, and the hooks in it."""

from __future__ import annotations

import os

from clew._missing import Partial, refuse, refuse_pickling, unsupported, warn
from clew._native import script
from clew.archinfo import Arch, arch_from_id
from clew.cle import Loader
from clew.factory import AngrObjectFactory
from clew.sim_procedure import SimProcedure, StandIn, UserHook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from clew.analyses import Analyses, KnowledgeBase

# Stand-ins are exact, and the engine notices code that changes, so these leave every result as it is.
_HARMLESS = """use_sim_procedures exclude_sim_procedures_list exclude_sim_procedures_func except_missing_libs
    selfmodifying_code support_selfmodifying_code translation_cache load_debug_info use_system_libs""".split()


_USUAL: dict[str, tuple[object, ...]] = {
    "default_analysis_mode": ("symbolic",),
    "force_load_libs": ([], ()),
    "simos": ("linux", "Linux"),
}


class SimOS(Partial):
    """The guest's system."""

    name = "Linux"

    def __init__(self, return_deadend: int) -> None:
        #: Where the path of a call ends.
        self.return_deadend = return_deadend


class Project(Partial):
    """Loads an ELF program or library, or with `main_opts={"backend": "blob", ...}` a flat image.

    Stand-ins serve the C library. The real libraries are loaded where that is not enough: for C++, or with
    `auto_load_libs=True` for any other import.
    """

    def __init__(self, thing: Any, load_options: dict[str, Any] | None = None, **kwargs: Any) -> None:
        options = {**(load_options or {}), **kwargs}
        # The names of old start with "custom_".
        main = {
            name.removeprefix("custom_"): value
            for name, value in (options.pop("main_opts", None) or {}).items()
        }
        arch, backend = main.pop("arch", options.pop("arch", None)), main.pop("backend", "elf")
        base, entry = main.pop("base_addr", None), main.pop("entry_point", None)
        offset = main.pop("offset", 0) if backend == "blob" else 0
        wants_libraries, folders = bool(options.pop("auto_load_libs", False)), options.pop("ld_path", ())
        options = {name: value for name, value in options.items() if value not in _USUAL.get(name, ())}
        refuse("Project", options, *_HARMLESS, *(() if wants_libraries else ["skip_libs"]))
        refuse("main_opts", main)

        if backend == "elf" and hasattr(thing, "read") and isinstance(getattr(thing, "name", None), str):
            thing = thing.name
        self.filename = None if hasattr(thing, "read") else os.fspath(thing)
        if backend == "blob":
            if arch is None:
                raise ValueError("a blob needs main_opts={'arch': ...}")
            with thing if self.filename is None else open(self.filename, "rb") as file:
                self._native = script.Project.open_flat(
                    file.read()[offset:], arch_from_id(arch).clew_name, base or 0
                )
            entry = base or 0 if entry is None else entry
        elif backend != "elf" or self.filename is None:
            raise unsupported(
                f"the backend {backend}" if self.filename else "loading an ELF file from memory"
            )
        else:
            folders = [folders] if isinstance(folders, (str, os.PathLike)) else list(folders)
            folders += [os.path.dirname(os.path.realpath(self.filename)), "."]
            path = os.fsencode(self.filename)
            self._native = script.Project.open(path, base, wants_libraries, list(map(os.fsencode, folders)))

        self.arch = Arch(self._native.arch)
        self.loader = Loader(self._native, self.arch)
        self.entry = self.loader.main_object.entry = self.loader.main_object.entry if entry is None else entry
        self.simos = SimOS(self.loader.extern_object.min_addr)
        self.factory = AngrObjectFactory(self)
        self._sim_procedures: dict[int, SimProcedure] = {}
        self._analyses: Analyses | None = None

    def __repr__(self) -> str:
        return f"<Project {self.filename or 'loaded from stream'}>"

    __reduce__ = refuse_pickling

    @property
    def analyses(self) -> Analyses:
        """The recovery of functions and blocks."""
        if self._analyses is None:
            from clew.analyses import Analyses

            self._analyses = Analyses(self)
        return self._analyses

    @property
    def kb(self) -> KnowledgeBase:
        """What that has found."""
        return self.analyses.kb

    def hook(
        self,
        addr: int,
        hook: SimProcedure | Callable[..., Any] | None = None,
        length: int = 0,
        kwargs: dict[str, Any] | None = None,
        replace: bool | None = False,
    ) -> Any:
        """Runs a procedure in place of the function at `addr`, or a function in place of `length` bytes.

        Without a hook, it is a decorator.
        """
        if hook is None:
            return lambda function: self.hook(addr, function, length, kwargs, replace) or function
        if isinstance(hook, type):
            raise TypeError("Please instantiate your SimProcedure before hooking with it")
        if addr in self._sim_procedures and not replace:
            warn(f"{addr:#x} is already hooked, and is {'not ' * (replace is False)}hooked again")
            if replace is False:
                return None
        if not isinstance(hook, SimProcedure):
            if not callable(hook):
                raise TypeError(f"a hook is a SimProcedure or a function, not {type(hook).__name__}")
            hook = UserHook(user_func=hook, length=length, **(kwargs or {}))
        self._native.hook(addr, hook.stand_in if isinstance(hook, StandIn) and hook.is_plain else "")
        self._sim_procedures[addr] = hook
        return None

    def unhook(self, addr: int) -> None:
        """Lets the code there run again."""
        if self._sim_procedures.pop(addr, None) is None:
            warn(f"{addr:#x} is not hooked")
        self._native.unhook(addr)

    def hooked_by(self, addr: int) -> SimProcedure | None:
        """The script's hook there, or else the stand-in of an import."""
        if addr in self._sim_procedures:
            return self._sim_procedures[addr]
        if addr == self.loader.extern_object.min_addr:
            from clew.procedures._stubs import CallReturn

            return CallReturn()
        symbol = self.loader.find_symbol(addr)
        if not symbol or not symbol.is_function or not self.loader.is_stand_in(addr):
            return None
        from clew.procedures import for_import

        return for_import(symbol.name)

    def is_hooked(self, addr: int) -> bool:
        """Whether a procedure runs there."""
        return self.hooked_by(addr) is not None

    def _function_address(self, symbol_name: str | int) -> int | None:
        if isinstance(symbol_name, int):
            return symbol_name
        symbol = self.loader.find_symbol(symbol_name)
        if symbol is None:
            warn(f"there is no symbol {symbol_name}")
            return None
        return self._native.resolve(symbol.rebased_addr) if symbol._is_indirect else symbol.rebased_addr

    def hook_symbol(
        self,
        symbol_name: str | int,
        simproc: SimProcedure | Callable[..., Any],
        kwargs: dict[str, Any] | None = None,
        replace: bool | None = None,
    ) -> int | None:
        """Hooks a function by its name, and returns its address."""
        address = self._function_address(symbol_name)
        if address is not None:
            self.hook(address, simproc, kwargs=kwargs, replace=replace)
        return address

    def unhook_symbol(self, symbol_name: str) -> bool:
        """Returns whether there is such a symbol."""
        address = self._function_address(symbol_name)
        if address is not None:
            self.unhook(address)
        return address is not None

    def symbol_hooked_by(self, symbol_name: str) -> SimProcedure | None:
        """The procedure that runs for it."""
        address = self._function_address(symbol_name)
        return None if address is None else self.hooked_by(address)

    def is_symbol_hooked(self, symbol_name: str) -> bool:
        """Whether a procedure runs for it."""
        return self.symbol_hooked_by(symbol_name) is not None


def load_shellcode(
    shellcode: bytes | Iterable[int],
    arch: str | Arch,
    start_offset: int = 0,
    load_address: int = 0,
    **kwargs: Any,
) -> Project:
    """A project of nothing but that machine code."""
    from io import BytesIO

    if isinstance(shellcode, str):
        raise unsupported("an assembler; give the code as bytes")
    entry = load_address + start_offset + bool(kwargs.pop("thumb", False))
    main = {"backend": "blob", "arch": arch, "base_addr": load_address, "entry_point": entry}
    return Project(BytesIO(bytes(shellcode)), main_opts=main, **kwargs)
