#pragma once

#include <string>
#include <vector>

namespace clew::net {

/// The packets whose every listed field has one of the listed values.
using SetRow = std::vector<std::pair<std::string, std::vector<std::string>>>;

constexpr size_t most_rows = 32;

/// A union of rows.
struct SetText {
  std::vector<SetRow> rows;
  bool is_whole = true; ///< otherwise the set has more than is listed
};

} // namespace clew::net
