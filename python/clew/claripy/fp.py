"""Formats and rounding of floats."""

from clew._native.claripy import FSORT_DOUBLE, FSORT_FLOAT, RM, FSort

__all__ = ["FSORT_DOUBLE", "FSORT_FLOAT", "RM", "FSort"]
