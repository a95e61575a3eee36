// Names that C++ mangles.
#include <cstdio>

namespace bank {
struct Vault {
  __attribute__((noipa)) void open(int) const { std::puts("int"); }
  __attribute__((noipa)) void open(const char*) const { std::puts("text"); }
};

template <class T>
__attribute__((noipa)) T twice(T value) {
  std::puts("twice");
  return value + value;
}
} // namespace bank

int main() {
  const int choice = std::getchar();
  if (choice == 'i') bank::Vault().open(1);
  if (choice == 't') bank::Vault().open("");
  if (choice == '2') bank::twice(1L);
}
