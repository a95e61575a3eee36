#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clew {

/// What an analysis knows of where its goals lie in the program.
struct Bearing {
  uint64_t start = 0, end = 0;     ///< of the program in memory
  std::vector<uint64_t> roots;     ///< the functions that it starts in, most telling first
  std::vector<uint64_t> functions; ///< that symbols name
  std::vector<uint64_t> places;    ///< to reach
  std::vector<std::string> texts;  ///< to print
};

} // namespace clew
