#include "analysis/stability/changes.h"

#include <algorithm>
#include <cstring>

namespace clew::tracing {
namespace {

Taint::Mark mark_for(std::span<const uint32_t> values) {
  // One that comes back to an earlier value is taken to have shown them all.
  if (std::ranges::count(values, values.back()) > 1) return Taint::Mark::SettledState;
  return std::ranges::is_sorted(values) ? Taint::Mark::RisingState : Taint::Mark::ChangingState;
}

uint32_t word_at(const uint8_t* bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

} // namespace

Changes changes_between(const Arch& arch, std::span<const Snapshot> starts, const AddressSpace* after) {
  Changes changes;
  if (starts.size() < 2) return changes;
  for (const Slot slot : arch.calls.arguments)
    if (std::ranges::any_of(starts, [&](const Snapshot& start) {
          return start.registers.get(slot) != starts[0].registers.get(slot);
        }))
      changes.arguments.push_back(slot);

  std::vector<uint32_t> values;
  for (const uint64_t page : starts.back().memory.written_pages()) {
    std::vector<const uint8_t*> copies;
    for (const Snapshot& start : starts)
      if (start.memory.mappings().find(page)) copies.push_back(start.memory.host_page(page));
    if (copies.empty() || std::ranges::count(copies, copies[0]) == std::ssize(copies)) continue;
    // Two values do not show whether it goes on changing.
    const uint8_t* const last =
        copies.size() == 2 && after && after->mappings().find(page) ? after->host_page(page) : nullptr;
    for (unsigned offset = 0; offset < page_size; offset += 4) {
      uint32_t difference = 0;
      for (const uint8_t* copy : copies) difference |= word_at(copy + offset) ^ word_at(copies[0] + offset);
      if (difference == 0) continue;
      values.clear();
      for (const uint8_t* copy : copies) values.push_back(word_at(copy + offset));
      if (last) values.push_back(word_at(last + offset));
      if (arch.big_endian)
        for (uint32_t& value : values) value = __builtin_bswap32(value);
      Changes::Word word{.mark = mark_for(values)};
      for (unsigned byte = 0; byte < 4; ++byte) word.bytes |= ((difference >> 8 * byte & 0xff) != 0) << byte;
      changes.words.emplace_hint(changes.words.end(), page + offset, word);
    }
  }
  return changes;
}

} // namespace clew::tracing
