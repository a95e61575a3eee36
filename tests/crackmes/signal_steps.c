// crackme: {"success": "Signal received loud and clear", "options": []}
// Checks a password in signal handlers: one scrambles each character and another compares it.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const unsigned char expected[] = {0x6e, 0x8e, 0xa2, 0xbc, 0x56, 0x29, 0x52, 0xc2, 0x76, 0x80};
static volatile sig_atomic_t current, position, mismatches;

static void scramble(int number) { current = ((current << 3 | current >> 5) + number * position) & 0xff; }

static void compare(int number) {
  mismatches += (current ^ number) != expected[position];
  position++;
}

static void give_up(int number) { _exit(number); }

int main(void) {
  struct sigaction action = {.sa_handler = compare};
  sigemptyset(&action.sa_mask);
  sigaction(SIGTRAP, &action, NULL);
  signal(SIGUSR1, scramble);
  signal(SIGALRM, give_up);
  alarm(30);
  printf("Password: ");
  int character;
  while ((character = getchar()) != EOF && character != '\n' && position < (int)sizeof expected) {
    current = character;
    kill(getpid(), SIGUSR1);
    raise(SIGTRAP);
  }
  int accepted = position == (int)sizeof expected && mismatches == 0;
  puts(accepted ? "Signal received loud and clear" : "Only static");
  return !accepted;
}
