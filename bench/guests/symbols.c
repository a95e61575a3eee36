// A libFuzzer harness around Debian's stb: it counts the identifiers of a C file in a hash table. With FIXED,
// it follows Clew's advice.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STB_DS_IMPLEMENTATION
#define STB_C_LEXER_IMPLEMENTATION
#include <stb/stb_c_lexer.h>
#include <stb/stb_ds.h>

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
#ifdef FIXED
  stbds_rand_seed(0x31415926);
#endif
  struct {
    char* key;
    int value;
  }* counts = NULL;
  char store[256];
  stb_lexer lexer;
  sh_new_strdup(counts);
  stb_c_lexer_init(&lexer, (const char*)data, (const char*)data + size, store, sizeof store);
  while (stb_c_lexer_get_token(&lexer) && lexer.token != CLEX_parse_error)
    if (lexer.token == CLEX_id) {
      const int count = shget(counts, lexer.string);
      count == 3 ? shdel(counts, lexer.string) : shput(counts, lexer.string, count + 1);
    }
  shfree(counts);
  return 0;
}

int main(void) {
#ifdef __AFL_LOOP
  static uint8_t input[1 << 16];
  while (__AFL_LOOP(100000)) {
    memset(input, 0, sizeof input);
    const ssize_t size = read(0, input, sizeof input - 1);
    LLVMFuzzerTestOneInput(input, size < 0 ? 0 : size);
  }
#endif
  return 0;
}
