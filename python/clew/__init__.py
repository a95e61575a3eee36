"""Clew, a symbolic execution engine: its own commands, and the interface of angr.

Everything is loaded when it is first used, so importing this costs next to nothing.
"""

import sys

# Importing `typing` would take longer than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from clew import claripy as claripy
    from clew import results as results
    from clew._native import Error as Error
    from clew._native import __version__ as __version__
    from clew.commands import explain as explain
    from clew.commands import explore as explore
    from clew.commands import replay as replay
    from clew.commands import run as run
    from clew.commands import solve as solve

# The module that each name comes from. Submodules need no entry.
_HOMES = {
    "Error": "_native",
    "__version__": "_native",
    **dict.fromkeys(("explain", "explore", "replay", "run", "solve"), "commands"),
}


def _load(module: str) -> object:
    __import__(module)
    return sys.modules[module]


def __getattr__(name: str) -> object:
    if name in _HOMES:
        value = globals()[name] = getattr(_load(f"clew.{_HOMES[name]}"), name)
        return value
    try:
        return _load(f"clew.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"clew.{name}":
            raise
    from clew._missing import missing

    raise missing("clew", name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
