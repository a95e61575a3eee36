#include "memory/mappings.h"

#include <algorithm>

namespace clew {

size_t Mappings::first_ending_after(uint64_t address) const {
  return std::ranges::upper_bound(list_, address, {}, &Mapping::end) - list_.begin();
}

std::span<const Mapping> Mappings::overlapping(uint64_t start, uint64_t end) const {
  const size_t first = first_ending_after(start);
  size_t last = first;
  while (last < list_.size() && list_[last].start < end) ++last;
  return all().subspan(first, last - first);
}

const Mapping* Mappings::find(uint64_t address) const {
  const size_t index = first_ending_after(address);
  return index < list_.size() && list_[index].start <= address ? &list_[index] : nullptr;
}

uint64_t Mappings::accessible(uint64_t address, uint64_t size, uint8_t access) const {
  uint64_t reached = address;
  for (size_t index = first_ending_after(address); index < list_.size() && reached - address < size;
       ++index) {
    const Mapping& mapping = list_[index];
    if (mapping.start > reached || (mapping.protection & access) != access) break;
    reached = mapping.end;
  }
  return std::min(size, reached - address);
}

std::optional<uint64_t> Mappings::highest_gap(uint64_t size, uint64_t lowest, uint64_t end) const {
  for (auto mapping = list_.rbegin(); mapping != list_.rend(); ++mapping) {
    if (mapping->start >= end) continue;
    if (mapping->end <= end && end - mapping->end >= size) break;
    end = mapping->start;
  }
  if (end < lowest || end - lowest < size) return std::nullopt;
  return end - size;
}

size_t Mappings::split_at(uint64_t address) {
  const size_t index = first_ending_after(address);
  if (index == list_.size() || list_[index].start >= address) return index;
  Mapping upper = list_[index];
  if (upper.file || upper.shared_object != 0) upper.file_offset += address - upper.start;
  upper.start = list_[index].end = address;
  list_.insert(list_.begin() + index + 1, std::move(upper));
  return index + 1;
}

// A heap grows in many small steps, which would otherwise each stay a mapping.
void Mappings::join_with_previous(size_t index) {
  if (index == 0 || index >= list_.size()) return;
  Mapping& lower = list_[index - 1];
  const Mapping& upper = list_[index];
  if (lower.end != upper.start || lower.file || upper.file || lower.protection != upper.protection ||
      lower.name != upper.name || lower.shared_object != 0 || upper.shared_object != 0)
    return;
  lower.end = upper.end;
  list_.erase(list_.begin() + index);
}

void Mappings::insert(Mapping mapping) {
  const size_t index = first_ending_after(mapping.start);
  list_.insert(list_.begin() + index, std::move(mapping));
  join_with_previous(index + 1);
  join_with_previous(index);
}

void Mappings::erase(uint64_t start, uint64_t end) {
  const size_t first = split_at(start);
  const size_t last = split_at(end);
  list_.erase(list_.begin() + first, list_.begin() + last);
}

void Mappings::protect(uint64_t start, uint64_t end, uint8_t protection) {
  const size_t first = split_at(start);
  const size_t last = split_at(end);
  for (size_t index = first; index < last; ++index) list_[index].protection = protection;
  join_with_previous(last);
  join_with_previous(first);
}

} // namespace clew
