#include "analysis/profile/caches.h"
#include "base/error.h"

#include <bit>
#include <numeric>

namespace clew {
namespace {

void check_shape(std::string_view name, CacheShape shape, bool is_tlb = false) {
  constexpr uint64_t most_lines = 1 << 26;
  if (shape.line < 8 || !std::has_single_bit(shape.line))
    throw UserError("the lines of {} need a size that is a power of two and at least 8, not {}", name,
                    shape.line);
  if (shape.ways == 0 || shape.ways > profiling::most_ways)
    throw UserError("{} can have 1 to {} ways, not {}", name, profiling::most_ways, shape.ways);
  const uint64_t set = uint64_t{shape.line} * shape.ways;
  const uint64_t fewer = std::max<uint64_t>(1, std::bit_floor(shape.size / set)),
                 unit = is_tlb ? shape.line : 1;
  if (shape.size % set != 0 || !std::has_single_bit(shape.size / set))
    throw UserError(
        "the number of sets in {} must be a power of two; with these ways, it can have {} or {} {}", name,
        fewer * set / unit, 2 * fewer * set / unit, is_tlb ? "entries" : "bytes");
  if (shape.size / shape.line > most_lines) throw UserError("{} can have at most {} lines", name, most_lines);
}

bool has_level(const Hardware& hardware, size_t level) {
  return level == 2 ? hardware.l2.has_value() : level != 3 || hardware.l3.has_value();
}

} // namespace

void Hardware::check() const {
  check_shape("I1", i1);
  check_shape("D1", d1);
  if (l2) check_shape("L2", *l2);
  if (l3) check_shape("L3", *l3);
  check_shape("LL", ll);
  if (page_size < 256 || !std::has_single_bit(page_size))
    throw UserError("a page needs a size that is a power of two and at least 256, not {}", page_size);
  check_shape("the TLB", tlb(), true);
}

std::vector<Metric> metrics_of(const Hardware& hardware) {
  std::vector<Metric> metrics;
  for (size_t i = 0; i < metric_count; ++i)
    if (has_level(hardware, i)) metrics.push_back(static_cast<Metric>(i));
  return metrics;
}

std::vector<Event> events_of(const Hardware& hardware) {
  std::vector<Event> events;
  for (size_t i = 0; i < std::size(event_names); ++i)
    if (has_level(hardware, i / 3)) events.push_back(static_cast<Event>(i));
  return events;
}

uint64_t Costs::operator[](Metric metric) const {
  switch (metric) {
  case Metric::Instructions: return (*this)[Event::Ir];
  case Metric::TlbMisses: return (*this)[Event::ITLBm] + (*this)[Event::DTLBm];
  case Metric::PageFaults: return (*this)[Event::PageFaults];
  default: break;
  }
  const uint64_t* const level = &counts[3 * static_cast<size_t>(metric)];
  return std::accumulate(level, level + 3, uint64_t{0});
}

Costs& Costs::operator+=(const Costs& other) {
  for (size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
  return *this;
}

Costs& Costs::operator-=(const Costs& other) {
  for (size_t i = 0; i < counts.size(); ++i) counts[i] -= other.counts[i];
  return *this;
}

} // namespace clew
