// Marks a key and writes it to the vault's device; with an argument, it checks that or crashes.
#include <clew/guest.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) void accept_word(void) { puts("accepted"); }

int main(int count, char** words) {
  char key[3] = {'a', 'b', 'c'};
  if (count > 1) {
    if (strcmp(words[1], "ok") == 0) accept_word();
    if (words[1][0] == '#') return *(volatile int*)(size_t)(8 * count);
    return words[1][0] == '7' ? 7 : 0;
  }
  const int vault = open("/dev/vault", O_WRONLY);
  clew_snapshot();
  clew_symbolic(key, sizeof key, "key");
  return write(vault, key, sizeof key) != sizeof key;
}
