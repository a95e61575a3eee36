"""The lanes of a search, judged by running the real program on every input."""

import collections
import random
import subprocess
import unittest

from harness import SCRATCH, TRIPLETS, Case, build, emulator, libraries, run_answer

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
  %s
  return (a ^ b * 3 ^ c * 5 ^ cells[1] ^ cells[6] << 2) & 1023;
}
int main(int count, char** words) {
  unsigned char in[2], noise[40];
  if (count == 1) {
    for (int all = 0; all < 65536; ++all) in[0] = all, in[1] = all >> 8, printf("%%u\\n", compute(in));
    return 0;
  }
  const unsigned wanted = atoi(words[1]), noisy = count > 2 ? sizeof noise : 0;
  if (read(0, noise, noisy) != noisy || read(0, in, 2) != 2) return 1;
  volatile int unused = 0;
  for (unsigned i = 0; i < noisy; ++i)
    if (noise[i] == 'x') ++unused;
  return compute(in) == wanted ? 42 : 1;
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


class Generated(Case):
    def test_verdicts_are_those_of_trying_every_input(self):
        for seed in range(24):
            dice = random.Random(seed)
            source, program = SCRATCH / f"made{seed}.c", SCRATCH / f"made{seed}"
            source.write_text(FRAME % "\n  ".join(statement(dice, 2) for _ in range(2)))
            arch = ["x86_64", "mips", "arm", "aarch64", "powerpc", "riscv64", "s390x", "i686"][seed % 8]
            subprocess.run(
                [f"{TRIPLETS[arch]}-gcc", "-w", f"-O{seed % 3}", source, "-o", program], check=True
            )
            results = [int(line) for line in subprocess.check_output([*emulator(arch), program]).split()]
            possible = sorted(set(results))
            impossible = sorted(
                {number ^ 1 << bit for number in possible for bit in range(10)} - set(possible)
            )
            rarest = collections.Counter(results).most_common()[-1][0]
            for wanted in [rarest, dice.choice(possible), *dice.sample(impossible, min(1, len(impossible)))]:
                # Noise gives 2^40 paths, so that only the merging lane can finish.
                for options, arguments in [(["--no-merge"], []), ([], ["noisy"])]:
                    with self.subTest(seed=seed, wanted=wanted, options=options):
                        status = "found" if wanted in possible else "unreachable"
                        words = [
                            "--stdin",
                            "42",
                            "--find-exit",
                            "42",
                            "--timeout",
                            "120",
                            "--jobs",
                            "1",
                            *options,
                        ]
                        result = self.solve(
                            status, program, *words, *libraries(arch), "--", str(wanted), *arguments
                        )
                        if status == "found":
                            self.assertEqual(
                                run_answer(program, result["inputs"], emulator(arch)).returncode, 42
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

    def test_unreachable(self):
        for kind in ["too many", "odd"]:
            for flags in ["-O0", "-O2"]:
                with self.subTest(kind=kind, flags=flags):
                    self.search("unreachable", kind, flags)


if __name__ == "__main__":
    unittest.main()
