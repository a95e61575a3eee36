"""What `clew.batch` returns."""

from __future__ import annotations

from dataclasses import dataclass

from clew.results import _Brief, _Printed, _taken

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal


@dataclass(frozen=True, repr=False)
class Target(_Brief):
    """One line of the list. `result` is the file with all of its JSON."""

    line: int
    command: str
    status: str
    exit: int
    bugs: int
    paths: int
    seconds: float
    message: str | None
    result: str | None


@dataclass(frozen=True, repr=False)
class Batch(_Printed):
    status: Literal["complete", "incomplete"]
    targets: list[Target]
    saved: str

    @classmethod
    def of(cls, data: Any, text: str) -> Batch:
        targets = [Target(**_taken(Target, target)) for target in data["targets"]]
        return cls(**_taken(cls, data, text=text, targets=targets))
