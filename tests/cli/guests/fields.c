// Parsers that cut their input into fields first, and check those afterwards. The first argument says which,
// and the second where the input comes from.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <netinet/in.h>
#include <sys/socket.h>
#endif

static int pairs(char* line) {
  int is_admin = 0, level = 0;
  for (char* pair = strtok(line, "&\n"); pair; pair = strtok(NULL, "&\n")) {
    char* value = strchr(pair, '=');
    if (!value) return 0;
    *value++ = 0;
    if (strcmp(pair, "user") == 0)
      is_admin = strcmp(value, "admin") == 0;
    else if (strcmp(pair, "level") == 0)
      level = atoi(value);
    else
      return 0;
  }
  return is_admin && level == 9001;
}

static int command(char* line) {
  char* words[8];
  int count = 0;
  for (char* word = strtok(line, " \n"); word && count < 8; word = strtok(NULL, " \n")) words[count++] = word;
#ifdef HAS_EXTRA
  void extra(void);
  if (count == 3) extra();
#endif
  return count == 5 && strcmp(words[0], "set") == 0 && strcmp(words[1], "interface") == 0 &&
         strcmp(words[2], "eth0") == 0 && strcmp(words[3], "mtu") == 0 && atoi(words[4]) == 9000;
}

/// No comparison shows either factor.
static int product(char* line) {
  const char *name = strtok(line, ":"), *first = strtok(NULL, ":"), *second = strtok(NULL, ":"),
             *kind = strtok(NULL, "\n");
  if (!kind || strcmp(name, "release") != 0 || strcmp(kind, "candidate") != 0) return 0;
  const int a = atoi(first), b = atoi(second);
  return a > 1 && b > 1 && a < 1000 && b < 1000 && a * b == 541 * 863;
}

__attribute__((noipa)) static void consider(const char* word, const char* hint) {}

static int echo(char* line) {
  for (char* word = strtok(line, " \n"); word; word = strtok(NULL, " \n")) {
    consider(word, "WIN");
    if (strcmp(word, "say") == 0 && (word = strtok(NULL, " \n"))) puts(word);
  }
  return 0;
}

static int receive(char* line, size_t size, int is_stream) {
#ifdef _WIN32
  return 0;
#else
  const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(7000)};
  int peer = socket(AF_INET, is_stream ? SOCK_STREAM : SOCK_DGRAM, 0);
  if (bind(peer, (const struct sockaddr*)&address, sizeof address) != 0) return 0;
  if (is_stream && listen(peer, 1) == 0) peer = accept(peer, NULL, NULL);
  return recv(peer, line, size - 1, 0) > 0;
#endif
}

static char* take_input(const char* source, char* argument) {
  static char line[128];
  if (strcmp(source, "argument") == 0) return argument;
  if (strcmp(source, "variable") == 0) return getenv("QUERY");
  if (strcmp(source, "connection") == 0 || strcmp(source, "datagram") == 0)
    return receive(line, sizeof line, source[0] == 'c') ? line : NULL;
  return fgets(line, sizeof line, strcmp(source, "file") == 0 ? fopen("query", "r") : stdin);
}

int main(int count, char** words) {
  char* line = take_input(count > 2 ? words[2] : "", words[count - 1]);
  const char mode = words[1][0];
  // The engine cannot write into a symbolic file, as it can into a guess.
  if (mode == 'e' && count > 2) fputs("seen\n", fopen("query", "a")), fflush(NULL);
  if (line && (mode == 'k' ? pairs : mode == 'c' ? command : mode == 'p' ? product : echo)(line)) puts("WIN");
  return 0;
}
