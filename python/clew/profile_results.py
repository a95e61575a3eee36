"""What `profile` returns."""

from __future__ import annotations

from dataclasses import dataclass, field

from clew.results import Ending, Inputs, Stats, _Brief, _Printed, _taken

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal


@dataclass(frozen=True, repr=False)
class Costs(_Brief):
    """Each metric; None for a level of cache that there is not."""

    instructions: int
    l1_misses: int
    l2_misses: int | None
    l3_misses: int | None
    cache_misses: int
    """Those that miss in every level."""
    tlb_misses: int
    page_faults: int


@dataclass(frozen=True, repr=False)
class MeasuredRun(Costs):
    """A run that has been made concretely."""

    events: dict[str, int] = field(repr=False)
    """By callgrind's names, such as "D1mr"."""
    calls: int
    inputs: Inputs
    ending: Ending

    @classmethod
    def of(cls, data: Any) -> MeasuredRun:
        return cls(**_taken(cls, data, inputs=Inputs.of(data["inputs"]), ending=Ending.of(data["outcome"])))


@dataclass(frozen=True, repr=False)
class HotFunction(Costs):
    """What a function's own code costs in the worst case."""

    name: str
    module: str


@dataclass(frozen=True, repr=False)
class CostRange(_Brief):
    """The best and the worst case of one metric."""

    proved: bool
    best: MeasuredRun
    worst: MeasuredRun
    distribution: list[tuple[int, int, int]] = field(repr=False)
    """The least and the most cost of each bucket, and how many paths it has."""

    @classmethod
    def of(cls, data: Any) -> CostRange:
        buckets = [(bucket["least"], bucket["most"], bucket["paths"]) for bucket in data["distribution"]]
        return cls(data["proved"], MeasuredRun.of(data["best"]), MeasuredRun.of(data["worst"]), buckets)


@dataclass(frozen=True, repr=False)
class Leak(_Brief):
    """An instruction at which two inputs part that differ only in secrets."""

    kind: Literal["branch", "address"]
    address: int
    place: str
    function: str
    source: str
    inputs: list[Inputs]

    @classmethod
    def of(cls, data: Any) -> Leak:
        inputs = [*map(Inputs.of, data["inputs"])]
        return cls(**_taken(cls, data, address=int(data["address"], 16), inputs=inputs))


@dataclass(frozen=True, repr=False)
class Secrecy(_Brief):
    """Whether what counts depends on the secrets."""

    secrets: list[str]
    branches: Literal["independent", "dependent", "unknown"]
    addresses: Literal["independent", "dependent", "via-branches", "unknown"]
    leaks: list[Leak]
    reasons: list[str]

    @classmethod
    def of(cls, data: Any) -> Secrecy:
        return cls(**_taken(cls, data, leaks=[*map(Leak.of, data["leaks"])]))


@dataclass(frozen=True, repr=False)
class Profile(_Printed):
    """The result of `profile`. It is true if the best and the worst case of `metric` are proved."""

    status: Literal["complete", "incomplete"]
    metric: str
    best: MeasuredRun | None
    worst: MeasuredRun | None
    metrics: dict[str, CostRange] = field(repr=False)
    unfinished: MeasuredRun | None
    """A run that had not ended when it had cost more instructions than the worst."""
    functions: list[HotFunction] = field(repr=False)
    secrecy: Secrecy | None
    reasons: list[str]
    assumptions: list[str] = field(repr=False)
    stats: Stats = field(repr=False)

    def __bool__(self) -> bool:
        return self.status == "complete"

    @classmethod
    def of(cls, data: Any, text: str) -> Profile:
        converted = {
            **{key: data[key] and MeasuredRun.of(data[key]) for key in ("best", "worst", "unfinished")},
            "metrics": {name: CostRange.of(found) for name, found in data["metrics"].items()},
            "functions": [HotFunction(**_taken(HotFunction, function)) for function in data["functions"]],
            "secrecy": data["secrecy"] and Secrecy.of(data["secrecy"]),
            "stats": Stats.of(data["stats"]),
        }
        return cls(**_taken(cls, data, text=text, **converted))
