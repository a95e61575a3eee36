#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace clew {

/// What a programmer writes to a chip.
struct MemoryContents {
  std::map<uint64_t, std::string> runs; ///< by address; they neither overlap nor touch
  std::optional<uint64_t> entry;

  /// False if there are other bytes there already.
  bool add(uint64_t address, std::string_view bytes);
};

/// Whether the file's name or its first record says so. It may still be damaged.
bool is_intel_hex(std::string_view text, std::string_view name);
/// Throws `UserError`, which calls the file `name` and gives the line.
MemoryContents read_intel_hex(std::string_view text, std::string_view name);

} // namespace clew
