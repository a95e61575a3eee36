// crackme: {"success": "Access granted", "options": ["--", "@sym:32"]}
// Checks the Base64 encoding of the argument against a stored string.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char* encode_base64(const unsigned char* data, size_t length) {
  static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char* encoded = malloc((length + 2) / 3 * 4 + 1);
  if (!encoded) exit(2);
  char* next = encoded;
  for (size_t i = 0; i < length; i += 3) {
    unsigned triple = data[i] << 16;
    if (i + 1 < length) triple |= data[i + 1] << 8;
    if (i + 2 < length) triple |= data[i + 2];
    *next++ = alphabet[triple >> 18];
    *next++ = alphabet[(triple >> 12) & 63];
    *next++ = i + 1 < length ? alphabet[(triple >> 6) & 63] : '=';
    *next++ = i + 2 < length ? alphabet[triple & 63] : '=';
  }
  *next = '\0';
  return encoded;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "Usage: %s PASSWORD\n", argv[0]);
    return 2;
  }
  char* encoded = encode_base64((const unsigned char*)argv[1], strlen(argv[1]));
  int matches = strcmp(encoded, "MHBlbl9zM3NhbWVfbjB3IQ==") == 0;
  free(encoded);
  puts(matches ? "Access granted" : "Access denied");
  return !matches;
}
