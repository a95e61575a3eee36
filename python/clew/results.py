"""What the commands return: the objects of `--json`, with bytes and numbers in place of hex.

`str` of a result is what the command prints.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal


def _number(text: str | None) -> int | None:
    return None if text is None else int(text, 16)


def _strings(listed: list[str]) -> list[bytes]:
    return [bytes.fromhex(text) for text in listed]


def _named(named: dict[str, str]) -> dict[str, bytes]:
    return {name: bytes.fromhex(text) for name, text in named.items()}


def _taken(kind: Any, data: Any, **converted: object) -> dict[str, Any]:
    """The fields of a dataclass, from the keys of their names; None where there is no such key."""
    return {item.name: data.get(item.name) for item in fields(kind)} | converted


class _Brief:
    """Its repr leaves out what is empty."""

    def __repr__(self: Any) -> str:
        values = ((item.name, getattr(self, item.name)) for item in fields(self) if item.repr)
        shown = (f"{name}={value!r}" for name, value in values if value or isinstance(value, int))
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, repr=False)
class _Printed(_Brief):
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text.rstrip("\n")


@dataclass(frozen=True)
class Stats:
    """The work that a command did."""

    paths: int
    instructions: int
    solver_queries: int
    seconds: float

    @classmethod
    def of(cls, data: Any) -> Stats:
        return cls(**_taken(cls, data))


@dataclass(frozen=True)
class DeviceRead:
    """What one read of a device's register gave."""

    address: int
    size: int
    value: int


@dataclass(frozen=True, repr=False)
class Inputs(_Brief):
    """Everything that a program is given."""

    stdin: bytes
    args: list[bytes]
    """The arguments after the program's name."""
    env: dict[str, bytes]
    files: dict[str, bytes]
    memory: dict[int, bytes]
    connection: bytes | None
    datagrams: list[bytes]
    params: list[bytes | int | None]
    """Of the called function; None for a length or an output buffer."""
    returns: dict[str, list[int]]
    """What each skipped function returned, in order."""
    devices: list[DeviceRead]
    objects: list[tuple[str, bytes]]
    """What a harness made symbolic, by name and in order."""
    marked: list[tuple[str, bytes]]
    """The same for what a whole machine's guest has marked."""

    @classmethod
    def of(cls, data: Any) -> Inputs:
        return cls(
            stdin=bytes.fromhex(data["stdin"]),
            args=_strings(data["args"]),
            env=_named(data["env"]),
            files=_named(data["files"]),
            memory={int(address, 16): content for address, content in _named(data["memory"]).items()},
            connection=bytes.fromhex(data["connection"]) if "connection" in data else None,
            datagrams=_strings(data.get("datagrams", [])),
            params=[
                _number(text) if text is None or text.startswith("0x") else bytes.fromhex(text)
                for text in data.get("params", [])
            ],
            returns={
                place: [int(text, 16) for text in texts] for place, texts in data.get("returns", {}).items()
            },
            devices=[
                DeviceRead(int(read["address"], 16), read["size"], int(read["value"], 16))
                for read in data.get("devices", [])
            ],
            objects=[(item["name"], bytes.fromhex(item["bytes"])) for item in data.get("objects", [])],
            marked=[(item["name"], bytes.fromhex(item["bytes"])) for item in data.get("marked", [])],
        )


@dataclass(frozen=True)
class Injection:
    """Something on a path that came neither from the input nor from the real environment."""

    name: str
    place: str
    description: str


def _injected(data: Any) -> list[Injection]:
    return [Injection(**item) for item in data.get("injected", [])]


def _reports(data: Any) -> list[tuple[str, str]]:
    return [(item["name"], item["report"]) for item in data.get("plugins", [])]


