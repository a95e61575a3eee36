#include "analysis/profile/front.h"

#include <algorithm>
#include <bit>
#include <sys/mman.h>

namespace clew::profiling {

constexpr size_t entry_count = HitTables::entry_count;

std::unique_ptr<Front> Front::create(const Hardware& hardware, Caches& outer) {
  for (const CacheShape& shape : {hardware.i1, hardware.d1})
    if (shape.line < sizeof(HitTables::Entry) || shape.line > hardware.page_size ||
        hardware.page_size / shape.line > 64)
      return nullptr;
  void* const low = mmap(nullptr, sizeof(HitTables), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  return low == MAP_FAILED ? nullptr : std::make_unique<Front>(hardware, outer, new (low) HitTables);
}

void Front::Unmap::operator()(HitTables* tables) const { munmap(tables, sizeof *tables); }

Front::Level::Level(CacheShape shape, unsigned line_bits)
    : shift(std::countr_zero(shape.line) - line_bits), associativity(shape.ways),
      set_mask(shape.size / shape.line / shape.ways - 1), ways(shape.size / shape.line), way_of(entry_count) {
}

Front::Front(const Hardware& hardware, Caches& outer, HitTables* tables) : outer_(outer), tables_(tables) {
  for (const CacheShape& shape : {hardware.i1, hardware.d1}) {
    HitTables::Side& side = tables->sides[sides_.size()];
    side.line_bits = std::countr_zero(shape.line);
    sides_.push_back({side.entries, {shape, side.line_bits}, {hardware.tlb(), side.line_bits}});
  }
}

inline void Front::Side::drop(size_t entry) {
  const auto [line, time] = entries[entry];
  if (line == HitTables::no_line) return;
  entries[entry].line = HitTables::no_line;
  for (Level* level : {&lines, &pages}) {
    Way& way = level->ways[level->way_of[entry]];
    way.time = std::max(way.time, time);
    way.entered &= ~(uint64_t{1} << (line - (way.key << level->shift)));
  }
}

/// Which way is found, or is oldest, cannot be predicted, so these do not branch on it.
template <bool HasOneLine>
inline Front::Way& Front::Side::evict(const Level& level, std::span<Way> set) {
  const auto for_entries = [&](const Way& way, auto&& visit) {
    for (uint64_t bits = way.entered; bits != 0; bits &= bits - 1)
      visit(((way.key << level.shift) + std::countr_zero(bits)) % entry_count);
  };
  for (;;) {
    uint64_t least = ~uint64_t{0};
    for (size_t i = 0; i < set.size(); ++i) {
      uint64_t time = set[i].time;
      if constexpr (HasOneLine)
        time = std::max(time, entries[set[i].key % entry_count].time & -set[i].entered);
      least = std::min(least, time * most_ways + i);
    }
    Way& oldest = set[least % most_ways];
    // A page that seems oldest is so, unless one of its lines has been used since.
    if constexpr (!HasOneLine) {
      for_entries(oldest, [&](size_t entry) { oldest.time = std::max(oldest.time, entries[entry].time); });
      if (oldest.time != least / most_ways) continue;
    }
    for_entries(oldest, [&](size_t entry) { drop(entry); });
    return oldest;
  }
}

/// Also notes that the line is about to get an entry.
template <bool HasOneLine>
[[gnu::always_inline]] inline bool Front::Side::misses(Level& level, uint64_t line, uint64_t time) {
  const uint64_t key = HasOneLine ? line : line >> level.shift;
  const std::span set(&level.ways[(key & level.set_mask) * level.associativity], level.associativity);
  size_t found = 0;
  for (size_t i = 0; i < set.size(); ++i) found |= (i + 1) & -size_t{set[i].key == key};
  Way& way = found != 0 ? set[found - 1] : evict<HasOneLine>(level, set);
  way.key = key;
  way.time = time;
  way.entered |= uint64_t{1} << (line - (key << level.shift));
  level.way_of[line % entry_count] = &way - level.ways.data();
  return found == 0;
}

uint32_t Front::refer(CacheContents& contents, Use use, uint64_t first, uint64_t last, uint64_t time) {
  const bool is_fetch = use == Use::Fetch;
  Side& side = sides_[is_fetch ? 0 : 1];
  const unsigned bits = tables_->sides[is_fetch ? 0 : 1].line_bits;
  uint32_t events = 0;
  bool has_missed = false;
  for (uint64_t line = first >> bits; line <= last >> bits; ++line, ++time) {
    HitTables::Entry& entry = side.entries[line % entry_count];
    if (entry.line != line) {
      side.drop(line % entry_count);
      if (side.misses<false>(side.pages, line, time))
        events |=
            bit_of(is_fetch ? Event::ITLBm : Event::DTLBm) | touch_page(contents, line >> side.pages.shift);
      has_missed |= side.misses<true>(side.lines, line, time);
    }
    entry = {line, time};
  }
  return has_missed ? events | outer_.miss_first_level(contents, use, first, last) : events;
}

void Front::close() {
  for (Side& side : sides_)
    for (size_t entry = 0; entry < entry_count; ++entry) side.drop(entry);
}

} // namespace clew::profiling
