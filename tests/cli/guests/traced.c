// It needs no library, so every emulator runs just the same instructions. Its loop is hot, has branches that
// follow no pattern, and stores across the ends of pages, where generated code gives up in mid-block.
char area[3 * 4096] __attribute__((aligned(4096)));
unsigned state = 1;

__attribute__((noipa)) unsigned step(unsigned by) {
  state = state * 1664525 + by;
  if (state >> 30 == 1) __builtin_memcpy(area + 4094, &state, sizeof state);
  return state >> 28;
}

__attribute__((noipa)) unsigned descend(unsigned depth) {
  if (depth == 0) return step(3);
  const unsigned below = descend(depth - 1);
  return below + step(below);
}

void start(void) {
  unsigned sum = 0;
  for (unsigned i = 0; i < 20000; ++i) sum += step(i) % 3 ? 1 : step(5);
  sum += descend(2);
  sum += descend(3);
#if defined(__x86_64__)
  __asm__ volatile("syscall" : : "a"(60), "D"(sum & 0), "S"(sum));
#elif defined(__i386__)
  __asm__ volatile("int $0x80" : : "a"(1), "b"(sum & 0), "c"(sum));
#else
  __asm__ volatile("mov x8, 93; mov x0, 0; svc 0" : : "r"(sum));
#endif
}
