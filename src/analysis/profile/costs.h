// What a profile counts, and the hardware that it counts it on.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace clew {

/// Replaces the least recently used line of a set. A TLB is one whose lines are pages.
struct CacheShape {
  uint64_t size = 0; ///< in bytes
  uint32_t ways = 0;
  uint32_t line = 0;
};

struct Hardware {
  CacheShape i1{32 << 10, 8, 64}, d1{32 << 10, 8, 64};
  std::optional<CacheShape> l2, l3; ///< between those and the last level
  CacheShape ll{8 << 20, 16, 64};
  uint32_t tlb_entries = 64, tlb_ways = 4; ///< of each of the two, for code and for data
  uint32_t page_size = 4096;

  CacheShape tlb() const { return {uint64_t{tlb_entries} * page_size, tlb_ways, page_size}; }
  /// Throws `UserError` unless it can be built.
  void check() const;
};

/// By callgrind's names. Each level has misses of fetches, reads and writes, in that order.
enum class Event : uint8_t {
  // clang-format off
  Ir, Dr, Dw, I1mr, D1mr, D1mw, I2mr, D2mr, D2mw, I3mr, D3mr, D3mw, ILmr, DLmr, DLmw, ITLBm, DTLBm, PageFaults
  // clang-format on
};
inline constexpr std::string_view event_names[] = {"Ir",   "Dr",   "Dw",   "I1mr",  "D1mr",  "D1mw",
                                                   "I2mr", "D2mr", "D2mw", "I3mr",  "D3mr",  "D3mw",
                                                   "ILmr", "DLmr", "DLmw", "ITLBm", "DTLBm", "PageFaults"};

/// What has a best and a worst case. `CacheMisses` miss in every level.
enum class Metric : uint8_t {
  Instructions,
  L1Misses,
  L2Misses,
  L3Misses,
  CacheMisses,
  TlbMisses,
  PageFaults
};
inline constexpr std::string_view metric_names[] = {"instructions", "l1_misses",  "l2_misses",  "l3_misses",
                                                    "cache_misses", "tlb_misses", "page_faults"};
inline constexpr size_t metric_count = std::size(metric_names);
constexpr std::string_view name_of(Metric metric) { return metric_names[static_cast<int>(metric)]; }
constexpr std::string_view name_of(Event event) { return event_names[static_cast<int>(event)]; }

/// Those that the hardware has.
std::vector<Metric> metrics_of(const Hardware& hardware);
std::vector<Event> events_of(const Hardware& hardware);

struct Costs {
  std::array<uint64_t, std::size(event_names)> counts{};

  uint64_t& operator[](Event event) { return counts[static_cast<int>(event)]; }
  uint64_t operator[](Event event) const { return counts[static_cast<int>(event)]; }
  uint64_t operator[](Metric metric) const;
  Costs& operator+=(const Costs& other);
  Costs& operator-=(const Costs& other);
  bool operator==(const Costs&) const = default;
};

} // namespace clew
