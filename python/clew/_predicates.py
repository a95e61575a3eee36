"""Recognises a predicate that can only change its mind when the program writes something.

The engine then runs compiled code between writes, and does not call it after every block.
"""

from __future__ import annotations

import sys
from opcode import opmap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ATTRIBUTES = frozenset(
    """posix dumps stdout stderr fileno encode decode startswith endswith find count lower upper strip
    split""".split()
)
_BUILTINS = frozenset({"Exception", "any", "all", "len", "str", "bool"})
_CHANGES = {
    code for name, code in opmap.items() if name.startswith(("STORE_", "DELETE_")) and "FAST" not in name
}


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    # Any other number may be the descriptor of an input or a file.
    return isinstance(value, (bytes, str)) or (type(value) is int and value in (1, 2))


def reads_only_output(function: Any) -> bool:
    """Whether its code does no more than search standard output or error for constant text."""
    if type(function) is not type(reads_only_output):
        return False
    code = function.__code__
    for name in code.co_names:
        if name in function.__globals__:
            if function.__globals__[name] is not sys and not _is_constant(function.__globals__[name]):
                return False
        elif name not in _ATTRIBUTES and name not in _BUILTINS:
            return False
    try:
        outer = [cell.cell_contents for cell in function.__closure__ or ()] + list(
            function.__defaults__ or ()
        )
    except ValueError:
        return False
    constants = [each for each in code.co_consts if each is not None and not isinstance(each, bool)]
    return (
        "dumps" in code.co_names
        and not function.__kwdefaults__
        and _is_constant((*outer, *constants))
        and _CHANGES.isdisjoint(code.co_code[::2])
    )
