// Marks a key and writes it to the vault's device; with an argument, it checks that or crashes.
#include <clew/guest.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) void accept_word(void) { puts("accepted"); }

// Standard input comes by another call than read, or has been replaced with a pipe that it is copied to.
static void check_input(const char* way) {
  char word[3] = {0};
  int ends[2];
  if (strcmp(way, "pread") == 0 && pread(0, word, 2, 0) != 2) return;
  if (strcmp(way, "pipe") == 0) {
    if (read(0, word, 2) != 2 || pipe(ends) != 0 || write(ends[1], word, 2) != 2 || dup2(ends[0], 0) != 0)
      return;
    if (!fgets(word, sizeof word, stdin)) return;
  }
  if (strcmp(word, "ok") == 0) accept_word();
}

int main(int count, char** words) {
  char key[3] = {'a', 'b', 'c'};
  if (count > 1) {
    if (strcmp(words[1], "ok") == 0) accept_word();
    if (count > 2) check_input(words[2]);
    if (words[1][0] == '#') return *(volatile int*)(size_t)(8 * count);
    return words[1][0] == '7' ? 7 : 0;
  }
  const int vault = open("/dev/vault", O_WRONLY);
  clew_snapshot();
  clew_symbolic(key, sizeof key, "key");
  return write(vault, key, sizeof key) != sizeof key;
}
