#pragma once

#include "analysis/profile/caches.h"

#include <memory>

namespace clew::profiling {

/// The first level and the TLBs in a form that generated code can use, for a machine that runs one path. Age
/// is kept as the time of the last use, so a hit is one store, and what is oldest is only worked out for a
/// miss.
class Front {
public:
  /// Null if the hardware or the host does not allow it.
  static std::unique_ptr<Front> create(const Hardware& hardware, Caches& outer);
  Front(const Hardware& hardware, Caches& outer, HitTables* tables);

  HitTables& tables() { return *tables_; }
  /// As `Caches::refer`, at that time.
  uint32_t refer(CacheContents& contents, Use use, uint64_t first, uint64_t last, uint64_t time);
  /// Empties the tables, so that every reference comes to the host.
  void close();

private:
  struct Way {
    uint64_t key = HitTables::no_line; ///< a line or a page
    uint64_t time = 0;                 ///< its entries may have a later one
    uint64_t entered = 0;              ///< a bit for each of its lines that has an entry
  };
  struct Level {
    Level(CacheShape shape, unsigned line_bits);
    unsigned shift; ///< from a line to a key
    uint32_t associativity;
    uint64_t set_mask;
    std::vector<Way> ways;
    std::vector<uint32_t> way_of; ///< by entry
  };
  struct Side {
    HitTables::Entry* entries;
    Level lines, pages;
    void drop(size_t entry);
    template <bool HasOneLine>
    Way& evict(const Level& level, std::span<Way> set);
    template <bool HasOneLine>
    bool misses(Level& level, uint64_t line, uint64_t time);
  };
  struct Unmap {
    void operator()(HitTables* tables) const;
  };

  Caches& outer_;
  std::unique_ptr<HitTables, Unmap> tables_;
  std::vector<Side> sides_;
};

} // namespace clew::profiling
