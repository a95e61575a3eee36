#pragma once

#include "analysis/profile/costs.h"
#include "base/shared.h"
#include "cpu/access_tape.h"

#include <tuple>

namespace clew::profiling {

using Use = Reference::Use;

constexpr uint32_t bit_of(Event event) { return 1U << static_cast<int>(event); }

inline constexpr uint32_t most_ways = 256;
/// Whole sets, each with its newest line first. A line is kept as its number plus one.
struct Sets {
  std::array<uint64_t, most_ways> lines{};
  bool operator==(const Sets&) const = default;
};

/// What one path has in its caches. Copies share all that they do not change.
struct CacheContents {
  using Cache = Shared<std::vector<Shared<Sets>>>;
  struct Pages {
    uint64_t group; ///< of 64
    uint64_t touched;
    bool operator==(const Pages&) const = default;
  };
  static constexpr size_t most_caches = 7;
  std::array<Cache, most_caches> caches;
  Shared<std::vector<Pages>> pages; ///< sorted
  auto fields() { return std::tie(caches, pages); }
};

/// The hardware at work on the contents of one path at a time.
class Caches {
public:
  /// The newest line of each set of a cache, as far as it is known. To use that line again changes nothing,
  /// and most references do just that.
  struct Newest {
    uint64_t* lines;
    uint64_t set_mask;
    unsigned line_bits;

    bool holds(uint64_t first, uint64_t last) const {
      const uint64_t line = first >> line_bits;
      return ((lines[line & set_mask] ^ line) | (last >> line_bits ^ line)) == 0;
    }
  };

  explicit Caches(const Hardware& hardware);

  /// The contents are now another path's.
  void forget();
  Newest newest_lines(Use use) { return first_level(use).newest(); }
  Newest newest_pages(Use use) { return tlb(use).newest(); }
  /// Refers to the bytes from `first` to `last`, and returns a bit for each `Event` that this causes.
  uint32_t refer(CacheContents& contents, Use use, uint64_t first, uint64_t last);

  /// Addresses that agree above this many bits cost the same.
  unsigned finest_line_bits() const;
  unsigned page_bits() const { return levels_[0].line_bits; }

private:
  struct Level {
    Level(CacheShape shape, Event first_event, bool is_filtered);
    Newest newest() { return {newest_lines.data(), set_mask, line_bits}; }
    bool misses(CacheContents::Cache& cache, uint64_t line);
    /// A reference to two lines is one miss if either is missing.
    bool misses(CacheContents::Cache& cache, uint64_t first, uint64_t last);

    uint32_t ways;
    unsigned line_bits, group_bits;
    uint64_t set_mask;
    Event event;
    std::vector<uint64_t> newest_lines;
  };
  static constexpr size_t first_shared = 4;
  Level& tlb(Use use) { return levels_[use == Use::Fetch ? 0 : 1]; }
  Level& first_level(Use use) { return levels_[use == Use::Fetch ? 2 : 3]; }

  std::vector<Level> levels_;
};

} // namespace clew::profiling
