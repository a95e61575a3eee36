"""Procedures that stand for no particular function."""

from __future__ import annotations

from clew._native.claripy import BV, BVS
from clew.sim_procedure import SimProcedure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ReturnUnconstrained(SimProcedure):
    """Returns a new symbol, or else `return_val`."""

    def run(self, *args: Any, return_val: Any = None, **kwargs: Any) -> Any:
        """Does nothing else."""
        return (
            BVS(f"unconstrained_ret_{self.display_name}", self.arch.bits)
            if return_val is None
            else return_val
        )


class ReturnChar(SimProcedure):
    """Returns a new symbolic byte."""

    def run(self) -> BV:
        """Does nothing else."""
        return BVS("char_ret", 8).zero_extend(self.arch.bits - 8)


class Nop(SimProcedure):
    """Returns at once."""

    def run(self) -> None:
        """Does nothing."""


class PathTerminator(SimProcedure):
    """Ends the path."""

    NO_RET = True

    def run(self) -> None:
        """Does nothing else."""


class CallReturn(PathTerminator):
    """Ends the path of a call."""


ALL = (ReturnUnconstrained, ReturnChar, Nop, PathTerminator, CallReturn)
