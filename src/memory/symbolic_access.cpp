#include "memory/symbolic_access.h"

#include <bit>

namespace clew {
namespace {

/// Numbers the places by their distance from the first, in the largest power of two that divides every
/// distance. A narrow index is far cheaper for the solver than a whole address.
class PlaceIndex {
public:
  PlaceIndex(std::span<const uint64_t> places, Value address) : first_(places.front()) {
    uint64_t distances = 0;
    for (const uint64_t place : places) distances |= place - first_;
    shift_ = std::countr_zero(distances);
    index_ = extract(address - first_, shift_, std::bit_width(of(places.back())));
  }
  uint64_t of(uint64_t place) const { return (place - first_) >> shift_; }
  Value value() const { return index_; }
  Value is(uint64_t place) const { return eq(index_, of(place)); }

private:
  uint64_t first_;
  unsigned shift_;
  Value index_;
};

} // namespace

Value read_among(const AddressSpace& memory, std::span<const uint64_t> places, Value address, unsigned size) {
  if (places.size() == 1) return memory.read(places.front(), size);
  const PlaceIndex index(places, address);
  const uint64_t last = index.of(places.back());
  const bool dense = last <= 4 * places.size() || last < 256;

  std::vector<uint64_t> entries(dense ? last + 1 : 0);
  std::vector<std::pair<uint64_t, Value>> exceptions;
  for (const uint64_t place : places) {
    const Value held = memory.read(place, size);
    if (dense && held.is_concrete())
      entries[index.of(place)] = held.number();
    else
      exceptions.emplace_back(place, held);
  }

  Value result;
  if (exceptions.size() == places.size()) {
    result = exceptions.back().second;
    exceptions.pop_back();
  } else {
    result = lookup(entries, 8 * size, index.value());
  }
  for (const auto& [place, held] : exceptions) result = ite(index.is(place), held, result);
  return result;
}

void write_among(AddressSpace& memory, std::span<const uint64_t> places, Value address, Value value) {
  if (places.size() == 1) return memory.write(places.front(), value);
  const PlaceIndex index(places, address);
  for (const uint64_t place : places)
    memory.write(place, ite(index.is(place), value, memory.read(place, value.width() / 8)));
}

} // namespace clew
