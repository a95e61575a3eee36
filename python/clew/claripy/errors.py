"""The errors of expressions and solvers."""

from clew._native import (
    ClaripyError,
    ClaripyFrontendError,
    ClaripyOperationError,
    ClaripySolverInterruptError,
    ClaripyTypeError,
    ClaripyZeroDivisionError,
    InvalidExtractBounds,
    UnsatError,
)

__all__ = [
    "ClaripyError",
    "ClaripyFrontendError",
    "ClaripyOperationError",
    "ClaripySolverInterruptError",
    "ClaripyTypeError",
    "ClaripyZeroDivisionError",
    "InvalidExtractBounds",
    "UnsatError",
]
