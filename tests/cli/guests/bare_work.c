// For x86-64, with no C library and a stack of its own: it runs the same code at the same addresses anywhere.
typedef unsigned char Block __attribute__((vector_size(16), aligned(1), may_alias));
typedef unsigned long Word __attribute__((aligned(1), may_alias));

static unsigned char bytes[1 << 22];
static unsigned seed = 1;
char stack[1 << 12];

static unsigned char* anywhere(unsigned within) {
  seed = seed * 1664525 + 1013904223;
  return &bytes[(seed >> 8) % within];
}

// Longer than a small cache for code.
__attribute__((noinline)) static void spread(void) {
#pragma GCC unroll 64
  for (int i = 0; i < 64; ++i) ++*anywhere(40000);
}

void work(void) {
  for (unsigned round = 0; round < 20000; ++round) {
    const unsigned within = 1000U << round % 13;
    *(Word*)anywhere(within) += round;
    const Block block = *(Block*)anywhere(within);
    *(Block*)anywhere(within) = block;
    unsigned char *to = anywhere(within), *from = anywhere(within);
    unsigned long count = round % 5;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    if (round % 16 == 0) spread();
  }
}

__asm__(
    ".globl _start\n_start: lea stack+4096(%rip), %rsp; call work; mov $231, %eax; xor %edi, %edi; syscall");