@dataclass(frozen=True, repr=False)
class Solution(_Printed):
    """The verdict of `solve`. It is true if an input was found."""

    status: Literal["found", "unreachable", "unknown", "candidate", "error"]
    reached: str | None
    """Which goal, in words."""
    answers: list[Inputs]
    unique: Literal["yes", "no", "unknown"] | None
    exhaustive: bool | None
    """If several answers were asked for: whether there are no more."""
    saved: str | None
    """The folder that holds the answer."""
    reasons: list[str]
    """What stopped the search."""
    qemu: Literal["confirmed", "missed", "untried"] | None
    """What QEMU makes of the answer for a whole machine."""
    consistency: str = field(repr=False)
    injected: list[Injection]
    """What a candidate needs besides its input."""
    plugins: list[tuple[str, str]]
    """The name and the report of each that has one."""
    assumptions: list[str] = field(repr=False)
    stats: Stats = field(repr=False)

    def __bool__(self) -> bool:
        return self.status == "found"

    @property
    def inputs(self) -> Inputs:
        """The first answer. Raises `LookupError`, with the verdict, if there is none."""
        if not self.answers:
            raise LookupError(f"no input was found: {self}")
        return self.answers[0]

    @classmethod
    def of(cls, data: Any, text: str) -> Solution:
        answers = data.get("answers", [data["inputs"]]) if "inputs" in data else []
        return cls(
            text=text,
            status=data["status"],
            reached=data.get("reached"),
            answers=[Inputs.of(answer) for answer in answers],
            unique=data.get("unique"),
            qemu=data.get("qemu", {}).get("status"),
            exhaustive=data.get("exhaustive"),
            saved=data.get("saved"),
            reasons=data.get("reasons", []),
            consistency=data["consistency"],
            injected=_injected(data),
            plugins=_reports(data),
            assumptions=data["assumptions"],
            stats=Stats.of(data["stats"]),
        )


@dataclass(frozen=True, repr=False)
class Ending(_Brief):
    """How a concrete run ended."""

    status: Literal["exited", "crashed", "incomplete", "returned", "ended"]
    description: str
    exit_code: int | None
    signal: int | None
    result: int | None
    """What the called function returned."""
    buffers: list[bytes]
    """What its output parameters then held."""

    @classmethod
    def of(cls, data: Any) -> Ending:
        return cls(
            status=data["status"],
            description=data["description"],
            exit_code=data.get("exit_code"),
            signal=data.get("signal"),
            result=_number(data.get("result")),
            buffers=_strings(data.get("buffers", [])),
        )


@dataclass(frozen=True, repr=False)
class Run(_Brief):
    """The result of `run`."""

    ending: Ending
    output: bytes
    """Standard output and error, as they were written."""
    assumptions: list[str] = field(repr=False)
    stats: Stats = field(repr=False)

    @classmethod
    def of(cls, data: Any) -> Run:
        return cls(
            Ending.of(data), bytes.fromhex(data["output"]), data["assumptions"], Stats.of(data["stats"])
        )


@dataclass(frozen=True, repr=False)
class Replay(_Printed):
    """The result of `replay`. It is true if the goal was reached."""

    status: Literal["found", "candidate", "missed", "unknown"]
    reached: str | None
    ending: Ending
    output: bytes
    assumptions: list[str] = field(repr=False)
    injected: list[Injection] = field(repr=False)
    plugins: list[tuple[str, str]] = field(repr=False)

    def __bool__(self) -> bool:
        return self.reached is not None

    @classmethod
    def of(cls, data: Any, text: str) -> Replay:
        ending, output = Ending.of(data["ending"]), bytes.fromhex(data["output"])
        return cls(
            text,
            data["status"],
            data.get("reached"),
            ending,
            output,
            data["assumptions"],
            _injected(data),
            _reports(data),
        )


@dataclass(frozen=True, repr=False)
class Reading(_Brief):
    """The part of one input that a step depended on."""

    input: str
    """Such as "stdin" or "arg1"."""
    ranges: list[range]
    content: bytes
    numbers: list[int]
    """In place of the content, for an input of numbers."""

    @classmethod
    def of(cls, data: Any) -> Reading:
        return cls(
            input=data["input"],
            ranges=[range(first, last + 1) for first, last in data.get("ranges", [])],
            content=bytes.fromhex(data.get("bytes", "")),
            numbers=[int(text, 16) for text in data.get("numbers", [])],
        )


