"""Expressions that have a width."""

from clew._native.claripy import Bits

__all__ = ["Bits"]
