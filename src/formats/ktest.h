// KLEE's test files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clew {

struct KTest {
  struct Object {
    std::string name;
    std::string bytes;
  };
  std::vector<std::string> arguments; ///< with the program's name
  std::vector<Object> objects;
};

std::string write_ktest(const KTest& test);
/// Throws `UserError`, which calls the file `name`, if it is damaged.
KTest read_ktest(std::string_view bytes, std::string_view name);

} // namespace clew
