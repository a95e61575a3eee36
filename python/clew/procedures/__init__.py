"""The procedures that come with Clew: `SIM_PROCEDURES[library][name]`."""

from __future__ import annotations

from clew._native import script
from clew.procedures import stubs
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
    "stubs": {"UserHook": UserHook, **{stub.__name__: stub for stub in stubs.ALL}},
}


def for_import(name: str) -> SimProcedure:
    """What serves an import of that name."""
    if name in _C_LIBRARY:
        return SIM_PROCEDURES["libc"][name]()
    return stubs.ReturnUnconstrained(display_name=name, is_stub=True)