@dataclass(frozen=True, repr=False)
class Step(_Brief):
    """All the times that one place acted on input in one way."""

    kind: Literal["branch", "call", "jump", "value", "goal"]
    place: str
    address: int = field(repr=False)
    taken: bool | None
    function: str | None = field(repr=False)
    callee: str | None
    source: str | None
    source_text: str | None = field(repr=False)
    disassembly: list[str] = field(repr=False)
    times: int
    reads: list[Reading]

    @classmethod
    def of(cls, data: Any) -> Step:
        reads = [Reading.of(reading) for reading in data.get("reads", [])]
        return cls(**_taken(cls, data, address=int(data["address"], 16), reads=reads))


@dataclass(frozen=True, repr=False)
class Explanation(_Printed):
    """The result of `explain`."""

    status: Literal["found", "missed", "unknown"]
    reached: str | None
    steps: list[Step]
    cut_short: str | None
    """Where and why the steps end early."""
    assumptions: list[str] = field(repr=False)

    @classmethod
    def of(cls, data: Any, text: str) -> Explanation:
        steps = [Step.of(step) for step in data["steps"]]
        return cls(
            text, data["status"], data.get("reached"), steps, data.get("cut_short"), data["assumptions"]
        )


@dataclass(frozen=True, repr=False)
class Frame(_Brief):
    """One call in a backtrace."""

    place: str
    address: int = field(repr=False)
    module: str | None = field(repr=False)
    function: str | None = field(repr=False)
    file: str | None = field(repr=False)
    line: int | None = field(repr=False)

    @classmethod
    def of(cls, data: Any) -> Frame:
        return cls(**_taken(cls, data, address=int(data["address"], 16)))


@dataclass(frozen=True, repr=False)
class Bug(_Brief):
    """A fault, with inputs that have been seen to cause it, unless it is only a candidate."""

    kind: str
    """Such as "out-of-bounds" or "use-after-free"."""
    description: str
    inputs: Inputs
    backtrace: list[Frame]
    allocated: list[Frame] = field(repr=False)
    freed: list[Frame] = field(repr=False)
    saved: str | None
    status: Literal["found", "candidate"]
    consistency: str = field(repr=False)
    injected: list[Injection]

    @classmethod
    def of(cls, data: Any) -> Bug:
        traces = {name: [*map(Frame.of, data.get(name, []))] for name in ("backtrace", "allocated", "freed")}
        return cls(**_taken(cls, data, inputs=Inputs.of(data["inputs"]), injected=_injected(data), **traces))


@dataclass(frozen=True, repr=False)
class Test(_Brief):
    """The inputs of one path."""

    number: int
    inputs: Inputs
    new_edges: int
    ending: Ending | None

    @classmethod
    def of(cls, data: Any) -> Test:
        ending = Ending.of(data["ending"]) if "ending" in data else None
        return cls(data["number"], Inputs.of(data["inputs"]), data["new_edges"], ending)


@dataclass(frozen=True)
class Coverage:
    """What the tests ran together."""

    edges: int
    blocks: int
    lines: int
    total_lines: int


@dataclass(frozen=True, repr=False)
class Exploration(_Printed):
    """The result of `explore`."""

    status: Literal["complete", "incomplete", "error"]
    bugs: list[Bug]
    tests: list[Test] = field(repr=False)
    coverage: Coverage
    plugins: list[tuple[str, str]]
    saved: str | None
    reasons: list[str]
    assumptions: list[str] = field(repr=False)
    stats: Stats = field(repr=False)

    @classmethod
    def of(cls, data: Any, text: str) -> Exploration:
        return cls(
            text=text,
            status=data["status"],
            bugs=[Bug.of(bug) for bug in data["bugs"]],
            tests=[Test.of(test) for test in data["tests"]],
            plugins=_reports(data),
            coverage=Coverage(**_taken(Coverage, data["coverage"])),
            saved=data.get("saved"),
            reasons=data.get("reasons", []),
            assumptions=data["assumptions"],
            stats=Stats.of(data["stats"]),
        )
