"""Random expressions, each with the value that Python's own arithmetic gives it.

Run as a program, this prints what the real claripy makes of them.
"""

import json
import math
import operator
import random
import struct
import sys

WIDTHS = (1, 3, 8, 8, 16, 24, 32, 32, 40, 64, 64, 65, 100, 128, 200)
FLOATS = (0.0, 1.0, -1.5, 0.1, 2.5, 1e10, -3e-5, 123456.789, 1e30, math.inf)


def signed(number, width):
    return number - (number >> (width - 1) << width)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def rotated(a, count, width):
    return a << count % width | a >> (width - count % width)


def narrowed(number):
    try:
        return struct.unpack("f", struct.pack("f", number))[0]
    except OverflowError:
        return math.copysign(math.inf, number)


# Each row: how claripy `c` builds it, and its value on numbers of `w` bits.
PLAIN = [operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor]
DIVISIONS = [
    (lambda c, a, b: a // b, lambda a, b, w: a // b),
    (lambda c, a, b: a % b, lambda a, b, w: a % b),
    (lambda c, a, b: a.SDiv(b), lambda a, b, w: quotient(signed(a, w), signed(b, w))),
    (lambda c, a, b: a.SMod(b), lambda a, b, w: a - b * quotient(signed(a, w), signed(b, w))),
]
SHIFTS = [
    (lambda c, a, b: a << b, lambda a, b, w: a << min(b, w)),
    (lambda c, a, b: a >> b, lambda a, b, w: signed(a, w) >> min(b, w)),
    (lambda c, a, b: c.LShR(a, b), lambda a, b, w: a >> min(b, w)),
    (lambda c, a, b: c.RotateLeft(a, b), rotated),
    (lambda c, a, b: c.RotateRight(a, b), lambda a, b, w: rotated(a, -b, w)),
]
RELATIONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
SIGNED_RELATIONS = [("SLT", operator.lt), ("SLE", operator.le), ("SGT", operator.gt), ("SGE", operator.ge)]


class Builder:
    """Each method returns an expression and its value. Leaves are constants, or symbols listed in `pins`."""

    def __init__(self, claripy, seed, symbolic):
        self.c, self.random, self.symbolic, self.pins = claripy, random.Random(seed), symbolic, []

    def number(self, width):
        edges = [0, 1, -1, 1 << (width - 1), (1 << 64) - 1, width, self.random.randrange(width)]
        return self.random.choice(edges + [self.random.getrandbits(width)] * 5) % (1 << width)

    def leaf(self, width):
        number = self.number(width)
        constant = self.c.BVV(number, width)
        if self.random.random() < 0.3 or not self.symbolic:
            return constant, number
        symbol = self.c.BVS("x", width)
        self.pins.append((symbol, constant))
        return symbol, number

    def bits(self, width, depth):
        if depth <= 0:
            return self.leaf(width)
        makers = [
            self.plain,
            self.plain,
            self.divide,
            self.shift,
            self.slice,
            self.join,
            self.choose,
            self.unary,
        ]
        expression, value = self.random.choice([*makers, self.of_float])(width, depth - 1)
        return expression, value % (1 << width)

    def plain(self, width, depth):
        apply, (a, x) = self.random.choice(PLAIN), self.bits(width, depth)
        number = self.random.choice([1, -1]) * self.number(width)
        b, y = self.random.choice([self.bits(width, depth)] * 3 + [(number, number), (a, x)])
        return (apply(a, b), apply(x, y)) if self.random.random() < 0.5 else (apply(b, a), apply(y, x))

    def divide(self, width, depth):
        (build, compute), (a, x), (b, y) = (
            self.random.choice(DIVISIONS),
            self.bits(width, depth),
            self.leaf(width),
        )
        return (build(self.c, a, b), compute(x, y, width)) if y else (a, x)

    def shift(self, width, depth):
        (build, compute), (a, x), (b, y) = (
            self.random.choice(SHIFTS),
            self.bits(width, depth),
            self.leaf(width),
        )
        # The real claripy folds these as if they shifted by 0, so only expressions of constants have them.
        if self.symbolic and b.concrete and (y >= width or width > 64):
            return a, x
        return build(self.c, a, b), compute(x, y, width)

    def slice(self, width, depth):
        whole = self.random.choice([other for other in (*WIDTHS, width) if other >= width])
        (a, x), low = self.bits(whole, depth), self.random.randint(0, whole - width)
        return a[low + width - 1 : low], x >> low

    def join(self, width, depth):
        if width == 1:
            return self.leaf(1)
        extra = self.random.randrange(1, width)
        (a, x), (b, y) = self.bits(width - extra, depth), self.bits(extra, depth)
        return self.random.choice(
            [
                (self.c.Concat(a, b), x << extra | y),
                (a.zero_extend(extra), x),
                (self.c.SignExt(extra, a), signed(x, width - extra)),
            ]
        )

    def unary(self, width, depth):
        a, x = self.bits(width, depth)
        choices = [(~a, ~x), (-a, -x)]
        if width % 8 == 0:
            swapped = int.from_bytes(x.to_bytes(width // 8, "big"), "little")
            choices += [(a.reversed, swapped), (self.c.Concat(*a.chop(8)[::-1]), swapped)]
            choices += [(a.get_byte(0).zero_extend(width - 8), swapped & 0xFF)]
        return self.random.choice(choices)

    def choose(self, width, depth):
        (condition, holds), (a, x), (b, y) = (
            self.condition(depth),
            self.bits(width, depth),
            self.bits(width, depth),
        )
        return self.c.If(condition, a, b), x if holds else y

    def condition(self, depth):
        kind = self.random.randrange(6 if depth else 4)
        if kind >= 4:
            (a, x), (b, y) = self.condition(depth - 1), self.condition(depth - 1)
            return self.random.choice([(self.c.And(a, b), x and y), (a | b, x or y), (self.c.Not(a), not x)])
        relation, (name, signed_relation) = (
            self.random.choice(RELATIONS),
            self.random.choice(SIGNED_RELATIONS),
        )
        width = self.random.choice((32, 64) if kind == 3 else WIDTHS)
        make = self.floating if kind == 3 else self.bits
        (a, x), (b, y) = make(width, depth), make(width, depth)
        if kind == 2:
            return getattr(a, name)(b), signed_relation(signed(x, width), signed(y, width))
        return relation(a, b), relation(x, y)

    def floating(self, width, depth):
        """Doubles are wide enough that rounding their results again gives exactly those of floats."""
        sort, fit = (self.c.FSORT_FLOAT, narrowed) if width == 32 else (self.c.FSORT_DOUBLE, float)
        kind = self.random.randrange(5) if depth else 0
        if kind == 0:
            number = fit(self.random.choice(FLOATS))
            raw = int.from_bytes(struct.pack(">f" if width == 32 else ">d", number), "big")
            zero, zeros = self.leaf(width)
            return (zero ^ (raw ^ zeros)).raw_to_fp(), number
        if kind == 1:
            size, is_signed = (
                self.random.choice((8, 32) if width == 32 else (32, 64)),
                self.random.random() < 0.5,
            )
            a, x = self.bits(size, depth - 1)
            return a.val_to_fp(sort, is_signed), fit(float(signed(x, size) if is_signed else x))
        if kind == 2:
            a, x = self.floating(96 - width, depth - 1)
            return abs(a).to_fp(sort), fit(abs(x))
        (a, x), (b, y) = self.floating(width, depth - 1), self.floating(width, depth - 1)
        apply = self.random.choice([operator.add, operator.sub, operator.mul] + [operator.truediv] * (y != 0))
        return apply(a, b), fit(apply(x, y))

    def of_float(self, width, depth):
        a, x = self.floating(width if width in (32, 64) else 64, depth)
        if width in (32, 64) and x == x and self.random.random() < 0.5:
            return a.raw_to_bv(), int.from_bytes(struct.pack(">f" if width == 32 else ">d", x), "big")
        if width <= 64 and abs(x) < 2 ** (width - 1) - 1:
            return a.val_to_bv(width), round(x)
        return self.leaf(width)


def build(claripy, seed, symbolic):
    """An expression, its value, and the symbols with their constants."""
    builder = Builder(claripy, seed, symbolic)
    return *builder.bits(builder.random.choice(WIDTHS), 3), builder.pins


def substituted(claripy, seed):
    expression, _, pins = build(claripy, seed, True)
    for symbol, constant in pins:
        expression = expression.replace(symbol, constant)
    return expression.concrete_value


def solved(claripy, seed):
    expression, _, pins = build(claripy, seed, True)
    solver = claripy.Solver()
    solver.add([symbol == constant for symbol, constant in pins])
    return solver.eval(expression, 2)


if __name__ == "__main__":
    try:
        import claripy
    except ModuleNotFoundError:
        from angr import claripy
    print(json.dumps([solved(claripy, seed) for seed in range(int(sys.argv[1]))]))
