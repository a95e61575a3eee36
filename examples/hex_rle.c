// Decodes standard input as PDF's ASCIIHexDecode and then RunLengthDecode do. The result is to start with the
// program's argument. See docs/fuzzball.md.
#include <stdio.h>
#include <string.h>

enum { room = 4096 };
unsigned char text[room], packed[room], plain[room];

// Returns the size of the output, or -1. An odd last digit has a 0 after it.
__attribute__((noipa)) int decode_hex(const unsigned char* in, int size, unsigned char* out) {
  int digits = 0;
  unsigned high = 0;
  for (const unsigned char* end = in + size; in < end && *in != '>'; ++in) {
    if (*in == ' ' || *in == '\t' || *in == '\r' || *in == '\n') continue;
    const unsigned decimal = *in - '0', letter = (*in | 0x20) - 'a';
    if (decimal > 9 && letter > 5) return -1;
    const unsigned digit = decimal <= 9 ? decimal : letter + 10;
    if (digits++ % 2 == 0)
      high = digit << 4;
    else
      *out++ = high | digit;
  }
  if (digits % 2 != 0) *out = high;
  return (digits + 1) / 2;
}

// A code below 128 copies that many bytes and one more, one above it repeats a byte, and 128 is the end.
__attribute__((noipa)) int decode_runs(const unsigned char* in, int size, unsigned char* out) {
  int made = 0;
  for (const unsigned char* end = in + size; in < end && *in != 128;) {
    const int code = *in++;
    if (code < 128) {
      if (code >= end - in || made + code >= room) return -1;
      for (int left = code + 1; left > 0; --left) out[made++] = *in++;
    } else {
      if (in == end || made + 257 - code > room) return -1;
      for (int left = 257 - code; left > 0; --left) out[made++] = *in;
      ++in;
    }
  }
  return made;
}

int main(int count, char** words) {
  const char* wanted = count > 1 ? words[1] : "Follow the thread";
  int size = decode_hex(text, fread(text, 1, room, stdin), packed);
  if (size >= 0) size = decode_runs(packed, size, plain);
  const int matches = size >= (int)strlen(wanted) && memcmp(plain, wanted, strlen(wanted)) == 0;
  puts(matches ? "Recovered" : "No match");
  return !matches;
}
