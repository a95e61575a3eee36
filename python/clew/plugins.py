"""Plugins and contracts for `solve` and `explore`. See docs/plugins.md and docs/selecting.md."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from clew._native import Path as Path
from clew._native import Sample as Sample

_EVENTS = ("instruction", "block", "call", "access", "system_call", "fork", "merge", "end", "report")


class Plugin:
    """Subscribes to each event for which it has a method.

    They are `on_instruction(path)`, `on_block(path, size)`, `on_call(path, target)`,
    `on_access(path, address, size, is_write)`, `on_system_call(path, name, arguments)`,
    `on_fork(path, other_data)`, `on_merge(path, other_data)`, `on_end(path, kind, code)` and `on_report()`.
    """

    sees_all_code = False
    """Whether the first four come from all code, and not only from the unit or the program's own."""

    def places(self) -> dict[str, Callable[[Path], object]]:
        """What to call when execution comes to each place."""
        return {}


@dataclass(frozen=True)
class Contract:
    """One thing that a function may do under LC: return a number or one of a range, or do less than asked."""

    function: str
    returns: int | range | None = None
    errno: str | None = None
    shortens: int | None = None
    """The argument that holds the count, from 1."""

    def __str__(self) -> str:
        returns: object = self.returns
        if isinstance(self.returns, range):
            if self.returns.step != 1:
                raise ValueError("a contract's range must have a step of 1")
            returns = f"{self.returns.start}..{self.returns.stop - 1}"
        parts = {"returns": returns, "errno": self.errno, "shortens": self.shortens}
        return f"{self.function}:" + "".join(
            f" {key} {part}" for key, part in parts.items() if part is not None
        )


def events_of(plugin: Plugin, errors: list[BaseException]) -> dict[str, object]:
    """As the engine takes them. What a method raises is added to `errors`."""

    def watched(method: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            try:
                return method(*arguments)
            except BaseException as error:
                errors.append(error)
                raise

        return call

    kind = type(plugin).__name__
    names = [name.removeprefix("on_") for name in dir(plugin) if name.startswith("on_")]
    for name in names:
        if name not in _EVENTS:
            raise TypeError(f"{kind}.on_{name} is no event; those are {', '.join(_EVENTS)}")
    return {
        "name": kind,
        "sees_all_code": bool(plugin.sees_all_code),
        "at": [(place, watched(action)) for place, action in plugin.places().items()],
        **{name: watched(getattr(plugin, f"on_{name}")) for name in names},
    }
