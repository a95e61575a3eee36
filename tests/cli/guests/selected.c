// Units in their environments. The first argument says which one runs.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline, weak))

volatile int sink, status, secret;
unsigned char input[16];
volatile unsigned char shared[4];

APART void win(void) { _exit(42); }

/// Has a path for each set of odd bytes.
APART void audit(const unsigned char* bytes, int count) {
  for (int i = 0; i < count; ++i)
    if (bytes[i] & 1) ++sink;
}

APART int stepping(void) {
  audit(input, 12);
  if (input[3] != 'K') return 1;
  audit(input + 4, 8);
  if (input[7] != 'e') return 2;
  if (input[3] + input[9] == 'K' + 'y') win();
  return 3;
}

APART int kind_of(int byte) {
  if (byte == '#') return ++sink, 7;
  return 0;
}

APART int hidden(void) {
  if (kind_of(input[0]) == 7) win();
  return 1;
}

APART int careless(void) {
  char* volatile copy = malloc(8);
  copy[0] = 1;
  free(copy);
  unsigned char header[4] = {0, 0, 0, 0}, length = 0;
  // It takes a short read for the end of the file, after which nothing more can come.
  if (read(0, header, sizeof header) < (ssize_t)sizeof header && read(0, &length, 1) == 1 && header[0] != 0)
    abort();
  return 0;
}

APART int careful(void) {
  char* volatile copy = malloc(8);
  if (!copy) return errno == ENOMEM ? 1 : (abort(), 0);
  copy[0] = 1;
  free(copy);
  unsigned char header[4] = {0, 0, 0, 0}, length = 0;
  size_t have = 0;
  for (ssize_t got = 1; got != 0 && have < sizeof header; have += got)
    if ((got = read(0, header + have, sizeof header - have)) < 0) return 2;
  if (have < sizeof header && read(0, &length, 1) == 1 && header[0] != 0) abort();
  return 0;
}

APART int sensor(void) { return 1; }

APART int sensing(void) {
  const int level = sensor();
  if (level == 77) win();
  return level > 100 ? 2 : 1;
}

struct Request {
  int kind;
  const char* name;
  struct {
    unsigned short length;
    unsigned char flags[2];
  } header;
};

APART struct Request* parse(void) {
  struct Request* request = calloc(1, sizeof *request);
  char line[32];
  if (!fgets(line, sizeof line, stdin) || strcmp(line, "GET /index\n") != 0) exit(9);
  request->name = "index";
  return request;
}

APART int serve(int verbose, struct Request* request) {
  if (request->kind == 1234 && request->header.length == 77 && request->name[0] == 'i') win();
  return verbose;
}

APART int touching(void) {
  if (input[0] == 'a') return 1;
  if (input[0] == 'b') return secret + 2;
  return 3;
}

APART int weigh(int first, int second) {
  if (first > 5) ++sink;
  if (second > 5) return ++sink, 2;
  return 1;
}

APART int polling(void) {
  for (int i = 0; i < 100; ++i) ++sink;
  if (input[0] == 'p')
    while (!status) {
    }
  return 1;
}

APART int fetching(void) {
  if (shared[0] != 'L') return 1;
  return shared[1] < 4 ? input[shared[1]] : 2;
}

APART int indexing(void) {
  audit(input, 1);
  unsigned char* volatile block = calloc(1, 1);
  const int byte = block[input[0] & 1];
  free(block);
  return byte;
}

APART int calling(void) {
  for (int i = 0; i < 3; ++i)
    if (input[i] == 'c') sensor();
  return 0;
}

int main(int count, char** words) {
  const char* name = count > 1 ? words[1] : "";
  if (strcmp(name, "careless") == 0) return careless();
  if (strcmp(name, "careful") == 0) return careful();
  if (strcmp(name, "sensing") == 0) return sensing();
  if (strcmp(name, "serve") == 0) return serve(1, parse());
  if (read(0, input, sizeof input) < 0) return 9;
  shared[0] = input[0];
  shared[1] = input[1];
  if (strcmp(name, "stepping") == 0) return stepping();
  if (strcmp(name, "hidden") == 0) return hidden();
  if (strcmp(name, "guarded") == 0) return input[5] == 'G' ? hidden() : 9;
  if (strcmp(name, "touching") == 0) return touching();
  if (strcmp(name, "polling") == 0) return polling();
  if (strcmp(name, "fetching") == 0) return fetching();
  if (strcmp(name, "indexing") == 0) return indexing();
  if (strcmp(name, "calling") == 0) return calling();
  audit(input, sizeof input);
  return 0;
}
