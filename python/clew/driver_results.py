"""What `driver` and `reverse` return."""

from __future__ import annotations

from dataclasses import dataclass, field

from clew.results import Stats, _Brief, _Printed, _taken

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal


@dataclass(frozen=True, repr=False)
class DriverBug(_Brief):
    """A bug that has been replayed."""

    kind: str
    description: str
    backtrace: list[str]
    events: list[dict[str, Any]] = field(repr=False)
    """The calls of entry points, the device's answers, the interrupts and the failures that lead to it."""
    saved: str | None
    """Its folder, for `replay`."""


@dataclass(frozen=True, repr=False)
class Register(_Brief):
    """One width of access at one place of the device."""

    space: str
    port: bool
    offset: int
    bits: int
    read: bool
    written: bool
    tested_bits: int
    values: list[int]
    functions: list[str] = field(repr=False)

    @classmethod
    def of(cls, data: Any) -> Register:
        numbers = {name: int(data[name], 16) for name in ("offset", "tested_bits")}
        return cls(**_taken(cls, data, values=[int(value, 16) for value in data["values"]], **numbers))


@dataclass(frozen=True, repr=False)
class DriverStudy(_Printed):
    """The result of `driver` or `reverse`."""

    status: Literal["finished", "incomplete"]
    bugs: list[DriverBug]
    coverage: dict[str, tuple[int, int]]
    """How many blocks of each module have run, and how many it has."""
    entry_points: list[str] = field(repr=False)
    registers: list[Register] = field(repr=False)
    sequences: list[tuple[str, list[str]]] = field(repr=False)
    """From `reverse`: an entry point, and the I/O of one call of it."""
    folder: str | None
    reasons: list[str]
    assumptions: list[str] = field(repr=False)
    stats: Stats = field(repr=False)

    @classmethod
    def of(cls, data: Any, text: str) -> DriverStudy:
        return cls(
            **_taken(
                cls,
                data,
                text=text,
                bugs=[DriverBug(**_taken(DriverBug, bug)) for bug in data["bugs"]],
                coverage={
                    module["name"]: (module["covered"], module["blocks"]) for module in data["modules"]
                },
                registers=[Register.of(register) for register in data["registers"]],
                sequences=[(one["entry_point"], one["accesses"]) for one in data.get("sequences", ())],
                stats=Stats.of(data["stats"]),
            )
        )
