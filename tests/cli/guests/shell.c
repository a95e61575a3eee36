// A boot loader's prompt, with drivers as vendors write them. With NATIVE, it reads standard input.
#define DRIVER __attribute__((noipa)) static

#ifdef NATIVE
#include <stdio.h>
#include <stdlib.h>
#define put_byte putchar

static int get_byte(void) {
  const int byte = getchar();
  if (byte == EOF) exit(0);
  return byte;
}
#else
DRIVER int has_flag(unsigned mask) { return (*(volatile unsigned*)0x40004400 & mask) != 0; }

DRIVER int get_byte(void) {
  while (!has_flag(0x20)) {
  }
  return *(volatile unsigned*)0x40004404 & 0xff;
}

DRIVER void put_byte(int byte) {
  for (int patience = 1000; !has_flag(0x80);)
    if (--patience == 0) return;
  *(volatile unsigned*)0x40004404 = byte;
}
#endif

static char line[32];

DRIVER void say(const char* text) {
  while (*text) put_byte(*text++);
}

DRIVER void ask(const char* prompt) {
  say(prompt);
  int length = 0;
  for (int byte; (byte = get_byte()) != '\r' && length < 31; line[length++] = byte) put_byte(byte);
  line[length] = 0;
}

DRIVER int is(const char* wanted) {
  const char* given = line;
  while (*given && *given == *wanted) ++given, ++wanted;
  return *given == *wanted;
}

int main(void) {
  for (;;) {
    ask("> ");
    if (is("help")) {
      say("help, login\n");
    } else if (is("login root")) {
      ask("password: ");
      say(is("hunter2-secret") ? "granted\n" : "denied\n");
    }
  }
}

#ifndef NATIVE
void reset(void) { main(); }
__attribute__((section(".vectors"), used)) static const void* const vectors[16] = {(void*)0x20005000, reset};
#endif
