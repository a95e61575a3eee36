// crackme: {"success": "Unlocked", "options": []}
// Checks eight characters after four XTEA cycles, with a key that is right only when no debugger is attached.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

static uint32_t key[4] = {0x1badb002, 0x8badf00d, 0x0d15ea5e, 0xfee1dead};

// The first request succeeds and the second fails, unless ptrace is hooked or a debugger is there.
__attribute__((constructor)) static void finish_key(void) {
  if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) key[0] ^= 0x1337;
  if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == -1) key[3] += 0x42;
}

static void encipher(uint32_t block[2]) {
  uint32_t sum = 0;
  for (int cycle = 0; cycle < 4; cycle++) {
    block[0] += (((block[1] << 4) ^ (block[1] >> 5)) + block[1]) ^ (sum + key[sum & 3]);
    sum += 0x9e3779b9;
    block[1] += (((block[0] << 4) ^ (block[0] >> 5)) + block[0]) ^ (sum + key[(sum >> 11) & 3]);
  }
}

int main(void) {
  static const uint32_t expected[2] = {0xfd3695d0, 0xb9099e65};
  uint32_t block[2];
  puts("Enter the code:");
  if (read(STDIN_FILENO, block, sizeof block) != sizeof block) return 1;
  encipher(block);
  int matches = memcmp(block, expected, sizeof block) == 0;
  puts(matches ? "Unlocked" : "Still shut");
  return !matches;
}
