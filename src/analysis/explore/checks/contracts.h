// What the functions of the C library read and write.
#pragma once

#include <span>
#include <string_view>

namespace clew {

struct Contract {
  std::string_view function;
  /// A letter for each argument; see `contracts`.
  std::string_view arguments;
};
std::span<const Contract> contracts();

/// Whether the C++ library passes the program's strings and buffers on to that function.
bool serves_cxx_library(const Contract& contract);

} // namespace clew
