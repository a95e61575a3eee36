"""Floats."""

from clew._native.claripy import FP, FPS, FPV, RM, FSort

__all__ = ["FP", "FPS", "FPV", "RM", "FSort"]
