// crackme: {"success": "Full version", "options": ["--file", "licence.dat:64"]}
// Checks a key file for a magic number, owner and seat records, and a trailing Fletcher checksum.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_SIZE = 4, CHECKSUM_SIZE = 2 };

static int is_valid(const unsigned char* data, long size) {
  if (memcmp(data, "LIC\x02", MAGIC_SIZE) != 0) return 0;
  long end = size - CHECKSUM_SIZE;
  int has_owner = 0, seats = 0;
  for (long offset = MAGIC_SIZE; offset < end;) {
    int tag = data[offset], length = data[offset + 1];
    const unsigned char* value = data + offset + 2;
    offset += 2 + length;
    if (offset > end) return 0;
    if (tag == 'O' && length >= 4)
      has_owner = memcmp(value, "ACME", 4) == 0;
    else if (tag == 'S' && length == 2)
      seats = value[0] << 8 | value[1];
    else
      return 0;
  }
  unsigned low = 0, high = 0;
  for (long i = 0; i < end; i++) {
    low = (low + data[i]) % 255;
    high = (high + low) % 255;
  }
  return has_owner && seats >= 500 && data[end] == low && data[end + 1] == high;
}

int main(void) {
  FILE* file = fopen("licence.dat", "rb");
  if (!file) {
    perror("licence.dat");
    return 1;
  }
  fseek(file, 0, SEEK_END);
  long size = ftell(file);
  fseek(file, 0, SEEK_SET);
  unsigned char* data = size >= 12 && size <= 1024 ? malloc(size) : NULL;
  int valid = data && fread(data, 1, size, file) == (size_t)size && is_valid(data, size);
  free(data);
  fclose(file);
  puts(valid ? "Full version" : "Trial version");
  return !valid;
}
