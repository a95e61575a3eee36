"""Writes random C programs whose inputs are few enough to try them all.

`PROGRAM all STEP` writes the 32-bit result of every STEP-th input. `PROGRAM TARGET` reads an input, and
prints WIN if its result is TARGET. Every access is in bounds, every loop ends and no divisor is zero."""

import string

NUMBER_FORMATS = ["%d", "%x", "%03u", "%c"]
INTEGERS = [f"{sign}int{bits}_t" for sign in ("u", "") for bits in (8, 16, 32, 64)]
INTERESTING = [0, 1, 2, 3, 7, 8, 10, 15, 31, 48, 65, 127, 128, 255, 256, 0x7FFF, 0xFFFF, 2**31, 2**32 - 1]
ALPHABETS = ["01", "019", "0123456789", "-+ 07", "abAB", "a\0", "0x1f\0", " \n\ta5", "az{`\x80\xff", ",.e1-"]
COMBINATIONS = 2**14

FRAME = string.Template(r"""
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIZE $size
static const struct { unsigned count; unsigned char values[256]; } domains[SIZE] = {$domains};
static const uint8_t table[64] = {$table};
static struct {
  union { uint8_t bytes[64]; int16_t halves[32]; uint32_t words[16]; int64_t longs[8]; } cells;
  struct { unsigned small : 3; int middle : 11; unsigned large : 17; } fields;
  char text[32], copy[32];
  unsigned char in[SIZE];
} g;

static uint32_t rotate(uint32_t x, unsigned n) { return x << (n & 31) | x >> (-n & 31); }
static int32_t whole(double x) { return x > -1e9 && x < 1e9 ? (int32_t)x : -1; }
static long offset(const char* p) { return p ? p - g.text : -1; }
static int sign(int x) { return (x > 0) - (x < 0); }
$functions

__attribute__((noinline, noclone)) uint32_t compute(const unsigned char* input) {
  memset(&g, 0, sizeof g);
  memcpy(g.in, input, SIZE);
  memcpy(g.text, input, SIZE);
  return $entry;
}

int main(int argc, char** argv) {
  unsigned char input[SIZE];
  if (argc == 3) {
    for (unsigned number = 0; number < $combinations; number += atoi(argv[2])) {
      for (unsigned i = 0, rest = number; i < SIZE; rest /= domains[i++].count)
        input[i] = domains[i].values[rest % domains[i].count];
      printf("%x\n", compute(input));
    }
    return 0;
  }
  if (read(0, input, SIZE) != SIZE) return 1;
  $guard
  if (compute(input) == strtoul(argv[1], 0, 16)) puts("WIN");
  return 0;
}
""")


def listed(numbers):
    return ", ".join(map(str, numbers))


