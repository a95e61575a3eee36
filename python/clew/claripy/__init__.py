"""claripy's expressions and solvers, on Clew's terms."""

from clew._missing import missing as _missing
from clew._native.claripy import *  # noqa: F403
from clew.claripy.derived import *  # noqa: F403
from clew.claripy.errors import *  # noqa: F403
from clew.claripy.solver import *  # noqa: F403


def __getattr__(name: str) -> object:
    if name in ("ast", "fp"):
        return __import__(f"{__name__}.{name}", fromlist=[name])
    raise _missing("claripy", name)
