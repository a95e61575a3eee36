"""Writes C programs from a seed, in any size, so that nothing can have been tuned to them."""

import random
from collections.abc import Callable

FRAME = """#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static unsigned char in[{size}];
{declarations}
int main(void) {{
  if (read(0, in, sizeof in) != sizeof in) return 1;
  {body}
  puts("WIN");
#ifdef ABORT_AT_GOAL
  abort();
#endif
  return 0;
}}
"""


def table(name: str, numbers: list[int]) -> str:
    return f"static const unsigned {name}[] = {{{', '.join(map(str, numbers))}}};\n"


def serial(size: int, chance: random.Random) -> str:
    """Each byte changes a running state, and the first wrong one ends the program."""
    factor, shift, state = chance.randrange(3, 999, 2), chance.randint(3, 9), chance.getrandbits(32)
    body = f"""unsigned state = {state}u;
  for (unsigned i = 0; i < sizeof in; i++) {{
    state = (state ^ state >> {shift}) * {factor} + in[i];
    if ((state & 0xfff) != wanted[i]) return 1;
  }}"""
    wanted = []
    for byte in chance.choices(range(33, 127), k=size):
        state = ((state ^ state >> shift) * factor + byte) % 2**32
        wanted.append(state & 0xFFF)
    return FRAME.format(size=size, declarations=table("wanted", wanted), body=body)


def equations(size: int, chance: random.Random) -> str:
    """Each equation mixes three bytes from anywhere."""
    key, lines = chance.choices(range(33, 127), k=size), []
    forms: dict[str, Callable[..., int]] = {
        "({0} * {3} + {1} ^ {2})": lambda a, b, c, k: a * k + b ^ c,
        "(({0} ^ {3}) + {1} - {2})": lambda a, b, c, k: (a ^ k) + b - c,
        "({0} * {1} + {2} + {3})": lambda a, b, c, k: a * b + c + k,
        "(({0} & {1}) * {3} - {2})": lambda a, b, c, k: (a & b) * k - c,
    }
    for first in range(size):
        places, factor = [first, *chance.sample(range(size), 2)], chance.randint(2, 99)
        form, value_of = chance.choice(list(forms.items()))
        left = form.format(*(f"in[{place}]" for place in places), factor)
        lines.append(f"if ({left} != {value_of(*(key[place] for place in places), factor)}) return 1;")
    return FRAME.format(size=size, declarations="", body="\n  ".join(lines))


def commands(size: int, chance: random.Random) -> str:
    """A state machine reads a command from each byte. Most transitions lead back."""
    letters = chance.sample(range(97, 123), 6)
    onward = chance.choices(range(len(letters)), k=size)
    following = [
        state + 1 if index == onward[state] else chance.randint(0, state)
        for state in range(size)
        for index in range(len(letters))
    ]
    cases = " ".join(f"case {letter}: command = {index}; break;" for index, letter in enumerate(letters))
    body = f"""unsigned state = 0;
  for (unsigned i = 0, command; i < sizeof in; i++) {{
    switch (in[i]) {{ {cases} default: return 1; }}
    state = following[state * {len(letters)} + command];
    if (state + 2 < i) return 1;
  }}
  if (state != sizeof in) return 1;"""
    return FRAME.format(size=size, declarations=table("following", following), body=body)


def decisions(paths: int, chance: random.Random) -> str:
    """A tree of comparisons of 32 bytes, with that many leaves. Each has code of its own."""

    def tree(leaves: int, fresh: list[int], used: list[int]) -> str:
        if leaves == 1:
            return f"sink = {chance.getrandbits(20)}; return 0;"
        byte, *rest = chance.sample(fresh, len(fresh))
        other = f" {chance.choice('+^-')} in[{chance.choice(used)}]" if used and chance.random() < 0.5 else ""
        test = (
            f"(unsigned char)(in[{byte}]{other}) {chance.choice(['<', '==', '>'])} {chance.randint(9, 240)}"
        )
        left = min(max(round(leaves * chance.uniform(0.3, 0.7)), 1), leaves - 1)
        sides = (tree(count, rest, [*used, byte]) for count in (left, leaves - left))
        return "if ({}) {{ sink = {}; {} }}\n{}".format(test, chance.getrandbits(20), *sides)

    return FRAME.format(size=32, declarations="volatile int sink;", body=tree(paths, list(range(32)), []))


def text(size: int, chance: random.Random) -> str:
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(20_000)]
    return " ".join(chance.choices(words, k=size // 6))[:size]
