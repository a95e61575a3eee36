#include "analysis/profile/hit_tables.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace clew::profiling {
namespace {

using Cache = HitTables::Cache;
using Entry = Cache::Entry;

Entry& entry_at(uint32_t way) { return *reinterpret_cast<Entry*>(uintptr_t{way}); }
uint32_t way_to(const Entry& entry) { return reinterpret_cast<uintptr_t>(&entry); }

void move_to_spare(Cache& cache, uint32_t& way) {
  const size_t number = &way - cache.ways;
  if (way == way_to(cache.spares[number])) return;
  cache.spares[number] = std::exchange(entry_at(way), {});
  way = way_to(cache.spares[number]);
  ++cache.spares_in_use[number / cache.associativity];
}

/// Gives the key its entry, and returns whether it was missing from the cache.
bool enter(Cache& cache, uint64_t key, Entry& entry) {
  const uint64_t number = key & cache.set_mask;
  const std::span set(cache.ways + number * cache.associativity, cache.associativity);
  // There are more entries than sets, so the keys of one entry share their set.
  if (entry.key != Cache::no_key) move_to_spare(cache, *std::ranges::find(set, way_to(entry)));
  // The key itself counts as the oldest. Which way that is cannot be predicted, so nothing branches on it.
  constexpr uint64_t most_ways = 256;
  uint64_t least = ~uint64_t{0};
  for (size_t way = 0; way < set.size(); ++way) {
    const Entry& held = entry_at(set[way]);
    least = std::min(least, ((held.time + 1) & -uint64_t{held.key != key}) * most_ways + way);
  }
  uint32_t& way = set[least % most_ways];
  cache.spares_in_use[number] -= way == way_to(cache.spares[&way - cache.ways]);
  entry_at(way).key = Cache::no_key;
  way = way_to(entry);
  entry.key = key;
  return least >= most_ways;
}

} // namespace

void set_up(Cache& cache, CacheShape shape) {
  const uint64_t keys = shape.size / shape.line, sets = keys / shape.ways;
  cache.set_mask = sets - 1;
  cache.associativity = shape.ways;
  cache.key_bits = std::countr_zero(shape.line);
  std::transform(cache.spares, cache.spares + keys, cache.ways, way_to);
  std::fill_n(cache.spares_in_use, sets, shape.ways);
}

bool misses(Cache& cache, uint64_t first, uint64_t last, int64_t time) {
  bool has_missed = false;
  for (uint64_t key = first >> cache.key_bits, last_key = last >> cache.key_bits; key <= last_key; ++key) {
    Entry& entry = cache.entries[key % Cache::entry_count];
    if (entry.key != key) has_missed |= enter(cache, key, entry);
    entry.time = time - (last_key - key);
  }
  return has_missed;
}

void close(Cache& cache) {
  for (uint32_t& way : std::span(cache.ways, (cache.set_mask + 1) * cache.associativity))
    move_to_spare(cache, way);
}

} // namespace clew::profiling
