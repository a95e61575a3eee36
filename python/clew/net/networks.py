"""Networks, and the questions that `clew net` answers about them."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from clew import _native
from clew.net.code import Body, Decrement, If, Lookup, Lose, Port, braced, port_text
from clew.net.expressions import Expr, Operand, Text, ip, ip6, joined, operand, quoted

FilePath = str | os.PathLike[str]
Ports = Port | tuple[Port, ...]


class Answer(dict[str, Any]):
    """What the command prints with `--json`. Its members are attributes too, and `str` gives its text."""

    def __init__(self, data: str, text: str) -> None:
        # The collector would walk millions of new lists again and again, though none can be garbage.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            super().__init__(json.loads(data))
        finally:
            if was_collecting:
                gc.enable()
        self._text = text

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __str__(self) -> str:
        return self._text


class Snapshot:
    """Each keyword of a query is the option of that name, as `clew net COMMAND --help` describes it."""

    def __init__(self, path: FilePath, keep_going: bool = False) -> None:
        self._folder = os.path.abspath(path)
        self._keep_going = keep_going

    @contextlib.contextmanager
    def _path(self) -> Iterator[str]:
        yield self._folder

    def _ask(self, command: str, options: Mapping[str, object], *files: str) -> Answer:
        with self._path() as path:
            words = ["net", command, path, *files]
            for keyword, value in {"keep_going": self._keep_going, **options}.items():
                option = "--" + keyword.removesuffix("_").replace("_", "-")
                for item in value if isinstance(value, list | tuple) else [value]:
                    if item is not None and item is not False:
                        words.append(option if item is True else f"{option}={item}")
            data, text, _ = _native.perform([os.fsencode(word) for word in words], b"", False)
        return Answer(data, text)

    def reach(self, from_: str, to: str | None = None, **options: object) -> Answer:
        return self._ask("reach", {"from": from_, "to": to, **options})

    def trace(self, from_: str, to: str | None = None, **options: object) -> Answer:
        return self._ask("trace", {"from": from_, "to": to, **options})

    def paths(self, from_: str, to: str | None = None, **options: object) -> Answer:
        return self._ask("paths", {"from": from_, "to": to, **options})

    def pairs(self, **options: object) -> Answer:
        return self._ask("pairs", options)

    def loops(self, **options: object) -> Answer:
        return self._ask("loops", options)

    def check(self, policies: str, **options: object) -> Answer:
        """`policies` is the text of a policy file."""
        with _file("network.policy", policies) as path:
            return self._ask("check", options, path)

    def diff(self, after: Snapshot, **options: object) -> Answer:
        with after._path() as path:
            return self._ask("diff", options, path)


@contextlib.contextmanager
def _file(name: str, text: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_text(text, encoding="utf-8")
        yield str(path)


def load(path: FilePath, keep_going: bool = False) -> Snapshot:
    """The network in a folder or a file, which each query reads anew."""
    return Snapshot(path, keep_going)


class Network(Snapshot):
    """A network that is built here. `str` gives its SEFL text."""

    def __init__(self, sefl: str = "") -> None:
        super().__init__(os.curdir)
        self._parts = [Text(sefl)]

    def __str__(self) -> str:
        whole = joined("\n", self._parts)
        return "\n".join([*sorted(whole.declarations), whole.text, ""])

    def _path(self) -> Any:
        return _file("network.sefl", str(self))

    def _add_box(self, name: str, lines: Iterable[Text]) -> None:
        self._parts.append(Text("box {} {{\n{}\n}}", Text(quoted(name)), joined("\n", lines)))

    def box(
        self,
        name: str,
        inputs: Mapping[Ports, Body],
        outputs: Mapping[Ports, Body] | None = None,
        internal: Mapping[Ports, Body] | None = None,
    ) -> None:
        """The code for each port, or for each tuple of ports."""
        lines = []
        for kind, codes in ("input", inputs), ("output", outputs), ("internal", internal):
            for ports, body in (codes or {}).items():
                names = joined(", ", map(port_text, ports if isinstance(ports, tuple) else [ports]))
                lines.append(Text(kind + " {} {}", names, braced(body)))
        self._add_box(name, lines)

    def router(self, name: str, routes: Mapping[Operand, Port], ports: Sequence[Port] = ()) -> None:
        """Routes IPv4 and IPv6 prefixes. `ports` are those that no route names."""

        def table(header: Any, is_v6: bool) -> Body:
            rows = {prefix: port for prefix, port in routes.items() if (":" in str(prefix)) == is_v6}
            unrouted = Lose("there is no route")
            return [Decrement(header.ttl), Lookup(header.dst, rows, unrouted)] if rows else unrouted

        is_v4: Expr = ip.version == 4
        self.box(
            name,
            {tuple(dict.fromkeys([*routes.values(), *ports])): If(is_v4, table(ip, False), table(ip6, True))},
        )

    def switch(
        self,
        name: str,
        access: Mapping[Port, int],
        trunks: Mapping[Port, Sequence[int]] | None = None,
        macs: Mapping[tuple[int, str], Port] | None = None,
    ) -> None:
        """The VLAN of each access port, those of each trunk, and the port of each VLAN and MAC address."""
        lines = [f"access {port_text(port)} vlan {number:d}" for port, number in access.items()]
        for port, numbers in (trunks or {}).items():
            lines.append(f"trunk {port_text(port)} vlan {', '.join(f'{number:d}' for number in numbers)}")
        for (number, mac), port in (macs or {}).items():
            lines.append(f"mac {number:d} {operand(mac)} -> {port_text(port)}")
        self._add_box(name, map(Text, ["switch {", *lines, "}"]))

    def link(self, from_: str, to: str, both_ways: bool = False) -> None:
        self._parts.append(Text(f"link {quoted(from_)} {'<->' if both_ways else '->'} {quoted(to)}"))

    def prepare(self, body: Body) -> None:
        """Runs on each packet before it enters."""
        self._parts.append(Text("prepare {}", braced(body)))
