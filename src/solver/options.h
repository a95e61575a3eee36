#pragma once

#include <cstdint>
#include <string>

namespace clew {

struct SolverOptions {
  bool slicing = true;
  bool caches = true;
  bool value_sets = true;
  bool algebra = true;
  bool numeric_search = true;
  /// Without the bit-blaster, Z3 gets what the other links leave.
  bool bit_blaster = true;
  /// Asks Z3 every query as well, and throws `std::logic_error` if it disagrees.
  bool cross_check = false;
  /// Where to write each slow query as SMT-LIB; nowhere if empty.
  std::string slow_query_folder;
  /// A program and its arguments. It reads SMT-LIB on standard input, and is asked before any search of
  /// Clew's own and in place of Z3.
  std::string command;
  /// A query is slow once it has cost this many conflicts.
  uint64_t slow_query_conflicts = 10'000;
};

} // namespace clew
