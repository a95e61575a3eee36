// Gets a text in the way that its first argument names, and checks it as its second names.
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char text[64];

static void get_text(char how, char** words) {
  if (how == 'l') fgets(text, 24, stdin);
  if (how == 'w') scanf("%23s", text);
  if (how == 'r') read(0, text, 23);
  if (how == 'a') strncpy(text, words[3], 23);
  if (how == 'c')
    for (int i = 0, next; i < 23 && (next = getchar()) != EOF && next != '\n'; ++i) text[i] = next;
  if (how == 'f') {
    struct stat status;
    if (stat("key", &status) == 0 && status.st_size < 24) fread(text, 1, status.st_size, fopen("key", "r"));
  }
  text[strcspn(text, "\n")] = 0;
}

static int is_good(char check) {
  if (check == 'b') return text[0] == 'A' && text[1] == 0 && (text[2] == 0 || text[2] == 'B');
  if (check == 'l') return strcmp(text, "a") == 0 && getchar() != 'z';

  if (check == 'c') return strcmp(text, "only-me") == 0 || time(0) == 1;
  if (check == 'o') return strcmp(text, "only-me") == 0;
  if (check == 't')
    return strlen(text) == 3 && text[0] == 'k' && text[1] >= '1' && text[1] <= '3' && text[2] == '!';
  int sum = 0, length = 0;
  for (; text[length]; ++length) sum += text[length];
  return length == 10 && sum == 900;
}

int main(int count, char** words) {
  int number = 0;
  if (words[1][0] != 'n') get_text(words[1][0], words);
  if (words[1][0] == 'n' ? scanf("%d", &number) == 1 && number % 1000 == 123 : is_good(words[2][0]))
    puts("good");
}
