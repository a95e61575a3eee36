// Three functions whose cost depends on their input. See docs/profiling.md.
#include <string.h>
#include <unistd.h>

void insertion_sort(unsigned char* items, int count) {
  for (int i = 1; i < count; ++i) {
    const unsigned char item = items[i];
    int place = i;
    for (; place > 0 && items[place - 1] > item; --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

// A pattern has letters, . for any of them, and * after either for any number.
int match(const char* pattern, const char* text) {
  if (pattern[0] == 0) return text[0] == 0;
  const int first = text[0] != 0 && (pattern[0] == '.' || pattern[0] == text[0]);
  if (pattern[1] == '*') return match(pattern + 2, text) || (first && match(pattern, text + 1));
  return first && match(pattern + 1, text + 1);
}

int equal_early(const unsigned char* a, const unsigned char* b, int size) {
  for (int i = 0; i < size; ++i)
    if (a[i] != b[i]) return 0;
  return 1;
}

int equal_constant(const unsigned char* a, const unsigned char* b, int size) {
  unsigned char difference = 0;
  for (int i = 0; i < size; ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

int main(void) {
  unsigned char items[7];
  if (read(0, items, sizeof items) != sizeof items) return 1;
  insertion_sort(items, sizeof items);
  return 0;
}
