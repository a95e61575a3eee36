"""The lanes of a search, judged by running the real program on every input."""

import collections
import os
import random
import subprocess
import unittest

from harness import SCRATCH, TRIPLETS, Case, build, emulator, libraries, run_answer

SEEDS = int(os.environ.get("CLEW_SEEDS", "24"))

FRAME = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define KEEP __asm__ volatile("")
#define HIDE(x) __asm__ volatile("" : "+r"(x))
static const unsigned char table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
__attribute__((noinline)) static unsigned compute(const unsigned char* in) {
  unsigned a = 1, b = 2, c = 3;
  unsigned char cells[8] = {0};
  %(body)s
}
int main(int count, char** words) {
  unsigned char in[%(size)d], noise[40];
  if (count == 1) {
    for (int all = 0; all < 65536; ++all) {
      for (unsigned i = 0; i < sizeof in; ++i) in[i] = %(byte)s;
      printf("%%u\\n", compute(in));
    }
    return 0;
  }
  const unsigned wanted = atoi(words[1]), noisy = count > 2 ? sizeof noise : 0;
  if (read(0, in, sizeof in) != sizeof in || read(0, noise, noisy) != noisy) return 1;
  volatile int unused = 0;
  for (unsigned i = 0; i + 3 < noisy; ++i)
    if (noise[i] == 'x') ++unused;
  const unsigned result = compute(in);
  for (unsigned i = sizeof noise - 3; i < noisy; ++i)
    if (noise[i] == 'x') ++unused;
  return result == wanted ? 42 : 1;
}
"""


def statement(dice, depth):
    name, other, byte = dice.choice("abc"), dice.choice("abc"), f"in[{dice.randrange(2)}]"
    number = dice.randrange(1, 9)
    if depth == 0:
        return dice.choice(
            [
                f"{name} += {number};",
                f"{name} ^= {other} + {number};",
                f"{name} += {byte} & {number};",
                f"{name} += table[{other} & 7];",
                f"cells[{name} & 7] = {number};",
                f"{name} += cells[{other} & 7];",
            ]
        )
    test = dice.choice(
        [f"{byte} >> {number - 1} & 1", f"{byte} < {number * 28}", f"({name} & 3) == {number & 3}"]
    )
    first, second = statement(dice, depth - 1), statement(dice, dice.randrange(depth))
    kind = dice.choice(["unsigned", "unsigned char", "int", "unsigned long"])
    return dice.choice(
        [
            f"if ({test}) {{ KEEP; {first} }} else {{ {second} }}",
            f"if ({test}) {{ KEEP; {first} }} {second}",
            f"for (int i = 0; i < 4; ++i) if ({byte} >> i & 1) {{ KEEP; {statement(dice, 0)} }} {second}",
            f"for ({kind} i = 0; i < ({byte} & 31); i += {number % 3 + 1}) "
            f"{{ {name} += {number}; HIDE({name}); }}",
            f"for ({kind} i = {byte} & 15; i != 0; --i) {{ KEEP; {statement(dice, 0)} }}",
        ]
    )


def bit_program(dice):
    """Branches and loops on two bytes."""
    body = "\n  ".join(statement(dice, 2) for _ in range(2))
    body += "return (a ^ b * 3 ^ c * 5 ^ cells[1] ^ cells[6] << 2) & 1023;"
    return FRAME % {"body": body, "size": 2, "byte": "all >> 8 * i"}


def word_program(dice):
    """Tells only a, b, c and the rest apart. It looks back at bytes, and has dead variables."""

    def action():
        name, other = dice.choice("abc"), dice.choice("abc")
        earlier = dice.choice(["in[0]", "in[i / 2]", "in[i]"])
        return dice.choice(
            [
                f"{name} += {dice.randrange(1, 4)};",
                f"{name} = {other};",
                f"{name} = {name} * 3 & 7;",
                f"cells[{name} & 7] = 1;",
                f"if ({earlier} == 'b') {{ KEEP; {name} += {earlier}; }}",
                f"if ({other} == {dice.randrange(2, 7)}) {{ KEEP; {name} ^= 5; }}",
            ]
        )

    cases = " else ".join(f"if (in[i] == '{letter}') {{ KEEP; {action()} {action()} }}" for letter in "abc")
    late = dice.choice(["", f"if (in[{dice.randrange(6)}] == 'a') {{ KEEP; a += c; }}"])
    result = dice.choice(["a", "a + b", "a * 2 + cells[3]", "b > 6 ? a : c"])
    body = f"for (int i = 0; i < 6; ++i) {cases}\n  {late} return ({result}) & 1023;"
    return FRAME % {"body": body, "size": 6, "byte": '"abc-"[all >> 2 * i & 3]'}


def only(lane):
    lanes = ["merging", "pruning", "new-values", "directed", "repeating", "each-input", "guessing"]
    return [word for other in lanes if other != lane for word in ["--no-lane", other]]


class Generated(Case):
    def check(self, seed, make, searches):
        dice = random.Random(seed)
        source, program = SCRATCH / f"made{seed}.c", SCRATCH / f"made{seed}"
        source.write_text(make(dice))
        arch = ["x86_64", "mips", "arm", "aarch64", "powerpc", "riscv64", "s390x", "i686"][seed % 8]
        subprocess.run([f"{TRIPLETS[arch]}-gcc", "-w", f"-O{seed % 3}", source, "-o", program], check=True)
        results = [int(line) for line in subprocess.check_output([*emulator(arch), program]).split()]
        possible = sorted(set(results))
        impossible = sorted({number ^ 1 << bit for number in possible for bit in range(10)} - set(possible))
        rarest = collections.Counter(results).most_common()[-1][0]
        for wanted in [rarest, dice.choice(possible), *dice.sample(impossible, min(1, len(impossible)))]:
            for options in searches:
                with self.subTest(seed=seed, wanted=wanted, options=options):
                    # Noise gives 2^40 paths, so that only a lane can finish.
                    arguments = [str(wanted)] + ([] if "--no-merge" in options else ["noisy"])
                    words = [
                        "--stdin",
                        "48",
                        "--find-exit",
                        "42",
                        "--timeout",
                        "120",
                        "--jobs",
                        "1",
                        *options,
                    ]
                    status = "found" if wanted in possible else "unreachable"
                    result = self.solve(status, program, *words, *libraries(arch), "--", *arguments)
                    if status == "found":
                        self.assertEqual(run_answer(program, result["inputs"], emulator(arch)).returncode, 42)

    def test_merging_and_summaries_agree_with_trying_every_input(self):
        for seed in range(SEEDS):
            self.check(seed, bit_program, [["--no-merge"], []])

    def test_pruning_agrees_with_trying_every_input(self):
        for seed in range(SEEDS):
            self.check(seed, word_program, [only("pruning")])


class Directed(Case):
    def test_the_text_is_found_among_commands_that_explode(self):
        for index, arch in enumerate(TRIPLETS):
            with self.subTest(arch=arch):
                program = build("shop.c", ["-O2 -s", "-O0"][index % 2], arch)
                words = [
                    "--stdin",
                    "200",
                    "--find-output",
                    "vault swings",
                    "--timeout",
                    "60",
                    *only("directed"),
                ]
                result = self.solve("found", program, *words, *libraries(arch))
                self.assertIn(b"vault swings", run_answer(program, result["inputs"], emulator(arch)).stdout)

    def test_a_place_is_found_too(self):
        program = build("shop.c", "-O1")
        result = self.solve("found", program, "--stdin", "200", "--find", "announce", "--timeout", "60")
        self.assertIn(b"vault swings", run_answer(program, result["inputs"]).stdout)

    def test_a_stuck_search_names_what_forks_most(self):
        words = ["--stdin", "60", "--find-exit", "42", "--no-merge", "--", "too many"]
        forks = r"forks were in balance, most often at balance\S+ \([^)]*explosions.c:1[25]\)"
        queries = "the solver's work went into the queries at balance"
        self.assert_at_time_limit(f"{forks}.*{queries}", build("explosions.c", "-O0 -g"), *words)


class Repeating(Case):
    def test_numbers_that_are_checked_after_parsing(self):
        for flags, arch in [("-O0", "x86_64"), ("-O2", "x86_64"), ("-O1", "aarch64")]:
            with self.subTest(flags=flags, arch=arch):
                program = build("dashed_numbers.c", flags, arch)
                words = ["--find-output", "Registered", "--timeout", "120", *only("repeating")]
                result = self.solve("found", program, *words, *libraries(arch))
                self.assertEqual(
                    run_answer(program, result["inputs"], emulator(arch)).stdout, b"Registered\n"
                )


class Explosions(Case):
    def search(self, status, kind, flags, arch="x86_64"):
        program = build("explosions.c", flags, arch)
        words = ["--stdin", "200", "--find-exit", "42", "--timeout", "90", *libraries(arch)]
        result = self.solve(status, program, *words, "--", kind)
        if status == "found":
            self.assertEqual(run_answer(program, result["inputs"], emulator(arch)).returncode, 42)

    def test_found(self):
        for kind in ["balance", "rotate", "stride", "lock", "cipher"]:
            for flags, arch in [
                ("-O0", "x86_64"),
                ("-O2", "x86_64"),
                ("-O2", "aarch64"),
                ("-O1", "mips"),
                ("-O2", "powerpc"),
            ]:
                with self.subTest(kind=kind, flags=flags, arch=arch):
                    self.search("found", kind, flags, arch)

    def test_a_small_input_is_tried_whole(self):
        self.search("found", "hail", "-O2")

    def test_merging_does_not_turn_checked_bytes_into_an_echo(self):
        program = build("explosions.c", "-O0")
        result = self.solve("found", program, "--stdin", "60", "--find-output", "abbabaabbaab", "--", "echo")
        self.assertEqual(run_answer(program, result["inputs"]).stdout, b"abbabaabbaab")

    def test_stand_ins_take_merged_data(self):
        program = build("merged_libc.c", "-O0")
        for kind in ["token", "file"]:
            with self.subTest(kind):
                result = self.solve(
                    "found", program, "--no-libs", "--stdin", "14", "--find-exit", "42", "--", kind
                )
                self.assertEqual(run_answer(program, result["inputs"]).returncode, 42)

    def test_unreachable(self):
        for kind in ["too many", "odd"]:
            for flags in ["-O0", "-O2"]:
                with self.subTest(kind=kind, flags=flags):
                    self.search("unreachable", kind, flags)


if __name__ == "__main__":
    unittest.main()
