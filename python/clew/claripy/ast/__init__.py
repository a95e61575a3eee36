"""The classes of expressions, under the names that claripy has for them."""

from clew._native.claripy import BV, FP, Base, Bits, Bool
from clew.claripy.ast import base, bits, bool, bv, fp

__all__ = ["BV", "FP", "Base", "Bits", "Bool", "base", "bits", "bool", "bv", "fp"]
