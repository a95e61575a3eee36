#include "analysis/profile/caches.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace clew::profiling {
namespace {

/// The bit of a page fault if this is the first touch, and otherwise 0.
uint32_t touch_page(CacheContents& contents, uint64_t page) {
  using Pages = CacheContents::Pages;
  const uint64_t group = page / 64, bit = uint64_t{1} << page % 64;
  const std::vector<Pages>& known = contents.pages ? *contents.pages : contents.pages.edit();
  const auto found = std::ranges::lower_bound(known, group, {}, &Pages::group);
  const bool has_group = found != known.end() && found->group == group;
  if (has_group && (found->touched & bit)) return 0;
  const auto place = found - known.begin();
  std::vector<Pages>& pages = contents.pages.edit();
  if (!has_group) pages.insert(pages.begin() + place, {group, 0});
  pages[place].touched |= bit;
  return bit_of(Event::PageFaults);
}

} // namespace

Caches::Level::Level(CacheShape shape, Event first_event, bool is_filtered)
    : ways(shape.ways), line_bits(std::countr_zero(shape.line)),
      group_bits(std::bit_width(most_ways / ways) - 1), set_mask(shape.size / shape.line / ways - 1),
      event(first_event), newest_lines(is_filtered ? set_mask + 1 : 0) {}

[[gnu::always_inline]] inline bool Caches::Level::misses(CacheContents::Cache& cache, uint64_t line) {
  const uint64_t set = line & set_mask;
  if (!newest_lines.empty() && std::exchange(newest_lines[set], line) == line) return false;
  if (!cache) cache.edit().resize((set_mask >> group_bits) + 1);
  const size_t group = set >> group_bits, start = (set - (group << group_bits)) * ways;
  const uint64_t tag = line + 1;
  if (const Sets* shared = (*cache)[group].get(); shared && shared->lines[start] == tag) return false;
  uint64_t* const lines = &cache.edit()[group].edit().lines[start];
  uint64_t older = tag;
  for (uint32_t way = 0, count = ways; way < count; ++way)
    if ((older = std::exchange(lines[way], older)) == tag) return false;
  return true;
}

inline bool Caches::Level::misses(CacheContents::Cache& cache, uint64_t first, uint64_t last) {
  bool has_missed = false;
  uint64_t line = first >> line_bits;
  do has_missed |= misses(cache, line);
  while (line++ < last >> line_bits);
  return has_missed;
}

Caches::Caches(const Hardware& hardware)
    : levels_{{hardware.tlb(), Event::ITLBm, true},
              {hardware.tlb(), Event::DTLBm, true},
              {hardware.i1, Event::I1mr, true},
              {hardware.d1, Event::I1mr, true}} {
  if (hardware.l2) levels_.emplace_back(*hardware.l2, Event::I2mr, false);
  if (hardware.l3) levels_.emplace_back(*hardware.l3, Event::I3mr, false);
  levels_.emplace_back(hardware.ll, Event::ILmr, false);
  forget();
}

void Caches::forget() {
  for (Level& level : levels_) std::ranges::fill(level.newest_lines, ~uint64_t{0});
}

unsigned Caches::finest_line_bits() const {
  return std::ranges::min_element(levels_, {}, &Level::line_bits)->line_bits;
}

uint32_t Caches::refer(CacheContents& contents, Use use, uint64_t first, uint64_t last) {
  const size_t side = use == Use::Fetch ? 0 : 1;
  uint32_t events = 0;
  if (Level& pages = levels_[side]; pages.misses(contents.caches[side], first, last)) {
    events = bit_of(pages.event);
    for (const uint64_t end : {first, last}) events |= touch_page(contents, end >> pages.line_bits);
  }
  if (!first_level(use).misses(contents.caches[2 + side], first, last)) return events;
  uint32_t misses = bit_of(Event::I1mr);
  for (size_t level = first_shared;
       level < levels_.size() && levels_[level].misses(contents.caches[level], first, last); ++level)
    misses |= bit_of(levels_[level].event);
  return events | misses << static_cast<int>(use);
}

} // namespace clew::profiling
