"""Times the building of claripy's expressions. Run it with angr's Python, and through `python -m clew`."""

import importlib
import math
import time
import timeit

SETUP = "x, y, byte, text = BVS('x', 32), BVS('y', 32), BVS('b', 8), BVS('t', 256); c, d = x == 1, y < x"
CASES = [
    "x + 1",
    "x ^ y",
    "x == 5",
    "x[7:0]",
    "x.reversed",
    "BVV(5, 32)",
    "If(c, x, y)",
    "And(c, d)",
    "LShR(x, 3)",
    "Concat(x, byte)",
    "byte.zero_extend(24)",
    "text.chop(8)",
    "text.get_byte(3)",
    "BVS('s', 32)",
    "BVS('s', 256)",
    # Every term here is new.
    "h = BVS('h', 32)\nfor i in range(20): h = (h * 33 + i) ^ LShR(h, 3)",
]


def main() -> None:
    names = dict(vars(importlib.import_module("angr.claripy")))
    logarithms = 0.0
    for case in CASES:
        runs = 500 if "\n" in case else 10_000
        seconds = min(timeit.repeat(case, SETUP, time.process_time, 3, runs, names)) / runs
        logarithms += math.log(seconds)
        print(f"{seconds * 1e9:9.0f} ns  {case!r}")
    print(f"{math.exp(logarithms / len(CASES)) * 1e9:9.0f} ns  geometric mean")


if __name__ == "__main__":
    main()
