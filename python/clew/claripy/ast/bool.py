"""Conditions."""

from clew._native.claripy import And, Bool, BoolS, BoolV, If, Not, Or

__all__ = ["And", "Bool", "BoolS", "BoolV", "If", "Not", "Or"]
