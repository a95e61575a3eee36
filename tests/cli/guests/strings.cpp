// The C++ library reads what the program has handed it: too far, or too late.
#include <iostream>
#include <string>
#include <unistd.h>

int main() {
  unsigned char in[2];
  if (read(0, in, 2) != 2) return 0;
  char* field = new char[4]();
  std::string text(40, 'x');
  const char* old = text.c_str();
  if (in[0] == 'a') text.append(field, in[1] % 6);
  if (in[0] == 'p') {
    text.append(400, 'y');
    std::cout << old; // NOLINT(clang-analyzer-cplusplus.InnerPointer): that is the bug
  }
  delete[] field;
}
