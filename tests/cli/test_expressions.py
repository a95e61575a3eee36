"""Vine's expression language, against an evaluator that shares nothing with Clew."""

import operator
import random
import unittest
from typing import NamedTuple

from harness import Case, build, clew

WIDTHS = [1, 8, 16, 32, 64]
CHOICE, UNARY, ATOM = 0, 7, 8


class Term(NamedTuple):
    text: str
    level: int
    value: int


def signed(value, width):
    return value - (value >> width - 1 << width)


def quotient(a, b):
    if b == 0:
        return 1 if a < 0 else -1
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a, b):
    return a - quotient(a, b) * b


ARITHMETIC = {
    **{"|": (1, operator.or_), "^": (1, operator.xor), "&": (1, operator.and_)},
    **{"+": (5, operator.add), "-": (5, operator.sub), "*": (6, operator.mul)},
    **{
        sign + mark: (6, function)
        for sign, function in [("/", quotient), ("%", remainder)]
        for mark in ["", "$"]
    },
}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS = {
    **{"==": (2, operator.eq), "<>": (2, operator.ne)},
    **{sign + mark: (3, function) for sign, function in ORDERS.items() for mark in ["", "$"]},
}
SHIFTS = {"<<": (4, operator.lshift), ">>": (4, operator.rshift), "@>>": (4, operator.rshift)}


def bracketed(term, level):
    return term.text if term.level >= level else f"({term.text})"


