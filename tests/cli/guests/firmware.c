// A lock with a serial port. With NATIVE, the same check reads standard input.
#ifdef NATIVE
#include <stdio.h>
#define get_byte getchar
#define put_byte putchar
#else
#define STATUS (*(volatile unsigned*)0x40004400)
#define DATA (*(volatile unsigned*)0x40004404)

static int get_byte(void) {
  while (!(STATUS & 0x20)) {
  }
  return DATA & 0xff;
}

static void put_byte(int byte) {
  while (!(STATUS & 0x80)) {
  }
  DATA = byte;
}
#endif

unsigned char seed[4] = {3, 1, 4, 1};

static void say(const char* text) {
  while (*text) put_byte(*text++);
}

__attribute__((noipa)) int check(const unsigned char* code) {
  static const unsigned char wanted[] = {0x6c, 0xdd, 0x3e, 0xad, 0xe1, 0x14};
  unsigned char sum = 0;
  for (int i = 0; i < 6; ++i)
    if ((sum += code[i] ^ seed[i % 4]) != wanted[i]) return 0;
  return 1;
}

__attribute__((noipa)) void unlock(void) { say("unlocked\n"); }
__attribute__((noipa)) void never(void) { say("never\n"); }

__attribute__((noipa)) int main(void) {
  unsigned char code[6];
#ifdef INTERRUPTS
  *(volatile unsigned*)0xe000e100 = 1 << 6;
#endif
  say("code? ");
  for (int i = 0; i < 6; ++i) code[i] = get_byte();
  if (check(code)) unlock();
  if (check(code) && code[0] == 'x') never();
  return 0;
}

#ifndef NATIVE
extern char data_start[], data_end[], data_source[];

__attribute__((section(".text.reset"))) void reset(void) {
  for (volatile char *to = data_start, *from = data_source; to < data_end;) *to++ = *from++;
  main();
  for (;;) {
  }
}

#ifdef __thumb__
static void trap(void) {
  for (;;) {
  }
}
__attribute__((section(".vectors"), used)) static const void* const vectors[16] = {(void*)0x20005000, reset,
                                                                                   trap, trap};
#endif
#endif
