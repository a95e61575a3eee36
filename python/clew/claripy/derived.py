"""The functions of claripy that are a few other operations."""

from __future__ import annotations

from clew._native.claripy import BV, FP, Base, Bool, BoolV, Concat, If

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, TypeVar

    _Ast = TypeVar("_Ast", bound=Base)

__all__ = [
    "false",
    "fpAbs",
    "fpEQ",
    "fpFP",
    "fpGEQ",
    "fpGT",
    "fpLEQ",
    "fpLT",
    "fpNEQ",
    "fpNeg",
    "ite_cases",
    "ite_dict",
    "simplify",
    "true",
]


def true() -> Bool:
    """The condition that always holds."""
    return BoolV(True)


def false() -> Bool:
    """The condition that never holds."""
    return BoolV(False)


def simplify(expression: _Ast) -> _Ast:
    """The expression itself, which was simplified as it was built."""
    return expression


def ite_cases(cases: Iterable[tuple[Bool, Any]], default: Any) -> Any:
    """The value of the first case whose condition holds, or else the default."""
    for condition, value in reversed(list(cases)):
        default = If(condition, value, default)
    return default


def ite_dict(key: BV, values: Mapping[Any, Any], default: Any) -> Any:
    """`values[key]`, or else the default."""
    return ite_cases(((key == known, value) for known, value in values.items()), default)


def fpFP(sign: BV, exponent: BV, significand: BV) -> FP:
    """The float that has these fields."""
    return Concat(sign, exponent, significand).raw_to_fp()


def fpNeg(a: FP) -> FP:
    """With the other sign."""
    return -a


def fpAbs(a: FP) -> FP:
    """Without its sign."""
    return abs(a)


def fpEQ(a: FP, b: FP) -> Bool:
    """Equal by IEEE 754: the two zeros are, and a NaN never is."""
    return a == b


def fpNEQ(a: FP, b: FP) -> Bool:
    """The opposite of `fpEQ`."""
    return a != b


def fpLT(a: FP, b: FP) -> Bool:
    """Less, and neither is a NaN."""
    return a < b


def fpLEQ(a: FP, b: FP) -> Bool:
    """Less or equal, and neither is a NaN."""
    return a <= b


def fpGT(a: FP, b: FP) -> Bool:
    """Greater, and neither is a NaN."""
    return a > b


def fpGEQ(a: FP, b: FP) -> Bool:
    """Greater or equal, and neither is a NaN."""
    return a >= b