class Generator:
    """Writes terms with no more brackets than they need, and works out their values. R_RDI holds `number`,
    and R_RSI points to `memory`."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.number = self.random.getrandbits(64)
        self.memory = self.random.randbytes(16)

    def term(self, width, depth, scope):
        forms = [self.arithmetic, self.arithmetic, self.shift, self.unary, self.cast, self.choice, self.let]
        forms += {1: [self.comparison] * 4, 8: []}.get(width, [self.concatenation])
        text, level, value = (
            self.random.choice(forms)(width, depth - 1, scope) if depth else self.leaf(width, scope)
        )
        return Term(text, level, value % 2**width)

    def leaf(self, width, scope):
        value = self.random.choice([0, 1, 3, 7, 2 ** (width - 1), -1, self.random.getrandbits(64)]) % 2**width
        leaves = [(f"{self.random.choice([str, hex])(value)}:reg{width}_t", value)]
        leaves += [(name, bound) for name, (bits, bound) in scope.items() if bits == width]
        if width == 1:
            leaves += [("true", 1), ("false", 0)]
        else:
            offset, name = self.random.randrange(9), {8: "dil", 16: "R_DI", 32: "R_EDI", 64: "R_RDI"}[width]
            loaded = int.from_bytes(self.memory[offset:], "little")
            leaves += [(f"mem[R_RSI + {offset}:reg64_t]:reg{width}_t", loaded)]
            leaves += [(name + self.random.choice(["", f":reg{width}_t"]), self.number)]
        text, value = self.random.choice(leaves)
        return text, ATOM, value

    def binary(self, table, widths, depth, scope):
        sign = self.random.choice(list(table))
        level, function = table[sign]
        left, right = (self.term(width, depth, scope) for width in widths)
        a = signed(left.value, widths[0]) if sign.endswith("$") or sign == "@>>" else left.value
        b = signed(right.value, widths[1]) if sign.endswith("$") else right.value
        text = self.random.choice([" ", ""]).join([bracketed(left, level), sign, bracketed(right, level + 1)])
        return text, level, int(function(a, min(b, 64) if table is SHIFTS else b))

    def arithmetic(self, width, *rest):
        return self.binary(ARITHMETIC, [width] * 2, *rest)

    def comparison(self, _, *rest):
        return self.binary(COMPARISONS, [self.random.choice(WIDTHS)] * 2, *rest)

    def shift(self, width, *rest):
        return self.binary(SHIFTS, [width, self.random.choice(WIDTHS)], *rest)

    def concatenation(self, width, *rest):
        return self.binary({"@": (5, lambda high, low: high << width // 2 | low)}, [width // 2] * 2, *rest)

    def unary(self, width, *rest):
        sign, function = self.random.choice([("-", operator.neg), ("!", operator.invert)])
        inner = self.term(width, *rest)
        return sign + bracketed(inner, UNARY), UNARY, function(inner.value)

    def cast(self, width, *rest):
        before = self.random.choice(WIDTHS)
        kind = self.random.choice("US" * (before <= width) + "HL" * (before >= width))
        text, _, value = self.term(before, *rest)
        value = signed(value, before) if kind == "S" else value >> before - width if kind == "H" else value
        return f"cast({text}){kind}:reg{width}_t", ATOM, value

    def choice(self, width, *rest):
        test, then, otherwise = (self.term(bits, *rest) for bits in [1, width, width])
        text = f"{bracketed(test, CHOICE + 1)} ? {then.text} : {otherwise.text}"
        return text, CHOICE, then.value if test.value else otherwise.value

    def let(self, width, depth, scope):
        name, bits = self.random.choice(["v", "w_1"]), self.random.choice(WIDTHS)
        bound = self.term(bits, depth, scope)
        body = self.term(width, depth, scope | {name: (bits, bound.value)})
        return f"let {name}:reg{bits}_t = {bound.text} in {body.text}", CHOICE, body.value

    def equation(self):
        width = self.random.choice(WIDTHS)
        term = self.term(width, self.random.randrange(1, 5), {})
        return f"({term.text}) == {term.value}:reg{width}_t"


class Expressions(Case):
    def judge(self, status, parameters, condition):
        words = ["--call", "observe", "--param", parameters[0], "--param", parameters[1], "--jobs", "1"]
        return self.solve(
            status, build("conditions.c"), *words, "--check-condition-at", f"observe:{condition}"
        )

    def test_values_on_numbers(self):
        for seed in range(25):
            with self.subTest(seed):
                made = Generator(seed)
                parameters = [f"u64:{made.number}", f"@hex:{made.memory.hex()}"]
                every = " & ".join(made.equation() for _ in range(80))
                self.judge("found", parameters, every)

    def test_values_on_symbolic_input(self):
        for seed in range(100, 120):
            with self.subTest(seed):
                made = Generator(seed)
                pins = [f"R_RDI == {made.number}:reg64_t"]
                pins += [
                    f"mem[R_RSI + {at}:reg64_t]:reg8_t == {byte}:reg8_t"
                    for at, byte in enumerate(made.memory)
                ]
                pinned, every = " & ".join(pins), " & ".join(made.equation() for _ in range(20))
                inputs = self.judge("found", ["@u64", "@buf:16"], f"{pinned} & {every}")["inputs"]
                self.assertEqual(inputs["params"], [hex(made.number), made.memory.hex()])
                self.judge("unreachable", ["@u64", "@buf:16"], f"{pinned} & !({every})")

    def test_an_error_points_at_its_column(self):
        # The arrow is not a part of the condition.
        for marked, cause in {
            "→": "expected a value, but found the end",
            "R_EAX →!= R_EBX": "Vine writes != as <>",
            "true →&& true": "Vine writes && as &",
            "R_EAX →= R_EBX": "Vine writes = as ==",
            "R_EAX == 42→": "expected a type",
            "R_EAX == 42:→int": "expected reg1_t",
            "R_AL == →256:reg8_t": "does not fit in a reg8_t",
            "R_RAX == →0x10000000000000000:reg64_t": "up to 64 bits",
            "R_EAX == →2Ah:reg32_t": "in decimal or after 0x",
            "R_EAX →== R_RBX": "a reg32_t and a reg64_t",
            "→R_RAX:reg32_t == R_EBX": "R_RAX is a reg64_t, not a reg32_t",
            "→R_EXA == R_EAX": "x86_64 has no register R_EXA",
            "→cc_op == R_RAX": "no register cc_op",
            " →R_EAX + R_EBX": "the whole is a reg32_t",
            "(true→": 'expected ")"',
            "true→)": "expected an operator",
            "mem[R_RSP]→ == R_AL": "expected a type",
            "mem[R_RSP]→:reg1_t": "whole bytes",
            "cast(R_EAX)→U:reg8_t": "use H or L",
            "cast(R_AL)→H:reg16_t": "use U or S",
            "cast(R_AL)→X:reg16_t": "expected U, S, H or L",
            "R_RAX →@ R_RBX": "no type holds",
            "R_AL →? true : false": "is a reg8_t, not a reg1_t",
            "true →? R_AL : false": "a reg8_t and a reg1_t",
            "let v:reg8_t = →true in true": "the value is a reg1_t",
            "let →mem:reg1_t = true in true": "expected a name",
            "(let v:reg1_t = true in v) & →v": "no register v",
            "true &\t→\x1b": 'found "\\x1b"',
            "(" * 200 + "→" + "(" * 9000 + "true": "nests more than 200",
            "!" * 200 + "→" + "!" * 9000 + "true": "nests more than 200",
        }.items():
            with self.subTest(marked[:50]):
                before, after = marked.split("→")
                done = clew(
                    "solve", build("conditions.c"), "--check-condition-at", f"observe:{before}{after}"
                )
                message, shown, mark = done.stderr.decode().splitlines()
                before += after[: len(after) - len(after.lstrip())]
                self.assertEqual(done.returncode, 2)
                self.assertIn(f"column {len(before) + 1} ", message)
                self.assertIn(cause, message)
                self.assertTrue(shown[len(mark) - 1 :].startswith(ascii(after.lstrip()[:3])[1:-1]), shown)

    def test_length_is_limited_but_not_by_depth(self):
        chain = "R_EDI" + "+R_EDI" * 9999
        self.assertEqual(
            self.judge("found", ["@u8", "0"], f"{chain} == 30000:reg32_t")["inputs"]["params"][0], "0x3"
        )
        too_long = f"observe:{chain}+{chain}"
        self.assert_refused("at most 65536", "solve", build("conditions.c"), "--check-condition-at", too_long)


if __name__ == "__main__":
    unittest.main()
