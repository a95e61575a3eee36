#pragma once

#include "analysis/profile/costs.h"
#include "cpu/access_tape.h"

namespace clew::profiling {

/// A cache that takes many references at a time. Whether and where one hits cannot be predicted, so it does
/// not branch on that.
class BatchCache {
public:
  using Miss = HitTables::Miss;

  explicit BatchCache(CacheShape shape);

  /// Takes what has missed in the level before, and keeps at the front what misses here too.
  std::span<Miss> refer(std::span<Miss> references);

  struct Layout {
    uint64_t* tags; ///< by set, the newest first; each is a line's number plus one
    uint64_t set_mask;
    unsigned line_bits, ways;
    unsigned width; ///< of a set, in tags
  };

private:
  std::span<Miss> without_newest(std::span<Miss> references);

  Layout layout_;
  std::vector<uint64_t> tags_;
  std::vector<uint64_t> newest_; ///< the first tag of each set again, closer together
};

} // namespace clew::profiling
