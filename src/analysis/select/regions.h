#pragma once

#include "analysis/engine.h"

namespace clew {

/// Some of the code in memory.
class CodeRegion {
public:
  /// What the names mean: functions, source files, modules and ranges. Throws `UserError`.
  static CodeRegion named(const Engine& engine, std::span<const Module> modules,
                          std::span<const std::string> names);
  /// All but the C and C++ libraries.
  static CodeRegion own(std::span<const Module> modules);

  bool holds(uint64_t address) const {
    const auto after = std::ranges::upper_bound(ranges_, address, {}, &AddressRange::start);
    return after != ranges_.begin() && after[-1].holds(address);
  }

private:
  void join_neighbours();

  std::vector<AddressRange> ranges_; ///< disjoint, by address
};

} // namespace clew
