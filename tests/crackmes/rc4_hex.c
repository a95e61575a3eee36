// crackme: {"success": "Correct passphrase", "options": []}
// Checks the hexadecimal form of the passphrase after RC4 encryption with a built-in key.
#include <stdio.h>
#include <string.h>

static void swap_bytes(unsigned char* left, unsigned char* right) {
  unsigned char saved = *left;
  *left = *right;
  *right = saved;
}

static void apply_rc4(const char* key, unsigned char* data, size_t length) {
  unsigned char state[256];
  size_t key_length = strlen(key);
  for (int i = 0; i < 256; i++) state[i] = i;
  for (size_t i = 0, j = 0; i < 256; i++) {
    j = (j + state[i] + key[i % key_length]) % 256;
    swap_bytes(&state[i], &state[j]);
  }
  for (size_t position = 0, i = 0, j = 0; position < length; position++) {
    i = (i + 1) % 256;
    j = (j + state[i]) % 256;
    swap_bytes(&state[i], &state[j]);
    data[position] ^= state[(state[i] + state[j]) % 256];
  }
}

int main(void) {
  char passphrase[41], hex[81] = "";
  printf("Passphrase: ");
  if (scanf("%40s", passphrase) != 1) return 1;
  size_t length = strlen(passphrase);
  apply_rc4("lighthouse", (unsigned char*)passphrase, length);
  for (size_t i = 0; i < length; i++) sprintf(hex + 2 * i, "%02x", (unsigned char)passphrase[i]);
  if (strcmp(hex, "7eb0ba28ea537dd3a880e76d96") != 0) {
    puts("Nope");
    return 1;
  }
  puts("Correct passphrase");
  return 0;
}
