"""Any expression."""

from clew._native.claripy import Base

__all__ = ["Base"]
