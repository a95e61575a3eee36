"""What `trace`, `stability` and `compare` return."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from clew.results import Ending, Stats, _Brief, _Printed, _taken

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal


@dataclass(frozen=True, repr=False)
class TracedRun(_Brief):
    """One run of a traced program."""

    input: str | None
    ending: Ending
    kept: bool
    """Whether `reduce` has copied its input."""


@dataclass(frozen=True, repr=False)
class Trace(_Printed):
    """The result of `trace`."""

    status: Literal["complete", "incomplete"]
    files: list[Path]
    calls: int
    runs: list[TracedRun] = field(repr=False)
    output: bytes = field(repr=False)
    reasons: list[str]
    stats: Stats = field(repr=False)

    @classmethod
    def of(cls, data: Any, text: str) -> Trace:
        runs = [TracedRun(run["input"], Ending.of(run["outcome"]), run["kept"]) for run in data["runs"]]
        files, output = [*map(Path, data["files"])], bytes.fromhex(data["output"])
        stats = Stats.of(data["stats"])
        return cls(**_taken(cls, data, text=text, files=files, runs=runs, output=output, stats=stats))


@dataclass(frozen=True, repr=False)
class Site(_Brief):
    """An instruction."""

    address: int
    module: str | None
    function: str | None
    source: str | None


@dataclass(frozen=True, repr=False)
class Cause(_Brief):
    """Where a value that decides a branch comes from."""

    kind: Literal["state", "random", "time", "address", "uninitialized", "thread", "environment"]
    name: str
    writer: Site | None
    observed: bool
    first_call_only: bool
    advice: str
    fix: dict[str, Any] | None
    """Keywords with which `stability` tries it."""
    alone: float
    """The stability with this fix."""
    together: float | None
    """The same with those of the causes that rank higher too."""
    estimate: bool

    @classmethod
    def of(cls, data: Any) -> Cause:
        site = data["writer"]
        writer = site and Site(**_taken(Site, site, address=int(site["address"], 16)))
        return cls(**_taken(cls, data, writer=writer))


def _lines(listed: Any) -> list[tuple[int, str]]:
    return [(int(line["address"], 16), line["text"]) for line in listed]


@dataclass(frozen=True)
class Side:
    """What one run does after a branch, until it meets the other again."""

    run: str
    blocks: int
    lines: list[tuple[int, str]]
    """Its first instructions, as addresses and texts."""


@dataclass(frozen=True, repr=False)
class Divergence(_Brief):
    """A branch at which runs have parted, or can."""

    branch: int
    module: str | None
    function: str | None
    source: str | None
    observed: bool
    count: int
    first_call_only: bool
    input: str | None
    causes: list[Cause]
    before: list[tuple[int, str]] = field(repr=False)
    sides: list[Side] = field(repr=False)

    @classmethod
    def of(cls, data: Any) -> Divergence:
        sides = [Side(side["run"], side["blocks"], _lines(side["lines"])) for side in data["sides"]]
        branch, causes = int(data["branch"], 16), [*map(Cause.of, data["causes"])]
        return cls(
            **_taken(cls, data, branch=branch, causes=causes, before=_lines(data["before"]), sides=sides)
        )


@dataclass(frozen=True, repr=False)
class Stability(_Printed):
    """The result of `stability` or `compare`. It is true if the runs are stable."""

    status: Literal["stable", "unstable", "incomplete"]
    stability: float
    persistent: float | None
    fresh: float | None
    divergences: list[Divergence] = field(repr=False)
    causes: list[Cause]
    """What gives back most comes first."""
    reasons: list[str]
    notes: list[str]
    files: list[Path]
    stats: Stats = field(repr=False)

    def __bool__(self) -> bool:
        return self.status == "stable"

    @classmethod
    def of(cls, data: Any, text: str) -> Stability:
        converted = {
            "divergences": [*map(Divergence.of, data["divergences"])],
            "causes": [*map(Cause.of, data["causes"])],
            "files": [*map(Path, data["files"])],
            "stats": Stats.of(data["stats"]),
        }
        return cls(**_taken(cls, data, text=text, **converted))
