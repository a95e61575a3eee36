#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clew {

/// "1 path", or "2 paths".
inline std::string counted(uint64_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

} // namespace clew
