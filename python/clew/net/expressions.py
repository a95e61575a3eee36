"""SEFL's expressions. Each is its text, with the declarations that the text needs."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Union

Address = ipaddress.IPv4Address | ipaddress.IPv6Address | ipaddress.IPv4Network | ipaddress.IPv6Network
Operand = Union["Expr", int, str, range, Address]


def quoted(text: str | bytes) -> str:
    data = text.encode() if isinstance(text, str) else text
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\x{b:02x}" for b in data) + '"'


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][\w.-]*", name, re.ASCII):
        raise ValueError(f"{name!r} is no name: use letters, digits, '_', '.' and '-'")
    return name


class Text:
    def __init__(self, text: str, *parts: Text, declares: Iterable[str] = ()) -> None:
        """`text` has a `{}` for each part."""
        self.text: str = text.format(*(part.text for part in parts)) if parts else text
        self.declarations: frozenset[str] = frozenset(declares).union(*(part.declarations for part in parts))

    def __str__(self) -> str:
        return self.text


def joined(separator: str, parts: Iterable[Text]) -> Text:
    listed = list(parts)
    return Text(separator.join(["{}"] * len(listed)), *listed)


def operand(value: Operand) -> Text:
    """A string is an address, a prefix or a name such as "tcp"."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, range):
        if value.step != 1 or not value:
            raise ValueError(f"{value!r} is no range of consecutive numbers")
        return Text(f"{value[0]}..{value[-1]}")
    text = str(int(value) if isinstance(value, int) else value)
    if not re.fullmatch(r"[\w.:/]+", text):
        raise ValueError(f"{value!r} is no unsigned number, address or prefix")
    return Text(text)


class Expr(Text):
    """Conditions combine with `&`, `|` and `~`."""

    def _with(self, sign: str, other: Operand) -> Expr:
        return Expr(f"({{}} {sign} {{}})", self, operand(other))

    def __eq__(self, other: Operand) -> Expr:  # type: ignore[override]
        return self._with("==", other)

    def __ne__(self, other: Operand) -> Expr:  # type: ignore[override]
        return self._with("!=", other)

    def __lt__(self, other: Operand) -> Expr:
        return self._with("<", other)

    def __le__(self, other: Operand) -> Expr:
        return self._with("<=", other)

    def __gt__(self, other: Operand) -> Expr:
        return self._with(">", other)

    def __ge__(self, other: Operand) -> Expr:
        return self._with(">=", other)

    def __add__(self, other: Operand) -> Expr:
        return self._with("+", other)

    def __sub__(self, other: Operand) -> Expr:
        return self._with("-", other)

    def __and__(self, other: Operand) -> Expr:
        return self._with("&", other)

    def __or__(self, other: Operand) -> Expr:
        return self._with("|", other)

    def __xor__(self, other: Operand) -> Expr:
        return self._with("^", other)

    def __invert__(self) -> Expr:
        return Expr("(~{})", self)

    def __bool__(self) -> bool:
        raise TypeError("a condition has no truth value in Python: use &, | and ~, or If")

    def is_in(self, *values: Operand) -> Expr:
        """Each is a value, a prefix or a `range`."""
        return Expr("({} in {{{}}})", self, joined(", ", map(operand, values)))

    def bits(self, low: int, high: int) -> Expr:
        """Both ends count, and bit 0 is the least significant."""
        return Expr(f"({{}}[{low:d}..{high:d}])", self)


class Field(Expr):
    def exists(self) -> Expr:
        return Expr("exists({})", self)

    def on_entry(self) -> Field:
        """For `arrives`: the field as the packet entered."""
        return Field("in.{}", self)


@dataclass(frozen=True)
class Tag:
    """A position in the packet, as in `Tag("L3") + 96`."""

    name: str
    bits: int = 0

    def __add__(self, bits: int) -> Tag:
        return Tag(self.name, self.bits + bits)

    def __sub__(self, bits: int) -> Tag:
        return self + -bits

    def __str__(self) -> str:
        return f"{checked_name(self.name)} {self.bits:+d}"


def _declared(space: str, name: str, width: int, place: str, notation: str | None) -> Field:
    shown = f" as {checked_name(notation)}" if notation else ""
    return Field(name, declares=[f"{space} {checked_name(name)} : {width:d}{place}{shown}"])


def Header(name: str, address: Tag | int, width: int, notation: str | None = None) -> Field:
    """`notation` is "hex", "ipv4", "ipv6" or "mac"."""
    return _declared("header", name, width, f" at {address}", notation)


def Global(key: str, width: int, notation: str | None = None) -> Field:
    return _declared("global", key, width, "", notation)


def Local(key: str, width: int, notation: str | None = None) -> Field:
    return _declared("local", key, width, "", notation)


def Symbolic(width: int, name: str = "symbol") -> Expr:
    return Expr(f"symbolic({width:d}, {quoted(name)})")


def concat(high: Expr, low: Expr) -> Expr:
    return Expr("concat({}, {})", high, low)


def all_of(conditions: Iterable[Expr]) -> Expr:
    return Expr("({})", joined(" && ", [Text("true"), *conditions]))


def any_of(conditions: Iterable[Expr]) -> Expr:
    return Expr("({})", joined(" || ", [Text("false"), *conditions]))


class _Payload:
    def __getitem__(self, index: int) -> Expr:
        return Expr(f"payload[{index:d}]")

    def contains(self, text: str | bytes) -> Expr:
        return Expr(f"(payload contains {quoted(text)})")

    def starts(self, text: str | bytes) -> Expr:
        return Expr(f"(payload starts {quoted(text)})")


def _fields(header: str, names: str) -> SimpleNamespace:
    return SimpleNamespace(**{name: Field(f"{header}.{name}") for name in names.split()})


vlan = Field("vlan")
eth = _fields("eth", "dst src type")
ip = _fields("ip", "version ihl tos length id flags fragment ttl proto src dst")
ip6 = _fields("ip6", "tos flow length proto ttl src dst")
l4 = _fields("l4", "src dst")
tcp = _fields("tcp", "seq ack flags window")
icmp = _fields("icmp", "type code")
payload = _Payload()
