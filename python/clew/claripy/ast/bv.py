"""Bit-vectors."""

from clew._native.claripy import BV, BVS, BVV, Concat, Extract

__all__ = ["BV", "BVS", "BVV", "Concat", "Extract"]
