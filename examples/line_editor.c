// A line editor whose cursor starts in the middle of 512 bytes. A backslash moves it back, even out of the
// buffer and onto the cursor itself, and a certain top byte there unlocks the program. See docs/fuzzball.md.
#include <stdint.h>
#include <stdio.h>

struct {
  unsigned char* volatile cursor;
  unsigned char line[512];
} editor;

int main(void) {
  editor.cursor = editor.line + sizeof editor.line / 2;
  for (int key; (key = getchar()) != EOF;) {
    if (key == '\n') {
      fwrite(editor.line, 1, sizeof editor.line, stdout);
    } else if (key == '\\') {
      --editor.cursor;
    } else if ((uintptr_t)editor.cursor >> (8 * sizeof(uintptr_t) - 8) == 0xca) {
      puts("Unlocked");
      return 0;
    } else if (editor.cursor < editor.line + sizeof editor.line) {
      unsigned char* place = editor.cursor++;
      *place = key;
    }
  }
  return 1;
}