class Program:
    def __init__(self, rng):
        self.rng = rng
        self.has_text, self.has_floats = rng.random() < 0.35, rng.random() < 0.15
        self.domains, self.combinations = [], 1
        for _ in range(rng.choice([1, 2, 2, 3, 4, 6, 8, 12])):
            if (domain := self.domain()) and self.combinations * len(domain) <= COMBINATIONS:
                self.domains.append(domain)
                self.combinations *= len(domain)
        self.size = len(self.domains)
        self.callees, self.variables, self.counters = [], [], []
        functions = [self.function(f"f{number}") for number in range(rng.randint(1, 3))]
        self.source = FRAME.substitute(
            size=self.size,
            domains=", ".join(f"{{{len(domain)}, {{{listed(domain)}}}}}" for domain in self.domains),
            table=listed(rng.choices(range(256), k=64)),
            functions="\n".join(functions),
            entry=f"{self.callees[-1]}(g.in[0], g.in[SIZE - 1]){rng.choice(['', '', ' & 0xff', ' % 1000'])}",
            combinations=self.combinations,
            guard="\n  ".join(map(self.guard, range(self.size))),
        )

    def domain(self):
        rng = self.rng
        if self.has_text:
            return [ord(letter) for letter in rng.choice(ALPHABETS)]
        count = rng.choice([2, 3, 4, 10, 16, 64, 256])
        if count <= 4:
            return rng.sample(range(256), count)
        first = rng.randrange(257 - count)
        return list(range(first, first + count))

    def guard(self, index):
        domain, byte = self.domains[index], f"input[{index}]"
        if domain == list(range(domain[0], domain[-1] + 1)):
            return f"if ({byte} < {domain[0]} || {byte} > {domain[-1]}) return 1;"
        return f"if (!({' | '.join(f'({byte} == {value})' for value in domain)})) return 1;"

    def constant(self):
        rng = self.rng
        number = rng.choice(
            [*INTERESTING, *rng.choice(self.domains)[:8], rng.getrandbits(rng.choice([8, 32, 63]))]
        )
        return f"{number}{rng.choice(['', 'u']) if number < 2**31 else 'u' if number < 2**32 else 'ull'}"

    def place(self, depth):
        rng, index = self.rng, self.expression(depth - 1)
        return rng.choice(
            [
                *rng.choices(self.variables, k=6),
                f"g.cells.bytes[{index} & 63]",
                f"g.cells.halves[{index} & 31]",
                f"g.cells.words[{index} & 15]",
                f"g.cells.longs[{index} & 7]",
                f"local[{index} & 7]",
                f"g.fields.{rng.choice(['small', 'middle', 'large'])}",
            ]
        )

    def expression(self, depth):
        rng = self.rng
        if depth <= 0 or rng.random() < 0.15:
            byte = f"g.in[{rng.randrange(self.size)}]"
            return rng.choice(
                [self.constant(), byte, byte, *rng.choices(self.variables + self.counters, k=3)]
            )
        a, b, kind = self.expression(depth - 1), self.expression(depth - 1), rng.choice(INTEGERS)
        if self.has_text and rng.random() < 0.25:
            return self.text_expression(a)
        if self.has_floats and rng.random() < 0.25:
            real = rng.choice(["float", "double", "double", "long double"])
            sum_ = f"(({real})({kind}){a} {rng.choice('+-*/')} ({real}){rng.uniform(-9, 9):.2f})"
            return rng.choice([f"whole({sum_})", f"({sum_} {rng.choice(['<', '>=', '=='])} ({real}){b})"])
        wide = rng.choice(["uint32_t", "int32_t", "uint64_t", "int64_t"])
        divisor = rng.choice([f"(({b} & 255) + 1)", rng.randint(2, 1000)])
        counting = rng.choice(["popcount", "clz", "ctz", "parity", "bswap32", "bswap64"])
        checked = rng.choice(["add", "sub", "mul"])
        return rng.choice(
            [
                *(f"({a} {operator} {b})" for operator in "+-^&|*"),
                f"({a} {rng.choice('+-^&|*')} {self.constant()})",
                f"({a} {rng.choice(['<', '<=', '==', '!=', '&&', '||'])} {b})",
                f"(({wide}){a} {rng.choice(['<<', '>>'])} {rng.choice([f'({b} & 31)', rng.randrange(32)])})",
                f"(({wide}){a} {rng.choice('/%')} {divisor})",
                f"({kind}){a}",
                f"({rng.choice('-~!')}{a})",
                f"({self.condition(depth - 1)} ? {a} : {b})",
                f"table[{a} & 63]",
                f"g.in[(unsigned){a} % SIZE]",
                self.place(depth),
                f"rotate({a}, {b})",
                f"__builtin_{counting}({a} | 256)",
                f"__builtin_{checked}_overflow(({wide}){a}, ({wide}){b}, &({wide}){{0}})",
            ]
        )

    def text_expression(self, number):
        rng = self.rng
        text = f"g.text + {rng.choice([0, 0, 1, f'({number} & 3)'])}"
        word = "".join(f"\\{rng.choice(domain):03o}" for domain in self.domains[: rng.randint(1, 4)])
        letter = rng.choice(rng.choice(self.domains))
        return rng.choice(
            [
                f"strlen({text})",
                f"strnlen({text}, {number} & 7)",
                f'sign({rng.choice(["strcmp", "strcasecmp"])}({text}, "{word}"))',
                f"sign({rng.choice(['strncmp', 'memcmp'])}({text}, g.copy, {number} & 7))",
                f"offset({rng.choice(['strchr', 'strrchr'])}({text}, {letter}))",
                f"offset(memchr({text}, {letter}, {number} & 15))",
                f'offset({rng.choice(["strstr", "strpbrk"])}({text}, "{word}"))',
                f'{rng.choice(["strspn", "strcspn"])}({text}, "{word}")',
                f"{rng.choice(['strtol', 'strtoul'])}({text}, 0, {rng.choice([0, 8, 10, 16])})",
                f"atoi({text})",
                f"!{rng.choice(['isalpha', 'isdigit', 'isspace', 'ispunct', 'isxdigit'])}({number} & 255)",
                f"{rng.choice(['toupper', 'tolower'])}({number} & 255)",
            ]
        )

    def condition(self, depth):
        rng, a = self.rng, self.expression(depth)
        return rng.choice(
            [
                f"({a} & {1 << rng.randrange(8)})",
                f"({a} {rng.choice(['<', '>', '==', '!='])} {self.expression(depth - 1)})",
                f"((uint8_t){a} {rng.choice('<>')} {rng.choice(rng.choice(self.domains))})",
            ]
        )

    def block(self, depth):
        return "{ " + " ".join(self.statement(depth) for _ in range(self.rng.randint(1, 3))) + " }"

    def loop(self, depth):
        rng, counter = self.rng, f"i{len(self.counters)}"
        bound = rng.choice([rng.randint(2, 9), "SIZE", f"(int)({self.expression(1)} & {rng.choice([3, 7])})"])
        self.counters.append(counter)
        leave = f"if {self.condition(1)} {rng.choice(['break', 'continue'])};" * (rng.random() < 0.3)
        body = self.block(depth - 1)
        self.counters.pop()
        return f"for (int {counter} = 0, end = {bound}; {counter} < end; ++{counter}) {{ {leave} {body} }}"

    def text_statement(self):
        rng, number, variable = self.rng, self.expression(1), self.rng.choice(self.variables)
        conversion = rng.choice(["%d", "%u", "%x", "%i", "%2d", " %o"])
        return rng.choice(
            [
                "strcpy(g.copy, g.text);",
                f"strncpy(g.copy, g.text, {number} & 15);",
                f"g.text[{number} & 7] = {self.expression(1)};",
                f'{variable} += snprintf(g.copy, 16, "{rng.choice(NUMBER_FORMATS)}", (uint8_t){number});',
                f'{{ int n = 5, count = sscanf(g.text, "{conversion}", &n); {variable} += n * 4 + count; }}',
            ]
        )

    def statement(self, depth):
        rng, variable = self.rng, self.rng.choice(self.variables)
        kinds = ["assign"] * 5 + ["memory", "vector"] + ["call"] * 2 * bool(self.callees)
        kinds += ["text"] * 2 * self.has_text + ["if", "if", "loop", "loop", "switch", "return"] * (depth > 0)
        match rng.choice(kinds):
            case "assign":
                return f"{self.place(2)} {rng.choice(['', '', '+', '-', '^', '|'])}= {self.expression(3)};"
            case "memory":
                target, size = f"g.cells.bytes + ({self.expression(1)} & 31)", f"{self.expression(1)} & 15"
                source = rng.choice(["g.cells.bytes + 9", "table", "g.text"])
                return rng.choice(
                    [f"memmove({target}, {source}, {size});", f"memset({target}, {variable}, {size});"]
                )
            case "vector":
                array, count = rng.choice([("bytes", 64), ("halves", 32), ("words", 16), ("longs", 8)])
                cell = f"g.cells.{array}[k]"
                step = rng.choice(
                    [
                        f"{cell} {rng.choice('+^-')}= table[k] {rng.choice('+&*')} seed",
                        f"{variable} += {cell} {rng.choice(['>', '==', '^'])} table[k]",
                        f"{cell} = {cell} < seed ? seed : {cell} >> 1",
                    ]
                )
                return f"for (int k = 0, seed = (uint8_t){self.expression(1)}; k < {count}; ++k) {step};"
            case "call":
                choices = ", ".join(rng.choices(self.callees, k=2))
                callee = rng.choice(
                    [
                        self.callees[-1],
                        f"(uint32_t (*[])(int, unsigned)){{{choices}}}[{self.expression(1)} & 1]",
                    ]
                )
                return f"{variable} ^= {callee}({self.expression(1)}, {self.expression(1)});"
            case "text":
                return self.text_statement()
            case "if":
                otherwise = f" else {self.block(depth - 1)}" if rng.random() < 0.5 else ""
                return f"if {self.condition(2)} {self.block(depth - 1)}{otherwise}"
            case "loop":
                return self.loop(depth)
            case "switch":
                cases = " ".join(
                    f"case {label}: {self.block(0)} {'break;' * (rng.random() < 0.8)}"
                    for label in rng.sample(range(8), rng.randint(2, 6))
                )
                return f"switch ({self.expression(1)} & 7) {{ {cases} }}"
        return f"if {self.condition(2)} return {self.expression(2)};"

    def function(self, name):
        rng, declarations = self.rng, []
        self.variables = ["a", "b"]
        for number in range(rng.randint(1, 4)):
            declarations.append(f"{rng.choice(INTEGERS)} v{number} = {self.expression(0)};")
            self.variables.append(f"v{number}")
        body = [self.statement(2) for _ in range(rng.randint(2, 5))]
        parts = [*self.variables, "local[1]", "g.cells.words[2]", "g.fields.middle", "g.copy[1]"]
        result = " + ".join(f"{part} * {2 * n + 1}u" for n, part in enumerate(rng.sample(parts, 4)))
        self.callees.append(name)
        lines = [*declarations, "int local[8] = {a, 1, b};", *body, f"return {result};"]
        attribute = rng.choice(["", "__attribute__((noinline)) "])
        return f"{attribute}static uint32_t {name}(int a, unsigned b) {{\n  " + "\n  ".join(lines) + "\n}"
