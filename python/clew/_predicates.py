"""Recognises a predicate that can only change its mind when the program writes something.

The engine then runs compiled code between writes, and does not call it after every block. The test is on the
safe side: each name in the code must be known to be harmless, and nothing may be assigned but locals.
"""

from __future__ import annotations

import sys
from opcode import opmap

from clew.sim_state import SimState
from clew.state_plugins.posix import SimSystemPosix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FunctionType
    from typing import Any

_ATTRIBUTES = frozenset(
    """posix dumps stdout stderr fileno encode decode startswith endswith find count lower upper strip
    split""".split()
)
_BUILTINS = frozenset({"Exception", "any", "all", "len", "str", "bool"})
_CHANGES = {
    code for name, code in opmap.items() if name.startswith(("STORE_", "DELETE_")) and "FAST" not in name
}
_OF_STATES = {*dir(SimState), *dir(SimSystemPosix), "project"} - _ATTRIBUTES
_DEEPEST = 4


def _codes(code: CodeType) -> list[CodeType]:
    """With those of its generators and inner functions."""
    return [code, *(inner for each in code.co_consts if type(each) is type(code) for inner in _codes(each))]


def _is_constant(value: Any, depth: int) -> bool:
    if type(value) in (tuple, list, set, frozenset):
        return depth < _DEEPEST and all(_is_constant(each, depth + 1) for each in value)
    if type(value) is type(_is_constant):
        return _is_harmless(value, [], depth + 1)
    # Any other number may be the descriptor of an input or a file.
    return value is None or type(value) in (bytes, str, bool) or (type(value) is int and value in (1, 2))


def _is_harmless(function: FunctionType, outer: list[Any], depth: int) -> bool:
    codes = _codes(function.__code__)
    if depth >= _DEEPEST or function.__kwdefaults__:
        return False
    stores_cell = {opmap["STORE_DEREF"]} if not function.__closure__ else set()
    if any((_CHANGES - stores_cell).intersection(code.co_code[::2]) for code in codes):
        return False
    names = {name for code in codes for name in code.co_names}
    outer = [
        *outer,
        *(cell.cell_contents for cell in function.__closure__ or ()),
        *(function.__defaults__ or ()),
    ]
    outer += [function.__globals__[name] for name in names & function.__globals__.keys()]
    outer += [each for code in codes for each in code.co_consts if type(each) is not type(code)]
    known = {*_ATTRIBUTES, *_BUILTINS, *function.__globals__}
    for value in outer:
        if value is sys or _is_constant(value, depth):
            continue
        # An object such as parsed options may lend constants, and nothing else.
        fields = vars(value) if hasattr(value, "__dict__") and not callable(value) else {}
        used = {name for name in names if name in fields or hasattr(type(value), name)}
        if not used or not all(name in fields and _is_constant(fields[name], depth) for name in used):
            return False
        known |= used
    # A global of the same name must not excuse an attribute of the state.
    return names <= known and names.isdisjoint(_OF_STATES)


def reads_only_output(predicate: Any) -> bool:
    """Whether its code does no more than search standard output or error for constant text."""
    function = getattr(predicate, "__func__", predicate)
    outer = [] if function is predicate else [predicate.__self__]
    try:
        return type(function) is type(reads_only_output) and _is_harmless(function, outer, 0)
    except ValueError:
        # A variable that it closes over has no value yet.
        return False
