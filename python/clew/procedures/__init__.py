"""The procedures that come with Clew: `SIM_PROCEDURES[library][name]`."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from clew._missing import missing
from clew._native import script
from clew.procedures import _stubs
from clew.sim_procedure import SimProcedure, StandIn, UserHook

_NAMES = frozenset(script.stand_in_names())


class _StandIns(dict):  # type: ignore[type-arg]
    """Makes each class when it is asked for."""

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and script.plain_name(name) in _NAMES

    def __missing__(self, name: str) -> type[SimProcedure]:
        if name not in self:
            raise KeyError(f"Clew does not provide a procedure for {name}")
        made = self[name] = type(name, (StandIn,), {"stand_in": script.plain_name(name)})
        return made


_C_LIBRARY = _StandIns()
SIM_PROCEDURES: dict[str, dict[str, type[SimProcedure]]] = {
    **dict.fromkeys(("libc", "glibc", "posix", "linux_kernel", "uclibc"), _C_LIBRARY),
    "stubs": {"UserHook": UserHook, **{stub.__name__: stub for stub in _stubs.ALL}},
}


class _Modules:
    """angr has a package for each library, and in that a module for each procedure. This makes them."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".procedures.")
        library, _, procedure = rest.partition(".")
        is_known = library in SIM_PROCEDURES and (not procedure or procedure in SIM_PROCEDURES[library])
        return ModuleSpec(name, self, is_package=not procedure) if package == "clew" and is_known else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Leaves that to Python."""

    def exec_module(self, module: ModuleType) -> None:
        library, _, procedure = module.__name__.removeprefix(f"{__name__}.").partition(".")
        if procedure:
            setattr(module, procedure, SIM_PROCEDURES[library][procedure])
        else:
            vars(module)["__getattr__"] = lambda name: _submodule(module.__name__, name)


def _submodule(package: str, name: str) -> ModuleType:
    if not _MODULES.find_spec(f"{package}.{name}"):
        raise missing(package, name)
    return __import__(f"{package}.{name}", fromlist=["__name__"])


def __getattr__(name: str) -> ModuleType:
    return _submodule(__name__, name)


_MODULES = _Modules()
sys.meta_path.append(_MODULES)


def for_import(name: str) -> SimProcedure:
    """What serves an import of that name."""
    if name in _C_LIBRARY:
        return SIM_PROCEDURES["libc"][name]()
    return _stubs.ReturnUnconstrained(display_name=name, is_stub=True)
