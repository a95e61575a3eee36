// Firmware that does what a test puts in action.h with a byte from its port, and then says "done".
#define WORD(address) (*(volatile unsigned*)(address))
#define STATUS WORD(0x40004400)
#define DATA WORD(0x40004404)
#define AIRCR WORD(0xe000ed0c)
#define CCR WORD(0xe000ed14)
#define RUN(text)                                                                                            \
  __asm__ volatile(".syntax unified\n" text : : "l"(0x20000100 + (key == 'k')) : "r0", "r1", "cc")

void reset(void) {
  unsigned key = DATA & 0xff;
#if __has_include("action.h")
#include "action.h"
#endif
  for (const char* text = "done"; *text; ++text) DATA = (unsigned char)*text;
  for (;;) {
  }
}

__attribute__((section(".vectors"), used)) static const void* const vectors[2] = {(void*)0x20005000, reset};
