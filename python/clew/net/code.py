"""SEFL's instructions, under the names that its paper gives them. A list of instructions is a block."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from clew.net.expressions import Expr, Field, Operand, Tag, Text, checked_name, joined, operand, quoted


class Code(Text):
    pass


Body = Code | Sequence[Code]
Port = str | int


def port_text(port: Port) -> Text:
    return Text(quoted(str(port)))


def InstructionBlock(*steps: Body) -> Code:
    flat = [each for step in steps for each in ([step] if isinstance(step, Text) else step)]
    if wrong := [each for each in flat if not isinstance(each, Code)]:
        raise TypeError(f"{wrong[0]} is no instruction")
    return Code("{}", joined(";\n", flat))


def braced(body: Body) -> Text:
    return Text("{{\n{}\n}}", InstructionBlock(body))


def Allocate(field: Field) -> Code:
    return Code("allocate {}", field)


def Deallocate(field: Field) -> Code:
    return Code("deallocate {}", field)


def Assign(field: Field, value: Operand) -> Code:
    return Code("{} = {}", field, operand(value))


def CreateTag(name: str, address: Tag | int) -> Code:
    return Code(f"tag {checked_name(name)} = {address}")


def DestroyTag(name: str) -> Code:
    return Code(f"untag {checked_name(name)}")


def Constrain(condition: Expr, reason: str | None = None) -> Code:
    return Code("constrain {} {}", condition, Text(quoted(reason or f"not {condition}")))


def Suppose(condition: Expr) -> Code:
    return Code("suppose {}", condition)


def If(condition: Expr, then: Body, otherwise: Body = ()) -> Code:
    return Code("if {} {} else {}", condition, braced(then), braced(otherwise))


def Fork(*arms: Body) -> Code:
    return Code("fork {}", joined(" ", map(braced, arms)))


def For(pattern: str, width: int, body: Callable[[Field], Body]) -> Code:
    """Runs `body` for each key of the metadata that has this width and matches a shell pattern."""
    key = Field(f"_key{id(body)}")
    return Code(f"for {key} : {width:d} in {{}} {{}}", Text(quoted(pattern)), braced(body(key)))


def Forward(port: Port) -> Code:
    return Code("forward {}", port_text(port))


def Send(port: Port) -> Code:
    return Code("send {}", port_text(port))


def Jump(port: Port) -> Code:
    return Code("jump {}", port_text(port))


def Fail(reason: str) -> Code:
    return Code(f"fail {quoted(reason)}")


def Lose(reason: str) -> Code:
    return Code(f"lose {quoted(reason)}")


def Deliver() -> Code:
    return Code("deliver")


def NeverBack() -> Code:
    return Code("never_back")


def NoOp() -> Code:
    return Code("noop")


def Decrement(ttl: Field) -> Code:
    return Code("decrement {}", ttl)


def Scope(name: str, body: Body) -> Code:
    return Code(f"scope {checked_name(name)} {{}}", braced(body))


def Leave(name: str) -> Code:
    return Code(f"leave {checked_name(name)}")


def Lookup(key: Expr, rows: Mapping[Operand, Body | Port], otherwise: Body | None = None) -> Code:
    """The longest prefix wins. A row that only names a port sends the packet there."""
    lines = [
        Text("{} -> {}", operand(prefix), Send(action) if isinstance(action, Port) else braced(action))
        for prefix, action in rows.items()
    ]
    if otherwise is not None:
        lines.append(Text("default -> {}", braced(otherwise)))
    return Code("lookup {} {{\n{}\n}}", key, joined("\n", lines))


def Acl(rules: Iterable[tuple[str, Expr]]) -> Code:
    """Each rule is "permit" or "deny" with a condition. The first match decides; the default is deny."""
    actions = {"permit": NoOp(), "deny": Fail("an access list denies it")}
    lines = [Text("if {} {{ {} }}", condition, actions[action]) for action, condition in rules]
    return Code("{}", joined("\nelse ", [*lines, Fail("no line of an access list permits it")]))


def Remember(memory: str, keys: Sequence[Expr], values: Sequence[Expr] = ()) -> Code:
    return Code(f"remember {checked_name(memory)} ({{}}) = ({{}})", joined(", ", keys), joined(", ", values))


def Recall(memory: str, keys: Sequence[Expr], into: Sequence[Field], found: Body, missing: Body = ()) -> Code:
    text = f"recall {checked_name(memory)} ({{}}) {'->' if into else ''} {{}} {{}} else {{}}"
    return Code(text, joined(", ", keys), joined(", ", into), braced(found), braced(missing))


def Use(model: str, **arguments: object) -> Code:
    """A ready-made model, as in `Use("nat.out", address="203.0.113.1")`."""
    values = {key: operand(value) if isinstance(value, range) else value for key, value in arguments.items()}
    listed = ", ".join(f"{key}={quoted(str(value))}" for key, value in values.items())
    return Code(f"use {checked_name(model)}({listed})")
